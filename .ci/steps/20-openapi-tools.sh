#!/bin/bash
# Installs the programs that the tests of /openapi.json run.
set -euo pipefail

tools=target/openapi-tools
if [ ! -x "$tools/bin/schemathesis" ]; then
    python3 -m venv "$tools"
    "$tools/bin/pip" install --quiet schemathesis==4.32.5 openapi-spec-validator==0.9.0
fi
