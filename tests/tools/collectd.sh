#!/usr/bin/env bash
# collectd.sh TSDB_CLI BUILD_DIR [TEST]...: runs the plugin in a real collectd, with every file in a scratch folder.
# collectd's csv plugin gets the same values, and is the oracle. Unless collectd is installed, its packages are unpacked
# into BUILD_DIR. CFLAGS reaches the plugin.
tests=$(dirname "$(readlink -f "$0")")
build=$(readlink -f "${2:?give the build folder}")
# shellcheck source=tests/tools/harness.sh
source "$tests/harness.sh" "$1" "${@:3}"
# shellcheck source=tools/packages.sh
source "$tests/../../tools/packages.sh"

skip() {
    echo "Skipped: $1"
    exit 77
}

has_collectd() {
    [[ -x $1/sbin/collectd && -f $1/lib/collectd/csv.so && -f $1/include/collectd/core/daemon/plugin.h ]]
}

usr=/usr
has_collectd $usr || usr=$build/collectd/usr
has_collectd "$usr" || unpack_packages "$build/collectd" collectd-core collectd-dev ||
    skip "collectd-core and collectd-dev are not installed, and apt-get cannot download them"
"$usr/sbin/collectd" -h >/dev/null || skip "collectd does not run here"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
prefix=$scratch/stage/opt/tsdb plugins=$scratch/stage/opt/tsdb/lib/collectd
{
    DESTDIR=$scratch/stage cmake --install "$build" --prefix /opt/tsdb &&
        rm -f "$plugins/tsdb.so" &&
        cmake -S "$tests/../../tools/collectd" -B "$scratch/build" -DCMAKE_PREFIX_PATH="$prefix;$usr" &&
        cmake --build "$scratch/build" && cmake --install "$scratch/build" --prefix "$prefix" &&
        cp "$usr"/lib/collectd/{cpu,csv,load,memory,unixsock}.so "$plugins"
} >"$scratch/log" 2>&1 || {
    cat "$scratch/log"
    exit 1
}

# A sanitizer's runtime must load first, and collectd does not link it. What the daemon leaks is not the plugin's.
daemon=(env "LD_PRELOAD=$(ldd "$plugins/tsdb.so" | awk '$1 ~ /^lib[at]san/ { print $3 }')"
    "ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0" "$usr/sbin/collectd" -f -C collectd.conf)

# configure PLUGIN_OPTION...: also reads the variables host, percent, threads and more, which is further lines.
configure() {
    cat >collectd.conf <<END
Hostname "${host:-box}"
FQDNLookup false
BaseDir "$PWD"
PIDFile "$PWD/pid"
PluginDir "$plugins"
TypesDB "$usr/share/collectd/types.db"
Interval 0.1
WriteThreads ${threads:-5}
LoadPlugin cpu
LoadPlugin memory
LoadPlugin load
LoadPlugin csv
LoadPlugin tsdb
${more:-}
<Plugin cpu>
  ValuesPercentage ${percent:-false}
</Plugin>
<Plugin csv>
  DataDir "$PWD/csv"
</Plugin>
<Plugin tsdb>
  Path "db"
  Device "cpu"
$(lines "$@")
</Plugin>
END
}

start() {
    configure "$@"
    "${daemon[@]}" >log 2>&1 &
    pid=$!
    trap 'cat log >&2; kill -KILL "$pid"' EXIT
}

stop() {
    kill -TERM "$pid"
    wait "$pid" || fail "collectd exited with $?"
    trap - EXIT
    lacks "tsdb plugin" log
}

# Rows of metric, plugin instance, type instance, milliseconds and value, from the csv plugin's files.
collected() {
    find csv -type f -exec awk -F, '
        FNR == 1 {
            parts = split(FILENAME, path, "/")
            sub(/-[0-9]+-[0-9]+-[0-9]+$/, "", path[parts])
            split(path[parts - 1], plugin, "-")
            split(path[parts], type, "-")
            metric = plugin[1] (type[1] == plugin[1] ? "" : "." type[1])
            for (i = 2; i <= NF; i++)
                names[i] = metric ($i == "value" ? "" : "." $i)
            next
        }
        { for (i = 2; i <= NF; i++) printf "%s,%s,%s,%.0f,%.6f\n", names[i], plugin[2], type[2], $1 * 1000, $i }
    ' {} + 2>/dev/null | sort
}

# The same rows, from the database.
stored() {
    "$cli" query db --by metric,plugin_instance,type_instance --every 1ms --agg last --epoch ms 2>/dev/null |
        awk -F, 'NR > 1 { printf "%s,%s,%s,%s,%.6f\n", $1, $2, $3, $4, $5 }' | sort
}

# has_rounds collected|stored COUNT
has_rounds() {
    kill -0 "$pid" || fail "collectd has ended"
    (($("$1" | grep -c '^load\.shortterm,') >= $2))
}

