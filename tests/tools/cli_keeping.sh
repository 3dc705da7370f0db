#!/usr/bin/env bash
# What delete, retain, compact, backup and check do to a database that nobody else is using.
# shellcheck source=tests/tools/harness.sh
source "$(dirname "$0")/harness.sh"

day=86400
now=$(date +%s)

# aged METRIC DAYS...: rows of that many days ago, each with its age as its value.
aged() {
    local days
    for days in "${@:2}"; do
        lines "a,$1,@$((now - days * day)),$days"
    done
}

# keeps METRIC,VALUE...: db holds just these, oldest first.
keeps() {
    ok query db
    [[ $(tail -n +2 out | cut -d, -f2,4) == "$(lines "$@")" ]] || fail "expected to be kept:" "$@"
}

# noise METRIC COUNT: rows that hardly compress.
noise() {
    awk -v metric="$1" -v count="$2" 'BEGIN {
        srand(1)
        for (i = 0; i < count; i++) printf "t%d,%s,@%d,%.15f\n", i % 10, metric, i, rand() }'
}

# statistic COLUMN
statistic() {
    "$cli" stats db --format json | sed -E "s/.*\"$1\":([0-9]+).*/\\1/"
}

given_hosts() {
    ok insert db '{dc="a",host="web1"}' m @1 1
    ok insert db '{dc="b",host="web2"}' m @1 2
    ok insert db '{dc="b",host="x,\"y"}' m @1 4
}

test_delete_removes_only_the_selection() {
    given {a,b},{m,n},{1,2,3},5
    ok delete db --tag a --from @2 --to @3
    says "removed 2 points of 2 series"
    [[ ! -s out ]]
    ok delete db --tag 'b*' --metric m --metric n
    says "removed 6 points of 2 series"
    holds a,{m,n},{1,3},5
    ok series db --epoch s
    prints tag,metric,count,first,last a,{m,n},2,1,3
}

test_points_written_after_a_delete_stay() {
    given a,m,{1,2},1
    ok delete db --all
    says "removed 2 points of 1 series"
    holds
    given a,m,1,7
    holds a,m,1,7
    ok compact db
    holds a,m,1,7
}

test_delete_by_labels() {
    given_hosts
    ok delete db --match '{ dc != "a", "host" !~ "x,\".*" }'
    says "removed 1 point of 1 series"
    lacks --match err
    ok delete db --match 'dc="a",rack!="7"'
    says 'rack!="7", but no tag has that label'
    ok query db --agg sum --by none
    prints sum 4
    ok delete db --match 'dc="b"'
    holds
}

test_delete_hints_at_names_that_match_nothing() {
    given kitchen,m,1,1
    ok delete db --tag kichen
    says "nearest: 'kitchen'"
    says "removed 0 points"
    ok delete db --match 'host="a"'
    says "selects nothing"
    holds kitchen,m,1,1
}

test_dry_runs_change_nothing() {
    local before
    given a,m,{1,2},1 b,m,1,1
    before=$(fingerprint)
    ok delete db --tag a --dry-run --epoch s
    prints tag,metric,count,first,last a,m,2,1,2
    says "would remove 2 points of 1 series"
    ok retain db 6m --dry-run
    says "would keep points for 6 minutes"
    says "would remove 3 points"
    [[ $(fingerprint) == "$before" ]]
}

test_delete_never_takes_a_slip_for_everything() {
    local option match
    given_hosts
    refuses 2 "or else --all" delete db
    refuses 2 "or else --all" delete db --tz UTC
    for option in --tag --metric --match --from --to; do
        refuses 2 "$option is empty" delete db "$option" ""
        refuses 2 "$option needs a value" delete db "$option" --all
        refuses 2 "--all contradicts $option" delete db "$option" now --all
    done
    refuses 2 "--tag is empty" delete db --tag a --tag=
    refuses 2 "--match is empty" delete db --match ' { } '
    refuses 2 "unexpected argument 'web1'" delete db web1 --all
    refuses 2 "did you mean --tag?" delete db --tga a --to now
    refuses 2 "--to '30d'" delete db --to 30d
    refuses 2 "use --all" delete db --tag '*'
    refuses 2 "use --all" delete db --tag x --tag '**' --metric '*'
    for match in 'hots!="web1"' 'host!="wbe1"' 'host!~"db.*"' 'rack=""' 'host!=""' 'host=~".*"' "dc!='c',host!=\`\`"; do
        refuses 2 "spares no series" delete db --match "$match"
    done
}

