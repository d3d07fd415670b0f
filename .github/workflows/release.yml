# A tag such as v0.1.0 publishes binaries for Linux and macOS, and the images.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  binary:
    strategy:
      matrix:
        # In an older Debian, as a binary needs the glibc that it was built on or a later one.
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu, container: "rust:1.95-bookworm" }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu, container: "rust:1.95-bookworm" }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    env:
      NAME: baton-${{ github.ref_name }}-${{ matrix.target }}
    steps:
      - uses: actions/checkout@v7
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo build --profile dist --locked -p baton-bot
      - name: Check that the tag is the version
        run: test "$(target/dist/baton --version)" = "baton ${GITHUB_REF_NAME#v}"
      - name: Pack
        run: |
          mkdir -p "$NAME/completions"
          cp target/dist/baton LICENSE README.md "$NAME"
          for shell in bash fish zsh; do "$NAME/baton" completions "$shell" >"$NAME/completions/baton.$shell"; done
          tar czf "$NAME.tar.gz" "$NAME"
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ env.NAME }}
          path: ${{ env.NAME }}.tar.gz

  image:
    needs: binary
    strategy:
      matrix:
        include:
          - { runner: ubuntu-24.04, arch: amd64 }
          - { runner: ubuntu-24.04-arm, arch: arm64 }
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
      packages: write
    env:
      ARCH: ${{ matrix.arch }}
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v7
      - run: docker login ghcr.io -u "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
      - name: Build, try and push
        run: |
          for target in small shell; do
            tag="ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}-$target-$ARCH"
            docker build -f deploy/Dockerfile --target "$target" -t "$tag" .
            docker run --rm --read-only "$tag" agents
            docker push "$tag"
          done

  publish:
    needs: [binary, image]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - run: docker login ghcr.io -u "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
      - name: Join the architectures under one tag
        run: |
          tag="ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}"
          docker buildx imagetools create -t "$tag" "$tag"-small-{amd64,arm64}
          docker buildx imagetools create -t "$tag-shell" "$tag"-shell-{amd64,arm64}
      - uses: actions/download-artifact@v8
        with:
          pattern: baton-*
          merge-multiple: true
      - run: sha256sum baton-*.tar.gz >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes baton-*.tar.gz SHA256SUMS
