#!/usr/bin/env bash
# tsdb-cli export: its formats, and that a file appears whole or not at all.
# shellcheck source=tests/tools/harness.sh
source "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

no_draft_is_left() {
    [[ -z $(find . -name '.tsdb-export*') ]] || fail "a draft is left"
}

# comes_back FILE...: importing an export of db gives the same bits, which an export to CSV shows.
comes_back() {
    local file
    ok export db expected.csv
    for file; do
        ok export db "$file"
        [[ ! -s out ]] || fail "export printed a result"
        ok import "copy-$file" "$file" --keep-nan
        ok export "copy-$file" again.csv
        cmp -s again.csv expected.csv || fail "$file came back changed:" "$(diff expected.csv again.csv)"
    done
}

# with_names NAME...: stores each as a tag and as a metric.
with_names() {
    local name
    for name; do
        ok insert db -- "$name" m @1 1
        ok insert db -- t "$name" @2 2
    done
}

odd_names=('x,"y"' '=m' "'=m" "'" ' é ' '#a_b' 'a b_c d' 'a=b_c=d' 'a\,b_c\ d' 'a\_b' _ __ ___ _a a_ a__b cpu_time time
    tsdb_metric tsdb_metric_x x_value 'CREATE_DATABASE x' '{' '{}' '{a="b"}' '{"c d"="\\\",",tag="e"}' '{b="1",a="2"}'
    '{tag="{}"}' $'a_\tb' $'\xef\xbb\xbfa_b' $'\e[31m' 12 NA nan null tag 2024-03-01 'a;b|c' 'a\=b_c\"d' 'a"b_c"d' 'a\"b_c'
    '{db="a",exported_db="b"}' '{_measurement="a_b"}')

test_values_and_times_come_back_exactly() {
    given a,m,1,0.3 a,m,2,0.30000000000000004 a,m,3,-0 a,m,4,5e-324 a,m,5,1.7976931348623157e308 a,m,6,-999 \
        a,m,7,9007199254740994 a,m,-0.000000001,1 a,m,9223372036.854775807,1 a,m,-9223372036.854775808,1
    comes_back p.lp p.lp.gz
    says "10 points written to 'again.csv'"
    given a,m,8,nan a,m,9,-inf a,m,10,inf 'a,m,11,nan(0x7ff0000000000002)' 'a,m,12,nan(0xfff8000000000000)'
    comes_back p.csv p.CSV.gz p.jsonl p.jsonl.zst
    tail -n 6 again.csv | head -n 5 | cut -d, -f4 >out
    prints nan -inf inf 'nan(0x7ff0000000000002)' 'nan(0xfff8000000000000)'
}

test_names_come_back_exactly() {
    with_names "${odd_names[@]}"
    comes_back p.lp
    with_names $'a\nb' $'a\r\nb' $'a\rb' $'\ta' $'E:\\' '{tag="t"}'
    comes_back p.csv p.jsonl
}

test_many_pieces_and_none_come_back() {
    many_rows 200000 | ok import db - --time-unit s
    comes_back p.lp.zst p.jsonl.gz p.csv.zst
    for file in none.lp none.csv; do
        ok export db --to @-1 "$file"
        ok import db "$file"
    done
}

test_line_protocol_splits_metrics_and_states_its_unit() {
    given kitchen,temp,1,21.5 '"{dc=""a b"",host=""c""}",cpu_usage_user,2,1e19' '{},cpu_time,3,7'
    ok export db p.lp --epoch ms
    cp p.lp out
    prints "# tsdb: times are in ms, and each field of tsdb_metric is a metric's whole name" \
        'tsdb_metric,tag=kitchen temp=21.5 1000' 'cpu,dc=a\ b,host=c usage_user=1e+19 2000' \
        'tsdb_metric cpu_time=7 3000'
}

