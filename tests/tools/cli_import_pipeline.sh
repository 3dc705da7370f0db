#!/usr/bin/env bash
# How import finds, unpacks and decodes its files, commits them and tells of them.
# shellcheck source=tests/tools/harness.sh
source "$(dirname "$0")/harness.sh"

sample() {
    lines tag,metric,time,value 'Küche,°C,@1,1.5' 'Küche,€,@2,2'
}

# reads_sample ARGUMENT...: a fresh import gives the sample's points, and leaves its messages in err.
reads_sample() {
    rm -rf db
    ok import db "$@"
    "$cli" query db --epoch s >out
    prints tag,metric,time,value 'Küche,°C,1,1.5' 'Küche,€,2,2'
}

test_archives_may_be_joined() {
    { sample | head -c 30 | gzip && gzip </dev/null && sample | tail -c +31 | gzip && head -c 100 /dev/zero; } >joined
    reads_sample joined
    says "gzip, "
    { sample | head -c 30 | zstd && sample | tail -c +31 | zstd --long=27; } >joined
    reads_sample joined
    says "zstd, "
    reads_sample - < <(cat joined)
}

test_a_joined_file_may_be_only_a_byte_order_mark() {
    { sample && printf '\xef\xbb\xbf'; } >joined
    reads_sample joined
}

test_broken_archives_are_refused() {
    local packer cut
    for packer in gzip zstd; do
        many_rows 3000 | "$packer" >whole
        for cut in 5 1000 -1; do
            head -c "$cut" whole >part
            refuses 1 "the $packer data is truncated" import db part --time-unit s --skip-bad
        done
        { head -c -6 whole && printf 'damage'; } >part
        refuses 1 "the $packer data is damaged" import db part --time-unit s --skip-bad
        cat whole <(lines trailing junk) >part
        refuses 1 "the $packer data is damaged" import db part --time-unit s --skip-bad
    done
    sample | zstd --long=28 >wide.zst
    refuses 1 "more than 128 MiB" import db wide.zst
}

test_large_truncated_archive_stores_nothing() {
    given a,m,1,1
    many_rows 400000 | zstd | head -c -100 >cut.zst
    exits 1 import db cut.zst --time-unit s --skip-bad
    says truncated
    holds a,m,1,1
}

test_foreign_files_are_named() {
    local kind
    for kind in '\xd0\xcf\x11\xe0:workbook' '\x04"M\x18:lz4 -dc' 'PAR1\x15:Parquet' '\x7fELF\2\1\1\0\0\3:binary file'; do
        printf '%b and more\n' "$(sed -E 's/\\([0-9])/\\0\1/g' <<<"${kind%%:*}")" >file.csv
        refuses 1 "${kind#*:}" import db file.csv --skip-bad
    done
    many_rows 1000 | gzip | tail -c +20 >noise.csv
    refuses 1 "binary file" import db noise.csv
}

test_encodings_are_detected_or_named() {
    local encoding
    for encoding in UTF-8 UTF-16LE UTF-16BE UTF-32LE UTF-32BE; do
        { printf '\xef\xbb\xbf' && sample; } | iconv -f UTF-8 -t "$encoding" >file
        reads_sample file
    done
    for encoding in UTF-16LE UTF-16BE WINDOWS-1252; do
        sample | iconv -f UTF-8 -t "$encoding" | gzip >file
        reads_sample file
        says "gzip, ${encoding/WINDOWS-1252/Latin-1}, "
    done
    for encoding in ISO-8859-15 IBM1140 GB18030; do
        sample | iconv -f UTF-8 -t "$encoding" >file
        reads_sample file --encoding "$encoding"
    done
    sample >file
    refuses 1 "byte 24 is not valid ASCII" import db file --encoding ASCII
    refuses 2 "iconv -l" import db file --encoding Klingon
}

