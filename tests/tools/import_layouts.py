"""Tables and JSON Lines as loggers write them, each with its right reading or the words of its refusal.

usage: import_layouts.py TSDB_CLI
"""

import csv
import re
import sys
import unittest
from pathlib import Path

from importing import imported, rows

# In a case, <1> stands for 2024-03-15 10:01:00. A point is "tag metric minute value", and _ in a name is a space.
PLAIN = "log t 0 1.5; log t 1 2.5"
TWO = "log h 0 40; log h 1 41; " + PLAIN
SENSORS = "a t 0 1.5; a t 1 3.5; b t 0 2.5; b t 1 4.5"

READINGS = {
    "wide": ("time,t,h\n<0>,1.5,40\n<1>,2.5,41\n", TWO),
    "time_last": ("t,h,when\n1.5,40,<0>\n2.5,41,<1>\n", TWO),
    "tabs": ("time\tt\th\n<0>\t1,5\t40\n<1>\t2,5\t41\n", TWO),
    "bars_and_rule": ("| time | t | h |\n|---|---|---|\n| <0> | 1.5 | 40 |\n| <1> | 2.5 | 41 |\n", TWO),
    "psql": (" time | t\n------+---\n <0> | 1.5\n <1> | 2.5\n(2 rows)\n", PLAIN),
    "quoted_decimal_commas": ('time,t\n<0>,"1,5"\n<1>,"2,5"\n', PLAIN),
    "spaces_after_commas": ("time, t, h\n<0>, 1.5, 40\n<1>, 2.5, 41\n", TWO),
    "separator_line": ("sep=;\ntime;t\n<0>;1,5\n<1>;2,5\n", PLAIN),
    "title": ("Export of 2024-03-16, by station 4\n\ntime,t\n<0>,1.5\n<1>,2.5\n", PLAIN),
    "padded_title": ("My logger,,\nCreated:,<9>,\n,,\ntime,t,h\n<0>,1.5,40\n,,\n<1>,2.5,41\n", TWO),
    "title_with_the_delimiter": ("Cellar,north wall\nstamp,t\n<0>,1.5\n<1>,2.5\n", PLAIN),
    "settings_above": ("serial,1234567890\ninterval,60\nstart,<0>\ntime,t,h\n<0>,1.5,40\n<1>,2.5,41\n", TWO),
    "statistics_above": ("mean,2,40.5\nmax,2.5,41\ntime,t,h\n<0>,1.5,40\n<1>,2.5,41\n", TWO),
    "units": ("time,t,h\n,°C,%\n<0>,1.5,40\n<1>,2.5,41\n", TWO),
    "units_and_processing": ("Z,7,CR,x\nTIMESTAMP,t,h\nTS,degC,%\n,Avg,Smp\n<0>,1.5,40\n<1>,2.5,41\n", TWO),
    "commented_header": ("# a, b\n# time,t\n<0>,1.5\n# restarted\n<1>,2.5\n", PLAIN),
    "total_below": ("time,t\n<0>,1.5\n<1>,2.5\nTotal,4\n", PLAIN),
    "repeated_header": ("time,t\ns,C\n<0>,1.5\ntime,t\ns,C\n<1>,2.5\n", PLAIN),
    "joined_with_byte_order_marks": ('\ufeff"t",time\n1.5,<0>\n\ufeff"t",time\n2.5,<1>\n', PLAIN),
    "joined_with_titles": ("Day 1\ntime,t\n<0>,1.5\nDay 2\ntime,t\n<1>,2.5\n", PLAIN),
    "joined_with_other_columns": ("time,t,h\n<0>,1.5,40\nh,t,time\n41,2.5,<1>\n", TWO),
    "no_header": ("<0>,1.5\n<1>,2.5\n", "log column2 0 1.5; log column2 1 2.5"),
    "no_header_long": ("a,t,<0>,1.5\nb,t,<0>,2.5\n", "a t 0 1.5; b t 0 2.5"),
    "numbers_as_names": ("time,400,410\n<0>,1,2\n", "log 400 0 1; log 410 0 2"),
    "equal_names": ("time,t,t\n,C,F\n<0>,0,32\n", "log t 0 0; log t_(F) 0 32"),
    "equal_names_in_groups": (
        ",in,,out\ntime,t,h,t\n<0>,1,2,3\n",
        "log h 0 2; log in_t 0 1; log out_t 0 3",
    ),
    "kinds_of_channel": (";t;h\n;Counter;Analog\n<0>;1,5;40\n<1>;2,5;41\n", TWO),
    "labelled_rows_below_the_header": (",time,t\nserial,,4711\nkind,,probe\n1,<0>,1.5\n2,<1>,2.5\n", PLAIN),
    "legend_below": ("time,t,h\n<0>,1.5,40\n<1>,2.5,41\ntime,t,h\n,board,case\n", TWO),
    "end_mark_in_every_row": ("time;t;end\n<0>;1.5;end\n<1>;2.5;end\n", PLAIN),
    "end_mark_with_compact_dates": ("date;hh;mm;t;end\n20240315;10;00;1.5;end\n20240315;10;01;2.5;end\n", PLAIN),
    "commented_headers_differ": (
        "# host;time;t\nlog;<0>;1.5\n# at this time; a pause\nlog;<1>;2.5\n# host;time;h\nlog;<0>;40\nlog;<1>;41\n",
        TWO,
    ),
    "blanks_with_a_zone_for_a_name": ("t h UTC\n1.5 40 <0>\n2.5 41 <1>\n", TWO),
    "hemispheres": (
        "time,lat,lon,p\n<0>,0.5S,7.5°W,1.5W\n<1>,0.5N,7.5°W,2.5W\n",
        "log lat 0 -0.5; log lat 1 0.5; log lon 0 -7.5; log lon 1 -7.5; log p 0 1.5; log p 1 2.5",
    ),
    "currency": ('time,c\n<0>,$1.50\n<1>,"-$1,002.25"\n', "log c 0 1.5; log c 1 -1002.25"),
    "row_numbers": (",time,t\n0,<0>,1.5\n1,<1>,2.5\n", PLAIN),
    "row_numbers_from_r": ('"time","t"\n"1",<0>,1.5\n"2",<1>,2.5\n', PLAIN),
    "unnamed_index_is_the_time": (",t\n<0>,1.5\n<1>,2.5\n", PLAIN),
    "trailing_delimiters": ("time;t;;\n<0>;1,5;;\n<1>;2,5;;;\n", PLAIN),
    "last_cells_left_out": ("time,t,h\n<0>,1.5\n<1>,2.5\n<2>,,42\n", "log h 2 42; " + PLAIN),
    "blanks_with_one_name_for_the_time": ("time t h\n<0> 1.5 40\n<1> 2.5 41\n", TWO),
    "blanks_with_units": ("time t (C)\n<0> 1.5\n", "log t_(C) 0 1.5"),
    "aligned_with_gaps": (
        "time                   t    h\n<0>  1.5\n<1>        41\n<2>  2.5   42\n",
        "log h 1 41; log h 2 42; log t 0 1.5; log t 2 2.5",
    ),
    "aligned_with_words": (
        "time                 room         air t\n<0>  living room    1.5\n<0>  hall           2.5\n",
        "hall air_t 0 2.5; living_room air_t 0 1.5",
    ),
    "groups_of_digits": ('time,t\n<0>,"1,234.5"\n<1>,"1,234"\n', "log t 0 1234.5; log t 1 1234"),
    "groups_with_a_comma": (
        "time;t\n<0>;1.234,5\n<1>;1 234\n<2>;\u22122,5\n",
        "log t 0 1234.5; log t 1 1234; log t 2 -2.5",
    ),
    "three_places_between_semicolons": ("time;t\n<0>;1,234\n", "log t 0 1.234"),
    "units_in_cells": ("time,t,h\n<0>,1.5 °C,40%\n<1>,2.5 °C,41%\n", TWO),
    "truth": ("time,on\n<0>,TRUE\n<1>,false\n", "log on 0 1; log on 1 0"),
    "usual_markers": ("time,t\n<0>,1.5\n<1>,2.5\n<2>,---\n<3>,n/a\n<4>,NAN\n<5>,#DIV/0!\n", PLAIN),
    "own_marker": ("time,t\n<2>,leer\n<3>,leer\n<4>,leer\n<0>,1.5\n<1>,2.5\n", PLAIN),
    "named_sensor": ("time,room,t\n<0>,a,1.5\n<0>,b,2.5\n<1>,a,3.5\n<1>,b,4.5\n", SENSORS),
    "sensor_found_by_clashes": ("time,x,t\n<0>,a,1.5\n<0>,b,2.5\n<1>,a,3.5\n<1>,b,4.5\n", SENSORS),
    "numbered_sensor_found_by_clashes": (
        "time,x,t\n<0>,7,1.5\n<0>,9,2.5\n<1>,7,3.5\n<1>,9,4.5\n",
        "7 t 0 1.5; 7 t 1 3.5; 9 t 0 2.5; 9 t 1 4.5",
    ),
    "two_numbers_name_a_sensor": (
        "time,x,y,t\n<0>,1,1,1\n<0>,1,2,2\n<0>,2,1,3\n<1>,1,1,4\n<1>,1,2,5\n<1>,2,1,6\n",
        '{x="1",y="1"} t 0 1; {x="1",y="1"} t 1 4; {x="1",y="2"} t 0 2; {x="1",y="2"} t 1 5; '
        '{x="2",y="1"} t 0 3; {x="2",y="1"} t 1 6',
    ),
    "sensors_take_turns": (
        "time,x,t\n<0>,a,1\n<1>,b,2\n<2>,a,3\n<3>,b,4\n",
        "a t 0 1; a t 2 3; b t 1 2; b t 3 4",
    ),
    "sensors_one_after_another": (
        "time,x,t\n<0>,a,1\n<2>,a,3\n<1>,b,2\n<3>,b,4\n",
        "a t 0 1; a t 2 3; b t 1 2; b t 3 4",
    ),
    "numbered_sensors_one_after_another": (
        "time,x,t\n<0>,7,1\n<2>,7,1\n<4>,7,1\n<1>,9,2\n<3>,9,2\n<5>,9,2\n",
        "7 t 0 1; 7 t 2 1; 7 t 4 1; 9 t 1 2; 9 t 3 2; 9 t 5 2",
    ),
    "id_with_a_fraction": ("time,station,t\n<0>,7.0,1.5\n<1>,7.0,2.5\n", "7 t 0 1.5; 7 t 1 2.5"),
    "several_keys": ("time,site,sensor_id,t\n<0>,x,7,1.5\n", '{sensor_id="7",site="x"} t 0 1.5'),
    "station_position": (
        "time;id;lat;lon;t\n<0>;7;51,50;7,25;1,5\n<1>;7;51,50;7,25;2,5\n",
        '{id="7",lat="51.5",lon="7.25"} t 0 1.5; {id="7",lat="51.5",lon="7.25"} t 1 2.5',
    ),
    "vehicle_position": ("time,vehicle,lat,lon\n<0>,v,1,2\n<1>,v,3,2\n", "v lat 0 1; v lat 1 3; v lon 0 2; v lon 1 2"),
    "status_is_no_sensor": ("time,t,status\n<0>,1.5,fine\n<1>,2.5,poor\n", PLAIN),
    "wind_is_no_sensor": (
        "time,t,wd\n<0>,1,N\n<1>,2,SW\n<2>,3,N\n<3>,4,SW\n",
        "log t 0 1; log t 1 2; log t 2 3; log t 3 4",
    ),
    "sensor_column_of_readings": ("time,sensor\n<0>,512\n<1>,512\n", "log sensor 0 512; log sensor 1 512"),
    "row_id_is_no_sensor": ("id,time,t\n1,<0>,1.5\n2,<1>,2.5\n", "log id 0 1; log id 1 2; " + PLAIN),
    "row_id_with_gaps": (
        "id,time,t\nk1,<0>,1\nk4,<1>,2\nk9,<2>,3\nm2,<3>,4\n",
        "log t 0 1; log t 1 2; log t 2 3; log t 3 4",
    ),
    "row_id_at_random": (
        "id,time,t\nx9,<0>,1\nb4,<1>,2\nq7,<2>,3\na2,<3>,4\n",
        "log t 0 1; log t 1 2; log t 2 3; log t 3 4",
    ),
    "whole_readings_under_a_place": (
        "time,room,t\n<0>,20,\n<1>,20,\n<2>,21,\n<3>,21,1\n",
        "log room 0 20; log room 1 20; log room 2 21; log room 3 21; log t 3 1",
    ),
    "units_take_turns": (
        "time,unit,t\n<0>,a,1\n<1>,b,2\n<2>,a,3\n<3>,b,4\n",
        "a t 0 1; a t 2 3; b t 1 2; b t 3 4",
    ),
    "id_among_readings": (
        "time,a,b,c,d,e,f,id,g\n<0>,1,1,1,1,1,1,98,1\n",
        "; ".join(f"log {name} 0 1" for name in "abcdefg") + "; log id 0 98",
    ),
    "remark_is_no_sensor": ("time,t,host connected\n<0>,1.5,\n<1>,2.5,yes\n<2>,,\n", PLAIN),
    "source_is_no_second_sensor": ("time,site,source,t\n<0>,log,x,1.5\n<1>,log,y,2.5\n", PLAIN),
    "state_under_a_wavering_clock": (
        "time,t,sky\n1710496800,1,a\n1710496861,2,b\n1710496920,3,b\n1710496982,4,a\n1710497040,5,b\n",
        "log t 0 1; log t 1 2; log t 2 3; log t 3 4; log t 4 5",
    ),
    "numbered_sensors_take_turns": (
        "time,index,t\n<0>,0,1\n<1>,1,2\n<2>,0,3\n<3>,1,4\n",
        "0 t 0 1; 0 t 2 3; 1 t 1 2; 1 t 3 4",
    ),
    "addresses_are_no_numbers": (
        "time,host,t\n<0>,192.168.100.101,3.301\n<1>,192.168.100.102,3.302\n",
        "192.168.100.101 t 0 3.301; 192.168.100.102 t 1 3.302",
    ),
    "addresses_beside_decimal_commas": ("time;t;via\n<0>;1,5;192.168.100.101\n<1>;2,5;192.168.100.101\n", PLAIN),
    "billions_that_may_be_an_address": (
        "time;n\n<0>;1.100.200.100\n<1>;1.100.200.300\n",
        "log n 0 1100200100; log n 1 1100200300",
    ),
    "long_by_other_names": ("date,station,parameter,value,unit\n<0>,s,t,1.5,C\n<0>,s,h,40,%\n", "s h 0 40; s t 0 1.5"),
    "long_with_states": ("entity_id,state,last_changed\ne,1.5,<0>\nf,on,<0>\ne,unavailable,<1>\n", "e state 0 1.5"),
    "long_in_capitals": ("VALUE;TIME;METRIC;TAG\n1,5;<0>;t;a\n", "a t 0 1.5"),
    "names_with_line_breaks": ('tag,metric,time,value\n"a\n""b""",t,<0>,1\n', 'a\n"b" t 0 1'),
    "annotated_tables": (
        "#group,false,false,false,false,true,true,true\n#datatype,string,long,dateTime:RFC3339,double,string,string,string\n"
        "#default,_result,,,,,,\n,result,table,_time,_value,_field,_measurement,host\n,,0,<0>,1.5,t,air,a\n\n"
        "#group,false,false,false,false,true,true\n#datatype,string,long,dateTime:RFC3339,string,string,string\n"
        "#default,_result,,,,,\n,result,table,_time,_value,_field,_measurement\n,,1,<0>,up,s,net\n,,2,<0>,2,n,net\n",
        '{host="a"} air_t 0 1.5; {} net_n 0 2',
    ),
    "annotated_for_writing": (
        "#datatype measurement,tag,double,dateTime\nm,x,t,time\nair,7,1.5,<0>\n",
        '{x="7"} air_t 0 1.5',
    ),
    "json": ('{"time":"<0>","t":1.5,"h":40}\n\n{"h":41,"t":"2.5","time":"<1>","note":"x"}\n', TWO),
    "json_nested": ('{"ts":1710496800,"a":{"b":[7,true]},"c":null}\n', "log a.b.0 0 7; log a.b.1 0 1"),
    "json_with_bare_nan": ('{"time":"<0>","t":1.5,"h":NaN}\n{"time":"<1>","t":2.5}\n', PLAIN),
    "json_numbers_keep_their_point": (
        '{"time":"<0>","s":"1,5","t":3.301}\n{"time":"<1>","t":3}\n',
        "log s 0 1.5; log t 0 3.301; log t 1 3",
    ),
    "json_list_by_lines": ('[\n{"time":"<0>","t":1.5},\n{"time":"<1>","t":2.5}\n]\n', PLAIN),
    "json_tags": ('{"time":"<0>","tags":{"status":"200"},"t":1}\n', "200 t 0 1"),
    "json_link_is_no_sensor": ('{"time":"<0>","wifi":{"channel":6}}\n', "log wifi.channel 0 6"),
    "json_time_of_a_part": ('{"received":"<0>","t":1,"up":{"radio":{"timestamp":1234567890}}}\n', "log t 0 1"),
    "json_models": (
        '{"time":"<0>","model":"m","id":1,"t":1.5}\n{"time":"<0>","model":"n","id":1,"channel":2,"t":2.5}\n',
        '{channel="2",id="1",model="n"} t 0 2.5; {id="1",model="m"} t 0 1.5',
    ),
}

