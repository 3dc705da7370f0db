#!/usr/bin/env bash
# Builds and runs the tests: optimised, with CUDA if nvcc exists, and then under the sanitizers.
#
#   tools/test.sh [--slow] [--strict]
#
# --slow    adds ten times the random rounds, 5,000 kills, 10,000 power cuts, the soak, and ten minutes of fuzzing for
#           each target.
# --strict  installs the programs that only single tests need, and fails on any skip but those for a GPU or for
#           ../shared. Without it, the tests that cannot run on this machine are only listed at the end.
set -euo pipefail

[[ -z ${TSDB_CORPUS:-} ]] || TSDB_CORPUS=$(realpath -m "$TSDB_CORPUS")
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.."
# shellcheck source=tools/packages.sh
source tools/packages.sh
# shellcheck source=tools/architectures.sh
source tools/architectures.sh

jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
fuzz_seconds=600
sanitize_percent=30 # of the random rounds, which take four times as long there
kill_percent=5000 # of 100 rounds
power_loss_percent=2500 # of 400 states
churn_series=10000000
slow=false strict=()
for option; do
    case $option in
    --slow)
        export TSDB_TEST_PERCENT=${TSDB_TEST_PERCENT:-1000}
        export TSDB_DUCKDB_QUERIES=${TSDB_DUCKDB_QUERIES:-300}
        slow=true
        ;;
    --strict) strict=(--strict) ;;
    *)
        echo "usage: tools/test.sh [--slow] [--strict]" >&2
        exit 2
        ;;
    esac
done

# test_preset PRESET [CMAKE_OPTION...]
test_preset() {
    cmake --preset "$@"
    cmake --build --preset "$1" --parallel "$jobs"
    [[ -z $installing ]] || wait "$installing"
    installing=
    # Many tests wait for a disk, a server or a timer, so one more runs than there are cores.
    ctest --preset "$1" --parallel $((jobs + 1)) --no-tests=error --output-junit "$PWD/build-$1/junit.xml"
}

# provide_python PACKAGE...: puts a Python first in the path, and installs them in it while the first build runs.
provide_python() {
    local environment=$PWD/build-python
    require_packages python3 python3-venv
    [[ -x $environment/bin/pip ]] || python3 -m venv "$environment"
    PATH=$environment/bin:$PATH
    pip install --quiet --disable-pip-version-check "$@" &
    installing=$!
}

# Gets the programs that the server is tested with. They are only unpacked, so that no service of theirs starts.
provide_clients() {
    local bin=build-clients/usr/bin
    if ! command -v apt-get >/dev/null; then
        echo "There is no apt-get, so the tests with Prometheus, vmagent, vmalert and influx are skipped" >&2
    elif [[ ! -x $bin/prometheus || ! -x $bin/vmagent || ! -x $bin/influx ]]; then
        unpack_packages build-clients prometheus victoria-metrics influxdb-client
    fi
    if $slow && command -v apt-get >/dev/null && [[ ! -x $bin/prometheus-node-exporter ]]; then
        unpack_packages build-clients prometheus-node-exporter
    fi
}

require_packages "${build_packages[@]}"
((${#strict[@]} == 0)) || require_packages chromium-headless-shell faketime fish groff-base libjs-dygraphs zsh
require_chart_library
provide_clients
provide_python 'cramjam>=2.7' 'numpy>=1.26' 'pyarrow>=15' 'pandas>=2.1' 'distributed>=2025.4' 'duckdb>=1.5' duckdb-cli \
    'openpyxl>=3.1' 'XlsxWriter>=3' 'prometheus-api-client>=0.7' 'opentelemetry-exporter-otlp-proto-http>=1.30' \
    ${strict:+'playwright>=1.45'}

# Without a GPU the kernels are only compiled. That is done for the RTX 30, which has the tightest limits of the
# supported GPUs.
architectures=$(local_architectures)
test_preset one-gpu -DTSDB_DUCKDB=ON --no-warn-unused-cli "-DCMAKE_CUDA_ARCHITECTURES=${architectures:-86-real}"
if $slow; then
    TSDB_TEST_PERCENT=$kill_percent build-one-gpu/bin/test_kills cpu 'killed_writer*'
    TSDB_TEST_PERCENT=$power_loss_percent build-one-gpu/bin/test_power_loss cpu
    TSDB_SOAK=1 build-one-gpu/bin/test_soak cpu
    TSDB_CHURN_SERIES=$churn_series build-one-gpu/bin/test_churn cpu
    TSDB_CHURN_SERIES=$churn_series python3 -B tests/tools/serve_churn.py build-one-gpu/bin/tsdb-cli
    TSDB_SOAK_SECONDS=3600 python3 -B tests/tools/serve_soak.py build-one-gpu/bin/tsdb-cli
    python3 -B tests/tools/serve_dashboard.py build-one-gpu/bin/tsdb-cli build-clients/usr/bin \
        ../shared/promql/node-exporter-full.txt || (($? == 77)) # a skip
    tests/python/installing.sh build-one-gpu/bin/tsdb-cli test_git_url_works_with_the_oldest_dependencies
fi
TSDB_TEST_PERCENT=${TSDB_TEST_PERCENT:-$sanitize_percent} test_preset sanitize -DTSDB_DUCKDB=ON
test_preset threads
! $slow || tools/fuzz.sh "$fuzz_seconds"
python3 -B tools/skips.py "${strict[@]}" build-one-gpu build-sanitize build-threads
echo "No test failed."
