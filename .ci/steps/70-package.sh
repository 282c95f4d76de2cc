#!/usr/bin/env bash
# Every crate can be packaged, and none embeds a file from outside its own folder.
set -euo pipefail

cargo package --quiet --workspace --exclude spritecast-tests --exclude spritecast-bench --locked --allow-dirty --no-verify
if git grep -nE 'include_(bytes|str)!\(.*\.\./\.\./' -- assets client protocol server video ':!*/tests/*'; then
    echo "these files would be missing from a packaged crate" >&2
    exit 1
fi
