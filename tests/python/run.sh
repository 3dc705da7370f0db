#!/usr/bin/env bash
# Runs a test of this folder on a build's package, with the first python3 in the path, or says why it cannot.
#
#   tests/python/run.sh BUILD_DIR TEST_FILE [NEEDED_MODULE...] [-- UNITTEST_ARGUMENT...]
set -euo pipefail

skip() {
    echo "Skipped: $*"
    exit 77
}

build=$(realpath "$1") file=$(dirname "${BASH_SOURCE[0]}")/$2
shift 2
command -v python3 >/dev/null || skip "there is no python3"
[[ -f $build/python/tsdb/_native.abi3.so ]] || skip "this build has no package, which needs python3-dev"
while (($# > 0)) && [[ $1 != -- ]]; do
    python3 -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec(sys.argv[1]))' "$1" ||
        skip "python3 has no $1"
    shift
done
PATH=$build/bin:$PATH PYTHONPATH=$build/python PYTHONDONTWRITEBYTECODE=1 exec python3 "$file" "${@:2}"