test_line_protocol_restores_a_measurement_and_leaves_out_stale_markers() {
    local stale='nan(0x7ff0000000000002)' tag='"{_measurement=""disk_io"",db=""a""}"'
    given "$tag,disk_io_read,1,$stale" "$tag,disk_io_read,2,2" "$tag,disk_io_read,3,$stale" "$tag,disk_io_read,4,4" \
        "$tag,other_read,5,5" $'"two\nlines",m,6,'"$stale"
    ok export db p.lp --epoch s
    says "3 points written"
    tail -n +2 p.lp >out
    prints 'disk_io,db=a read=2 2' 'disk_io,db=a read=4 4' 'other,_measurement=disk_io,db=a read=5 5'
}

test_joined_exports_keep_their_own_units() {
    given a,m,1,1 b,m,2,2
    ok export db --tag a a.lp --epoch s
    ok export db --tag b b.lp --epoch ms
    rm -r db
    { echo 'm,tag=c v=3 1700000000' && cat a.lp && printf '\xef\xbb\xbf' && cat b.lp; } | ok import db -
    holds a,m,1,1 b,m,2,2 c,m_v,1700000000,3
}

test_an_exports_comment_with_an_unknown_unit_changes_nothing() {
    local rest=", and each field of tsdb_metric is a metric's whole name"
    printf '%s\n' "# tsdb: times are in ms$rest" 'tsdb_metric,tag=a m=1 1000' "# tsdb: times are in es$rest" \
        'tsdb_metric,tag=a m=2 2000' | ok import db -
    holds a,m,1,1 a,m,2,2
}

# cannot_hold WHAT TAG METRIC VALUE
cannot_hold() {
    rm -rf db
    ok insert db -- "$2" "$3" @1 "$4"
    refuses 1 ".lp cannot hold $1" export db p.lp.gz
    says "at 1970-01-01T00:00:01Z; export to .csv"
}

test_line_protocol_refuses_what_it_cannot_hold() {
    cannot_hold "NaN: tag 'a', metric 'm'" a m nan
    cannot_hold "an infinity" a m -inf
    cannot_hold "a line break" '{a="\n"}' m 1
    cannot_hold "a line break" a $'m\r' 1
    cannot_hold "a backslash" $'E:\\' m 1
    cannot_hold "a backslash" a $'m_n\\' 1
    cannot_hold "a tab" a $'\tm' 1
    cannot_hold "a set of the one label" '{tag="a"}' m 1
    many_rows 200000 | ok import db - --time-unit s
    given t5,m5,5,nan
    refuses 1 "NaN: tag 't5', metric 'm5', at 1970-01-01T00:00:05Z" export db p.lp
}

# The limit on processor time ends it by SIGKILL, long before it has compressed its 30 GB.
test_a_killed_export_leaves_nothing() {
    python3 -c 'import os; os.open(".", os.O_TMPFILE | os.O_WRONLY)' 2>/dev/null || skip "no O_TMPFILE, or no python3"
    seq 2000000 | sed 's/.*/m v=1 &/' | ok import db - --time-unit s --tag "$(printf '%015000d' 0)"
    (
        ulimit -t 1
        exits 137 export db p.csv.gz
    ) 2>/dev/null
    [[ ! -e p.csv.gz ]] || fail "a part of the file is left"
    no_draft_is_left
}

# With its descriptors hidden, it cannot name a nameless file, and so takes the way that it takes on NFS.
test_signals_leave_no_named_draft() {
    local code=0 isolated=(unshare --map-root-user --mount sh -c)
    # shellcheck disable=SC2016  # that shell expands these
    local hiding='mount -t tmpfs tmpfs /proc/$$/fd && exec "$@"'
    "${isolated[@]}" "$hiding" sh true 2>/dev/null || skip "cannot mount in a namespace"
    seq 2000000 | sed 's/.*/m v=1 &/' | ok import db - --time-unit s --tag "$(printf '%015000d' 0)"
    "${isolated[@]}" "$hiding" sh "$cli" export db --to @3 small.csv 2>err
    (($(wc -l <small.csv) == 3))

    echo old >p.csv.gz
    "${isolated[@]}" "$hiding" sh "$cli" export db p.csv.gz 2>err &
    eventually compgen -G '.tsdb-export*' >/dev/null
    while kill -TERM $! 2>/dev/null; do :; done
    wait $! || code=$?
    [[ $code == 143 && $(<p.csv.gz) == old ]] || fail "exit $code, or the old file is gone"
    no_draft_is_left
}

