#!/usr/bin/env bash
# What insert and import store.
# shellcheck source=tests/tools/harness.sh
source "$(dirname "$0")/harness.sh"

test_insert_takes_negative_and_special_values() {
    ok insert db a m @-61 -5
    ok insert db a m @1 -inf
    ok --device=cpu insert db a m @2 nan
    ok insert db a m --time-unit ms 3000 -0
    ok insert db -- --a m @4 -.5
    holds "'--a,m,4,-0.5" a,m,-61,-5 a,m,1,-inf a,m,2,nan a,m,3,-0
}

test_insert_takes_times_relative_to_now() {
    ok insert db a m now 1
    ok insert db a m -6h 2
    ok insert db a m -3d 4
    ok query db --from -1d --to now --agg sum --by none
    prints sum 3
}

test_last_write_wins() {
    given a,m,50,4
    given a,m,20,1 a,m,50,8 a,m,50,9
    holds a,m,20,1 a,m,50,9
}

test_insert_reads_a_pipe_to_its_end() {
    printf 'a,m,@1,nan\na,m,1700000000,2\na,m,1700000001000,3' | ok insert db -
    holds a,m,1,nan a,m,1700000000,2 a,m,1700000001,3
}

test_insert_commits_while_the_pipe_is_idle() {
    in_background insert db -
    lines a,m,@1,1 >&3
    eventually has_points 1
    lines a,m,@2,2 >&3
    eventually has_points 2
    exec 3>&-
    wait "$writer"
}

test_signal_keeps_whole_lines_and_drops_half_a_line() {
    in_background insert db -
    lines a,m,@1,1 >&3
    eventually has_points 1
    printf 'a,m,@2,2\na,m,@3,12' >&3
    stop_writer TERM 143
    says "2 points stored"
    holds a,m,1,1 a,m,2,2
}

test_bad_line_keeps_the_lines_before_it() {
    lines a,m,@1,1 a,m,@2, a,m,@3,3 | exits 1 insert db -
    says "line 2, column 4"
    holds a,m,1,1
}

test_interrupted_import_keeps_only_whole_files() {
    lines a,m,1,1 >first.csv
    in_background import db first.csv - --time-unit s
    many_rows 100000 >&3
    stop_writer INT 130
    says "stdin: interrupted"
    holds a,m,1,1
}

test_import_spans_many_batches() {
    many_rows 200000 >many.csv
    ok import db many.csv many.csv --time-unit s
    ok query db --epoch s
    cmp <(tail -n +2 out | sort) <(sort many.csv)
}

test_import_reports_its_reading_and_counts() {
    lines Value,unit,TIME,metric,tag 1,C,1700000000000,m,a NaN,,1700000001000,m,a ,,1700000002000,m,a \
        9007199254740993,,1700000003000,m,a | gzip >log.bin
    ok import db log.bin
    says "gzip, long CSV; time in 'TIME'"
    says "ignoring 'unit'"
    says "1 integer rounded"
    says "2 points stored, 2 cells missing, 1 text cell ignored, 0 rows rejected"
    holds a,m,1700000000,1 a,m,1700000003,9007199254740992
}

test_directory_is_read_in_the_order_of_names() {
    mkdir -p logs/b logs/.hidden
    lines a,m,@1,1 a,m,@2,1 >logs/a.csv
    lines a,m,@2,2 | gzip >logs/b/c.CSV.gz
    lines junk | tee logs/notes.md >logs/.hidden/d.csv
    ok import db logs
    says "passing over 1 file"
    holds a,m,1,1 a,m,2,2
}

test_bad_file_does_not_stop_the_next() {
    lines a,m,@1,1 a,m,@2,x >bad.csv
    lines b,m,@1,1 >good.csv
    exits 1 import db bad.csv good.csv
    says "1 of 2 files not stored"
    holds b,m,1,1
}

test_rejected_rows_can_be_mended_and_imported() {
    lines time,value,tag,metric @1,1,a,m @2,two,a,m @3,3,a,m >log.csv
    ok import db log.csv --rejects rejects.csv
    says "2 points stored, 0 cells missing, 0 text cells ignored, 1 row rejected"
    sed s/two/2/ rejects.csv | ok import db -
    holds a,m,1,1 a,m,2,2 a,m,3,3
}

test_dry_run_lists_series_and_stores_nothing() {
    lines b,m,@5,1 a,m,@2,1 b,m,@3,1 junk | ok import db - --dry-run --skip-bad --epoch s
    prints file,tag,metric,count,first,last stdin,b,m,2,3,5 stdin,a,m,1,2,2
    [[ ! -e db ]]
}

test_query_piped_into_import_is_exact() {
    local name names=('=1+1' "'=1+1" "''@x" "'" "'a" -5 'a,"b"' ' a ' $'a\r\nb' $'\ta' $'\xef\xbb\xbfa' "E:\\" tag 温度)
    for name in "${names[@]}"; do
        ok insert db -- "$name" "$name" @-9223372036.854775808 0.30000000000000004
    done
    given a,m,1,nan a,m,2,-0 a,m,3,5e-324 a,m,9223372036.854775807,1e19
    "$cli" query db | ok import copy - --keep-nan
    cmp <("$cli" query db --format json) <("$cli" query copy --format json)
    ok stats copy --format json
    grep -qF "\"points\":$((${#names[@]} + 4))," out
}

run_tests
