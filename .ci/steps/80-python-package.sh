#!/usr/bin/env bash
# Builds the Python package's wheel, installs it in a fresh environment outside the checkout, and checks and tests it there.
set -euo pipefail

root=$PWD
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
python3 -m venv env
pip=(env/bin/pip --quiet --disable-pip-version-check)
"${pip[@]}" wheel --no-deps --wheel-dir dist "$root/client/python"
"${pip[@]}" install --no-compile "$(echo dist/*.whl)[rl]" gymnasium==1.4.0 pettingzoo==1.28.0 pytest==9.2.0 mypy==2.5.0

mypy=(env/bin/mypy --config-file "$root/client/python/pyproject.toml")
"${mypy[@]}" --package spritecast
"${mypy[@]}" "$root"/docs/examples/*.py
SPRITECAST_SERVER=$(cd "$root" && realpath "${CARGO_TARGET_DIR:-target}")/debug/e2e-server \
    env/bin/python -B -m pytest --quiet -p no:cacheprovider "$root/client/python/tests"
