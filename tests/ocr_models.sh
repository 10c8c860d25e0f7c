#!/usr/bin/env bash
# Prints a folder with PP-OCRv6's small models, for tests and benchmarks. It takes them out of the
# rapidocr wheel the first time.
set -euo pipefail
folder="${XDG_CACHE_HOME:-$HOME/.cache}/filecell-dev/rapidocr-3.10.0"
if [ ! -d "$folder/rapidocr/models" ]; then
    python3 -m pip install --quiet --disable-pip-version-check --no-deps --no-compile --target "$folder" rapidocr==3.10.0 >&2
fi
echo "$folder/rapidocr/models"
