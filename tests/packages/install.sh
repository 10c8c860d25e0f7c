#!/usr/bin/env bash
# Installs what `cargo packages` built into a folder outside the checkout, with these tests and
# what they need.
# usage: tests/packages/install.sh FOLDER
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
packages="${CARGO_TARGET_DIR:-$root/target}/packages"
mkdir -p "${1:?usage: tests/packages/install.sh FOLDER}"
cd "$1"

cp -R "$root"/tests/packages/* "$root/tests/fixtures" "$root/tests/every_tool.json" "$root"/tests/guests/built/*.wasm .
tar -xzf "$packages"/filecell-*.tar.gz --strip-components=1

[ -x venv/bin/pip ] || python3 -m venv venv
venv/bin/pip install --quiet --disable-pip-version-check --requirement requirements.txt
venv/bin/pip install --quiet --disable-pip-version-check --force-reinstall "$packages"/filecell-*.whl

npm ci --loglevel=error --no-update-notifier --no-audit --no-fund
npm install --loglevel=error --no-update-notifier --no-audit --no-fund --no-save \
    "$packages"/filecell-[0-9]*.tgz "$packages"/filecell-"$(node -p 'process.platform')"-*.tgz
