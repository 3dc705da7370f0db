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
    printf 'a,m,@1,nan\na,m,1700000000,2\na,m,1700000001000,3\n' | ok insert db -
    [[ ! -s err ]] || fail "a whole input got a note"
    holds a,m,1,nan a,m,1700000000,2 a,m,1700000001,3
}

test_insert_treats_a_last_line_without_an_ending_as_import_does() {
    local command cut
    for command in import insert; do
        rm -rf db
        for cut in t t,m,@2 '"t,m'; do
            printf 't,m,@1,21.5\n%s' "$cut" | ok "$command" db -
            says "the last line is torn; skipped line 2"
            holds t,m,1,21.5
        done
        printf 't,m,@1,21.5\nt,m,@2,' | ok "$command" db -
        printf 't,m,@1,21.5\nt,m,@2,x' | exits 1 "$command" db -
        printf 't,m,@1,21.5\nt,m,@2\n' | exits 1 "$command" db -
        printf 'tag,metric,time,value\nt,m,@2' | exits 1 "$command" db -
        holds t,m,1,21.5
        printf 't,m,@1,21.5\nt,m,@2,2' | ok "$command" db -
        says "the last line has no line ending; it is kept, but may be cut"
        holds t,m,1,21.5 t,m,2,2
    done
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
    says "2 points stored, 2 cells missing, 1 text cell ignored, 0 rows rejected"
    holds a,m,1700000000,1 a,m,1700000003,9007199254740993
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

test_a_dump_keeps_its_databases_and_policies_apart() {
    lines '# DDL' 'CREATE DATABASE a WITH NAME autogen' '# DML' '# CONTEXT-DATABASE:empty' '# CONTEXT-DATABASE:a' \
        '# CONTEXT-RETENTION-POLICY:autogen' 'm v=1 1700000000' '# CONTEXT-RETENTION-POLICY:week' 'm v=2 1700000000' \
        '# CONTEXT-DATABASE:b' '# CONTEXT-RETENTION-POLICY:autogen' 'm v=3 1700000000' 'm w=four 1700000000' >dump.txt
    ok import db dump.txt --rejects rejects.lp
    sed s/four/4/ rejects.lp | ok import db -
    holds '"{_rp=""week"",db=""a""}",m_v,1700000000,2' '"{db=""a""}",m_v,1700000000,1' \
        '"{db=""b""}",m_v,1700000000,3' '"{db=""b""}",m_w,1700000000,4'
}

test_tables_keep_measurements_apart_as_line_protocol_does() {
    lines 'disk_io,db=a read=1 1700000000' 'disk,db=a io_read=2 1700000000' | ok import lines -
    lines _time,_value,_field,_measurement,db 1700000000,1,read,disk_io,a 1700000000,2,io_read,disk,a | ok import copy -
    cmp <("$cli" query lines) <("$cli" query copy)
    lines time,measurement,field,value 1700000000,disk_io,read,1 1700000000,disk,io_read,2 | ok import db - --tag t
    holds t,disk_io_read,1700000000,2 '"{_measurement=""disk_io"",tag=""t""}",disk_io_read,1700000000,1'
}

test_a_lone_surrogate_is_refused_in_a_name_and_harmless_elsewhere() {
    local name
    for name in '\ud83d' 'a\uD83Db' '\ud83d\u0041' '\ud83d\ud83d\ude00' '\ude00'; do
        printf '{"tag":"%s","metric":"m","time":"@1","value":1}\n' "$name" | refuses 1 "is not UTF-8" import db -
        printf '{"time":"@1","%s":1}\n' "$name" | refuses 1 "is not UTF-8" import db -
    done
    lines '{"tag":"\ud83d\ude00\\ud83d","metric":"m","time":"@1","value":1,"note":"\ud83d"}' | ok import db -
    holds '😀\ud83d,m,1,1'
}

test_query_piped_into_import_keeps_the_bits_of_each_nan() {
    local format rows=('a,m,1,nan(0x7ff0000000000002)' 'a,m,2,nan(0x7ff8000000000001)' 'a,m,3,nan(0xfff8000000000000)')
    given "${rows[@]}" a,m,4,nan
    for format in csv json; do
        "$cli" query db --format "$format" | ok import "$format" - --keep-nan
        ok export "$format" points.csv --epoch s
        mv points.csv out
        prints tag,metric,time,value "${rows[@]}" a,m,4,nan
    done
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
