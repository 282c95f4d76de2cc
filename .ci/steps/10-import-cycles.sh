#!/usr/bin/env bash
# No crate has an import cycle, and the checker does find cycles that are planted in a small crate.
set -euo pipefail

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work"/planted/src/high/{left,right}
echo 'members = ["planted"]' >"$work/Cargo.toml"
touch "$work/planted/Cargo.toml"
src=$work/planted/src
echo 'mod high; mod low; pub use high::High;' >"$src/lib.rs"
echo 'mod left; mod right; use crate::low::Low; pub struct High(Low);' >"$src/high/mod.rs"
echo 'pub struct Left(super::right::Right);' >"$src/high/left/mod.rs"

# Usage: expect REPORT LOW RIGHT. With this code in `low` and in `high::right`, the checker's first line ends in REPORT.
expect() {
    local report status=0 expected_status=1
    printf 'pub struct Low;\n%s\n' "$2" >"$src/low.rs"
    printf 'pub struct Right;\n%s\n' "$3" >"$src/high/right/mod.rs"
    report=$(python3 .ci/import-cycles.py "$work") || status=$?
    [[ $1 != 'cycles: 0' ]] || expected_status=0
    if [[ $status != "$expected_status" || ${report%%$'\n'*} != *"$1" ]]; then
        printf 'expected "%s" for: %s %s\n%s\n' "$1" "$2" "$3" "$report" >&2
        exit 1
    fi
}

expect 'high -> low -> high' 'use crate::{high::{self, High}};' ''
expect 'high -> low -> high' 'use crate::High;' ''
expect 'high -> low -> high' 'use super::*; fn take(_: High) {}' ''
expect 'high -> low -> high' 'fn show() { println!("{}", size_of::<super::High>()); }' ''
expect 'high::left -> high::right -> high::left' '' 'use super::left::Left;'
expect 'cycles: 0' '/* /* */ crate::High */ const NAME: &str = r#"" crate::High"#; // crate::High' ''
expect 'cycles: 0' '#[cfg(test)] mod tests { use crate::High; }' ''

python3 .ci/import-cycles.py