test_json_lines_of_a_selection() {
    given a,m,1,1.5 a,m,2,nan a,m,3,3 b,m,1,4
    ok export db --tag a --to @3 points.jsonl
    mv points.jsonl out
    prints '{"tag":"a","metric":"m","time":"1970-01-01T00:00:01Z","value":1.5}' \
        '{"tag":"a","metric":"m","time":"1970-01-01T00:00:02Z","value":"nan"}'
}

test_archives_of_any_size_open_with_other_tools() {
    many_rows 200000 | ok import db - --time-unit s
    for to in @-1 @1 @200000; do
        for format in csv jsonl; do
            ok query db --to "$to" --format "${format%l}"
            mv out expected
            for ending in "" .gz .zst; do
                ok export db --to "$to" "p.$format$ending"
            done
            gzip -dc "p.$format.gz" >gunzipped
            zstd -qdc "p.$format.zst" >unzstded
            for file in "p.$format" gunzipped unzstded; do
                cmp -s "$file" expected || fail "$file differs from the query, for $format up to $to"
            done
        done
    done
    no_draft_is_left
}

test_a_replaced_file_keeps_its_mode_and_its_link() {
    given a,m,1,1
    umask 027
    ok export db new.csv
    [[ $(stat -c %a new.csv) == 640 ]] || fail "the umask was ignored"
    mkdir elsewhere
    install -m 600 /dev/null elsewhere/old.csv
    ln -s elsewhere/old.csv link.csv
    ok export db link.csv
    [[ -L link.csv && $(stat -c %a elsewhere/old.csv) == 600 ]] || fail "the link or the mode was lost"
    cmp -s new.csv elsewhere/old.csv || fail "the linked file was not replaced"
}

test_a_failed_write_leaves_the_old_file() {
    many_rows 200000 | ok import db - --time-unit s
    for file in p.csv p.csv.gz p.csv.zst; do
        echo old >"$file"
        (
            ulimit -f 64
            refuses 1 "cannot write '$file': File too large" export db "$file"
        )
    done
}

test_a_wide_table_suits_a_spreadsheet_and_is_read_back() {
    given a,time,1729989000,-9999 a,utc_offset,1729992600,18446744073709551615 'a,°C,1729992600,nan(0x7ff0000000000002)' \
        '=b::c,2024-01-01,1729989000,1.5'
    ok export db a.csv --wide --tag a --tz Europe/Berlin
    cp a.csv out
    prints $'\xef\xbb\xbf''time,utc_offset,"""time""","""utc_offset""",°C' '2024-10-27 02:30:00,UTC+02:00,-9999,,' \
        '2024-10-27 02:30:00,UTC+01:00,,18446744073709551615,nan(0x7ff0000000000002)'
    ok import one a.csv --keep-nan
    cmp <("$cli" query db --tag a) <("$cli" query one)
    ok export db a.jsonl --wide --tag a --tz Europe/Berlin
    ok import json a.jsonl --keep-nan
    cmp <("$cli" query one) <("$cli" query json)
    for file in all.csv.gz all.jsonl; do
        ok export db "$file" --wide
        ok import "$file.db" "$file" --keep-nan
        cmp <("$cli" query db) <("$cli" query "$file.db")
    done
}

# rearranged FIELDS [SED]: gives wide.csv with those fields of awk, and with its header edited.
rearranged() { awk -F, -v OFS=, "{ print $1 }" wide.csv | sed "1{${2-}}"; }