test_retain_never_takes_a_slip_for_everything() {
    given_hosts
    refuses 2 "spares no tag" retain db 1d --match 'hots!="web1"'
    refuses 2 "no tag has that value" retain db 1d --match '__name__=~"m.*",host!="wbe1"'
    ok retain db 1d --match 'rack!="7",dc!="a"' --dry-run
    says "would remove"
    ok retain db 200y --match 'hots!="web1"'
    says "removed 0 points"
}

test_a_name_that_looks_like_a_glob_deletes_only_itself() {
    given '*,m,1,1' a,m,1,1
    ok delete db --tag '*'
    ok delete db --tag '*'
    holds a,m,1,1
}

test_delete_and_retain_free_their_chunks() {
    local whole
    { noise m 100000 && noise n 100000 && aged kept 1; } | ok import db -
    whole=$(statistic chunk_bytes)
    ok delete db --metric m
    (($(statistic chunk_bytes) < whole * 6 / 10))
    ok retain db 1w
    says "removed 100000 points"
    (($(statistic chunk_bytes) < whole / 100))
    keeps kept,1
}

test_delete_works_on_a_full_disk() {
    if [[ ! ${SMALL_DISK:-} ]]; then
        unshare --map-root-user --mount mount -t tmpfs tmpfs . 2>/dev/null || skip "cannot mount a small file system"
        SMALL_DISK=1 unshare --map-root-user --mount bash "$script" "$cli" "${FUNCNAME[0]}" >out 2>err || fail "failed"
        return
    fi
    mkdir disk
    mount -t tmpfs -o size=32m tmpfs disk
    trap 'umount disk' EXIT
    ln -s disk/db db
    { noise m 100000 && noise n 100000; } | ok import disk/db -
    cat /dev/zero >disk/filler 2>/dev/null || true

    noise late 100000 >late.csv
    exits 1 import db late.csv
    says full
    exits 1 backup db disk/copy
    [[ ! -e disk/copy ]]
    has_points 200000
    ok delete db --metric m --from @10
    says "removed 99990 points"
    has_points 100010
    rm disk/filler
    ok import db late.csv
    has_points 200010
    ok check db
}

test_retention_goes_by_the_clock_and_not_the_newest_point() {
    ok retain db 30d
    ok insert db a m -1d 1
    ok insert db a m 2099-01-01 3
    ok insert db a m now 2
    keeps m,{1,2,3}
    ok compact db
    keeps m,{1,2,3}
}

test_import_reports_points_that_are_too_old() {
    ok retain db 7d
    { lines a,m,2009-06-01,9 && aged m 1; } >mixed.csv
    aged m 2 >fresh.csv
    ok import db mixed.csv fresh.csv
    says "mixed.csv: 1 of them too old"
    lacks "fresh.csv: 1 of them" err
    says "1 point not stored: too old for the retention"
    says "2 points stored"
    lines a,m,2009-06-01,9 | ok import db -
    says "0 points stored"
    keeps m,{2,1}
}

test_insert_reports_points_that_are_too_old() {
    ok retain db 7d
    ok insert db a m 2009-06-01 9
    says "1 point not stored: too old for the retention"
    in_background insert db -
    aged m 8 9 1 >&3
    eventually grep -q "not stored: too old" writer.err
    aged m 10 2 >&3
    stop_writer TERM 143
    says "2 points stored, 3 too old for the retention"
    keeps m,{2,1}
}

