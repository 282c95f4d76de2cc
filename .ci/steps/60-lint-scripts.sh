#!/usr/bin/env bash
# Lints and type-checks all JavaScript, Python and shell.
set -euo pipefail

tracked() { git ls-files -z --cached --others --exclude-standard "$@"; }

node_tools=tests/node_modules/.bin
$node_tools/eslint --config tests/eslint.config.js --max-warnings 0 client/web docs/examples tests/browser tests/bench/peers
tracked client/web docs/examples tests/browser tests/bench/peers | grep -zE '\.m?js$' |
  xargs -0 $node_tools/prettier --print-width 120 --check
$node_tools/tsc --project tests/tsconfig.page.json
$node_tools/tsc --project tests/tsconfig.json

python_tools=target/python-linters
if [[ ! -x $python_tools/bin/mypy ]]; then
  python3 -m venv $python_tools
  $python_tools/bin/pip install --quiet --disable-pip-version-check ruff==0.17.8 mypy==2.5.0
fi
tracked '*.py' | xargs -0 $python_tools/bin/ruff check --no-cache --line-length 120 --target-version py310 --select E,F,B,I,UP
tracked '*.py' | xargs -0 $python_tools/bin/ruff format --no-cache --line-length 120 --check
# The Python package and the examples are type-checked where that is installed.
$python_tools/bin/mypy --strict --cache-dir $python_tools/cache .ci/*.py
# The peers' libraries are large and not installed here, so their types count as unknown.
$python_tools/bin/mypy --strict --cache-dir $python_tools/cache --ignore-missing-imports --allow-subclassing-any \
  tests/bench/peers/*.py

tracked '*.sh' .ci/run | xargs -0 shellcheck
