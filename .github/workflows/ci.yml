name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

defaults:
  run:
    shell: bash

env:
  RUSTUP_TOOLCHAIN: "1.100"

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install --profile minimal --component rustfmt,clippy "$RUSTUP_TOOLCHAIN"
      - run: bash .ci/run

  install:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - run: rustup toolchain install --profile minimal "$RUSTUP_TOOLCHAIN"
      - run: tools/check-install

  other-systems:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: 3.x
      - run: rustup toolchain install --profile minimal --component clippy "$RUSTUP_TOOLCHAIN"
      - run: cargo clippy --locked --workspace --all-targets -- -D warnings
      - run: cargo test --locked --workspace
      - run: python -m pip install '.[test]'
        env:
          MATURIN_PEP517_ARGS: --profile dev
      # On Windows, Spark needs Hadoop's native tools, and the test of Ctrl-C a FIFO.
      - run: python -m pytest --ignore python/tests/test_spark.py -k 'not test_ctrl_c_stops_a_run_and_other_threads_run_meanwhile'

  # The end-to-end tests are Unix shell scripts, so this is how they reach the Windows build.
  wine:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install --profile minimal --target x86_64-pc-windows-gnu "$RUSTUP_TOOLCHAIN"
      - run: sudo apt-get update && sudo apt-get install -y --no-install-recommends wine wine64 gcc-mingw-w64-x86-64
      - run: tools/test-windows
