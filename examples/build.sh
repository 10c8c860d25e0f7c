#!/usr/bin/env bash
# Type-checks and builds the Python and JavaScript examples into built/.
# Needs `pip install -r requirements.txt` and `npm ci` in this folder.
set -euo pipefail
cd "$(dirname "$0")"
rm -rf built
mkdir built

componentize-py --quiet --wit-path ../wit --world tool bindings built/bindings
MYPYPATH=built/bindings mypy --strict --cache-dir built/mypy --follow-imports silent clients/client.py python_tool/app.py
componentize-py --quiet --wit-path ../wit --world tool componentize --python-path python_tool app --output built/csv_shape.wasm

npx tsc
npx jco componentize javascript_tool/tool.js --wit ../wit --world-name tool \
    --disable http fetch-event --out built/json_keys.wasm