# Detectors that go by language misread each of these.
test_few_letters_beyond_ascii_keep_their_meaning() {
    local pair
    for pair in UTF-8:Küche WINDOWS-1252:m² WINDOWS-1252:Mètres WINDOWS-1252:»groß« \
        UTF-16LE:ТемператураВоздухаСнаружи UTF-16BE:温度; do
        rm -rf db
        lines "${pair#*:},time" 1,@1700000000 2,@1700000001 | iconv -f UTF-8 -t "${pair%%:*}" >file
        ok import db file
        holds "file,${pair#*:},1700000000,1" "file,${pair#*:},1700000001,2"
    done
}

test_one_damaged_byte_does_not_garble_utf8() {
    lines $'# \xff' time,Küche @1700000000,1 >file
    ok import db file
    holds file,Küche,1700000000,1
}

test_wide_characters_survive_any_cut() {
    awk 'BEGIN { for (i = 0; i < 30000; i++) printf "\360\237\214\241%d,m,@%d,1\n", i % 3, i }' >plain.csv
    iconv -f UTF-8 -t UTF-16 plain.csv >wide.csv
    ok import db plain.csv
    ok import copy wide.csv
    cmp <("$cli" query db) <("$cli" query copy)
    head -c -1 wide.csv | ok import copy -
    says "30000 points stored"
    says "middle of a character"
}

test_empty_files_hold_no_points() {
    : >empty.csv
    printf '\xef\xbb\xbf\r\n \n' >blank.csv
    gzip <empty.csv >empty.csv.gz
    head -c 9000000 /dev/zero >zeros.csv
    ok import db empty.csv blank.csv empty.csv.gz zeros.csv -
    says "0 points stored"
    says "NUL bytes"
    [[ ! -e db ]]
}

test_only_a_last_line_after_a_good_row_is_torn() {
    printf 'tag,metric,time,value\na,m,@1,1\na,m' >torn.csv
    ok import db torn.csv --rejects rejects.csv
    says "torn.csv: the last line is torn; skipped line 3"
    says "1 row rejected"
    holds a,m,1,1
    cmp rejects.csv <(lines tag,metric,time,value a,m)
    lines '' >>torn.csv
    refuses 1 "line 3" import db torn.csv
}

test_rows_that_name_their_series_replace_and_are_counted() {
    lines a,m,@1,1 a,m,@2,1 a,m,@1,2 >one.csv
    lines a,m,@2,3 a,m,@3,3 >two.csv
    ok import db one.csv two.csv
    says "one.csv: 1 of them replaced"
    says "two.csv: 1 of them replaced"
    says "4 points stored, 0 cells missing, 0 text cells ignored, 0 rows rejected, 1 point repeated, 2 points replaced"
    holds a,m,1,2 a,m,2,3 a,m,3,3
    ok import db two.csv
    lacks replaced err
    lines 'm v=1 1700000000' 'm v=2 1700000000' | ok import db -
    says "1 point replaced"
}

# clashes TEXT ARGUMENT...: a dry run foresees the refusal that the import then gives, and changes nothing.
clashes() {
    local before
    mkdir -p scratch
    before=$(find db -name data.mdb -exec cksum {} + 2>&1 || :)
    TMPDIR=scratch exits 1 import db "${@:2}" --dry-run
    grep -F 'would replace' err >foreseen
    [[ $(find db -name data.mdb -exec cksum {} + 2>&1 || :) == "$before" ]]
    rmdir scratch
    exits 1 import db "${@:2}"
    says "$1"
    grep -F 'would replace' err | cmp - foreseen
}

