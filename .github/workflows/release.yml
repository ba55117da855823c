name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  package:
    strategy:
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, macos-15-intel]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v6
      - uses: mamba-org/setup-micromamba@v2
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - run: rustup toolchain install 1.100 --profile minimal && rustup default 1.100
      - name: The tag is the version in Cargo.toml
        run: source scripts/tools.sh && test "$GITHUB_REF_NAME" = "v$(project_version)"
      - if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install -y man-db chromium
      - run: scripts/package dist
      - run: scripts/check-packages dist
      - uses: actions/upload-artifact@v6
        with:
          name: ${{ matrix.os }}
          path: dist

  # A registry is left out until its token is among the repository's secrets.
  publish:
    needs: package
    runs-on: ubuntu-latest
    permissions:
      contents: write
    env:
      HAS_NPM: ${{ secrets.NPM_TOKEN != '' }}
      HAS_MARKETPLACE: ${{ secrets.VSCE_PAT != '' }}
      HAS_CRATES: ${{ secrets.CARGO_REGISTRY_TOKEN != '' }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: 26
      - uses: actions/download-artifact@v7
        with:
          path: dist
          merge-multiple: true
      - name: The release
        working-directory: dist
        run: |
          sha256sum -- *.tar.gz *.tgz *.vsix > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --notes-file ../CHANGELOG.md ./*
        env:
          GH_TOKEN: ${{ github.token }}
      - name: npm, the programs before the package that starts them
        if: env.HAS_NPM == 'true'
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken" "$NPM_TOKEN"
          for package in dist/git-wrapup-{linux,darwin}-*.tgz dist/git-wrapup-[0-9]*.tgz; do
            npm publish "./$package"
          done
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
      - name: The VS Code marketplace
        if: env.HAS_MARKETPLACE == 'true'
        working-directory: editors/vscode
        run: npm ci --ignore-scripts && npx vsce publish --packagePath ../../dist/*.vsix
        env:
          VSCE_PAT: ${{ secrets.VSCE_PAT }}
      - name: The crates, whose `repository` leads `cargo binstall` to the release
        if: env.HAS_CRATES == 'true'
        run: |
          rustup toolchain install 1.100 --profile minimal && rustup default 1.100
          sed -i "/^\[package\]/a repository = \"$GITHUB_SERVER_URL/$GITHUB_REPOSITORY\"" crates/*/Cargo.toml
          cargo publish --locked --allow-dirty -p git-wrapup-coda -p git-wrapup -p coda-lsp
        env:
          CARGO_REGISTRY_TOKEN: ${{ secrets.CARGO_REGISTRY_TOKEN }}
