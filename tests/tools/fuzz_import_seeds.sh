#!/usr/bin/env bash
# Writes the first inputs of fuzz_import: fuzz_import_seeds.sh SYNTAX DIR
set -euo pipefail

folder=${2:?give a syntax and a folder}
count=0

# seed CHOICES LINE...: the lines may hold printf's escapes. fuzz_import.c explains the choices.
seed() {
    count=$((count + 1))
    printf '%b\n' "$@" >"$folder/seed-$count"
}

case $1 in
table)
    seed 0 tag,metric,time,value a,m,2024-03-01T12:00:00.5+01:00,1.5 '"x,""y""' "z\",'=m,2024-03-01T12:00:01Z,nan"
    seed 001 a,m,1,1 b,m,2,-inf 'b,n,3,nan(0x7ff0000000000002)'
    seed 03 time,id,a,b 1700000000,k,1,2 1700000010,k,,NA 1700000020,k,3,9007199254740993 1700000020,l,4,x
    seed 03 'Date;Time;a;b\r' '05/06/2021;18.00.00;2,6;-200\r' '06/06/2021;19.00.00;2;1,5\r' '13/06/2021;20.00.00;;7\r'
    seed 0 '"Title: pond"' '' '"#","Date Time, GMT-07:00","Temp, °F"' '1,01/22/19 01:00:00 PM,41.2' \
        '2,01/22/19 02:00:00 PM,41.9'
    seed 0 '"LOG","site","model"' '"TIMESTAMP","RECORD","a"' '"TS","RN","V"' '"","","Avg"' \
        '"2020-01-01 23:50:00",1,"NAN"' '"2020-01-01 24:00:00",2,12.5'
    seed 0 '#YY  MM DD hh mm  a    b' '#yr  mo dy hr mn m/s  degC' '2022 07 01 00 10 4.0   MM' \
        '2022 07 01 00 20 3.5 18.2'
    seed 00000001 'time\ta' '2023-10-29 02:30\t1' '2023-10-29 02:45\t2' '2023-10-29 02:30\t3' '2024-03-31 02:30\t4'
    seed 0 '#group,false,false,false,true,true,true' '#datatype,string,dateTime:RFC3339,double,string,string,string' \
        '#default,_result,,,,,' ,result,_time,_value,_field,_measurement,host ,,2024-03-01T12:00:00Z,1,f,m,h '' \
        ,result,_time,_value,_field,_measurement ,,2024-03-01T12:00:00Z,2,g,m
    seed 0 sep=\; 'Series;Time;Value' 'a;1 Mar 2024 12:00;1' 'Series;Time;Value' 'b;2 Mar 2024 12:00;on' 'time;c' \
        '2024-03-01;5'
    seed 0 entity_id,state,last_changed sensor.a,21.5,2024-03-01T12:00:00.000Z sensor.a,unknown,2024-03-01T12:01:00.000Z
    seed 0 year,doy,hhmm,a 2021,59,2350,1 2021,60,0,2
    seed 0 time,x,a 170000000{0,2,4},7,1.5 170000000{1,3,5},9,2.5
    seed 0 time,device,address,a 170000000{0..3},d,192.168.100.101,1 170000000{4..7},d,192.168.100.102,2
    seed 0 time,a,b 170000000{0..3},1.5,2 '' Total,6,8 'End of report'
    seed 04 time,a 170000000{0..4},1.5 94668480{0,1},2.5 '# restart' 170000001{0,1},3.5
    seed 14 time,a '2023-10-29 0'{1:00,1:30,2:00,2:30,2:00,2:30,3:00},1
    seed 04 time,a,b 170000000{0..3},1.5,-99.9 1700000004,9999,2 1700000005,-9999,-100.5 1700000006,2,-99.8
    seed 00000000000000000002 time,name,value 170000000{0,1},{a\,1.5,b\,on} '1700000002,a,<0.2' '1700000003,a,about 2'
    seed 0000000000001000001 seconds,a 0,1 0.5,2 1,3
    ;;
jsonl)
    seed 000001 '{"tag":"a\\u00e9\\ud83d\\ude00","metric":"m\\n","time":"2024-03-01T12:00:00Z","value":1.5}' \
        '{"tag":"a","metric":"m","time":"2024-03-01T12:00:01Z","value":"nan"}'
    seed 02 '{"time" : "2024-03-01 12:00:00", "model" : "x", "id" : 7, "a" : -1e3, "ok" : true}' \
        '{"time" : "2024-03-01 12:00:00", "model" : "y", "id" : 8, "b" : null, "note" : "\\""}' \
        '{"time" : "2024-03-01 12:00:05", "channel" : "B", "a" : 9007199254740993}'
    seed 0 '{"ts":1700000000123,"a":{"b":[1,2,{"c":3}],"d":"4.5"}}\r' '' '{"a":{},"ts":1700000000124}' '{"ts":17'
    seed 02000001 '{"date":"05/11/2023","time":"02:30","a":1}' '{"date":"06/11/2023","time":"02:30","a":2}' \
        '{"date":"29/10/2023","time":"02:30","a":3}'
    ;;
influx)
    seed 0 'cpu,host=b,dc=a a=1.5,b=-3i,c=4u,d=t,e=False 1700000000000000000\r' \
        'cpu,host=b,dc=a a=2e3,b=9007199254740993i 1700000010000000000'
    seed 0011011 'a\\ b,k\\==v\\, s="x\\"' 'm v=9 9' '",v=nan,w=-999 5' 'm v=none'
    seed 0 '# INFLUXDB EXPORT: all' '# DDL' 'CREATE DATABASE d' '# DML' 'm v=1 -5'
    seed 0 "# tsdb: times are in ms, and each field of tsdb_metric is a metric's whole name" 'tsdb_metric,tag={} v=1 3'
    seed 04 '# CONTEXT-DATABASE:a' 'm_n,db=b,_rp=c v=1 1' '# CONTEXT-RETENTION-POLICY:r' "m,t=a\\\\" 'b s="x",v=2 2'
    ;;
prometheus)
    seed 0 '# HELP a x' '# TYPE a counter' 'a{b="c",d="\\\\\\"\\n",} +Inf 1700000000123' 'a 2 1700000000124'
    seed 01 '{"a.b","c d"="e"} 1 1.25e+01 # {t="x"} 9 9' '{__name__="f"} NaN -3.5' '# EOF'
    seed 000111 'a_b 1' 'a_b {c = "d"}\t2'
    seed 01 '{A="\\t\\x7f", __name__="a", b="\\u00e9\\U0001f600"} 1 1'
    ;;
graphite)
    seed 0 'a.b.c 1.5 1700000000' 'a.b;z=1;y=2 nan 1700000000.25\r' 'a.b.c 2 1700000010'
    seed 0011101 '# note' 'a.b -999 -1' 'c;tag=d 1e3 5'
    ;;
*)
    echo "fuzz_import has no syntax '$1'" >&2
    exit 2
    ;;
esac