WITH_OPTIONS = {
    "tag": ("time,room,t\n<0>,a,1.5\n", ["--tag", "x"], "x t 0 1.5"),
    "tag_keeps_sensors_apart": (
        "time,room,t\n<0>,a,1\n<0>,b,2\n",
        ["--tag", "x"],
        '{room="a",tag="x"} t 0 1; {room="b",tag="x"} t 0 2',
    ),
    "tag_column": ("time,k,t\n<0>,3,1.5\n", ["--tag-column", "k"], "3 t 0 1.5"),
    "no_tag_column": ("time,room,t\n<0>,a,1.5\n<1>,b,2.5\n", ["--tag-column", ""], PLAIN),
    "column_names": ("<0>,9,1.5\n<1>,9,2.5\n", ["--columns", "time,-,t"], PLAIN),
    "chosen_columns": ("time,h,t\n<0>,9,1.5\n<1>,9,2.5\n", ["--columns", "t"], PLAIN),
    "chosen_columns_keep_sensors_apart": (
        "time,room,h,t\n<0>,a,9,1\n<1>,b,9,2\n",
        ["--columns", "t"],
        "a t 0 1; b t 1 2",
    ),
    "chosen_by_group": (",in,out\ntime,t,t\n<0>,1,2\n", ["--columns", "out t"], "log out_t 0 2"),
    "chosen_fields": ('{"time":"<0>","h":9,"t":1.5}\n', ["--columns", "t"], "log t 0 1.5"),
    "unnamed_tag_column": ("<0>,3,1.5\n", ["--tag-column", "column2"], "3 column3 0 1.5"),
    "header_line": ("time,t\nwhen,x\n<0>,1.5\n", ["--header-line", "2"], "log x 0 1.5"),
    "sentinel": ("time;t\n<0>;1,5\n<1>;2,5\n<2>;-200,0\n", ["--na", "-200"], PLAIN),
    "word_for_missing": ("time,t\n<0>,1.5\n<1>,2.5\n<2>,E7\n", ["--na", "E7"], PLAIN),
    "decimal": ("time\tt\n<0>\t1,234\n", ["--decimal", "."], "log t 0 1234"),
    "delimiter": ("time^t\n<0>^1.5\n<1>^2.5\n", ["--delimiter", "^"], PLAIN),
}

