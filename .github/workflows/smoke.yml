name: smoke

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  smoke:
    strategy:
      fail-fast: false
      matrix:
        os: [macos-latest, ubuntu-latest]
        python: ["3.11", "3.13"]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - run: test/smoke
      - name: Again under a cgroup limit
        if: runner.os == 'Linux'
        run: sudo systemd-run --quiet --wait --pipe --same-dir --uid="$USER" --property=MemoryMax=1G "$PWD/test/smoke"
