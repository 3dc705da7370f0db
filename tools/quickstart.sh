#!/usr/bin/env bash
# Builds tsdb-cli, imports a generated sensor log, and shows a query and a histogram.
set -euo pipefail

cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.."
# shellcheck source=tools/packages.sh
source tools/packages.sh
# shellcheck source=tools/architectures.sh
source tools/architectures.sh

# Prints a command, then runs it.
show() {
    printf '\n$ %s\n' "$*"
    "$@"
}

# A reading a minute from three rooms over the last seven whole days, with a daily cycle and slow drift.
sample_log() {
    LC_ALL=C awk -v now="$(date +%s)" 'BEGIN {
        day = 86400
        end = now - now % day
        rooms = split("cellar greenhouse kitchen", name, " ")
        split("12 19 21", mean, " ")
        split("0.5 8 2", swing, " ")
        srand(1)
        print "tag,metric,time,value"
        for (time = end - 7 * day; time < end; time += 60)
            for (room = 1; room <= rooms; room++) {
                drift[room] = 0.998 * drift[room] + (rand() - 0.5) * 0.15
                warmth = swing[room] * sin(6.283185 * (time % day / day - 0.375)) + drift[room]
                printf "%s,temperature,%.0f,%.1f\n", name[room], time, mean[room] + warmth
                printf "%s,humidity,%.0f,%.0f\n", name[room], time, 55 - 2.5 * warmth + rand()
            }
    }'
}

require_packages "${build_packages[@]}"
require_chart_library

# Compiling the kernels takes minutes, so it is done only for the GPUs that are here. The preset turns CUDA back on
# whenever it is used again.
architectures=$(local_architectures)
if [[ $architectures ]]; then
    show cmake --preset release "-DCMAKE_CUDA_ARCHITECTURES=$architectures"
else
    show cmake --preset release -DTSDB_CUDA=OFF
fi
show cmake --build build --target tsdb-cli --parallel "$(nproc)"

cli=build/bin/tsdb-cli
work=build/quickstart
rm -rf "$work"
mkdir "$work"
sample_log >"$work/sensors.csv"

show "$cli" --version
show head -n 4 "$work/sensors.csv"
show "$cli" import "$work/db" "$work/sensors.csv" --timing
show "$cli" stats "$work/db"
show "$cli" query "$work/db" --tag greenhouse --metric temperature --every 1d --agg count,min,mean,max
show "$cli" hist "$work/db" --metric temperature --range 8:30 --bins 11
[[ $architectures ]] || cat <<'END'

This build is CPU-only: the GPU back end needs nvcc and an Ampere or later GPU, and this machine lacks one of them.
Run this script again once it has both. To build for GPUs elsewhere, with nvcc:
    cmake --preset release && cmake --build --preset release
END
printf '\nNext: %s --help\n' "$PWD/$cli"