REFUSALS = {
    "mark_in_doubt": ("time\tt\n<0>\t1,234\n", "--decimal"),
    "thousands_or_fraction": ("time;t;n\n<0>;1,5;955\n<1>;2,5;1,046\n", "'1,046'.*--decimal"),
    "point_beside_a_quoted_comma": ('time,s,t\n<0>,"1,5",3.301\n<1>,"1,5",3\n', "'3.301'.*--decimal"),
    "json_open_string": ('{"time":"<0>","t":1}"x}\n{"time":"<1>","t":2}\n', "line 1"),
    "marks_mixed": ("time;t\n<0>;1,5\n<1>;2,5\n<2>;2.5\n", "line 4, column 2.*--decimal"),
    "unquoted_decimal_commas": ("time,t\n<0>,1,5\n<1>,2,5\n", "line 2, column 3"),
    "damaged_number": ("time,t\n<0>,1.5\n<1>,2.x\n", "line 3, column 2.*--na"),
    "letters_after_one_number": ("time,t\n<0>,1.5\n<1>,2.5x\n", "line 3, column 2"),
    "mixed_units": ("time,p\n<0>,900 W\n<1>,1.2 kW\n", "line 3, column 2.*another unit"),
    "mixed_units_in_a_long_table": ("time,field,value\n<0>,p,900 W\n<1>,p,1.2 kW\n", "line 3.*another unit"),
    "codes_joined_by_a_comma": ('time,t\n<0>,"+0122,1"\n', "two codes"),
    "time_and_value_in_a_cell": ("10:00:00 -> 1.5,40.5\n10:01:00 -> 2.5,41.5\n", "more in its cell"),
    "short_row": ("time,t,h\n<0>,1,2\n<1>,1\n<2>,1,2\n", "line 3, column 3"),
    "bad_first_row": ("time,t\nsoon,1\n<1>,1\n<2>,1\n", "line 2, column 1"),
    "bad_first_row_without_header": ("a,t,soon,1\na,t,<1>,1\n", "line 1, column 3"),
    "bad_row_is_no_row_of_units": ("tag,metric,time,value\na,t,soon,much\na,t,<1>,1\n", "line 2"),
    "open_quote": ('time,t\n<0>,1\n<1>,"2\n<2>,3\n', "line 3.*never closed"),
    "prose": ("Dear reader,\nthis is no log.\n", "--input"),
    "no_numbers": ("time,note\n<0>,hello\n", "holds numbers"),
    "too_many_columns": ("time" + ",t" * 40000 + "\n<0>" + ",1" * 40000 + "\n", "32768"),
    "json_too_deep": ('{"time":"<0>","a":' + "[" * 100000 + "]" * 100000 + "}\n", "deeper than 64"),
    "json_damaged": ('{"time":"<0>","t":1}\n{"time":"<1>","t":1x}\n', "line 2, column"),
}