test_a_metrics_rule_wins_until_default() {
    { aged long 40 20 5 && aged plain 40 20 5 && aged short 40 20 5; } | ok import db -
    ok retain db forever --metric long
    says "keeping 'long' forever"
    ok retain db 1w --metric short
    says "removed 2 points"
    ok retain db 30d
    says "removed 1 point"
    keeps long,{40,20,5} plain,{20,5} short,5
    ok retain db
    prints metric,retention,seconds ,30d,2592000 long,forever, short,7d,604800

    ok retain db default --metric long --metric short
    says "keeping 'long' for 30 days, by the database's rule"
    says "removed 1 point"
    keeps long,{20,5} plain,{20,5} short,5
    ok retain db forever
    ok retain db --metric long --format json
    prints '{"metric":null,"retention":"forever","seconds":null}' '{"metric":"long","retention":"default","seconds":null}'
}

test_spans_are_never_shorter_than_on_the_calendar() {
    local row
    for row in 90s,90s,90 90m,90m,5400 48h,2d,172800 2w,14d,1209600 2mo,62d,5356800 1y,366d,31622400 \
        291y,106506d,9202118400; do
        ok retain db "${row%%,*}"
        ok retain db
        prints metric,retention,seconds ",${row#*,}"
    done
}

test_a_rule_may_precede_its_metric() {
    aged power 9 | ok import db -
    ok retain db 1w --metric powre
    says "nearest: 'power'"
    aged powre 9 1 | ok import db -
    keeps power,9 powre,1
}

test_wrong_rules_change_nothing() {
    local span
    for _ in without with; do
        for span in "" 30 d -30d 1.5d 6M "30 d" 30days 500ms 5ns 1d12h forevr; do
            refuses 2 "is not a span" retain db "$span"
        done
        refuses 2 "would keep nothing" retain db 0d
        refuses 2 "291 years" retain db 292y
        refuses 2 "291 years" retain db 99999999999999999999s
        refuses 2 "default needs --metric" retain db default
        refuses 2 "is empty" retain db 1d --metric ""
        refuses 2 "unexpected argument 'm'" retain db 1d m
        refuses 2 "does not take --tag" retain db 1d --tag a
        given a,m,1,1
    done
    refuses 2 "takes no globs" retain db 1d --metric 'm*'
}

test_only_setting_a_rule_creates_a_database() {
    local path
    mkdir empty photos
    touch photos/cat.jpg
    for path in absent empty photos; do
        refuses 1 "$path" delete "$path" --all
        refuses 1 "$path" compact "$path"
        refuses 1 "$path" backup "$path" copy
        refuses 1 "$path" check "$path"
        refuses 1 "$path" retain "$path"
        refuses 1 "$path" retain "$path" 1d --dry-run
    done
    refuses 1 photos retain photos 1d
}

test_compact_shrinks_the_file_and_keeps_the_points() {
    local before
    noise m 200000 | ok import db -
    given a,n,1,1
    given a,n,1,2 a,n,2,3
    ok delete db --metric m
    before=$(statistic file_bytes)
    ok compact db
    says "before: $before bytes in the file"
    says "after:  $(statistic file_bytes) bytes in the file, $(statistic chunk_bytes) in chunks, 1 segment"
    lacks "did not shrink" err
    (($(statistic file_bytes) < before / 4))
    holds a,n,1,2 a,n,2,3
}

test_backup_is_a_database_of_its_own() {
    aged m 1 2 | ok import original -
    ok retain original 1w
    mkdir db
    ok backup original db
    ok delete original --all
    keeps m,{2,1}
    ok retain db
    shows ,7d,
    ok insert db a m now 0
    ok check db
    says "is sound"
    [[ ! -s out ]]
}

test_backup_overwrites_nothing() {
    given a,m,1,1
    ok insert other b m @1 1
    touch file
    refuses 1 other backup db other
    refuses 1 db backup db db
    refuses 1 file backup db file
    refuses 2 "a directory for the copy" backup db
    refuses 2 "a directory for the copy" backup db ""
    refuses 2 stdout backup db -
}

test_check_names_each_problem() {
    local offset
    noise m 100000 | ok import db -
    ok backup db cut
    grep -abo TSC db/data.mdb | awk -F: '$1 % 4096 == 16 && ++found <= 2 { print $1 }' >offsets
    while read -r offset; do
        printf damage | dd of=db/data.mdb bs=1 seek=$((offset + 100)) conv=notrunc status=none
    done <offsets
    exits 1 check db --format json
    (($(grep -c '^{"problem":".*chunk' out) >= 2)) || fail "expected two chunks"
    says "problems, the first being"

    truncate --size 20000 cut/data.mdb
    exits 1 check cut
    shows problem
}

