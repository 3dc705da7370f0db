"""Tables whose rows contradict the first reading that their looks suggest. Each is read in a better way, or is refused
with options that are then followed.

usage: import_checks.py TSDB_CLI
"""

import random
import shlex
import sys
import unittest
from collections import defaultdict

from importing import imported, rows


def table(header, count, row):
    """Rows ten minutes apart, from 2024-03-15 10:00."""
    times = (f"2024-03-15 {10 + i // 6}:{i % 6}0" for i in range(count))
    return header + "\n" + "".join(row(time, i) + "\n" for i, time in enumerate(times))


def outline(points):
    """Gives "tag metric count" for each series, and the first time."""
    counts = defaultdict(int)
    for tag, metric, _, _ in points:
        counts[tag, metric] += 1
    return "; ".join(f"{tag} {metric} {count}" for (tag, metric), count in counts.items()) + (
        f" from {min(point[2] for point in points)[:16]}"
    )


FROM = " from 2024-03-15T10:00"
ORDER = [random.Random(i).choice([3, 5, 8]) for i in range(36)]
KINDS = [("Noise", 180, "mV"), ("Depth", 31, "m")]
HOURS = "".join(f"2024-03-{15 + i // 24},{i % 24 * 100},{i}.5\n" for i in range(48))

CORRECTED = {
    "row_ids_restart_for_each_sensor": (
        table("site,time,t,RowID", 12, lambda time, i: f"{'ab'[i // 6]},{time},1.5,{i % 6 + 1}"),
        "a RowID 6; a t 6; b RowID 6; b t 6" + FROM,
    ),
    "event_shares_a_time": (
        table("No.,time,t,door", 8, lambda time, i: f"{i + 1},{time},1.5,") + "9,2024-03-15 11:10,,Out\n",
        "log t 8" + FROM,
    ),
    "description_names_the_quantity": (
        table("time,Description,Data,Units", 8, lambda time, i: "{},{},{}.5,{}".format(time, *KINDS[i % 2])),
        "log Depth 4; log Noise 4" + FROM,
    ),
    "id_is_no_time_of_day": (
        "date,sensor_id,h\n2024-05-13,1-2-3,3.5\n2024-05-13,1-2-4,3.6\n2024-05-14,1-2-3,3.7\n",
        "1-2-3 h 2; 1-2-4 h 1 from 2024-05-13T00:00",
    ),
    "day_of_year_before_month_and_day": (
        "2023 40 2 9 10 0 7.5\n2023 40 2 9 10 20 7.5\n2023 40 2 9 10 40 7.5\n2023 40 2 9 11 0 7.5\n",
        "log column2 4; log column7 4 from 2023-02-09T10:00",
    ),
    "midnight_shows_the_order_of_dates": (
        "time,t\n04/06/2024 23:50,1\n05/06/2024 00:00,2\n",
        "log t 2 from 2024-06-04T23:50",
    ),
    "origin_in_the_header": ("time (days since 2000-01-01),t\n8840.5,1\n8841,2\n", "log t 2 from 2024-03-15T12:00"),
    "files_joined_out_of_order": (
        table("time,t", 6, lambda time, i: f"{time},1") + "".join(f"2024-02-01 0{i}:00,1\n" for i in range(6)),
        "log t 12 from 2024-02-01T00:00",
    ),
    "list_of_numbers": (table("time,t,q", 2, lambda time, i: f'{time},1,"204,207,20{i}"'), "log t 2" + FROM),
    "comments_are_no_header": (
        "## Time def.:\t:\n" + table("#D", 3, lambda time, i: f"{time}\t1\t2"),
        "log column2 3; log column3 3" + FROM,
    ),
    "sections_are_no_header": (
        "[Channel 1 from header]\n" + table("[Data]", 3, lambda time, i: f"{time} 1 2"),
        "log column3 3; log column4 3" + FROM,
    ),
    "comment_without_a_time": (
        "# (yr, mon, day) (ppm)\n2024 3 15 420.5\n2024 3 16 420.7\n2024 3 17 420.1\n",
        "log column4 3 from 2024-03-15T00:00",
    ),
    "no_name_over_the_time": (
        table(" " * 17 + "  t   h", 2, lambda time, i: f"{time} 1.5 40"),
        "log h 2; log t 2" + FROM,
    ),
    "names_in_two_lines": (
        table(
            " " * 17 + "  Hi  Low  Out\nDate        Time Temp Temp  Hum", 2, lambda time, i: f"{time}  1.5  0.5   40"
        ),
        "log Hi Temp 2; log Low Temp 2; log Out Hum 2" + FROM,
    ),
    "annotation_has_a_cell_of_its_own": (
        "#datatype,measurement,tag,double,dateTime\nm,x,t,time\nair,7,1.5,2024-03-15T10:00:00Z\n",
        '{x="7"} air_t 1' + FROM,
    ),
    "influx_1_packs_its_tags": (
        'name,tags,time,v\ndisk_io,"db=x,host=a\\,b\\ c",1710496800000000000,70\ncpu,,1710496800000000000,5\n',
        '{_measurement="disk_io",exported_db="x",host="a,b c"} disk_io_v 1; {} cpu_v 1' + FROM,
    ),
}