def spelled(text):
    for minute in range(10):
        text = text.replace(f"<{minute}>", f"2024-03-15 10:0{minute}:00")
    return text


def brief(points):
    return "; ".join(f"{t.replace(' ', '_')} {m.replace(' ', '_')} {time[15]} {v}" for t, m, time, v in points)


class Layouts(unittest.TestCase):
    def check(self, text, options, expected):
        outcome = imported(spelled(text), *options)
        self.assertEqual((outcome.code, brief(outcome.points)), (0, expected), outcome.messages)
        self.assertTrue(all(time.startswith("2024-03-15T10:0") for _, _, time, _ in outcome.points))

    def test_layouts_are_read_with_no_options(self):
        for name, (text, expected) in READINGS.items():
            with self.subTest(name):
                self.check(text, [], expected)

    def test_options_override_what_is_detected(self):
        for name, (text, options, expected) in WITH_OPTIONS.items():
            with self.subTest(name):
                self.check(text, options, expected)

    def test_doubts_and_damage_are_refused_by_name(self):
        for name, (text, words) in REFUSALS.items():
            with self.subTest(name):
                outcome = imported(spelled(text))
                self.assertEqual((outcome.code, outcome.points), (1, []), outcome.messages)
                self.assertRegex(outcome.messages, words)

    def test_rows_before_a_repeated_header_are_no_preamble(self):
        start = "Logger\nCellar\nNorth wall\ntime,t\n"
        text = start + "@0,0\n@1,1\n@2,2\nbattery low\n@3,3\n@4,4\ntime,t\n@5,5\n".replace("@", "Mar 15 2024 10:0")
        self.assertIn("line 8", imported(text).messages)
        self.assertEqual([value for *_, value in imported(text, "--skip-bad").points], list("012345"))


