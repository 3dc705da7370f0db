#!/usr/bin/env bash
# Runs the GPU tests, compute-sanitizer and the benchmarks on a build, which may have been copied from another machine.
#
#   tools/gpu-check.sh [BUILD_DIR [tests] [sanitizer] [bench]]     default: build, and all three
#
# The tests are those with CTest's label `gpu`. A build that was copied needs its bin/, lib/, CMakeCache.txt and
# CTestTestfile.cmake files.
#
# TSDB_CORPUS names a folder of long CSV files for the corpus tests and benchmarks. TSDB_FUZZ_CORPUS names a
# folder that tools/fuzz.sh has filled, whose inputs then go through the GPU's decoder too. TSDB_CHECK_JOBS
# checks run at once, 4 by default; more would only wait for the GPU. A check fails after TSDB_CHECK_SECONDS, 600 by
# default, unless it is a test with a timeout of its own.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$(realpath "${1:-$root/build}")
bin=$build/bin
steps=("${@:2}")
((${#steps[@]} > 0)) || steps=(tests sanitizer bench)
corpus=${TSDB_CORPUS:-$root/../shared/corpus}
logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT
export TSDB_REQUIRE_GPU=1 TSDB_GOLDEN=$root/tests/golden
[[ ! -d $corpus ]] || export TSDB_CORPUS=$corpus

parallel=${TSDB_CHECK_JOBS:-4} seconds=${TSDB_CHECK_SECONDS:-600} started=0

# report NAME LOG COMMAND...
report() {
    local status=0 from=$SECONDS
    timeout "$seconds" "${@:3}" >"$2" 2>&1 || status=$?
    local took="$1, $((SECONDS - from)) s"
    if ((status == 0)); then
        echo "ok      $took $(grep -hE '^=+ .*SUMMARY' "$2" | tr -d = || true)"
    else
        touch "$logs/failed"
        printf 'FAILED  %s, status %s\n%s\n' "$took" "$status" "$(grep -vE '^\[ +OK +\]' "$2" | tail -n 20 || true)"
    fi
}

# start NAME COMMAND...: runs a check in the background, once fewer than $parallel are running.
start() {
    while (($(jobs -rp | wc -l) >= parallel)); do
        wait -n || true
    done
    started=$((started + 1))
    report "$1" "$logs/$started" "${@:2}" &
}

# CTest's files hold the absolute paths of the machine that built them, so it runs on copies with this machine's paths.
run_tests() {
    local old_build old_root file text
    old_build=$(sed -n 's/^tsdb_BINARY_DIR:STATIC=//p' "$build/CMakeCache.txt")
    old_root=$(sed -n 's/^tsdb_SOURCE_DIR:STATIC=//p' "$build/CMakeCache.txt")
    while read -r file; do
        text=$(<"$build/$file")
        # One path may contain the other, so the build's is replaced in two steps.
        text=${text//"$old_build/"/@BUILD@/}
        text=${text//"$old_root/"/"$root/"}
        mkdir -p "$(dirname "$logs/ctest/$file")"
        echo "${text//@BUILD@/"$build"}" >"$logs/ctest/$file"
    done < <(find "$build" -name CTestTestfile.cmake -printf '%P\n')
    ctest --test-dir "$logs/ctest" --label-regex '^gpu$' --parallel "$parallel" --timeout "$seconds" \
        --output-on-failure --no-tests=error || touch "$logs/failed"
}

# Racecheck takes tens of milliseconds for each launch, so it leaves out CUB's kernels.
run_sanitizer() {
    local tool test options
    for tool in racecheck memcheck; do
        options=(--tool "$tool" --error-exitcode 1)
        [[ $tool == memcheck ]] || options+=(--kernel-name-exclude kns=3cub)
        for test in codec hostile snappy edge_points edge_summaries histories histograms integers masks promql value_filters; do
            start "$tool $test" env TSDB_TEST_PERCENT="${TSDB_TEST_PERCENT:-1}" \
                compute-sanitizer "${options[@]}" "$bin/test_$test" gpu
        done
    done
    wait
}

run_bench() {
    local options=(--device gpu)
    [[ ! -d $corpus ]] || options+=(--corpus "$corpus")
    "$bin/tsdb-bench" "${options[@]}" || touch "$logs/failed"
}

"$bin/tsdb-cli" --version
for step in "${steps[@]}"; do
    case $step in
    tests) run_tests ;;
    sanitizer) run_sanitizer ;;
    bench) run_bench ;;
    *)
        echo "gpu-check.sh: unknown step $step; use tests, sanitizer or bench" >&2
        exit 2
        ;;
    esac
    echo "$step done at $SECONDS s"
done
[[ ! -e $logs/failed ]]
