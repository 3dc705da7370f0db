#!/usr/bin/env bash
# The options of query and hist: selecting, grouping, zones, joint histograms, and stopping.
# shellcheck source=tests/tools/harness.sh
source "$(dirname "$0")/harness.sh"

# A result of nearly a billion rows from a database of one point.
endless=(query db --agg count --every 1s --fill zero --from @0 --to @999999999)

given_hosts() {
    given '"{dc=""a"",host=""web1""}",load,1,1' '"{dc=""b"",host=""web2""}",load,1,2' \
        '"{dc=""b"",host=""db1""}",load,1,4' plain,load,1,8
}

test_value_selects_in_every_command() {
    given a,m,1,-50 a,m,2,5 a,m,3,7 a,m,9,85 a,m,10,6 b,m,1,90
    ok query db --value '>=0,<50' --agg count,delta,integral
    prints tag,metric,count,delta,integral a,m,3,1,51.5
    ok hist db --value '>=0,<50' --bins 1
    prints lo,hi,count 5,7,3
    ok gaps db --value '<50' --longer-than 6s --epoch s
    prints tag,metric,from,to,seconds a,m,3,10,7
    ok export db p.csv --value '>80'
    says "2 points written"
    ok delete db --value '>80' --dry-run --epoch s
    prints tag,metric,count,first,last a,m,1,9,9 b,m,1,1,1
    refuses 2 "--value is empty" delete db --value ' '
    ok delete db --value '<0,>80'
    says "must pass all of its comparisons"
    ok delete db --tag '*' --value '>80'
    says "removed 2 points of 2 series"
    holds a,m,1,-50 a,m,2,5 a,m,3,7 a,m,10,6
}

test_offsets_cycles_and_fill_limits() {
    given a,m,0,350 a,m,7200,20 a,m,25200,30 b,m,86400,4
    ok query db --tag a --agg circular_mean --every 1d --offset 6h --wide
    prints time,m 1969-12-31T06:00:00Z,5 1970-01-01T06:00:00Z,30
    ok query db --tag a --agg max --every 1h --fill linear --fill-limit 1h --wide --epoch s --limit 4
    prints time,m 0,350 3600,185 7200,20 10800,
    ok query db --agg count,max --cycle weekday --tz -01:00 --by tag --wide --format json --limit 1
    prints '{"weekday":3,"a count":1,"a max":350,"b count":0,"b max":null}'
    ok query db --agg min --cycle hour --plot
    shows "m: a" "m: b" "hour=7"
    ok query db --agg min --by hour --every 1d --wide
    says "use --cycle in place of --by"
    refuses 2 "--wide with --agg needs --every or --cycle" query db --agg min --wide
    refuses 2 "gaps needs --longer-than" gaps db
}

test_exact_name_comes_before_a_glob() {
    given 'a*,m,1,1' ab,m,1,2 ac,n,1,3 b,m,1,4
    ok query db --tag 'a*' --epoch s
    prints tag,metric,time,value 'a*,m,1,1'
    ok query db --tag 'a?' --metric '[!n]' --epoch s
    prints tag,metric,time,value 'a*,m,1,1' ab,m,1,2
    [[ ! -s err ]]
}

test_glob_that_matches_nothing_gets_a_hint() {
    given a,humidity,1,1 a,temperature,1,1
    ok query db --metric 'Temp*'
    prints tag,metric,time,value
    says "no metric matches 'Temp*'; nearest: 'temperature'"
}

test_deleted_name_is_a_glob_to_queries_and_not_to_deletes() {
    local kind
    for kind in tag metric; do
        given 'a[1],a[1],1,1' a1,a1,1,2
        ok delete db "--$kind" 'a[1]'
        ok delete db "--$kind" 'a[1]' --dry-run
        prints tag,metric,count,first,last
        ok delete db "--$kind" 'a[1]'
        says "removed 0 points"
        ok query db "--$kind" 'a[1]' --epoch s
        prints tag,metric,time,value a1,a1,1,2
    done
}

test_label_set_may_be_spelled_in_any_order() {
    ok insert db '{host="a", dev="b"}' m @1 1
    ok insert db '{dev="b",host="a"}' m @2 2
    ok query db --tag '{host="a",dev="b"}' --agg sum --by dev
    prints dev,sum b,3
    ok delete db --tag '{ host="a",dev="b" }'
    says "removed 2 points of 1 series"
}

