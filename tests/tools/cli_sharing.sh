#!/usr/bin/env bash
# Every command, while another process keeps committing.
# shellcheck source=tests/tools/harness.sh
source "$(dirname "$0")/harness.sh"

# Feeds live,m,N,N for N = 1, 2, 3 and so on until the file stop appears, and leaves the last N in the file fed.
feed() {
    local n=0
    while [[ -d db && ! -e stop ]]; do
        for _ in {1..20}; do
            n=$((n + 1))
            echo "live,m,@$n,$n"
        done
        sleep 0.02
    done
    echo "$n" >fed
}

# live_points DB: prints how many of the feed's points it has, and fails unless they are just the first so many.
live_points() {
    "$cli" query "$1" --tag live --epoch s 2>/dev/null |
        awk 'NR > 1 && $0 != "live,m," NR - 1 "," NR - 1 { exit 1 } END { print NR - 1 }'
}

# Waits for another commit of the feed's.
writer_advances() {
    local count
    count=$(live_points db) || fail "the live points have a gap"
    ((count >= seen)) || fail "$seen live points have become $count"
    ((count > seen)) && seen=$count
}

test_every_command_works_beside_a_writer() {
    local round seen=0 copied
    given other,m,0,0
    trap 'touch stop' EXIT
    feed | "$cli" insert db - 2>writer.err &
    writer=$!

    for round in {1..6}; do
        eventually writer_advances
        ok insert db other m "@$round" "$round"
        many_rows 30000 | ok import db - --time-unit s
        ok query db --tag 't*' --agg count --by none
        prints count 30000
        ok backup db "copy$round"
        ok delete db --tag 't*'
        says "removed 30000 points of 2100 series"
        ok insert db old brief -2d 1
        ok retain db 1d --metric brief
        says "removed 1 point"
        ok retain db default --metric brief
        ok compact db
        says "did not shrink: others have the database open"
        ok check db

        ok check "copy$round"
        copied=$(live_points "copy$round")
        ((copied >= seen))
        ok query "copy$round" --tag 't*' --agg count --by none
        prints count 30000
    done

    touch stop
    wait "$writer" || fail "the writer failed: $(cat writer.err)"
    [[ ! -s writer.err ]] || fail "the writer said: $(cat writer.err)"
    for round in before after; do
        seen=$(live_points db)
        ((seen == $(cat fed))) || fail "$seen of $(cat fed) points are stored"
        has_points $((seen + 7))
        ok compact db
        [[ $round == after ]] || lacks "did not shrink" err
    done
    ok check db
}

test_a_writer_obeys_a_rule_set_by_another_process() {
    in_background insert db -
    lines a,m,-9d,1 >&3
    eventually has_points 1
    ok retain db 1w
    lines a,m,-8d,1 a,m,now,1 >&3
    stop_writer TERM 143
    says "2 points stored, 1 too old"
    has_points 1
}

test_a_killed_writer_does_not_bring_deleted_points_back() {
    in_background insert db -
    lines a,m,@1,1 >&3
    eventually has_points 1
    awk 'BEGIN { for (i = 0; i < 200000; i++) printf "b,m,@%d,%.15f\n", i, rand() }' | ok import db -
    ok delete db --all
    stop_writer KILL 137
    given a,m,2,2
    holds a,m,2,2
    ok compact db
    lacks "did not shrink" err
}

writer_heap_kib() {
    awk '$1 == "RssAnon:" { print $2 }' "/proc/$writer/status"
}

# Each round brings 4 MiB of new names, so a writer that kept them would grow by 40 MiB.
test_a_pipe_does_not_pile_up_names() {
    local round early
    ASAN_OPTIONS=$ASAN_OPTIONS:quarantine_size_mb=0 in_background insert db -
    for round in {1..14}; do
        awk -v round="$round" 'BEGIN {
            for (pad = "x"; length(pad) < 4096;) pad = pad pad
            for (i = 0; i < 1024; i++) print round "-" i pad ",m,@1,1" }' >&3
        eventually has_points $((round * 1024))
        ((round != 4)) || early=$(writer_heap_kib)
    done
    (($(writer_heap_kib) - early < 20 * 1024)) || fail "the heap grew from $early to $(writer_heap_kib) KiB"
    stop_writer TERM 143
}

run_tests
