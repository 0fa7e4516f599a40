# A tag such as v0.1.0 builds the packages and drafts a release. Run by hand, it only builds them.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        # A binary needs a glibc as new as its builder's, so Linux is built on an older image.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15-intel, macos-15]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup toolchain install stable --profile minimal && rustup default stable
      - run: scripts/package
      - name: Run the archive's binary, and compare its version with the tag
        run: |
          tar -xzf dist/tine-*64.tar.gz --strip-components=1 -C "$RUNNER_TEMP"
          version=$("$RUNNER_TEMP/bin/tine" --version)
          [ "$GITHUB_REF_TYPE" != tag ] || [ "$version" = "tine ${GITHUB_REF_NAME#v}" ]
      - name: Keep one copy of the Neovim plugin, which is the same everywhere
        if: matrix.runner != 'ubuntu-22.04'
        run: rm dist/tine-*-neovim.tar.gz
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: package
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: sha256sum tine-* >SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes "See CHANGELOG.md." tine-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
