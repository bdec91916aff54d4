name: Release

on:
  push:
    tags: ["v[0-9]+.*"]
  # Builds and tries everything, and publishes nothing.
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: PyO3/maturin-action@v1
        with:
          target: ${{ matrix.target }}
          rust-toolchain: stable
          manylinux: "2_28"
          args: --release --out dist

      - name: Install the wheel and check the examples
        run: |
          python -m pip install dist/*.whl
          status=0
          gpulint check examples --no-compile || status=$?
          test "$status" = 1
      - name: Compare the tag with the version
        if: github.ref_type == 'tag'
        run: test "$(gpulint --version)" = "gpulint ${GITHUB_REF_NAME#v}"

      - name: Pack the program
        run: |
          name=gpulint-$TARGET
          python -m zipfile --extract dist/*.whl wheel
          mkdir -p "$name/completions"
          install wheel/*.data/scripts/gpulint* "$name"
          cp README.md LICENSE-* "$name"
          for shell in bash zsh fish powershell; do
            gpulint completions "$shell" >"$name/completions/gpulint.$shell"
          done
          if [[ $RUNNER_OS == Windows ]]; then
            python -m zipfile --create "dist/$name.zip" "$name"
          else
            tar -czf "dist/$name.tar.gz" "$name"
          fi
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/*

  publish:
    if: github.event_name == 'push'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
      - run: |
          sha256sum gpulint* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes gpulint* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
