#!/usr/bin/env bash
# tsdb-cli: integers of 64 bits come back digit for digit, and doubles of their size stay doubles.
# shellcheck source=tests/tools/harness.sh
source "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

values=(18446744073709551615 -9223372036854775808 9007199254740993 9007199254740994 9.007199254740994e+15 0.5
    9223372036854775807 9223372036854775808 1.8446744073709552e+19 7)

# each FORMAT: prints it with each value's time and the value.
each() {
    local i
    for i in "${!values[@]}"; do
        # shellcheck disable=SC2059
        printf "$1\n" $((1700000000 + i)) "${values[i]}"
    done
}

holds_all() {
    mapfile -t rows < <(each a,m,%s,%s)
    holds "${rows[@]}"
    rm -r db
}

test_every_way_in_keeps_them() {
    each '%s %s' | while read -r time value; do ok insert db a m "$time" "$value"; done
    holds_all
    each a,m,%s,%s | ok insert db -
    holds_all
    (lines time,m && each %s,%s) >a.csv
    each '{"time":%s,"m":%s}' >a.jsonl
    each '{"time":%s,"m":"%s"}' | paste -s -d, | sed 's/.*/[&]/' >a.json
    for file in a.csv a.jsonl a.json; do
        ok import db "$file"
        holds_all
    done
    lines 'time;m' '1700000000;18.446.744.073.709.551.615' '1700000001;0,5' | ok import db - --tag a
    holds a,m,1700000000,18446744073709551615 a,m,1700000001,0.5
}

test_every_export_keeps_them() {
    for file in p.csv p.jsonl p.lp; do
        each a,m,%s,%s | ok insert db -
        ok export db "$file"
        rm -r db
        ok import db "$file"
        holds_all
    done
    grep -o 'm=[^ ]*' p.lp >out
    prints m=18446744073709551615u m=-9223372036854775808i m=9007199254740993i m=9007199254740994i \
        m=9.007199254740994e+15 m=0.5 m=9223372036854775807i m=9223372036854775808u m=1.8446744073709552e+19 m=7
}

test_a_few_among_many_keep_their_rows() {
    awk 'BEGIN { print "tag,metric,time,value"
                 for (i = 0; i < 150000; i++) printf "a,m,%d,%s%d\n", 1700000000 + i, i % 70001 == 999 ? "9007199254740" : "", i }' >a.csv
    ok import db a.csv
    ok export db --epoch s b.csv
    cmp a.csv b.csv
}

test_formats_of_doubles_hold_doubles() {
    lines 'a 1234567890123456800 1700000000' >a.prom
    lines 'b 1234567890123456800 1700000000' >b.graphite
    lines 'c f=1234567890123456800 1700000000' >c.lp
    lines '{"results":[{"series":[{"name":"d","columns":["time","f"],"values":[[1700000000,1234567890123456789]]}]}]}' >d.json
    ok import db a.prom --input prometheus
    ok import db b.graphite --input graphite
    ok import db c.lp d.json
    holds {},{a,b,c_f},1700000000,1.2345678901234568e+18 {},d_f,1700000000,1234567890123456789
}

test_aggregates_print_all_their_digits() {
    given a,m,1,18446744073709551613 a,m,2,18446744073709551614 a,m,3,18446744073709551615
    ok query db --by none --agg min,last,sum,increase
    prints min,last,sum,increase 18446744073709551613,18446744073709551615,55340232221128654842,2
    ok query db --by none --agg max,mean --format json
    prints '{"max":18446744073709551615,"mean":1.8446744073709552e+19}'
    ok query db --by none --agg sum --format table
    shows 55340232221128654842
}

test_neighbours_that_share_a_double_differ() {
    lines time,m 1700000000,18446744073709551614 1700000001,18446744073709551615 >a.csv
    ok import db a.csv --na 18446744073709551615
    holds a,m,1700000000,18446744073709551614
    ok import db a.csv --dry-run
    lines time,m 1700000000,18446744073709551613 >a.csv
    for option in --dry-run --timing; do
        exits 1 import db a.csv $option
        says "18446744073709551614 would become 18446744073709551613 (line 2)"
    done
}

run_tests
