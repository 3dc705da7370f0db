#!/usr/bin/env bash
# Runs the GPU tests, compute-sanitizer and the benchmarks on a build, which may have been copied from another machine.
#
#   tools/gpu-check.sh [BUILD_DIR [tests] [sanitizer] [bench]]     default: build, and all three
#
# TSDB_CORPUS names a folder of long CSV files for the corpus tests and benchmarks. TSDB_FUZZ_CORPUS names a
# folder that tools/fuzz.sh has filled, whose inputs then go through the GPU's decoder too.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
bin=$(realpath "${1:-$root/build}")/bin
steps=("${@:2}")
((${#steps[@]} > 0)) || steps=(tests sanitizer bench)
corpus=${TSDB_CORPUS:-$root/../shared/corpus}
logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT
export TSDB_REQUIRE_GPU=1
[[ ! -d $corpus ]] || export TSDB_CORPUS=$corpus

names=() jobs=() failures=0

# start NAME COMMAND...: checks run side by side, since each leaves most of the machine idle.
start() {
    names+=("$1")
    "${@:2}" >"$logs/${#jobs[@]}" 2>&1 &
    jobs+=($!)
}

finish() {
    local i
    for i in "${!jobs[@]}"; do
        if wait "${jobs[i]}"; then
            echo "ok      ${names[i]} $(grep -hE '^=+ .*SUMMARY' "$logs/$i" | tr -d = || true)"
        elif (($? == 77)); then
            echo "skipped ${names[i]}: $(tail -n 1 "$logs/$i")"
        else
            echo "FAILED  ${names[i]}"
            grep -vE '^\[ +(RUN|OK) +\]' "$logs/$i" | head -n 30 || true
            failures=$((failures + 1))
        fi
    done
    names=() jobs=()
}

run_tests() {
    local test
    for test in codec schemes hostile real_data writing edge_cases histories requests selection aggregates histograms \
        long_queries refusals masks deleting retention upkeep model scrapes forking full_disk failing_cuda; do
        start "$test" "$bin/test_$test" gpu
    done
    start "corpus, written on the GPU" bash "$root/tests/tools/corpus.sh" "$bin/tsdb-cli" "$corpus" gpu cpu
    start "corpus, read on the GPU" bash "$root/tests/tools/corpus.sh" "$bin/tsdb-cli" "$corpus" cpu gpu
    finish
}

run_sanitizer() {
    local tool test
    for tool in memcheck racecheck; do
        for test in codec hostile edge_cases histories histograms masks; do
            start "$tool $test" env TSDB_TEST_PERCENT="${TSDB_TEST_PERCENT:-10}" \
                compute-sanitizer --tool "$tool" --error-exitcode 1 "$bin/test_$test" gpu
        done
    done
    finish
}

run_bench() {
    local options=(--device gpu --peer-seconds 30)
    [[ ! -d $corpus ]] || options+=(--corpus "$corpus")
    "$bin/tsdb-bench" "${options[@]}" || failures=$((failures + 1))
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
((failures == 0))
