#!/usr/bin/env bash
# Imports a corpus on one device and reads it on the other, and checks the results against the files with awk.
# The corpus is a folder of .csv.gz files with the header tag,metric,time,value, times in nanoseconds, no time twice in
# a series, and a metric named PM2.5.
set -euo pipefail
export LC_ALL=C

readonly skipped=77 metric=PM2.5

fail() {
    echo "FAILED: $*" >&2
    exit 1
}

(($# == 4)) || fail "usage: corpus.sh TSDB_CLI CORPUS_DIR WRITE_DEVICE READ_DEVICE"
cli=$1 corpus=$2 write_device=$3 read_device=$4

gpu=$("$cli" --version | grep '^GPU: ')
if [[ $write_device$read_device == *gpu* && $gpu == "GPU: none"* ]]; then
    [[ ${TSDB_REQUIRE_GPU:-} != 1 ]] || fail "TSDB_REQUIRE_GPU is set, but $gpu"
    echo "Skipped: $gpu"
    exit $skipped
fi
if [[ ! -d $corpus ]]; then
    echo "Skipped: there is no folder $corpus; set TSDB_CORPUS to a corpus"
    exit $skipped
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

# on DEVICE COMMAND ARGUMENT...: runs the command, and checks that this device alone did the work.
on() {
    "$cli" "$2" "$work/db" "${@:3}" --device "$1" --timing 2>"$work/log" || fail "$(cat "$work/log")"
    grep -Eq "^device +$1( \(.*\))?$" "$work/log" || fail "$2 did not run on the $1: $(cat "$work/log")"
}

# Gives the rows one spelling and one order. 17 digits tell any two doubles apart, 0 and -0 too. Times stay text.
canonical() {
    tr -d '"' | awk -F, -v OFS=, 'NR > 1 && $0 != "tag,metric,time,value" { $NF = sprintf("%.17g", $NF); print }' | sort
}

# same_days A B: two tables of tag,metric,time,count,mean,min,max agree, exactly but for the means.
same_days() {
    paste -d, "$1" "$2" | awk -F, '
        function abs(x) { return x < 0 ? -x : x }
        NF != 14 || $1 != $8 || $3 != $10 || $4 != $11 || $6 != $13 || $7 != $14 || abs($5 - $12) > 1e-12 * abs($5) {
            print "differs: " $0
            wrong = 1
            exit
        }
        END { exit wrong || NR == 0 }'
}

days_by_awk() {
    awk -F, '{
        seconds = substr($3, 1, length($3) - 9)
        key = sprintf("%s,%s,%.0f", $1, $2, seconds - seconds % 86400)
        if (!count[key]++ || $4 < least[key]) least[key] = $4 + 0
        if (count[key] == 1 || $4 > most[key]) most[key] = $4 + 0
        sum[key] += $4
    } END {
        for (key in count) printf "%s,%d,%.17g,%.17g,%.17g\n", key, count[key], sum[key] / count[key], least[key], most[key]
    }' "$work/metric" | sort -t, -k1,1 -k3,3n
}

# Every value falls between the printed edges of a bin that counted it.
bins_match_awk() {
    awk -F, '
        NR == FNR { bins = NR; low[NR] = $1 + 0; high = $2 + 0; count[NR] = $3; next }
        { for (bin = bins; bin > 0 && $4 < low[bin]; bin--) {} }
        bin == 0 || $4 > high { wrong = 1 }
        { count[bin]-- }
        END { for (bin = 1; bin <= bins; bin++) wrong += count[bin] != 0; exit wrong || bins != 40 }' "$1" "$work/metric"
}

on "$write_device" import "$corpus"/*.csv.gz --time-unit ns
gzip -dc "$corpus"/*.csv.gz | canonical >"$work/expected"
on "$read_device" query --epoch ns | canonical >"$work/actual"
[[ -s $work/expected ]] || fail "the corpus has no points"
cmp "$work/expected" "$work/actual" || fail "points differ: $(diff "$work/expected" "$work/actual" | head)"

awk -F, -v metric=$metric '$2 == metric' "$work/expected" >"$work/metric"
days_by_awk >"$work/days.awk"
for device in "$write_device" "$read_device"; do
    on "$device" query --metric $metric --every 1d --agg count,mean,min,max --epoch s | tail -n +2 >"$work/days.$device"
    on "$device" hist --metric $metric --bins 40 | tail -n +2 >"$work/bins.$device"
    same_days "$work/days.awk" "$work/days.$device" || fail "the $device's daily aggregates are not those of the files"
    bins_match_awk "$work/bins.$device" || fail "the $device's histogram is not that of the files"
done
same_days "$work/days.$write_device" "$work/days.$read_device" || fail "the devices' daily aggregates differ"
cmp "$work/bins.$write_device" "$work/bins.$read_device" || fail "the devices' histograms differ"

echo "$(wc -l <"$work/actual") points, written on the $write_device and read on the $read_device, match the files"