test_hints_among_many_names_come_from_the_index() {
    local slip
    awk 'BEGIN { for (i = 0; i < 6000; i++) printf "host-%04d,m,1,1\n", i }' >rows
    ok import db rows --time-unit s
    for slip in hots-5432 Host-5432 host5432 host--5432 host-5432x; do
        ok query db --tag "$slip"
        says "'host-5432'"
    done
    ok query db --match 'tag="hots"'
    says "tags such as 'host-0000'"
}

test_labels_select_and_group() {
    given_hosts
    ok query db --match 'host=~"web.*",dc!="a"' --agg sum --by host
    prints host,sum web2,2
    ok query db --agg sum --by dc,metric
    prints dc,metric,sum ,load,8 a,load,1 b,load,6
    [[ ! -s err ]]
    ok query db --agg sum --by hots
    prints hots,sum ,15
    says "no selected tag has the label 'hots'"
    ok series db --match 'tag="plain"' --epoch s
    prints tag,metric,count,first,last plain,load,1,1,1
}

test_match_gets_a_hint_only_when_it_is_the_cause() {
    local command
    given_hosts
    for command in query series hist; do
        ok "$command" db --tag '*web*' --match 'hots="web1"'
        says "selects nothing; without it there are tags such as '{dc=\"a\",host=\"web1\"}'"
        ok "$command" db --match 'host="web1"' --from @5
        lacks "selects nothing" err
    done
    ok query db --match 'host="web1"' --limit 0
    [[ ! -s err ]]
}

test_limit_and_latest() {
    given a,m,1,1 a,m,2,nan b,m,1,3 b,m,5,4
    ok query db --limit 3 --epoch s
    prints tag,metric,time,value a,m,1,1 a,m,2,nan b,m,1,3
    ok query db --limit 0
    prints tag,metric,time,value
    ok query db --latest --to @5 --epoch s
    prints tag,metric,time,value a,m,2,nan b,m,1,3
    ok query db --latest --limit 1 --epoch s
    prints tag,metric,time,value a,m,2,nan
    ok query db --agg count --limit 1
    prints tag,metric,count a,m,1
}

test_every_aggregate_has_its_column() {
    local all=count,sum,min,max,mean,stddev,first,last,median,p25,increase,rate
    given a,m,0,4 a,m,1,6 a,m,2,nan a,m,4,2
    ok query db --by none --agg $all
    prints $all 3,12,2,6,4,2,4,2,4,3,4,1
}

test_fills_and_the_closed_edge() {
    local by_ten=(query db --by none --agg sum --every 10s --epoch s)
    given a,m,0,1 a,m,20,5
    ok "${by_ten[@]}" --fill none
    prints time,sum 0,1 20,5
    ok "${by_ten[@]}" --fill null
    prints time,sum 0,1 10, 20,5
    ok "${by_ten[@]}" --fill zero
    prints time,sum 0,1 10,0 20,5
    ok "${by_ten[@]}" --fill previous
    prints time,sum 0,1 10,1 20,5
    ok "${by_ten[@]}" --fill linear
    prints time,sum 0,1 10,3 20,5
    ok "${by_ten[@]}" --closed right
    prints time,sum -10,1 10,5
}

test_zone_sets_days_bounds_and_printed_times() {
    awk 'BEGIN { for (hour = 0; hour < 96; hour++) printf "a,m,%d,1\n", 1698451200 + 3600 * hour }' |
        ok import db - --time-unit s
    ok query db --tz Europe/Berlin --from 2023-10-29 --to 2023-10-31 --every 1d --agg count --by none
    prints time,count 2023-10-29T00:00:00+02:00,25 2023-10-30T00:00:00+01:00,24
    ok series db --tz Europe/Berlin --from '2023-10-29 02:00' --to 2023-10-29T02:00Z
    prints tag,metric,count,first,last a,m,2,2023-10-29T02:00:00+02:00,2023-10-29T02:00:00+01:00
    ok query db --tz -03:30 --limit 1
    shows 2023-10-27T20:30:00-03:30
    ok query db --tz Europe/London --latest
    shows 2023-10-31T23:00:00Z
}