# A text, words of the cause, and what comes of each option that the refusal advises.
QUESTIONS = {
    "two_times_without_names": (
        "20240315 1000 20240315 0400 1.5\n20240315 1015 20240315 0415 2.5\n",
        "line 1: .* second time",
        {"--time '1,2'": "log column3 2; log column4 2; log column5 2" + FROM},
    ),
    "unused_zone": (
        table("time,t,where", 2, lambda time, i: f"{time},1,Asia/Tokyo"),
        "line 2: .* time zones",
        {"--time 'time,where'": "log t 2 from 2024-03-15T01:00", "--tz UTC": "log t 2" + FROM},
    ),
    "unused_time_of_day": (
        "date,x,t\n" + HOURS,
        "line 2: .* time of day",
        {"--time 'date,x'": "log t 48 from 2024-03-15T00:00"},
    ),
    "another_epoch": (
        "time,t\n763812000,1\n763812060,2\n",
        "line 2: .* 1994",
        {"--time-origin 2000-01-01": "log t 2" + FROM, "--time-unit s": "log t 2 from 1994-03-16T10:00"},
    ),
    "daylight_saving_ends": (
        '"Time, GMT-0500",t\n' + "".join(f"2023-11-05 0{t},1\n" for t in "0:41 1:11 1:41 1:12 1:42 2:12".split()),
        "line 5: .* backwards .* daylight saving",
        {"--tz America/New_York": "log t 6 from 2023-11-05T04:41", "--unordered": "log t 6 from 2023-11-05T05:41"},
    ),
    "daylight_saving_begins": (
        '"Time, GMT-0500",t\n' + "".join(f"2024-03-10 0{t},1\n" for t in "0:30 1:00 1:30 3:00 3:30".split()),
        "line 5: .* leaps .* daylight saving",
        {"--tz America/New_York": "log t 5 from 2024-03-10T05:30"},
    ),
    "dates_in_two_spellings": (
        "time,t\n"
        + "".join(f"{d} 06:00,1\n" for d in "07/29/21 07/30/21 07/31/21 2008-01-21 08/13/21 08/14/21".split()),
        "line 5: .* backwards",
        {"--unordered": "log t 6 from 2008-01-21T06:00"},
    ),
    "unset_clock": (
        table("time,t\n2000-01-01 00:00,1", 4, lambda time, i: f"{time},1"),
        "line 3: .* leaps .* unset",
        {"--unordered": "log t 5 from 2000-01-01T00:00"},
    ),
    "swapped_days_and_months": (
        "date,t\n" + "".join(f"2024-{d},1\n" for d in "09-01 10-01 11-01 12-01 01-13 01-14 01-15".split()),
        "line 6: .* swapped",
        {},
    ),
    "clock_of_12_hours": (
        "time,t\n" + "".join(f"2024-03-15 {t}:30,1\n" for t in "10 11 12 01 02 03".split()),
        "line 5: .* 12 hours",
        {},
    ),
    "midnight_ends_its_day": (
        "time,t\n" + "".join(f"2024-03-{t}:00,1\n" for t in "15 21,15 22,15 23,15 00,16 01,16 02".split(",")),
        "line 5: .* midnight",
        {},
    ),
    "code_named_as_a_sensor": (
        table("time,t,model", 12, lambda time, i: f"{time},{i}.5,{int(i % 5 > 2)}"),
        "line 5: the column 'model'",
        {"--tag-column ''": "log model 12; log t 12" + FROM, "--tag-column 'model'": "0 t 8; 1 t 4" + FROM},
    ),
    "series_of_one_point": (
        table("time,name,t", 8, lambda time, i: f"{time},run {i},1.5"),
        "line 3: .* one point",
        {"--tag-column ''": "log t 8" + FROM},
    ),
    "list_of_sensors": (
        "sensor,calibrated,gain\na,2023-01-01,1.5\nb,2023-02-01,1.2\nc,2023-02-03,1.1\n\n"
        + table("time,t", 1, lambda t, i: f"{t},1"),
        "line 2: .* date the sensors.*--header-line",
        {},
    ),
    "readings_follow_a_number": (
        table("time,t,pipe", 36, lambda time, i: f"{time},{ORDER[i]}0.{i % 7},{ORDER[i]}"),
        "the column 'pipe'",
        {
            "--tag-column 'pipe'": "; ".join(f"{n} t {ORDER.count(n)}" for n in (3, 5, 8)) + FROM,
            "--tag-column ''": "log pipe 36; log t 36" + FROM,
        },
    ),
    "readings_follow_a_description": (
        table("time,site,Description,Data", 8, lambda time, i: "{},s,{},{}.5".format(time, *KINDS[i % 2])),
        "line 3: the column 'Description'",
        {"--metric-column 'Description'": "s Depth 4; s Noise 4" + FROM},
    ),
    "units_change_within_a_series": (
        table("time,parameter,value,units", 2, lambda time, i: f"{time},lead,1.5,{['mg/L', 'ug/L'][i]}"),
        "line 3: the column 'units'",
        {
            "--metric-column 'parameter,units'": "log lead_mg/L 1; log lead_ug/L 1" + FROM,
            "--metric-column 'parameter'": "log lead 2" + FROM,
        },
    ),
    "a_rare_second_sensor": (
        table("time,it's,t", 30, lambda time, i: f"{time},{'ab'[i > 20]},1") + "2024-03-15 10:00,b,2\n",
        "1 point would replace|line 23",
        {"--tag-column 'it'\"'\"'s'": "a t 21; b t 10" + FROM},
    ),
    "names_are_numbers": (
        table("clock not set,19.5", 3, lambda time, i: f"{time},1"),
        "line 1: the name '19.5'",
        {"--header-line 1": "log 19.5 3" + FROM},
    ),
    "a_column_for_each_month": (
        "Year,Jan,Feb,Mar,Apr,May,Jun,Jul,Aug,Sep,Oct,Nov,Dec\n2024" + ",1" * 12 + "\n",
        "'Jan'",
        {},
    ),
    "header_has_a_name_more": (
        table("time,t,h", 2, lambda time, i: f"{time},1"),
        "line 1: the header has 3 names",
        {"--header-line 1": "log t 2" + FROM, "--columns time,x": "log x 2" + FROM},
    ),
    "header_lacks_a_name": (
        table("time,t", 4, lambda time, i: f"{time},1,{'5' * (i == 2)}"),
        "line 1: the header has 2 names",
        {"--header-line 1": "log column3 1; log t 4" + FROM, "--columns time,t,x": "log t 4; log x 1" + FROM},
    ),
    "header_has_an_open_quote": (
        table('time,"t,h', 2, lambda time, i: f"{time},1,2"),
        "line 1: .* damaged header",
        {"--header-line 0": "log column2 2; log column3 2" + FROM, "--columns time,t,h": "log h 2; log t 2" + FROM},
    ),
    "names_between_blanks_do_not_line_up": (
        "time air temp hum\n" + rows(3, lambda t: f"{t} 1.5 40"),
        "do not line up with the 3 fields",
        {"--columns time,t,h": "log h 3; log t 3 from 2023-11-14T22:13"},
    ),
    "comma_joins_two_codes": (
        table("time,t,code", 2, lambda time, i: f'{time},1,"0122,1"'),
        "may join two codes",
        {"--columns t": "log t 2" + FROM, "--decimal ,": "log code 2; log t 2" + FROM},
    ),
    "unit_changes_scale": (
        table("time,t,power", 4, lambda time, i: f"{time},1,{'1.2 kW' if i == 3 else '900 W'}"),
        "line 5, column 3: .* another unit",
        {"--columns t": "log t 4" + FROM},
    ),
    "unset_clock_is_no_header": (
        table("time,t\n" + "\n".join(f"{i}s since boot (clock unset),19" for i in range(20)), 3, lambda t, i: f"{t},1"),
        "line 2, column 1",
        {"--skip-bad": "log t 3" + FROM},
    ),
    "status_line_is_no_header": (
        table("time,t,h", 4, lambda time, i: "Restarted, time synced" if i == 2 else f"{time},1,2"),
        "line 4",
        {"--skip-bad": "log h 3; log t 3" + FROM},
    ),
    "stray_delimiter_in_a_padded_sheet": (
        table("time,t,h,", 4, lambda time, i: f"{time},20,5,51" if i == 2 else f"{time},20.5,51,"),
        "line 4, column 4: .* beyond the named columns",
        {"--skip-bad": "log h 3; log t 3" + FROM, "--columns t,h": "log h 4; log t 4" + FROM},
    ),
    "negatives_in_a_long_table": (
        table("time,parameter,value", 4, lambda time, i: f"{time},t,{['1.5', '(1.25)', '0.5-', '2'][i]}"),
        "line 3, column 3",
        {"--skip-bad": "log t 2" + FROM},
    ),
    "a_whole_column_of_negatives_in_brackets": (
        table("time,t,h", 2, lambda t, i: f"{t},1,(4{i}.5)"),
        "line 2, column 3",
        {"--columns t": "log t 2" + FROM},
    ),
    "a_number_that_may_be_a_reading": (
        table("time,gust", 4, lambda time, i: f"{time},{99.0 if i == 2 else 8.5}"),
        "line 4: 99 ",
        {"--na 'gust=99'": "log gust 3" + FROM, "--na 'gust='": "log gust 4" + FROM},
    ),
}

