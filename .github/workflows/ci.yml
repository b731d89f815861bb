# actionlint checks this file, but it has never run on a hosted service. `.ci/run` runs the first two jobs anywhere.
name: CI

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
  make:
    name: ${{ matrix.covers }}, Python ${{ matrix.python }}
    runs-on: ubuntu-latest
    timeout-minutes: 120
    container:
      image: python:${{ matrix.python }}-bookworm
      # Some tests kill a scheduler, and something has to reap its children.
      options: --init
    strategy:
      fail-fast: false
      matrix:
        # scripts/environment.sh pins the Airflow releases that each target installs.
        include:
          - {python: "3.11", covers: Lint and manual, targets: lint docs}
          - {python: "3.11", covers: Newest Airflow 3 and 2.11, targets: test}
          - {python: "3.11", covers: Oldest Airflow 3 and 2.11, targets: test-oldest}
          - {python: "3.12", covers: Newest Airflow 3, targets: test-pythons PYTHONS=3.12}
          - {python: "3.13", covers: Newest Airflow 3, targets: test-pythons PYTHONS=3.13}
    steps:
      - uses: actions/checkout@v4
        with:
          # The tests of an upgrade take an earlier release from the history.
          fetch-depth: 0
          persist-credentials: false
      - name: Install Go, which builds actionlint
        uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      - name: Let the container's user read the repository
        run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: scripts/debian_packages.sh
      - run: make ${{ matrix.targets }} PYTHON=python${{ matrix.python }}