test_a_damaged_chunk_leaves_a_way_out() {
    local offset
    noise m 100000 | ok import db -
    ok query db --epoch ns
    mv out before
    offset=$(grep -abo TSC db/data.mdb | awk -F: '$1 % 4096 == 16 && ++found == 2 { print $1 }')
    printf damage | dd of=db/data.mdb bs=1 seek=$((offset + 100)) conv=notrunc status=none
    refuses 1 "backup --salvage" backup db copy

    ok backup db copy --salvage --epoch ns
    says "points are lost in the"
    mv out lost
    ok check copy
    ok query copy --epoch ns
    awk -F, 'NR == FNR { first[$1 "," $2] = $3; last[$1 "," $2] = $4; next }
             { series = $1 "," $2 }
             FNR == 1 || !(series in first) || $3 + 0 < first[series] + 0 || $3 + 0 > last[series] + 0' lost before >spared
    ! grep -qvFxf out spared || fail "a point is missing that is not listed"
    ! grep -qvFxf before out || fail "the copy has a point of its own"
    (($(wc -l <out) > 80000 && $(wc -l <out) < $(wc -l <before))) || fail "one chunk should be lost"

    ok retain db 200y
    ok delete db --tag "$(tail -n 1 lost | cut -d, -f1)"
    says "cannot be counted"
    ok retain db 1s
    ok check db
    ok query db
    prints tag,metric,time,value
}

# interrupt ARGUMENT...: runs tsdb-cli, and sends SIGINT once it is in the work that defers signals, if it gets there.
interrupt() {
    local code=0
    "$cli" "$@" >out 2>err &
    until grep -qE '^(before|removed)' err || compgen -G 'copies/*' >/dev/null || compgen -G 'copies/.[!.]*' >/dev/null ||
        ! kill -0 $! 2>/dev/null; do :; done
    kill -INT $! 2>/dev/null || true
    wait $! || code=$?
    ((code == 0 || code == 130)) || fail "tsdb-cli $*: exit $code"
}

test_rollups_matchers_and_the_cap_are_set_and_listed() {
    local midnight=$((now / day * day - 9 * day))
    lines "a,m,@$midnight,1" "a,m,@$((midnight + 60)),4" "a,go_gc,@$((now - 3 * day)),2" "a,m,@$now,7" | ok insert db -
    ok retain db 7d --rollup 1d,1h:2d --dry-run
    says "would remove 2 points"
    ok retain db 7d --rollup 1d,1h:2d
    says "keeping a rollup of each 1 hour for 2 days"
    keeps go_gc,2 m,7 m:1d:count,2 m:1d:last,4 m:1d:last_at,60 m:1d:max,4 m:1d:mean,2.5 m:1d:min,1 m:1d:times,1 m:1d:times,1
    ok retain db 1d --match '__name__=~"go_.*"'
    says "removing 1 point"
    ok retain db --max-size 1.5GB
    ok retain db
    prints metric,retention,seconds,match,rollups,max_bytes ',7d,604800,,"1h:2d,1d:forever",1500000000' \
        ',1d,86400,"__name__=~""go_.*""",,'
    refuses 2 "not a rollup's bucket" retain db 7d --rollup 1mo
    refuses 2 "a longer multiple" retain db 7d --rollup 2h,3h
    refuses 2 "is not a size" retain db --max-size 50
    refuses 2 "needs a span" retain db --rollup 1h
}

test_interrupted_work_loses_nothing() {
    noise m 400000 | ok import db -
    noise n 400000 | ok import db -
    : >err
    interrupt delete db --tag t3
    says "removed 80000 points"
    : >err
    interrupt compact db
    has_points 720000
    ok check db

    mkdir copies
    : >err
    interrupt backup db copies/db
    [[ $(ls -A copies) == "" ]] || (cd copies && [[ $(ls -A) == db ]] && has_points 720000)
}

script=$(readlink -f "$0")
run_tests
