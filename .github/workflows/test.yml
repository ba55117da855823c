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
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/setup-node@v4
        with:
          node-version: 26
      - run: rustup toolchain install 1.100 --profile default && rustup default 1.100
      # Some tests mount a small or read-only disk in a user namespace.
      - run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run

  macos:
    runs-on: macos-latest
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.100 --profile default && rustup default 1.100
      - run: cargo clippy --workspace --all-targets --locked -- -D warnings
      # Without CI set, a test that needs a missing tool or a mount namespace reports a skip.
      - run: env -u CI cargo test --workspace --locked --no-fail-fast
