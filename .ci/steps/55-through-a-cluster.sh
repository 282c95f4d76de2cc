#!/usr/bin/env bash
# The tests of the API and of streams once more, each through a node of a cluster that does not own the world.
set -euo pipefail

E2E_THROUGH_CLUSTER=1 cargo test --workspace --locked --test e2e -- \
    api:: stream:: picture::every_viewer scripts::api scripts::routes service::tokens storage::idempotency
