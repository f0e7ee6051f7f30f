name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  # Lint, types and tests, with the programs that check exports and drive a real window.
  linux:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make test

  wheels:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
        python: ["3.11", "3.15"]
        resolution: [highest]
        include:
          - { os: ubuntu-latest, python: "3.15", resolution: highest }
          - { os: ubuntu-latest, python: "3.11", resolution: lowest-direct }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install Qt's system libraries
        if: runner.os == 'Linux'
        run: python .ci/prepare.py system
      - run: python -m pip install uv
      - name: Choose versions that have wheels
        run: >-
          uv pip compile pyproject.toml --extra dask --only-binary :all:
          --resolution ${{ matrix.resolution }} -o pins.txt
      - run: uv pip install --system -c pins.txt -e ".[dev]"
      - run: python -m pytest
