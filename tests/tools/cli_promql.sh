#!/usr/bin/env bash
# tsdb-cli promql: its times, steps, formats, charts and errors, on a folder and on a server.
# shellcheck source=tests/tools/harness.sh
source "$(dirname "${BASH_SOURCE[0]}")/harness.sh"

rooms() {
    given tag,metric,time,value attic,heat,0,1 attic,heat,60,3 cellar,heat,60,10 'cellar,air.co2,60,400'
}

test_one_time_or_many() {
    rooms
    ok promql db heat --at @60 --epoch s
    prints tag,metric,time,value attic,heat,60,3 cellar,heat,60,10
    ok promql db 'sum(heat)' --from @0 --to @60 --step 30s --epoch s
    prints tag,metric,time,value '{},,0,1' '{},,30,1' '{},,60,13'
    ok promql db '{"air.co2"} / on (tag) heat' --at '1970-01-01 01:01' --tz +01:00 --format json
    prints '{"tag":"cellar","metric":"","time":"1970-01-01T01:01:00+01:00","value":40}'
    ok promql db 'heat[2m]' --at @60 --epoch s --limit 2
    prints tag,metric,time,value attic,heat,0,1 attic,heat,60,3
    ok promql db --at @0 --epoch s -- '-(1 + 1)'
    prints tag,metric,time,value '{},,0,-2'
}

test_now_and_the_lookback() {
    ok insert db pond level now 7
    ok insert db well level -50m 8
    ok promql db 'sum(level)'
    grep -q ',7$' out
    ok promql db 'sum(level)' --lookback 1h
    grep -q ',15$' out
    ok promql db level --at -2h
    prints tag,metric,time,value
    says '--lookback'
}

test_a_round_step_is_chosen() {
    rooms
    local span step
    while read -r span step; do
        ok promql db 1 --from @0 --to "@$span" --epoch s --limit 2
        prints tag,metric,time,value '{},,0,1' "{},,$step,1"
    done < <(lines '1 1' '249 1' '250 2' '3600 15' '21600 120' '604800 3600' '31536000 172800')
}

test_charts() {
    rooms
    ok promql db 'heat * 2' --from @0 --to @120 --plot
    shows 'heat * 2' attic cellar
    lacks 'tag=' out
    ok promql db 'heat > 5' --at @60 --plot
    shows 'cellar heat' 10
    ok promql db 'heat < 5' --from @0 --to @120 --plot=heat.svg
    xmllint --noout heat.svg
    grep -q 'heat &#60; 5' heat.svg
}

# points_at EXPRESSION LINE CARET
points_at() {
    exits 2 promql "${where:-db}" "$1" --at @60
    tail -n 2 err >out
    prints "$2" "$3"
}

test_an_error_has_a_caret() {
    local long
    rooms
    points_at 'rate(heat[5x])' '  rate(heat[5x])' '            ^'
    points_at $'1 +\n{a="温é\t"} )' '  {a="温é\t"} )' '              ^'
    points_at 'sum(' '  sum(' '      ^'
    long=$(printf '1 + %.0s' {1..30})
    points_at "$long) + $long" "  ...${long:76}) + ${long:0:22}..." "$(printf '%50s' ^)"
}

test_wrong_usage() {
    rooms
    refuses 2 'needs an expression' promql db
    refuses 2 'keep one kind' promql db 1 --at now --from -1h
    refuses 2 '--step needs --from' promql db 1 --step 1m
    refuses 2 '--to needs --from' promql db 1 --to now
    refuses 2 'swap them' promql db 1 --from @2 --to @1
    refuses 2 "--step is '0'" promql db 1 --from -1h --step 0
    refuses 2 "--lookback is '5 min'" promql db 1 --lookback '5 min'
    refuses 2 'does not take --metric' promql db 1 --metric heat
    refuses 2 'steps' promql db 1 --from @0 --step 1ms
    refuses 2 '1:6: ' promql db 'heat + on () heat' --at @60
}

test_a_server_says_the_same() {
    local where options server
    rooms
    "$cli" serve db --listen 127.0.0.1:0 2>log &
    server=$!
    # shellcheck disable=SC2064  # the variable is gone by then
    trap "kill $server; wait $server" EXIT
    eventually grep -qs serving log
    where=$(sed -n 's/^listening on //p' log)
    for options in '--at @60 --format table' '--from @0 --to @90 --step 7s --lookback 40s --limit 9' '--from @0 --to @90 --plot'; do
        read -ra options <<<"$options"
        ok promql db 'heat + 1' "${options[@]}"
        mv out expected
        ok promql "$where" 'heat + 1' "${options[@]}"
        cmp out expected
    done
    points_at 'sum(' '  sum(' '      ^'
}

run_tests