test_another_loggers_file_of_the_same_name_is_refused() {
    mkdir north south
    lines time,v 1700000000,1 1700000060,2 1700000120,3 >north/data.csv
    lines time,v 1700000000,1 1700000060,5 1700000120,6 1700000180,7 >south/data.csv
    lines time,v 1700000000,9 >west.csv
    clashes "south/data.csv: 2 points would replace a different value that is stored, first 'v' of 'data' at \
2023-11-14T22:14:20Z: 2 would become 5 (line 3); the tag is the file's name" north south west.csv
    says "1 of 3 files not stored"
    holds data,v,17000{00000\,1,00060\,2,00120\,3} west,v,1700000000,9
    clashes "its own --tag" south
    ok import db south --tag south
    has_points 8
    clashes "if the file corrects those values, add --overwrite" north --tag south
    ok import db north --tag south --overwrite --dry-run
    says "2 points replaced"
    ok import db north --tag south --overwrite
    says "2 of them replaced a different value"
    ok query db --tag south --agg sum --by none
    prints sum 13
}

test_equal_values_are_no_clash() {
    lines time,v 1700000000,0.0 1700000060,NaN 1700000060,NaN 1700000120,1.5 >log_2023-10.csv
    lines time,v 1700000000,-0.0 1700000060,NaN 1700000120,1.50 1700000180,2 >log_2023-11.csv
    ok import db log_* --keep-nan --tag log
    ok import db log_* --keep-nan --tag log
    says "4 points stored"
    lacks "replace" err
    lacks "date in it" err
    ok import db log_*
    says "the tag 'log_2023-10' is a file's name with a date in it"
}

# minutes ZONE FIRST COUNT: a row a minute from a Unix time on, by a clock in that zone, with long values.
minutes() {
    seq "$2" 60 $(($2 + 60 * $3 - 1)) | sed 's/^/@/' | TZ=$1 date -f - '+%F %T' | awk '{ printf "%s,%040d.5\n", $0, NR }'
}

test_a_repeated_hour_beyond_the_sample_asks_for_the_zone() {
    { lines '"Time, GMT -0500",level' && minutes America/New_York 1697364000 31000; } >log.csv
    clashes "60 points would replace a different value of the same file" log.csv --unordered
    says "29941.5 (line 29942) would become 30001.5 (line 30002); clocks went back"
    exits 1 import db - --unordered <log.csv
    says "29941.5 would become 30001.5; clocks went back"
    holds
    ok import db log.csv --tz America/New_York
    has_points 31000
}

test_clashes_beyond_the_sample_name_their_remedy() {
    awk 'BEGIN { for (i = 0; i < 100000; i++) printf "%d,1,%040d.5\n", 1700000000 + i, i }' >rows
    { lines time,k,level && cat rows && lines 1700000007,2,0.25; } >log.csv
    clashes "1 (line 9) would become 2 (line 100002); if a column tells sensors apart" log.csv
    ok import db log.csv --tag-column k
    has_points 100001
    cut -d, -f1,3 log.csv >coarse.csv
    clashes "too coarse" coarse.csv
    ok import db coarse.csv --overwrite
    ok query db --tag coarse --from @1700000007 --limit 1 --epoch s
    prints tag,metric,time,value coarse,level,1700000007,0.25
}

test_files_that_share_a_commit_with_a_clash_are_stored_once() {
    mkdir logs
    awk 'BEGIN { for (i = 100; i < 160; i++) {
        f = "logs/" i ".csv"
        print "time,level\n" 1700000000 + i "," i "\n1700000000," (i % 25 == 24) "\nbad," i "\n" 1700001000 + i ",1" >f
        close(f)
    } }'
    clashes "2 of 60 files not stored" logs --tag t --rejects rejects.csv
    says "124.csv: 1 point would" && says "149.csv: 1 point would"
    has_points 117
    grep bad rejects.csv | cmp - <(seq -f bad,%g 100 159 | grep -v '124\|149')
}

test_damaged_points_are_replaced_only_when_asked() {
    local offset
    awk 'BEGIN { print "time,v"; for (i = 0; i < 5000; i++) print 1700000000 + i "," rand() }' >log.csv
    lines time,v 1700000000,1 >other.csv
    ok import db log.csv
    offset=$(grep -abo TSC db/data.mdb | awk -F: '$1 % 4096 == 16 { print $1; exit }')
    printf damage | dd of=db/data.mdb bs=1 seek=$((offset + 100)) conv=notrunc status=none
    exits 1 import db log.csv other.csv
    says "log.csv: the database is damaged"
    says "1 of 2 files not stored"
    ok import db log.csv --overwrite
    says "5000 points stored"
}

