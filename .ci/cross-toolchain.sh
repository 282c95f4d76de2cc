# shellcheck shell=bash
# Sourced by the checks for other platforms. Sets `checkout` and `work`, and defines `cross_cargo`.
#
# CROSS_DIR is the folder for the toolchain and the builds, by default target/cross. Keep it, and a second run is quick.

checkout=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
work=$(realpath -m "${CROSS_DIR:-$checkout/target/cross}")
mkdir -p "$work"

# 1.94 is the last Rust for which conda-forge has the standard libraries of all these targets.
if [[ ! -x $work/rust/bin/cargo ]]; then
    micromamba create --yes --quiet --prefix "$work/rust" --channel conda-forge rust=1.94.0 \
        rust-std-aarch64-unknown-linux-gnu rust-std-aarch64-apple-darwin rust-std-x86_64-pc-windows-msvc
fi

# Runs a Cargo command from outside the checkout, so that it ignores .cargo/config.toml as `cargo install --git` does.
cross_cargo() {
    local command=$1
    shift
    (cd / && env -u LUAU_CXXFLAGS PATH="$work/rust/bin:$PATH" CARGO_TARGET_DIR="$work/target" \
        CARGO_TARGET_X86_64_UNKNOWN_LINUX_GNU_LINKER=cc \
        cargo "$command" --manifest-path "$checkout/Cargo.toml" --locked --ignore-rust-version "$@")
}
