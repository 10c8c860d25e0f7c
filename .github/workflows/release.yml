# Builds the packages for each platform, checks that they run, and keeps them as artifacts of the
# run. It publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  packages:
    name: ${{ matrix.platform }}
    strategy:
      fail-fast: false
      matrix:
        # The containers have glibc 2.28, so the Linux packages run on it and on anything later.
        include:
          - platform: linux-x64
            runner: ubuntu-24.04
            container: quay.io/pypa/manylinux_2_28_x86_64
          - platform: linux-arm64
            runner: ubuntu-24.04-arm
            container: quay.io/pypa/manylinux_2_28_aarch64
          - platform: darwin-arm64
            runner: macos-15
          - platform: darwin-x64
            runner: macos-15-intel
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    timeout-minutes: 90
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: dtolnay/rust-toolchain@1.95.0
      - uses: actions/setup-node@v5
        with:
          node-version: 24
      - if: runner.os == 'Linux'
        run: echo /opt/python/cp312-cp312/bin >>"$GITHUB_PATH"
      - if: runner.os == 'macOS'
        uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: python3 -m pip install --requirement .ci/maturin.txt
      - run: cargo packages
      - name: Install the packages, and read a PDF with each
        run: |
          tests/packages/install.sh "$RUNNER_TEMP/installed"
          cd "$RUNNER_TEMP/installed"
          for command in ./filecell venv/bin/filecell node_modules/.bin/filecell; do
            "$command" call read path=fixtures/form.pdf
          done
      - uses: actions/upload-artifact@v4
        with:
          name: packages-${{ matrix.platform }}
          path: target/packages/
          if-no-files-found: error
