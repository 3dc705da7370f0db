#!/usr/bin/env bash
# Runs Prometheus's own tests of the language against the server: suite.sh BIN_DIR cpu|gpu
#
# TSDB_SHARED names a folder with the runner, bin/promqltest, and the tests, promql/tests/*.test.
set -euo pipefail

shared=${TSDB_SHARED:-$(dirname "${BASH_SOURCE[0]}")/../../../shared}
if [[ ! -d $shared/promql/tests ]]; then
    echo "Skipped: there is no $shared/promql/tests"
    exit 77
fi
# With a pattern that names none of its tests, this only skips, or fails, if the device is absent.
"$1/test_promql_syntax" "$2" none
exec python3 "$shared/bin/promqltest" --serve "'$1/tsdb-cli' serve {dir}/db --listen 127.0.0.1:{port} --device $2" \
    "$shared"/promql/tests/*.test
