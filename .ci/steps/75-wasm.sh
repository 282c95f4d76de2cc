#!/usr/bin/env bash
# The browser viewer's committed WebAssembly module is what the sources give.
set -euo pipefail

client/web/wasm/build.sh --check
