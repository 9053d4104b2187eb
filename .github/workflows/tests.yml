name: tests

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { os: ubuntu-latest, checks: "0" }
          - { os: ubuntu-latest, checks: "1" }
          - { os: macos-latest, checks: "0" }
    runs-on: ${{ matrix.os }}
    env:
      FASTBANDIT_BOUNDS_CHECKS: ${{ matrix.checks }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.15"
      - run: .ci/run