class Manual(unittest.TestCase):
    def test_examples_give_the_rows_below_them(self):
        page = (Path(__file__).parents[2] / "docs" / "importing.md").read_text()
        examples = re.findall(r"```text file=(\S+)\n(.*?)```\s+```csv\n(.*?)```", page, re.DOTALL)
        self.assertEqual(len(examples), page.count("```text"))
        for name, text, expected in examples:
            with self.subTest(name):
                self.assertEqual(imported(text, name=name).points, [*map(tuple, csv.reader(expected.splitlines()))])


class LateSurprises(unittest.TestCase):
    """What the first MiB of a file does not show."""

    ROWS = 70000

    def test_late_fractions_and_columns_are_kept(self):
        for delimiter, mark in (",", "."), (";", ","):
            text = "time,whole,empty\n" + rows(self.ROWS, lambda t: f"{t},70000,") + "1800000000,7#25,0#5\n"
            points = imported(text.replace(",", delimiter).replace("#", mark)).points
            self.assertEqual((len(points), points[0][3], points[-1][3]), (self.ROWS + 2, "0.5", "7.25"))

    def test_late_sensor_overwrites_nothing(self):
        text = "time,x,t\n" + rows(self.ROWS, lambda t: f"{t},first,1") + rows(3, lambda t: f"{t},second,2")
        points = imported(text).points
        self.assertEqual((len(points), points[0][0], points[-1][0]), (self.ROWS + 3, "first", "second"))

        outcome = imported(text, piped=True)
        self.assertEqual((outcome.code, outcome.points), (1, []))
        self.assertIn("--tag-column 'x'", outcome.messages)

    def test_each_late_key_joins_those_before(self):
        text = "time,x,y,z,t\n" + rows(self.ROWS, lambda t: f"{t},a,a,a,1") + rows(1, lambda t: f"{t},b,a,b,2")
        outcome = imported(text + rows(1, lambda t: f"{t},a,b,a,3") + "time,h\n1700000000,40\n")
        tags = {tag for tag, *_ in outcome.points}
        self.assertEqual(tags, {"log", '{x="a",y="a"}', '{x="b",y="a"}', '{x="a",y="b"}'}, outcome.messages)

    def test_late_sensor_ends_the_place_of_the_given_tag(self):
        text = "time,site,sensor,t\n" + rows(self.ROWS, lambda t: f"{t},a,a,1")
        points = imported(text + "1700000000,a,b,2\n1700000000,b,a,3\n", "--tag", "x").points
        self.assertEqual((len(points), points[-2][0]), (self.ROWS + 2, '{sensor="a",site="b",tag="x"}'))

    def test_late_day_settles_the_order(self):
        text = "time,t\n" + rows(self.ROWS, lambda t: f"05/06/2021 10:00:00.{t % 10**6:06},1") + "13/06/2021 10:00,2\n"
        for piped in False, True:
            self.assertEqual(imported(text, piped=piped).points[0][2], "2021-06-05T10:00:00Z")

    def test_late_json_fields_are_kept(self):
        text = rows(self.ROWS, lambda t: f'{{"time":{t},"t":1}}') + '{"time":1700000000,"device":"d","h":2,"t":3}\n'
        points = imported(text).points
        self.assertEqual(
            ([(p[0], p[1], p[3]) for p in points[:2]], len(points)), ([("d", "h", "2"), ("d", "t", "3")], self.ROWS + 2)
        )

    def test_late_json_number_keeps_its_point_and_an_address_is_text(self):
        text = rows(self.ROWS, lambda t: f'{{"time":{t},"s":"1,5","t":1}}')
        outcome = imported(text + '{"time":1800000000,"t":3.301,"via":"192.168.100.101"}\n')
        self.assertEqual((outcome.points[-1][1], outcome.points[-1][3]), ("t", "3.301"))
        self.assertIn("1 text cell ignored", outcome.messages)

    def test_late_json_null_splits_no_sensor(self):
        text = rows(self.ROWS, lambda t: f'{{"time":{t},"room":"a","t":1}}')
        points = imported(text + '{"time":1800000000,"room":"a","channel":null,"t":3}\n').points
        self.assertEqual(({point[0] for point in points}, len(points)), ({"a"}, self.ROWS + 1))