test_skipped_time_and_offset_with_seconds() {
    given a,m,1679792399,1 a,m,1679792400,2 a,m,-2840140800,3
    ok query db --tz Europe/Berlin --from '2023-03-26 02:30'
    prints tag,metric,time,value a,m,2023-03-26T03:00:00+02:00,2
    ok query db --tz Europe/Berlin --limit 1
    prints tag,metric,time,value a,m,1880-01-01T00:00:00Z,3
}

test_joint_histogram_lists_occupied_cells() {
    given t,x,1,0 t,y,1,10 t,x,2,4 t,y,2,30 t,x,3,3 t,y,3,25 t,x,4,9 t,y,4,10 t,x,5,1 u,y,5,10
    ok hist db --metric x --metric y --bins 2 --range 0:4 --range 10:30
    prints x_lo,x_hi,y_lo,y_hi,count 0,2,10,20,1 2,4,20,30,2
    says "0 below, 1 above, 0 NaN"
    ok hist db --metric 'y*' --metric x --bins 1,2 --range auto --range 0:10
    prints y_lo,y_hi,x_lo,x_hi,count 10,30,0,5,3 10,30,5,10,1
}

test_eight_metrics_make_one_histogram() {
    given t,{a,b,c,d,e,f,g,h},1,0 t,{a,b,c,d,e,f,g,h},2,2
    ok hist db --metric={a,b,c,d,e,f,g,h} --bins 2
    prints "$(printf '%s,' {a,b,c,d,e,f,g,h}_{lo,hi})count" "$(printf '0,1,%.0s' {1..8})1" "$(printf '1,2,%.0s' {1..8})1"
}

test_histograms_of_bucket_means() {
    given t,x,0,1 t,x,3600,3 t,y,1,5
    ok hist db --metric x --metric y
    says "join them with --every"
    ok hist db --metric x --metric y --every 1d --bins 1 --range 2:2.5 --range 0:9
    prints x_lo,x_hi,y_lo,y_hi,count 2,2.5,0,9,1
    ok hist db --metric x --every 1d --tz -01:00 --bins 3 --range 1:4
    prints lo,hi,count 1,2,1 2,3,0 3,4,1
}

test_column_names_and_label_values_stay_text() {
    local odd=$'a,"\e'
    ok insert db '{k="=1+1"}' =x @1 1
    ok insert db '{k="=1+1"}' "$odd" @1 1
    ok query db --agg count --by k
    prints k,count "'=1+1,2"

    local joint=(hist db --metric "=x" --metric "$odd" --bins 1 --range 0:2 --range 0:2)
    ok "${joint[@]}"
    prints $'\'=x_lo,\'=x_hi,"a,""\e_lo","a,""\e_hi",count' 0,2,0,2,1
    ok "${joint[@]}" --format json
    prints '{"=x_lo":0,"=x_hi":2,"a,\"\u001b_lo":0,"a,\"\u001b_hi":2,"count":1}'
    ok "${joint[@]}" --format table
    shows 'a,"\x1b_lo'
}

test_names_are_right_when_there_are_more_than_are_cached() {
    awk 'BEGIN { for (i = 0; i < 5000; i++) printf "t%04d,m%04d,1,%d\n", i, i * 7 % 3000, i }' >rows
    ok import db rows --time-unit s
    ok query db --epoch s
    tail -n +2 out | cmp - rows
}

test_endless_result_streams_and_ends_with_its_pipe() {
    given a,m,1,1
    { "$cli" "${endless[@]}" --epoch s 2>err || echo $? >code; } | head -n 3 >out
    prints tag,metric,time,count a,m,0,0 a,m,1,1
    [[ $(<code) == 1 && ! -s err ]]
}

# A chart writes nothing until the end, so only the progress function can notice. `timeout` keeps a fault from hanging.
test_closed_pipe_ends_a_query_that_has_printed_nothing() {
    given a,m,1,1
    { timeout 20 "$cli" "${endless[@]}" --plot 2>err || echo $? >code; } | true
    [[ $(<code) == 1 && ! -s err ]]
}

test_progress_bar_shows_until_an_interrupt_erases_it() {
    given a,m,1,1
    on_terminal "\"\$cli\" ${endless[*]} --plot=chart.svg & echo \$! >pid; wait \$!; echo \$? >code" &
    eventually grep -q '\] .*%' out
    kill -INT "$(<pid)"
    wait $!
    [[ $(<code) == 130 && $(<out) == *$'\r\e[K' && ! -e chart.svg ]]
}

run_tests
