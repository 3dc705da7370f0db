#!/usr/bin/env bash
# tsdb-cli rename: its options, its report and its refusals.
# shellcheck source=tests/tools/harness.sh
source "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

test_series_are_joined_bit_for_bit() {
    given a,m,1,18446744073709551615 a,m,2,-0 'a,m,3,nan(0x7ff0000000000002)' a,m,9,9 b,n,2,0 b,n,4,1.8446744073709552e+19
    ok rename db --to @9 --to-tag b --to-metric n
    says "renamed 3 points of 1 series"
    holds a,m,9,9 b,n,1,18446744073709551615 b,n,2,-0 'b,n,3,nan(0x7ff0000000000002)' b,n,4,1.8446744073709552e+19
}

test_the_changelogs_steps_join_old_and_new_influx_series() {
    given '"{db=""shop"",host=""h""}",disk_io_read,1700000000,1' plain,other,1,1
    ok rename db --match 'db="shop"' --set-label exported_db=shop --set-label db=
    ok rename db --metric 'disk_*' --set-label db=telegraf
    ok rename db --metric 'disk_io_*' --set-label _measurement=disk_io
    lines '# CONTEXT-DATABASE:telegraf' 'disk_io,db=shop,host=h read=2 1700000001' | ok import db -
    ok rename db --tag plain --set-label a=b=c
    ok query db --agg count
    prints tag,metric,count '"{_measurement=""disk_io"",db=""telegraf"",exported_db=""shop"",host=""h""}",disk_io_read,2' \
        '"{a=""b=c"",tag=""plain""}",other,1'
}

test_a_dry_run_lists_what_would_change() {
    given a,m,1,1 a,m,2,2 b,m,1,1 c,m,1,1
    before=$(fingerprint)
    ok rename db --all --to-tag b --dry-run
    prints tag,metric,new_tag,new_metric,count a,m,b,m,2 c,m,b,m,1
    says "would rename 3 points of 2 series"
    [[ $(fingerprint) == "$before" ]] || fail "a dry run changed files"
}

test_a_clash_needs_overwrite() {
    given a,m,1,9007199254740993 b,m,1,9007199254740992 c,m,1,3
    exits 1 rename db --tag a --to-tag b
    says "1 point would replace a different value that is stored, first 'm' of 'b' at 1970-01-01T00:00:01Z"
    says "9007199254740992 would become 9007199254740993; select less, or give --overwrite"
    exits 1 rename db --tag a --tag c --to-tag d
    says "of another renamed series"
    holds a,m,1,9007199254740993 b,m,1,9007199254740992 c,m,1,3
    ok rename db --tag a --tag b --to-tag b --overwrite
    says "1 point replaced a different value"
    holds b,m,1,9007199254740993 c,m,1,3
}

test_a_shorter_retention_needs_its_option() {
    ok insert db a m now 1
    ok retain db 1d --metric brief
    refuses 2 --shorter-retention rename db --all --to-metric brief
    ok rename db --all --to-metric brief --shorter-retention
    says "renamed 1 point"
}

test_doubtful_commands_are_refused() {
    given a,m,1,1
    refuses 2 "needs --to-tag, --to-metric or --set-label" rename db --tag a
    refuses 2 "rename needs a selection" rename db --to-tag b
    refuses 2 "--all to rename every point" rename db --tag '' --to-tag b
    refuses 2 "spares no series" rename db --match 'hots!="a"' --to-tag b
    refuses 2 "write NAME=VALUE" rename db --all --set-label dc
    refuses 2 "set twice" rename db --all --set-label a=1 --set-label a=2
    refuses 2 "nothing is renamed" rename db --all --to-metric ''
    refuses 2 "does not take --to-tag" delete db --all --to-tag b
    refuses 1 absent rename absent --all --to-tag b
}

run_tests
