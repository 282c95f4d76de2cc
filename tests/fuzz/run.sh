#!/usr/bin/env bash
# Runs one fuzzer for ten minutes: tests/fuzz/run.sh backup|decoder|viewer|sprite|sound|scene|tiled [FLAGS OF LIBFUZZER]
# It needs `cargo install cargo-fuzz`, and works with stable Rust. What it finds lands in tests/fuzz/artifacts.
set -euo pipefail
cd "$(dirname "$0")"

target=${1:?name a fuzzer: backup, decoder, viewer, sprite, sound, scene or tiled}
shift
seeds=("seeds/$target")
mkdir -p "corpus/$target"
case $target in
decoder) seeds+=(../../protocol/golden) ;;
scene)
  # The words of the documentation's code spans are the names and values that scenes have.
  grep -ohP '(?<=\x60)[a-z_]+(?=\x60)' ../../docs/{world,looks,scenes}.md | sort -u | sed 's/.*/"&"/' >corpus/words
  printf '"%s"\n' 1e9 -1e9 1e-300 1e308 8192 1000000 18446744073709551615 >>corpus/words
  set -- -dict=corpus/words "$@"
  ;;
tiled)
  grep -ohP '(?<=pub )[a-z]+(?=:)|(?<=")[a-z-]+(?=")' ../../server/tiled/src/*.rs | sort -u | sed 's/.*/"&"/' >corpus/words
  set -- -dict=corpus/words "$@"
  ;;
esac
# Starting from the workspace's lock file fuzzes the versions that are shipped.
cp ../../Cargo.lock .
exec cargo fuzz run --fuzz-dir . --dev --sanitizer none "$target" "corpus/$target" "${seeds[@]}" -- \
  -max_total_time=600 -timeout=120 -rss_limit_mb=4096 "$@"
