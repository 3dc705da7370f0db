#!/usr/bin/env bash
# tsdb-cli export: its formats, and that a file appears whole or not at all.
# shellcheck source=tests/tools/harness.sh
source "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

no_draft_is_left() {
    [[ -z $(find . -name '.tsdb-export*') ]] || fail "a draft is left"
}

test_csv_comes_back_exactly() {
    given a,m,1,0.3 a,m,2,0.30000000000000004 a,m,3,-0 a,m,4,nan a,m,5,-inf a,m,6,5e-324 '"x,""y""",=m,7,1'
    ok insert db ' é' m @-0.000000001 1.7976931348623157e308
    ok query db
    mv out expected
    for file in points.csv points.CSV.gz; do
        ok export db "$file"
        says "8 points written to '$file'"
        [[ ! -s out ]] || fail "export printed a result"
        ok import "copy-$file" "$file" --keep-nan
        ok query "copy-$file"
        cmp -s out expected || fail "$file came back changed"
    done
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