# shellcheck disable=SC2016 # the fields are awk's
test_a_wide_table_is_read_back_with_its_columns_moved_removed_or_renamed() {
    given a,hum,1729989000,-9999 a,hum,1729992600,61 a,id,1729989000,1 a,id,1729992600,2 b,timestamp,1729992600,1729992600
    ok export db wide.csv --wide --tz Europe/Berlin
    mkdir edited
    rearranged '$5, $2, $4, $3, $1' >edited/moved.csv
    rearranged '$1, $2, $3, $4, $5' 's/time,utc_offset/Date,Zone/' | tr , '\t' >edited/renamed.tsv
    rearranged 'NR == 1 ? "" : NR, $1, $2, $3, NR == 1 ? "note" : "fine", $4, $5' >edited/added.csv
    "$cli" query db --wide --tz Europe/Berlin >edited/printed.csv
    "$cli" query db --wide --format json >edited/printed.jsonl
    ok import copy edited
    says "20 points repeated"
    rearranged '$1, $3, $4, $5' >local.csv
    refuses 1 "no column utc_offset gives the zone" import copy local.csv
    ok import copy local.csv --tz Europe/Berlin
    rearranged '$1, $2, $3, $4, $5' 's/a::id/count/' >untagged.csv
    refuses 1 "the name 'count' has no tag" import copy untagged.csv --skip-bad
    ok import copy untagged.csv --columns a::hum
    rearranged '$4, $3, $2, $1' 's/a:://g' >a.csv
    ok import copy a.csv
    cmp <("$cli" query db) <("$cli" query copy)
}

test_other_programs_keep_colons_in_their_metrics() {
    printf '%s\n' time,host,std::sort '2024-03-01 10:00,web,1' >hosts.csv
    printf '%s\n' Log::Time,Log::Level '2024-03-01 10:00,2' >log.csv
    printf '%s\n' time,utc_offset,station,rain '2024-03-01 10:00,UTC,north,3' >stations.csv
    printf '%s\n' time,fe80::1 '2024-03-01 10:00,4' >ping.csv
    ok import db hosts.csv log.csv stations.csv
    ok import db ping.csv --tag-column ''
    ok query db --agg max
    prints tag,metric,max log,Log::Level,2 north,rain,3 ping,fe80::1,4 web,std::sort,1
}

test_a_wide_table_with_a_header_of_over_a_megabyte_is_read_back() {
    awk 'BEGIN { for (i = 0; i < 1200; i++) printf "s%01000d,m,1,%d\n", i, i }' | ok import db - --time-unit s
    ok export db p.csv --wide --tz +01:00
    ok export db p.jsonl --wide
    sed -E 's/^([^,]*),([^,]*)/\2,\1/' p.csv >swapped.csv
    for file in p.csv p.jsonl swapped.csv; do
        ok import "$file.db" "$file"
        cmp <("$cli" query db) <("$cli" query "$file.db")
    done
}

test_aggregates_are_exported_as_query_prints_them() {
    local options=(--agg 'count,max' --every 1s --fill null --to @20000)
    given a,m,1,1 a,m,9,3
    ok export db p.jsonl.gz "${options[@]}"
    says "19999 rows written"
    ok query db "${options[@]}" --format json
    gzip -dc p.jsonl.gz | cmp - out
    refuses 2 ".lp holds only points" export db p.lp "${options[@]}"
}

test_a_closed_stdout_does_not_matter() {
    many_rows 200000 | ok import db - --time-unit s
    "$cli" export db p.csv 2>err | true
    says "200000 points written"
}

test_what_cannot_be_exported_is_refused() {
    refuses 1 db export db p.csv
    given a,m,1,1
    mkdir folder.csv
    refuses 2 "needs DB and then a file" export db
    refuses 2 "end it in .csv, .jsonl or .lp" export db p.txt
    refuses 2 "end it in .csv, .jsonl or .lp" export db p.gz
    refuses 2 "use tsdb-cli query" export db -
    refuses 2 "drop --format" export db p.csv --format json
    refuses 1 "not a regular file" export db folder.csv
    refuses 1 "No such file or directory" export db missing/p.csv
}

run_tests