test_same_file_twice_changes_nothing() {
    many_rows 300000 >large.csv
    many_rows 10 >small.csv
    ok import once large.csv --time-unit s
    ok import db small.csv large.csv small.csv large.csv --time-unit s --threads 5
    cmp <("$cli" query db) <("$cli" query once)
}

test_small_and_large_files_keep_their_order_and_fail_alone() {
    lines t0,m0,0,-1 a,m,1,1 >1.csv
    { many_rows 300000 && lines a,m,2,2; } >2.csv
    lines a,m,2,3 a,m,3,3 >3.csv
    { lines a,m,1,4 && many_rows 300000 | tr t u && lines a,m,9,x; } >4.csv
    lines a,m,3,5 a,m,9,x >5.csv
    lines a,m,4,6 >6.csv
    exits 1 import db {1..6}.csv --time-unit s
    says "2 of 6 files not stored"
    has_points 300004
    ok query db --tag a --tag t0 --to @5 --epoch s
    prints tag,metric,time,value a,m,1,1 a,m,2,3 a,m,3,3 a,m,4,6 t0,m0,0,0.5
}

test_many_files_share_a_commit_and_a_few_lines() {
    mkdir logs
    awk 'BEGIN { for (i = 1000; i < 2500; i++) { f = "logs/" i ".csv"; print "time,level\n" 1700000000 + i "," i >f; close(f) } }'
    ok import db logs
    says "and 1497 more files like these: 1497 points"
    (($(wc -l <err) < 10))
    ok stats db --format json
    shows '"points":1500,"series":1500,"segments":1,'
}

test_signal_keeps_the_small_files_that_were_finished() {
    lines a,m,1,1 | tee first.csv | tr a b >second.csv
    lines c,m,1,1 >last.csv
    in_background import db first.csv second.csv - last.csv --time-unit s
    eventually has_points 2
    lines d,m,1,1 >&3
    stop_writer TERM 143
    says "2 of 4 files not stored"
    holds a,m,1,1 b,m,1,1
}

test_other_files_settle_the_order_of_dates() {
    mkdir logs
    lines date,level 05/06/2021,1 06/06/2021,1 >logs/a.csv
    refuses 1 --date-order import db logs
    lines date,level 06/06/2021,2 13/06/2021,2 >logs/b.csv
    lines date,other 06/13/2021,3 >logs/c.csv
    ok import db logs --tag t --overwrite
    says "a.csv: the order of its dates is that of other files"
    ok query db --metric level
    prints tag,metric,time,value t,level,2021-06-{05T00:00:00Z\,1,06T00:00:00Z\,2,13T00:00:00Z\,2}
    lines date,level 06/14/2021,4 >logs/d.csv
    exits 1 import db logs --tag t --overwrite
    says "--date-order"
    says "1 of 4 files not stored"
}

test_folders_give_their_data_files_only() {
    local name
    mkdir logs
    for name in a.tsv b.log.1 c.DAT d.log-20240301; do lines time,v 1700000000,1 >"logs/$name"; done
    lines time,v 1700000000,1 | zstd >logs/e.txt.zst
    lines 'These are the logs of the pump house,' 'as they came off the card.' | tee logs/README.txt logs/LICENSE >logs/about.txt
    mkfifo logs/live.log
    for _ in 1 2; do
        ok import logs/db logs --rejects logs/rejects.csv
        says "passing over 3 files not named as data: LICENSE, README.txt, live.log"
        says "about.txt: passing over a document"
    done
    ok query logs/db --agg count --by tag
    prints tag,count {a,b,c,d,e},1
    exits 1 import logs/db logs/about.txt
    refuses 2 "a file of the database" import logs/db logs/db/data.mdb
    refuses 2 "a file of the database" import logs/db logs --rejects logs/db/data.mdb
    refuses 2 "would overwrite the input" import logs/db logs --rejects logs/a.tsv
}

