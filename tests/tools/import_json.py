"""JSON that does not have a record on each line: lists, wrappers, parallel arrays and the exports of databases.

import_json.py TSDB_CLI
"""

import json
import sys
import unittest
from typing import Any

from importing import imported, run

A, B = "2024-03-15T10:00:00Z", "2024-03-15T10:01:00Z"
EPOCH = 1710496800
RECORDS = [{"time": A, "t": 1.5}, {"time": B, "t": 2}]
PLAIN = "log t A 1.5; log t B 2"
TWO = "a t A 1.5; a t B 2; b t A 1.5; b t B 2"

# They are tried on one line and indented, in turn.
SHAPES: dict[str, tuple[Any, str]] = {
    "list": (RECORDS, PLAIN),
    "wrapper": ({"count": 2, "generated": B, "data": {"items": RECORDS}, "status": "ok"}, PLAIN),
    "wrapper_with_a_time_beside": ({"channel": {"id": 9, "created_at": A}, "feeds": RECORDS}, PLAIN),
    "wrapper_names_the_sensor": ({"data": RECORDS, "device": "a"}, "a t A 1.5; a t B 2"),
    "groups": (
        [{"rows": [], "site": "c"}, {"rows": RECORDS, "site": "a"}, {"site": "b", "rows": RECORDS}, None],
        TWO,
    ),
    "group_and_record_share_a_name": (
        [{"id": name, "rows": [{"id": None} | record for record in RECORDS]} for name in "ab"],
        TWO,
    ),
    "named_lists": ({"a": RECORDS, "b": RECORDS}, TWO),
    "lists_in_a_list": ([[{"site": name} | record for record in RECORDS] for name in "ab"], TWO),
    "columns": ({"ts": [EPOCH, EPOCH + 60], "t": [1.5, 2], "h": [None, None]}, PLAIN),
    "columns_with_an_offset": (
        {
            "latitude": 40.7,
            "utc_offset_seconds": -18000,
            "timezone": "America/New_York",
            "hourly_units": {"time": "iso8601", "t": "°C"},
            "hourly": {"time": ["2024-03-15T05:00", "2024-03-15T05:01"], "t": [1.5, 2]},
        },
        PLAIN,
    ),
    "columns_further_down": ({"timestamp": [A, B], "x": [{"t": [1.5, 2]}]}, "log x.0.t A 1.5; log x.0.t B 2"),
    "numbered_columns": ({"time": {"0": A, "1": B}, "t": {"0": 1.5, "1": 2}}, PLAIN),
    "columns_keyed_by_time": ({"t": {f"{EPOCH}000": 1.5, f"{EPOCH + 60}000": 2}}, PLAIN),
    "records_keyed_by_id": (
        {f"-N{i}": record for i, record in enumerate([*RECORDS, {"time": "2024-03-15T10:02:00Z"}])},
        PLAIN,
    ),
    "records_keyed_by_time": ({A: {"t": 1.5}, B: {"t": 2}}, PLAIN),
    "rows": ([[EPOCH, 1.5], [EPOCH + 60, 2]], "log column2 A 1.5; log column2 B 2"),
    "rows_with_a_header": ([["time", "t"], [A, 1.5], [B, 2]], PLAIN),
    "rows_with_columns": ({"data": [[A, 1.5], [B, 2]], "columns": ["time", "t"]}, PLAIN),
    "rows_with_an_index": ({"columns": ["t"], "index": [A, B], "data": [[1.5], [2]]}, PLAIN),
    "record_with_a_list": ([{"time": A, "cells": [3, 4]}], "log cells.0 A 3; log cells.1 A 4"),
    "record_with_gateways": ([{"time": A, "t": 1, "rxInfo": [{"time": A}, {"time": B}]}], "log t A 1"),
}

REFUSALS = {
    json.dumps(RECORDS)[:-1]: "truncated",
    json.dumps(RECORDS, indent=1).replace("2\n", "2x\n"): "line 8: the JSON cannot be read",
    json.dumps([*RECORDS, {"time": "soon", "t": 3}], indent=1): "line 10",
    json.dumps([*RECORDS, {"time": "soon", "t": 3}]): "as if each record of the JSON began a new one",
    json.dumps([*RECORDS, 7]): "a value that is no record",
    json.dumps({"time": [A, B], "t": [1, 2], "h": [1]}): "'h' is not a named array with a value for each of the 2",
    json.dumps({"time": [A, B], "t": [[1, 2], [3, 4]]}): "'t.0' is not a named array",
    json.dumps({"t": {A: 1}, "h": {B: 1}}): "the same keys",
    json.dumps([[A, 1], [B, 1, 2]]): "the 2 cells of the first",
    json.dumps(RECORDS[0]) + "\n" + json.dumps({"time": B, "at": [A, B], "h": [1, 2]}) + "\n": "an array of times",
    '[{"time":"' + A + '","\\ud83d":1},{}]': "UTF-8",
    '{"metric":{"__name__":"m"},"values":[1],"timestamps":[1,2]}': "lacks its time or its value",
    '{"a":' + "[" * 65: "deeper than 64",
    '[{"a":"' + "a," * (5 << 20): "limit of 8 MiB",
}

LINE_PROTOCOL = r"""air,room=cellar\ 1,db=x t=11.5,door=false,note="o k" 1710496800000000001
air,room=attic a\,b=3 1710496860000000000
disk_io read=1e-9 1710496800000000000
"""