UNCLEAR_ZONES = [
    "date,PST,t\n" + HOURS,
    "Date/Time (LST),t\n2024-03-15 00:00,1\n",
    "Time (Tokyo Standard Time),t\n2024-03-15 00:00,1\n",
    "Mission Start: Fri Mar 15 00:00:00 CST 2024\ntime,t\n2024-03-15 00:00,1\n",
]


class Checks(unittest.TestCase):
    def check(self, text, options, expected):
        outcome = imported(text, *options)
        self.assertEqual(outcome.code, 0, outcome.messages)
        self.assertEqual(outline(outcome.points), expected, outcome.messages)

    def test_a_contradicted_schema_gives_way_to_the_next(self):
        for name, (text, expected) in CORRECTED.items():
            with self.subTest(name):
                self.check(text, [], expected)

    def test_each_advised_option_settles_its_question(self):
        for name, (text, cause, answers) in QUESTIONS.items():
            with self.subTest(name):
                outcome = imported(text)
                self.assertEqual((outcome.code, outcome.points), (1, []), outcome.messages)
                self.assertRegex(outcome.messages, cause)
                for option, expected in answers.items():
                    self.assertIn("--columns" if option.startswith("--columns") else option, outcome.messages)
                    self.check(text, shlex.split(option), expected)

    def test_a_zone_that_is_not_understood_is_asked_for(self):
        for text in UNCLEAR_ZONES:
            with self.subTest(text[:30]):
                self.assertRegex(imported(text).messages, "which zone .* --tz")
                self.assertEqual(imported(text, "--tz", "-06:00").points[0][2], "2024-03-15T06:00:00Z")

    def test_an_option_beats_a_guess(self):
        text = "date,x,t\n2024-05-13,1:02:03,3.5\n2024-05-13,1:02:04,3.6\n"
        self.check(text, ["--tag-column", "x"], "1:02:03 t 1; 1:02:04 t 1 from 2024-05-13T00:00")
        self.check(text, ["--metric-column", "x"], "log 1:02:03 1; log 1:02:04 1 from 2024-05-13T00:00")
        options = ["--time", "1,2,3", "--time-parts", "year,day-of-year,hhmm"]
        self.check("2024,75,15,1.5\n", options, "log column4 1 from 2024-03-15T00:15")

    def test_plain_readings_raise_no_question(self):
        noise = random.Random(1)
        for name, text in {
            "whole readings": "time,n,t\n" + rows(200, lambda t: f"{t},{noise.randrange(4)},{noise.random()}"),
            "a counter that wraps": "time,n,t\n" + rows(60, lambda t: f"{t},{t % 3},20.{t % 60:02}"),
            "a relay and its load": "time,on,w\n" + rows(200, lambda t: f"{t},{t // 9 % 2},{t // 9 % 2 * 900}"),
            "sensors' settings": "time,room,gain,t\n" + rows(60, lambda t: f"{t},r{t % 3},{t % 3},1.5"),
            "a day's snapshot": "date,station,t\n2024-03-15,a,1\n2024-03-15,b,2\n",
            "latest readings": "time,station,t\n2024-03-15 10:00,a,1\n2024-03-15 10:07,b,2\n",
            "years in no order": "date,t\n" + "".join(f"{y}-01-15,1\n" for y in noise.sample(range(1950, 2020), 40)),
        }.items():
            with self.subTest(name):
                outcome = imported(text)
                self.assertEqual(outcome.code, 0, outcome.messages)

    def test_a_footer_is_passed_over_with_a_note(self):
        for footer in "\nco2: ppm\nExported 2024-03-16 08:00\n", "END OF DATA\n", "Mean,1\nGezählt,3\n":
            outcome = imported(table("time,t", 3, lambda time, i: f"{time},1") + footer)
            self.assertEqual(len(outcome.points), 3, outcome.messages)
            self.assertRegex(outcome.messages, f"footer from line {5 + footer.startswith(chr(10))}")

    def test_a_leap_is_found_wherever_a_block_ends(self):
        """The rows are 16 bytes long, and so the first MiB's pieces end after each 4,096 of them."""
        for at in 4095, 4096, 4097, 200000:
            text = "time,t\n" + rows(at, lambda t: f"{t},1.25") + rows(9, lambda t: f"{t - 10**8},1.25")
            self.assertRegex(imported(text).messages, f"line {at + 2}: the time runs backwards")


