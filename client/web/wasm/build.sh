#!/usr/bin/env bash
# Builds client/web/page/stream/decoder.wasm, and a copy of it in the Brotli format. With --check, it fails if either
# differs from what it has built.
#
# The bytes depend on the compiler, so this installs one version of it from conda-forge, with micromamba.
set -euo pipefail
cd "$(dirname "$0")/../../.."

rust_version=1.96.0
platform=wasm32-unknown-unknown
committed=client/web/page/stream/decoder.wasm
target=$(realpath -m "${CARGO_TARGET_DIR:-target}")
toolchain=$target/wasm-toolchain

if [[ $# -gt 1 || ${1:---check} != --check ]]; then
  echo "usage: $0 [--check]" >&2
  exit 2
fi
if [[ $("$toolchain/bin/rustc" --version 2>/dev/null) != "rustc $rust_version "* || ! -x $toolchain/bin/brotli ]]; then
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is needed to install the compiler; put it on the PATH" >&2
    exit 1
  fi
  micromamba create --quiet --yes --prefix "$toolchain" --override-channels --channel conda-forge \
    "rust=$rust_version" "rust-std-$platform=$rust_version" brotli >/dev/null
fi
export PATH=$toolchain/bin:$PATH RUSTC=$toolchain/bin/rustc
selection=(--quiet --locked --package spritecast-wasm --target "$platform")

# Panic messages name source files, so the folders of downloaded crates get one fixed name. `cargo tree` downloads them.
cargo tree "${selection[@]}" >/dev/null
flags=-Ctarget-feature=+simd128
for registry in "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*; do
  flags+=$'\x1f'--remap-path-prefix=$registry=crates
done
CARGO_ENCODED_RUSTFLAGS=$flags cargo build "${selection[@]}" --profile wasm

built=$target/$platform/wasm/spritecast_wasm.wasm
if [[ $# -eq 0 ]]; then
  install -m 644 "$built" "$committed"
  brotli --best --stdout "$committed" >"$committed.br"
elif ! cmp "$built" "$committed" || ! brotli --decompress --stdout "$committed.br" | cmp "$built"; then
  echo "$committed is out of date; run client/web/wasm/build.sh, and commit the result" >&2
  exit 1
fi
