name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install 1.95 --profile minimal -c clippy -c rustfmt && rustup default 1.95
      - uses: Swatinem/rust-cache@v2
      # scripts/test would ask before using sudo.
      - run: sudo apt-get update && sudo apt-get install -y redis-server
      - run: .ci/run
      - run: scripts/test-features
      - run: cargo package --locked --workspace --exclude baton-bot-sim --exclude baton-bot-tests --no-verify
