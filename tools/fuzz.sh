#!/usr/bin/env bash
# Fuzzes the CPU's chunk decoders, the importer's readers, Prometheus's remote protocols, OTLP and PromQL with
# libFuzzer, under AddressSanitizer and UndefinedBehaviorSanitizer.
#
#   tools/fuzz.sh [SECONDS [TARGET]...]     default: 60 seconds for each of all_targets below
#
# One target runs on each core. TSDB_FUZZ_SEED fixes the random seed, and TSDB_FUZZ_BUILD moves the build folder from
# build-fuzz. The folder keeps each target's corpus and log, and any input that fails. To put the chunks through the
# GPU's decoders too, run `TSDB_FUZZ_CORPUS=build-fuzz/corpus/chunk build/bin/test_hostile gpu`.
set -euo pipefail

root=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/..
# shellcheck source=tools/packages.sh
source "$root/tools/packages.sh"

seconds=${1:-60}
build=${TSDB_FUZZ_BUILD:-$root/build-fuzz}
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
all_targets=(chunk table jsonl influx prometheus graphite packed remote promql)
targets=("${@:2}")
((${#targets[@]} > 0)) || targets=("${all_targets[@]}")
# The longest input for the decoders has room for a full vector of 64-bit values and its headers. A longer chunk would
# reach no other code.
chunk_bytes=8448
# The longest input for the other targets holds about fifty rows of text.
text_bytes=2048

for target in "${targets[@]}"; do
    if [[ ! $seconds =~ ^[1-9][0-9]*$ || " ${all_targets[*]} " != *" $target "* ]]; then
        echo "usage: tools/fuzz.sh [SECONDS [TARGET]...], with targets from: ${all_targets[*]}" >&2
        exit 2
    fi
done

# fuzz TARGET
fuzz() {
    local corpus=$build/corpus/$1 log=$build/$1.log program=("$build/bin/fuzz_chunk") bytes=$chunk_bytes

    mkdir -p "$corpus"
    if [[ $1 == chunk ]]; then
        "$build/bin/fuzz_seeds" "$corpus"
    elif [[ $1 == remote ]]; then
        program=("$build/bin/fuzz_remote")
        bytes=$text_bytes
        python3 -B "$root/tests/tools/fuzz_remote_seeds.py" "$corpus"
    elif [[ $1 == promql ]]; then
        program=("$build/bin/fuzz_promql")
        bytes=$text_bytes
        python3 -B "$root/tests/promql/fuzz_promql_seeds.py" "$corpus"
    else
        program=("$build/bin/fuzz_import" "--syntax=$1")
        bytes=$text_bytes
        if [[ $1 == packed ]]; then
            python3 -B "$root/tests/tools/fuzz_import_packed_seeds.py" "$corpus"
        else
            bash "$root/tests/tools/fuzz_import_seeds.sh" "$1" "$corpus"
        fi
    fi
    if ! "${program[@]}" "$corpus" -max_total_time="$seconds" -max_len="$bytes" -seed="${TSDB_FUZZ_SEED:-0}" \
        -timeout=10 -artifact_prefix="$build/$1-" -print_final_stats=1 >"$log" 2>&1; then
        grep -av '^#[0-9]' "$log" | tail -n 80 >&2
        echo "$1 FAILED; see $log, and replay the input with: ${program[*]} FILE" >&2
        return 1
    fi
    echo "$1: $(grep -a '^Done ' "$log")"
}

require_packages "${build_packages[@]}" clang
# Some releases pack the sanitizers' runtime apart from the compiler, under a name with its version.
if ! echo 'int main(void) { return 0; }' | clang -fsanitize=address -x c - -o /dev/null 2>/dev/null; then
    require_packages "libclang-rt-$(clang -dumpversion | cut -d. -f1)-dev"
fi

# A short run would not repay the optimiser's time.
optimising=-O$((seconds >= 60))
cmake -S "$root" -B "$build" -DCMAKE_C_COMPILER=clang -DCMAKE_CXX_COMPILER=clang++ \
    -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS=$optimising -DCMAKE_C_FLAGS_DEBUG=-g1 -DTSDB_CUDA=OFF \
    -DTSDB_TOOLS=ON -DTSDB_FUZZ=ON -DTSDB_SANITIZE=address,undefined
cmake --build "$build" --target fuzz_chunk fuzz_seeds fuzz_import fuzz_remote fuzz_promql --parallel "$jobs"

status=0
for ((first = 0; first < ${#targets[@]}; first += jobs)); do
    running=()
    for target in "${targets[@]:first:jobs}"; do
        fuzz "$target" &
        running+=($!)
    done
    # Background jobs ignore Ctrl-C, but libFuzzer sets a handler of its own.
    for job in "${running[@]}"; do
        wait "$job" || status=1
    done
done
exit "$status"