# agree EXPECTED ACTUAL: each row has its like in the other file. The two writers may round a time a millisecond apart,
# and a daemon that was held up may read twice within one, of which either reading is stored.
agree() {
    [[ -s $1 ]] || fail "collectd collected nothing"
    awk -F, '
        function near(rows, key, time) {
            return rows[key, sprintf("%.0f", time - 1)] + rows[key, time] + rows[key, sprintf("%.0f", time + 1)]
        }
        { series = $1 "," $2 "," $3; reading = series "," $5 }
        pass == 1 { given[reading, $4]++; given[series, $4]++ }
        pass == 2 { kept[reading, $4]++; kept[series, $4]++ }
        pass == 2 && !near(given, reading, $4) { print "never collected: " $0 }
        pass == 3 && !near(kept, near(given, series, $4) > 1 ? series : reading, $4) { print "lost: " $0 }
    ' pass=1 "$1" pass=2 "$2" pass=3 "$1" >out
    [[ ! -s out ]] || fail "the database differs from the csv plugin's files"
}

nothing_was_lost() {
    collected >expected
    stored >actual
    agree expected actual
}

test_values_are_readable_while_collectd_runs_and_none_is_lost() {
    start 'CommitInterval "200ms"' 'Memory "16M"'
    eventually has_rounds stored 3
    ok series db
    shows '"{host=""box""}",load.midterm,' '"{host=""box"",type_instance=""used""}",memory,' \
        '"{host=""box"",plugin_instance=""0"",type_instance=""idle""}",cpu,'
    eventually has_rounds stored 15
    stop
    nothing_was_lost
}

test_shutdown_commits_and_a_restart_adds() {
    for rounds in 3 6; do
        percent=true start 'CommitInterval "1h"'
        eventually has_rounds collected $rounds
        stop
        nothing_was_lost
    done
    grep -q '^cpu\.percent,0,idle,' actual || fail "a type of its own is missing from the metric"
}

test_flushed_values_survive_a_kill() {
    start 'CommitInterval 3600'
    eventually has_rounds collected 4
    ! has_rounds stored 1 || fail "values were committed before they were due"
    kill -USR1 "$pid"
    eventually has_rounds stored 3
    stored >flushed
    kill -KILL "$pid"
    wait "$pid" 2>/dev/null || true
    trap - EXIT
    stored | cmp - flushed
}

test_store_rates_turns_counters_into_rates() {
    # With several threads, collectd may offer a reading the rate of a later one.
    threads=1 start 'StoreRates true'
    eventually has_rounds collected 5
    stop
    collected | grep -v ^cpu, >expected
    stored | grep -v ^cpu, >actual
    agree expected actual

    # Each rate is the step from the reading before, over a time that is known to within two milliseconds.
    collected | grep ^cpu, >expected
    stored | grep ^cpu, >actual
    awk -F, '
        { key = $2 "," $3 }
        NR == FNR { stored[key, $4] = $5; total += $5; next }
        (key, $4) in stored {
            rate = stored[key, $4] / 1000; span = $4 - time[key]; step = $5 - count[key]
            if (!time[key] || (span > 2 && (rate * span - step) ^ 2 > (2 * rate + 1e-3) ^ 2))
                wrong[key, $4] = $0
        }
        time[key] && $4 - time[key] <= 2 { delete wrong[key, time[key]]; delete wrong[key, $4] }
        { time[key] = $4; count[key] = $5 }
        END { for (row in wrong) print wrong[row]; if (total == 0) print "no rate is above 0" }
    ' actual expected >out
    [[ ! -s out ]] || fail "these counters were not stored as their rates"
}

# put TYPE... <VALUES: runs collectd with these further types, and gives it each line as the arguments of PUTVAL.
put() {
    lines "$@" >own.db
    more=$(lines "TypesDB \"$PWD/own.db\"" 'LoadPlugin unixsock' '<Plugin unixsock>' 'SocketFile "socket"' '</Plugin>') start
    eventually test -S socket
    python3 -c '
import socket, sys
with socket.socket(socket.AF_UNIX) as daemon:
    daemon.connect("socket")
    for line in sys.stdin.buffer:
        daemon.sendall(b"PUTVAL " + line)
        assert daemon.recv(1024).startswith(b"0 "), line'
    eventually has_rounds collected 2
    stop
}

test_counters_keep_all_their_digits() {
    put 'wide a:ABSOLUTE:U:U, c:COUNTER:U:U, d:DERIVE:U:U' \
        <<<'h/p/wide 1700000000:9007199254740993:18446744073709551615:-9223372036854775807'
    ok query db --match 'host="h"' --by metric --agg last
    prints metric,last p.wide.a,9007199254740993 p.wide.c,18446744073709551615 p.wide.d,-9223372036854775807
}

