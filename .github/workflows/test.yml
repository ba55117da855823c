name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - run: rustup toolchain install 1.100 --profile default && rustup default 1.100
      # Some tests mount a small or read-only disk in a user namespace.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: sudo apt-get update && sudo apt-get install -y lua-check man-db
      - run: .ci/run
      - run: scripts/check-macos

  macos:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v6
      - run: rustup toolchain install 1.100 --profile default && rustup default 1.100
      - run: cargo clippy --workspace --all-targets --locked -- -D warnings
      # A test that needs a missing tool or a mount namespace reports a skip.
      - run: cargo test --workspace --locked --no-fail-fast