test_tags_come_from_paths() {
    mkdir -p sites/north sites/south
    lines time,v 1700000000,1 1700000002,1 >sites/north/log.csv
    lines time,v 1700000001,2 >sites/south/log.csv
    ok import mixed sites
    says "files in different folders have the tag 'log'"
    ok import db sites --tag-from-filename 'sites/(\w+)/'
    lacks "different folders" err
    exits 1 import db sites --tag-from-filename 'n.rth'
    says "south/log.csv: --tag-from-filename does not match"
    ok import db - <sites/south/log.csv
    holds north,v,170000000{0,2},1 {south,stdin},v,1700000001,2
}

test_options_override_detection() {
    lines 'x|y|z' '1,5|03.02.01 04h|-99' '2,5|04.02.01 04h|gone' >log.csv
    ok import db log.csv --input csv --delimiter '|' --decimal , --header-line 1 --time y --time-format '%d.%m.%y %Hh' \
        --tz +01:00 --na -99 --na gone --tag t
    says "2 cells missing"
    printf '1700000000\t7\n' | ok import db - --delimiter '\t' --header-line 0 --columns time,y --tag t
    lines '# TYPE up gauge' 'up{a="b"} 1' | ok import db - --at @5
    holds t,x,981169200,1.5 t,x,981255600,2.5 t,y,1700000000,7 '"{a=""b""}",up,5,1'
}

test_wrong_options_are_usage_errors() {
    lines a,m,@1,1 >log.csv
    refuses 2 "choose csv, jsonl" import db log.csv --input xml
    refuses 2 "choose dmy, mdy or ymd" import db log.csv --date-order ydm
    refuses 2 "choose tab, space" import db log.csv --delimiter ab
    refuses 2 "--decimal" import db log.csv --decimal x
    refuses 2 "0 for none" import db log.csv --header-line -1
    refuses 2 "from 1 to 64" import db log.csv --threads 0
    refuses 2 "more than once" import db log.csv --tag a --tag b
    refuses 2 "is empty" import db log.csv --tag ''
    refuses 2 "keep one of them" import db log.csv --tag a --tag-from-filename b
    refuses 2 "not a regular expression" import db log.csv --tag-from-filename '('
    refuses 2 "--at 'noon'" import db log.csv --at noon
}

test_dry_run_lists_columns_and_reads_large_files() {
    { lines time,level,remark && awk 'BEGIN { for (i = 0; i < 300000; i++) print 1700000000 + i "," i ".5," }'; } >log.csv
    ok import db log.csv --dry-run --epoch s
    prints file,tag,metric,count,first,last log.csv,log,level,300000,1700000000,1700299999
    says remark
    [[ ! -e db ]]
}

test_no_thread_takes_the_day_after_midnight_for_the_first() {
    awk 'BEGIN {
        print "time,level"
        for (i = 0; i < 2 * 86400; i++)
            printf "%02d:%02d:%02d,%040d.5\n", i / 3600 % 24, i / 60 % 60, i % 60, i
    }' >log.csv
    exits 1 import db log.csv --at 2024-03-01 --threads 8
    says "past midnight"
    ok import db log.csv --at 2024-03-01 --threads 8 --skip-bad
    says "86400 rows rejected"
    ok query db --agg count,max --by none
    prints count,max 86400,86399.5
}

test_progress_shows_bytes_and_rate() {
    # shellcheck disable=SC2016  # the terminal's shell expands it
    on_terminal '{ echo a,m,@1,1; until grep -qs B/s out || ((SECONDS > 60)); do sleep 0.1; done; } | "$cli" import db -'
    shows "kB, " "B/s" "1 point stored"
}

run_tests
