#!/usr/bin/env bash
# What query, hist, series, labels, stats and the help print.
# shellcheck source=tests/tools/harness.sh
source "$(dirname "$0")/harness.sh"

test_selection_is_by_names_and_a_half_open_range() {
    given c,m,1,5 a,m,2,2 a,m,1,1 a,m,3,3 a,n,1,4 b,m,1,6
    ok query --tag c db --tag=a --metric m --from @1 --to=1970-01-01T01:00:03+01:00
    prints tag,metric,time,value a,m,1970-01-01T00:00:01Z,1 a,m,1970-01-01T00:00:02Z,2 c,m,1970-01-01T00:00:01Z,5
}

test_unknown_name_gets_a_hint_and_an_empty_result() {
    given a,humidity,1,1 a,temperature,1,1
    ok query db --metric Temprature
    prints tag,metric,time,value
    says "no metric is named 'Temprature'; nearest: 'temperature'"
}

test_labels_lists_names_values_and_metrics_that_have_points() {
    given '"{dc=""a"",host=""web""}",cpu,1,1' '"{host=""db""}",mem,2,1' '"{rack=""r""}",disk,3,1' plain,cpu,4,1
    ok delete db --metric disk
    ok labels db
    prints label dc host tag
    ok labels db host
    prints host db web
    ok labels db host --from @2 --format json
    prints '{"host":"db"}'
    ok labels db __name__ --match 'host!="db"'
    prints metric cpu
}

test_buckets_before_the_epoch_round_down() {
    given a,m,-61,1 a,m,-60,2 a,m,-1,4 a,m,0,8
    ok query db --every 1m --agg sum,count --by metric --epoch s
    prints metric,time,sum,count m,-120,1,1 m,-60,6,2 m,0,8,1
}

test_undefined_results_are_empty_and_json_stays_valid() {
    given a,m,1,nan b,m,1,inf c,m,1,0.5
    ok query db --agg count,mean --by tag
    prints tag,count,mean a,0, b,1,inf c,1,0.5
    ok query db --agg count,mean --by tag --format json
    prints '{"tag":"a","count":0,"mean":null}' '{"tag":"b","count":1,"mean":"inf"}' '{"tag":"c","count":1,"mean":0.5}'
    ok query db --tag a --format json
    prints '{"tag":"a","metric":"m","time":"1970-01-01T00:00:01Z","value":"nan"}'
}

test_table_aligns_and_escapes() {
    given $'a\e[2J,m,1,1.5' 温度,m,20,100
    ok query db --format table --epoch s
    prints 'tag       metric  time  value' \
        'a\x1b[2J  m          1    1.5' \
        '温度      m         20    100'
    ok query db --tag $'b\e'
    says "no tag is named 'b\\x1b'"
    says "'a\\x1b[2J'"
}

test_long_table_keeps_every_row() {
    many_rows 20000 | ok import db - --time-unit s
    ok query db --format table
    cmp <(tr -s ' ' , <out) <("$cli" query db)
}

test_histogram_counts_every_value() {
    given a,m,1,-2 a,m,2,-1 a,m,3,0 a,m,4,1 a,m,5,7 a,m,6,inf a,m,7,nan
    ok hist db --range -1:1 --bins 2
    prints lo,hi,count -1,0,1 0,1,2
    says "1 below, 2 above, 1 NaN"
}

test_histogram_needs_one_metric() {
    given a,m,1,1 a,m,2,3 b,n,1,1
    exits 2 hist db
    says "choose one with --metric"
    ok hist db --tag a --bins 1
    prints lo,hi,count 1,3,2
}

test_series_and_stats_count_points() {
    given a,m,1,1 a,m,5,nan b,m,2,2
    ok series db --epoch ms
    prints tag,metric,count,first,last a,m,2,1000,5000 b,m,1,2000,2000
    ok stats db
    [[ $(head -n 1 out) == points,series,segments,chunks,chunk_bytes,file_bytes,bits_per_point,tags,metrics,* ]]
    awk -F, 'NR == 2 { right = $1 == 3 && $2 == 2 && $7 == 8 * $5 / 3 && $8 == 2 && $5 + $10 + $11 + $12 + $13 == $6 }
        END { exit !right }' out
}

test_timing_names_the_device_and_each_phase() {
    local phase
    TSDB_DEVICE=gpu ok insert db a m @1 1 --timing --device cpu
    says "device    cpu"
    for phase in read allocate "copy in" run "copy out" store; do
        grep -Eq "^$phase +[0-9.]+ s$" err || fail "no time for $phase"
    done
    [[ ! -s out ]]
}

test_each_command_has_help_with_examples() {
    local command
    for command in insert import query hist series stats export delete retain compact backup check serve; do
        ok "$command" --help
        sed '1,/^Examples:/d' out | grep "tsdb-cli $command db" >/dev/null || fail "no example of $command"
    done
    ok --version
    grep -q '^back ends: cpu' out
}

test_failed_write_to_stdout_is_a_failure() {
    local code=0
    given a,m,1,1
    "$cli" query db >/dev/full 2>err || code=$((code + $?))
    says "cannot write to stdout"
    "$cli" --help >/dev/full 2>err || code=$((code + $?))
    "$cli" query db >&- 2>err || code=$((code + $?))
    says "cannot write to stdout"
    ((code == 3))
    holds a,m,1,1
}

run_tests
