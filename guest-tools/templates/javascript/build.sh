#!/bin/sh
# Installs what is needed into node_modules, and makes my_tool.wasm. Then `npx tsc` checks the types.
set -eu
cd "$(dirname "$0")"
npm install --loglevel=error --no-audit --no-fund --no-update-notifier

rm -rf build
npx jco guest-types wit --world-name local:tool/tool --out-dir build/types --quiet
npx esbuild tool.js --bundle --format=esm --log-level=warning --outfile=build/tool.js \
    '--external:filecell:*' '--external:wasi:*'
npx jco componentize build/tool.js --wit wit --world-name local:tool/tool \
    --disable http fetch-event --out my_tool.wasm