class Values(unittest.TestCase):
    def values(self, columns, *options, **more):
        """Imports columns of cells, and gives those that are stored."""
        lines = (",".join(map(str, cells)) for cells in zip(*columns.values(), strict=True))
        text = f"time,{','.join(columns)}\n" + "".join(f"{1700000000 + i},{line}\n" for i, line in enumerate(lines))
        self.outcome = imported(text, *options, **more)
        stored = defaultdict(list)
        for _, metric, _, value in self.outcome.points:
            stored[metric].append(float(value))
        return stored

    def test_sentinels_are_missing_only_far_from_their_own_column(self):
        columns = {"t": [14, -9999, 15], "none": [-9999] * 3, "dir": [120, 999, 130], "gust": [8, 99, 9]}
        readings = {"p": [998, 999, 1000], "deep": [-9000, -9999, -9500], "rh%": [20, 99, 30]}
        expected = {"t": [14, 15], "dir": [120, 130], "gust": [8, 9]} | readings
        self.assertEqual(self.values(columns | readings), expected)
        self.assertRegex(self.outcome.messages, "(?s)-9999 is a missing value in 't', 'none'.* 6 cells missing")
        self.assertEqual(self.values(columns, "--keep-sentinels"), columns)

    def test_a_constant_is_no_sentinel(self):
        self.assertEqual(self.values({"n": [9999] * 3, "t": [1, 2, 3]})["n"], [9999] * 3)

    def test_a_missing_value_can_be_named_for_one_column(self):
        stored = self.values({"a": [5, 7], "b=c": [5, 7], "d": [5, "x"]}, "--na", "b=c=5", "--na", "4=x")
        self.assertEqual(stored, {"a": [5, 7], "b=c": [7], "d": [5]})

    def test_the_whole_file_decides_what_is_far(self):
        filler = [1] * 90000
        stored = self.values({"late": [*filler, 2, 999, 3], "early": [999, *filler, 800, 1200]})
        self.assertEqual((stored["late"][-2:], stored["early"][0]), ([2, 3], 999))

        self.assertEqual(self.values({"t": [*filler, -9999, 2]}, piped=True)["t"][-2:], [1, 2])
        self.assertEqual(self.values({"t": [*filler, 999, 2]}, piped=True), {})
        self.assertIn("--na 't=999'", self.outcome.messages)

    def test_censored_values_need_an_option(self):
        columns = {"lead": ["<0.5", "< 0.5", "≤0.5", "14"], "coli": [">2400", "1", "2", "3"]}
        for options in [], ["--skip-bad"]:
            self.assertEqual(self.values(columns, *options), {})
            self.assertRegex(self.outcome.messages, "line 2, column 2: .* --censored limit, half, zero or skip")
        for way, below, above in (
            ("limit", [0.5], [2400]),
            ("half", [0.25], [2400]),
            ("zero", [0], [2400]),
            ("skip", [], []),
        ):
            self.assertEqual(
                self.values(columns, "--censored", way), {"lead": [*below * 3, 14], "coli": [*above, 1, 2, 3]}
            )

    def test_a_reading_is_never_dropped_as_text(self):
        states = [("door", "open"), ("door", "Zone 2"), ("system", "OS 1.5"), ("system", "v1.5"), ("t", "warming up")]
        numbers = [("t", "1.5"), ("t", "2"), ("t", "3"), ("t", "4")]
        alone = ["\uff11.\uff15", "\u0661\u0665", "about 1.5", "1.5 (estimated)", "~15"]
        among_numbers = ["about 15", "15 kW", "1.5.1", "1-2", "Approx 2", "1O"]
        for name, cell in [("h", cell) for cell in alone] + [("t", cell) for cell in among_numbers]:
            for others in numbers * 3 + states, numbers + states * (2 if name == "t" else 0):
                cells = [*others, (name, cell)]
                lines = (f"{1700000000 + i},{name},{cell}\n" for i, (name, cell) in enumerate(cells))
                with self.subTest(cell):
                    outcome = imported("time,parameter,value\n" + "".join(lines), "--skip-bad")
                    self.assertRegex(outcome.messages, f"(?s)line {len(cells) + 1}, column 3.* 1 row rejected")

    def test_censored_values_of_a_long_table_are_not_dropped(self):
        text = table("time,parameter,value", 5, lambda t, i: f"{t},p{i},{['1.5', '<0.2', 'clear', 'dry', 'mild'][i]}")
        self.assertIn("--censored", imported(text).messages)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[2:])