test_no_two_identifiers_share_a_series() {
    LC_ALL=C printf '%b 1700000000:%s\n' h/load/load 1:2:3 h/load/shortterm 4 h/p/a.b 5 h/p.a/b 6 h/p/a 7 \
        'h/p-\xe9/b' 8 h/p-%E9/b 9 h/p-%25E9/b 10 h/p-5%20%/b 11 >values
    put 'shortterm value:GAUGE:U:U' 'a.b value:GAUGE:U:U' 'b value:GAUGE:U:U' 'a b:GAUGE:U:U' <values
    ok query db --match 'host="h"' --by metric,plugin_instance --agg sum
    prints metric,plugin_instance,sum load.longterm,,3 load.midterm,,2 load.shortterm,,1 load.shortterm.value,,4 \
        p%2Ea.b,,6 p.a%2Eb,,5 p.a.b,,7 p.b,%2525E9,10 p.b,%25E9,9 p.b,%E9,8 p.b,5%20%,11
}

test_odd_names_stay_label_sets() {
    host=$'caf\xe9 \\"\xc3\xa9\\" \\\\ \xe2\x82' start
    eventually has_rounds collected 2
    stop
    ok query db --metric load.shortterm --by host --agg count
    shows '"caf%E9 ""é"" \ %E2%82",'
}

test_retention_deletes_old_points_and_lasts_until_changed() {
    local old=$(($(date +%s) - 3 * 86400)) step option remaining
    for step in 'Retention "4d":1' 'Retention "2d":0' ':0' 'Retention "forever":1'; do
        option=${step%:*} remaining=${step#*:}
        rm -rf csv
        [[ $option == *forever* ]] || given "t,old,$old,1"
        start "$option"
        eventually has_rounds collected 1
        stop
        [[ $option != *forever* ]] || given "t,old,$old,1"
        (($(stored | grep -c ^old,) == remaining)) || fail "after '$option', the old points are not $remaining"
    done
}

# refused TEXT PLUGIN_OPTION...
refused() {
    local code=0
    configure "${@:2}"
    timeout 20 "${daemon[@]}" >err 2>&1 || code=$?
    ((code == 1)) || fail "collectd with ${*:2}: exit $code, not 1"
    says "$1"
}

test_bad_options_stop_collectd_and_name_the_cause() {
    refused "unknown option Colour" 'Colour "red"'
    refused "Path takes" 'Path ""'
    refused "CommitInterval takes" 'CommitInterval 0'
    refused "CommitInterval takes" 'CommitInterval 1 2'
    refused "Retention takes" 'Retention "30 days"'
    refused "Retention takes" 'Retention 0'
    refused "Retention takes" 'Retention "99999w"'
    refused "Device takes" 'Device "tpu"'
    refused "Memory takes" 'Memory 256'
    refused "StoreRates takes" 'StoreRates 1'
    refused "TimePrecision takes" 'TimePrecision 0'
    [[ ! -e db ]] || fail "a database was created"
}

# times_off STEP: the number of stored times that are no multiple of STEP, a power of ten in nanoseconds.
times_off() {
    "$cli" query db --metric load.shortterm --epoch ns | tail -n +2 | grep -vc "${1#1},[^,]*\$" || true
}

test_times_are_rounded_only_on_request() {
    start
    eventually has_rounds collected 5
    stop
    (($(times_off 1000) > 0)) || fail "the times were rounded"
    rm -r db csv
    start 'TimePrecision "10ms"'
    eventually has_rounds collected 5
    stop
    (($(stored | grep -c ^load) > 0 && $(times_off 10000000) == 0)) || fail "the times were not rounded"
}

# end_with_log: as stop, but leaves the log in err.
end_with_log() {
    kill -TERM "$pid"
    wait "$pid" || fail "collectd exited with $?"
    trap - EXIT
    cp log err
}

test_values_wait_for_a_database_that_opens_late() {
    mkdir db && touch db/notes.txt
    start 'CommitInterval "200ms"' 'Retention "2d"'
    eventually has_rounds collected 25
    rm db/notes.txt
    eventually has_rounds stored 25
    end_with_log
    (($(grep -c "cannot open db" log) == 1)) || fail "the failure is not logged just once"
    says "db is ready"
    nothing_was_lost
    ok retain db
    shows 2d
}

test_values_that_cannot_wait_are_reported_once() {
    mkdir db && touch db/notes.txt
    start 'Memory "64K"'
    eventually grep -q "dropping values" log
    eventually has_rounds collected $(($(collected | grep -c '^load\.shortterm,') + 3))
    end_with_log
    says "values in all"
    (($(grep -c "dropping values" log) == 1)) || fail "dropped values are not reported just once"
}

run_tests
