#!/bin/sh
# Installs what is needed into .venv, and makes my_tool.wasm. Then .venv/bin/mypy checks the types.
set -eu
cd "$(dirname "$0")"
[ -x .venv/bin/pip ] || python3 -m venv .venv
.venv/bin/pip install --quiet --disable-pip-version-check \
    componentize-py==0.25.1 mypy==2.5.0 --requirement requirements.txt
packages=$(.venv/bin/python -c 'import sysconfig; print(sysconfig.get_path("purelib"))')

rm -rf build
.venv/bin/componentize-py --quiet --wit-path wit --world local:tool/tool bindings build/bindings
.venv/bin/componentize-py --quiet --wit-path wit --world local:tool/tool componentize \
    --python-path . --python-path "$packages" tool --output my_tool.wasm
echo "made my_tool.wasm"