class EdgeCases(unittest.TestCase):
    def times(self, text, *options):
        return [(time, value) for _, _, time, value in imported(text, *options).points]

    def test_mark_and_line_ends_change_nothing(self):
        for clean in "time,t\n1700000000,1\n1700000001,2\n", "m f=1 1700000000\nm f=2 1700000001\n":
            expected = imported(clean).points
            self.assertEqual(len(expected), 2)
            for text in "\ufeff" + clean, clean.replace("\n", "\r\n"), clean[:-1]:
                self.assertEqual(imported(text).points, expected)

    def test_each_annotated_table_has_its_own_types(self):
        def table(types, minute, group=""):
            return (
                f"{group}#datatype,{types}\n,_time,_measurement,x,v\n,2024-03-15T10:0{minute}:00Z,m,7,{2**53 + 1}\n\n"
            )

        doubles, longs = "dateTime,string,ignored,double", "dateTime,string,ignored,long"
        text = table(doubles, 0) + table(doubles, 1) + table(longs, 2) + table(doubles, 3)
        text += table("dateTime,string,string,unsignedLong", 4, "#group,false,false,true,false\n")
        rounded = imported(f"m v={2**53 + 1} 1700000000\n").points[0][3]
        exact = str(2**53 + 1)
        self.assertNotEqual(rounded, exact)
        for piped in False, True:
            self.assertCountEqual(
                [(tag, time[15], value) for tag, _, time, value in imported(text, piped=piped).points],
                [
                    ("{}", "0", rounded),
                    ("{}", "1", rounded),
                    ("{}", "2", exact),
                    ("{}", "3", rounded),
                    ('{x="7"}', "4", exact),
                ],
            )

    def test_epoch_fraction_is_exact(self):
        for text in "time,t\n1700000000.123456789,1\n", '{"time":1700000000.123456789,"t":1}\n':
            self.assertEqual(self.times(text), [("2023-11-14T22:13:20.123456789Z", "1")])

    def test_time_out_of_range_names_its_line(self):
        outcome = imported("time,t\n1700000000,1\n1700000000000,1\n", "--time-unit", "s")
        self.assertEqual((outcome.code, outcome.points), (1, []))
        self.assertRegex(outcome.messages, "line 3.*out of range")

    def test_zone_name_is_never_dropped(self):
        self.assertEqual(self.times("time,t\n2022-01-10 09:00:00 JST,1\n"), [("2022-01-10T00:00:00Z", "1")])

    def test_repeated_hour_goes_by_file_order(self):
        text = "time,t\n2023-10-29 02:30,1\n2023-10-29 02:45,2\n2023-10-29 02:30,3\n"
        expected = [("2023-10-29T00:30:00Z", "1"), ("2023-10-29T00:45:00Z", "2"), ("2023-10-29T01:30:00Z", "3")]
        self.assertEqual(self.times(text, "--tz", "Europe/Berlin"), expected)

    def test_open_date_order_is_asked_for(self):
        text = "date,t\n05/06/2021,1\n06/06/2021,2\n"
        self.assertIn("--date-order", imported(text).messages)
        self.assertEqual(self.times(text), [])
        self.assertEqual(self.times(text, "--date-order", "mdy")[0][0], "2021-05-06T00:00:00Z")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[2:])
