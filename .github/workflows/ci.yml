name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container:
      image: rust:1-bookworm
      # .ci/run starts a Docker engine and makes namespaces. The engine cannot keep its layers on another's.
      options: --privileged --cgroupns=host --init --volume /var/cache/fix-me-ci
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - uses: actions/setup-go@v5
        with:
          go-version: stable
          cache: false
      - uses: mamba-org/setup-micromamba@v2
      - name: Install Python, a JDK and Maven
        run: |
          apt-get update
          apt-get install -y python3-pip python3-pytest python-is-python3 default-jdk-headless maven
          rm /usr/lib/python3*/EXTERNALLY-MANAGED
      - run: .ci/run
