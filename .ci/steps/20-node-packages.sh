#!/usr/bin/env bash
# Installs what the browser tests and the JavaScript linters need.
set -euo pipefail

cd tests
npm ls --silent >/dev/null 2>&1 || npm ci --no-audit --no-fund
