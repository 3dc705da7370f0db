#!/usr/bin/env bash
# Fuzzes the CPU's chunk decoders with libFuzzer, under AddressSanitizer and UndefinedBehaviorSanitizer.
#
#   tools/fuzz.sh [SECONDS [CORPUS_DIR]]     default: 60 seconds, and a corpus that is kept in the build folder
#
# TSDB_FUZZ_SEED fixes the random seed, and TSDB_FUZZ_BUILD moves the build folder from build-fuzz. An input that fails
# is saved there, and `build-fuzz/bin/fuzz_chunk FILE` replays it. To put the corpus through the GPU's decoders too, run
# `TSDB_FUZZ_CORPUS=CORPUS_DIR build/bin/test_hostile gpu`.
set -euo pipefail

root=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/..
# shellcheck source=tools/packages.sh
source "$root/tools/packages.sh"

seconds=${1:-60}
build=${TSDB_FUZZ_BUILD:-$root/build-fuzz}
corpus=${2:-$build/corpus}
# Room for a full vector of 64-bit values and its headers. Longer chunks only repeat what shorter ones hold.
max_bytes=8448

if (($# > 2)) || [[ ! $seconds =~ ^[1-9][0-9]*$ ]]; then
    echo "usage: tools/fuzz.sh [SECONDS [CORPUS_DIR]]" >&2
    exit 2
fi

require_packages "${build_packages[@]}" clang
# Some releases pack the sanitizers' runtime apart from the compiler, under a name with its version.
if ! echo 'int main(void) { return 0; }' | clang -fsanitize=address -x c - -o /dev/null 2>/dev/null; then
    require_packages "libclang-rt-$(clang -dumpversion | cut -d. -f1)-dev"
fi

cmake -S "$root" -B "$build" -DCMAKE_C_COMPILER=clang -DCMAKE_BUILD_TYPE=Debug -DCMAKE_C_FLAGS=-O1 \
    -DTSDB_CUDA=OFF -DTSDB_TOOLS=OFF -DTSDB_FUZZ=ON -DTSDB_SANITIZE=address,undefined
cmake --build "$build" --target fuzz_chunk fuzz_seeds --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}"

mkdir -p "$corpus"
"$build/bin/fuzz_seeds" "$corpus"
exec "$build/bin/fuzz_chunk" "$corpus" -max_total_time="$seconds" -max_len="$max_bytes" -seed="${TSDB_FUZZ_SEED:-0}" \
    -timeout=10 -artifact_prefix="$build/" -print_final_stats=1