def influx(*series: Any) -> str:
    return json.dumps({"results": [{"statement_id": 0, "series": series}, {"statement_id": 1}]})


class Json(unittest.TestCase):
    def gives(self, text: str | bytes, points: str, *options: str, piped: bool = False) -> None:
        outcome = imported(text, *options, name="log.json", piped=piped)
        found = "; ".join(" ".join(point) for point in outcome.points).replace(A, "A").replace(B, "B")
        self.assertEqual((outcome.code, found), (0, points), outcome.messages)

    def refuses(self, text: str, words: str) -> None:
        outcome = imported(text, name="log.json")
        self.assertEqual((outcome.code, outcome.points), (1, []), outcome.messages)
        self.assertIn(words, outcome.messages)

    def test_records_are_found_in_each_shape(self) -> None:
        for number, (name, (value, points)) in enumerate(SHAPES.items()):
            with self.subTest(name):
                self.gives(json.dumps(value, indent=2 if number % 2 else None), points)

    def test_stream_may_be_indented_wide_or_piped(self) -> None:
        text = "".join(json.dumps(record | {"h": float("nan")}, indent=2) + "\r\n" for record in RECORDS)
        self.gives(text.encode("utf-16"), PLAIN)
        self.gives(text, PLAIN, "--tag", "log", piped=True)
        self.gives("".join(json.dumps({"site": name, "rows": RECORDS}) + "\n" for name in "ab"), TWO)
        self.gives("[]\n", "")

    def test_what_cannot_be_read_is_refused(self) -> None:
        for text, words in REFUSALS.items():
            with self.subTest(words):
                self.refuses(text, words)

    def test_time_option_chooses_between_an_object_and_its_list(self) -> None:
        text = json.dumps([{"sent": B, "rows": RECORDS}])
        self.refuses(text, "--time")
        self.gives(text, PLAIN, "--time", "time")
        self.gives(text, "log rows.0.t B 1.5; log rows.1.t B 2", "--time", "sent")

    def test_long_lists_are_streamed_with_each_record_once(self) -> None:
        count = 9000
        rows = [{"time": EPOCH + i, "t": i, "note": "\\," * 250} for i in range(count)]
        text = json.dumps(
            [{"site": "a", "rows": rows[:3]}, {"site": "b", "rows": rows}, {"site": "c", "rows": rows[:2]}]
        )
        result = run("import", "unused", "-", "--dry-run", "--format", "csv", input=text.encode())
        counts = [line.split(",")[1:4] for line in result.stdout.decode().splitlines()[1:]]
        self.assertEqual(counts, [["a", "t", "3"], ["b", "t", str(count)], ["c", "t", "2"]], result.stderr)
        self.refuses(json.dumps([{"rows": rows, "site": "a"}]), "must come last")
        self.refuses(json.dumps({"a": rows, "b": rows[:2]}), "be the only one")

    def test_victoria_metrics_and_prometheus_give_the_series_of_their_text(self) -> None:
        labels = r'{"__name__":"a.b","q":"x\"y\\z\n"}'
        times = [EPOCH + i for i in range(5)]
        values = ["1", "NaN", "+Inf", "-Inf", "Inf"]
        text = "".join(rf'{{"a.b",q="x\"y\\z\n"}} {v} {t}' + "\n" for t, v in zip(times, values, strict=True))
        pairs = json.dumps(list(zip(times, values, strict=True)))
        expected = imported(text, "--keep-nan").points
        self.assertEqual(len(expected), 5)
        for answer in (
            f'{{"metric":{labels},"values":[1,null,+Inf,-Inf,"Infinity"],"timestamps":{[t * 1000 for t in times]}}}\n',
            f'{{"status":"success","data":{{"result":[{{"metric":{labels},"values":{pairs}}}]}}}}',
        ):
            self.assertEqual(imported(answer, "--keep-nan").points, expected)

    def test_influx_gives_the_series_of_line_protocol(self) -> None:
        columns = ["time", "a,b", "door", "note", "t"]
        cellar, attic = ["2024-03-15T10:00:00.000000001Z", None, False, "o k", 11.5], [B, 3, None, None, None]
        disk = {"name": "disk_io", "columns": ["time", "read"], "values": [[A, 1e-9], [B, None]]}
        grouped = influx(
            {"name": "air", "tags": {"db": "x", "room": "cellar 1"}, "columns": columns, "values": [cellar]},
            {"name": "air", "tags": {"db": "", "room": "attic"}, "columns": columns, "values": [attic]},
            disk,
        )
        rows = [[*cellar, "x", "cellar 1"], [*attic, None, "attic"]]
        ungrouped = influx({"name": "air", "columns": [*columns, "db", "room"], "values": rows}, disk)
        expected = imported(LINE_PROTOCOL).points
        self.assertEqual(len(expected), 4)
        self.assertEqual(imported(grouped).points, expected)
        self.refuses(ungrouped, "GROUP BY *")
        self.assertEqual(imported(ungrouped, "--tag-column", "db,room").points, expected)
        self.refuses(influx(disk | {"values": [[A, 1], [A, 2]]}), "same time")
        self.refuses(influx(disk) + '{"results":[{"error":"timeout"}]}', "or with an error")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[2:])
