"""Holds each option of the queries to what tsdb-cli prints for the same database."""

import csv
import datetime
import io
import itertools
import math
import re
import unittest
from pathlib import Path

import numpy as np
import pyarrow as pa
from scratch import NOON, SECOND, ScratchCase, rows

import tsdb

TAGS = ['{dc="b",host="web1"}', '{dc="a",host="web2"}', '{host="db"}', "plain", "küche", "odd[1]"]
METRICS = ["wind", "power", "temp [C]"]
SELECTIONS = [
    {},
    {"tag": "plain"},
    {"tag": ["k*", "odd[1]"]},
    {"tag": "nobody"},
    {"match": 'host=~"web.*",dc!="a"'},
    {"from_": "2024-03-02", "to": "2024-03-03T01:00:00+01:00"},
    {"from_": "2024-03-02 06:00", "tz": "Asia/Tokyo"},
    {"from_": "@1709380800", "to": "-6h"},
]
ALL = "count,sum,min,max,mean,stddev,first,last,median,p99.9,increase,rate"


def arguments_of(options):
    for name, given in options.items():
        flag = "--" + name.rstrip("_").replace("_", "-")
        if name == "range":
            ranges = given if isinstance(given, list) else [given] * np.size(options["metric"])
            yield from (f"{flag}={edges[0]}:{edges[1]}" if edges else f"{flag}=auto" for edges in ranges)
        elif name in ("tag", "metric") and isinstance(given, list):
            yield from (f"{flag}={item}" for item in given)
        elif given is True:
            yield flag
        else:
            yield f"{flag}={','.join(map(str, given)) if isinstance(given, list) else given}"


def cell_of(text, kind):
    if pa.types.is_floating(kind):
        return float(text) if text else None
    return text if pa.types.is_dictionary(kind) else int(text)


class Queries(ScratchCase):
    def setUp(self):
        super().setUp()
        random = np.random.default_rng(3)
        for tag in TAGS:
            times = NOON + random.choice(3 * 144, 150, replace=False) * 600 * SECOND
            for metric in METRICS[tag == "küche" :]:
                values = random.normal(10, 5, len(times)).round(2)
                values[:3] = math.nan, math.inf if tag == "plain" else 0, -math.inf if tag == "plain" else -0.0
                self.db.append(tag, metric, times, values)
        self.db.commit()

    def agrees(self, call, command, options):
        with self.subTest(command, **options):
            table, ended = call(**options), self.cli(command, "--epoch=ns", *arguments_of(options))
            table.validate(full=True)
            header, *lines = csv.reader(io.StringIO(ended.stdout))
            self.assertEqual(table.column_names, header)
            printed = [tuple(map(cell_of, line, table.schema.types)) for line in lines]
            # As text, so that NaN equals itself and -0 differs from 0.
            self.assertEqual(list(map(repr, rows(table))), list(map(repr, printed)))
            if command == "hist":
                outside = (int(table.schema.metadata[key]) for key in (b"below", b"above", b"nan"))
                self.assertIn("{} below, {} above, {} NaN".format(*outside), ended.stderr)

    def test_query(self):
        cases = [{}, {"limit": 7}, {"latest": True}, {"metric": ["wind", "t*"]}, {"agg": ALL}]
        cases += [{"agg": ["max", "count"], "by": by} for by in ("none", "metric", ["metric", "dc"], "host,tag")]
        cases += [{"agg": "mean", "every": "1h", "limit": 5}, {"agg": "sum", "every": "1d", "tz": "America/Lima"}]
        cases += [{"agg": "count", "every": "1h", "closed": closed} for closed in ("left", "right")]
        fills = "none", "null", "zero", "previous", "linear"
        cases += [{"agg": "count,mean,stddev", "every": "20m", "fill": fill, "to": "2024-03-05"} for fill in fills]
        for selection, case in itertools.product(SELECTIONS, cases):
            self.agrees(self.db.query, "query", selection | case)

    def test_analysis(self):
        cases = [{"wide": True, "value": ">=5,<12", "limit": 50}, {"agg": "delta", "cycle": ["weekday", "hour"]}]
        cases += [{"agg": "integral,circular_mean", "every": "1d", "offset": "6h", "tz": "Asia/Tokyo", "wide": True}]
        cases += [{"agg": "count,max", "every": "1h", "fill": "linear", "fill_limit": "1h", "wide": True}]
        for case in cases:
            self.agrees(self.db.query, "query", case)
        self.agrees(self.db.histogram, "hist", {"metric": "w*", "value": ">3"})
        self.agrees(self.db.gaps, "gaps", {"longer_than": "90m", "value": "<15"})
        self.assertEqual(self.db.gaps(datetime.timedelta(hours=2)), self.db.gaps("2h"))

    def test_series(self):
        for selection in [*SELECTIONS, {"metric": "p*"}]:
            self.agrees(self.db.series, "series", selection)

    def test_histogram(self):
        cases = [{"metric": name} for name in ("wind", "w*", "temp [C]", "nothing")]
        cases += [{"metric": "wind", "bins": 7, "range": (0, 12.5)}, {"metric": "wind", "every": "1d", "tz": "-08"}]
        cases += [{"metric": METRICS, "bins": 3, "range": (5, 15)}, {"metric": ["wind", "p*"], "every": "2h"}]
        cases += [{"metric": ["power", "wind"], "bins": [2, 5], "range": [None, (0, 9)]}]
        for selection, case in itertools.product(SELECTIONS, cases):
            self.agrees(self.db.histogram, "hist", selection | case)

    def test_histogram_needs_no_metric_if_there_is_one(self):
        self.db.append("lone", "wind", [1, 2], [1, 2])
        self.db.commit()
        self.agrees(self.db.histogram, "hist", {"tag": "lone"})

    def test_types(self):
        name, time = pa.dictionary(pa.int32(), pa.string()), pa.timestamp("ns", "UTC")
        for tag in "plain", "nobody":
            self.assertEqual(self.db.query(tag=tag).schema.types, [name, name, time, pa.float64()])
            self.assertEqual(self.db.series(tag=tag).schema.types, [name, name, pa.int64(), time, time])
            self.assertEqual(
                self.db.query(tag=tag, agg="count,min", by="dc").schema.types, [name, pa.int64(), pa.float64()]
            )
        for zone, shown in ("Asia/Tokyo", "Asia/Tokyo"), ("-08", "-08:00"), ("+0530", "+05:30"):
            self.assertEqual(self.db.series(tz=zone)["last"].type.tz, shown)

    def test_undefined_is_null_and_nan_is_not(self):
        self.db.append("new", ["empty", "both", "both"], [1, 1, 2], [math.nan, math.inf, -math.inf])
        self.db.commit()
        both, empty = self.db.query(tag="new", agg="mean")["mean"].to_pylist()
        self.assertTrue(math.isnan(both))
        self.assertIsNone(empty)
        self.assertEqual(self.db.query(tag="new")["value"].null_count, 0)

    def test_many_names_are_sorted_and_all_used(self):
        numbers = np.random.default_rng(4).permutation(30000)
        tags = [f'{{many="{number % 700}",n="{number}"}}' for number in numbers]
        self.db.append(tags, (numbers % 1000).astype(str), 1, numbers)
        self.db.commit()
        for options in {}, {"limit": 9000}, {"agg": "sum", "by": "metric,many,tag"}:
            self.agrees(self.db.query, "query", {"match": 'many!=""'} | options)
            for column in self.db.query(**options).columns:
                if pa.types.is_dictionary(column.type):
                    self.assertEqual(column.chunk(0).dictionary.to_pylist(), sorted(set(column.to_pylist())))

    def test_a_query_never_gets_the_names_of_the_one_before(self):
        self.db.append(["p1", "p2", "q1", "q2"], ["z", "y", "y", "z"], 1, [1, 2, 3, 4])
        self.db.commit()
        expected = {"p?": [("p1", "z"), ("p2", "y")], "q?": [("q1", "y"), ("q2", "z")], "p1": [("p1", "z")]}
        for tag in "p?", "p?", "q?", "p?", "p1", "p?":
            found = self.db.query(tag=tag).to_pydict()
            self.assertEqual(list(zip(found["tag"], found["metric"], strict=True)), expected[tag])

    def test_bounds_of_every_type(self):
        expected = self.db.query(from_="2024-03-02T00:00:00+09:00").num_rows
        midnight = datetime.datetime(2024, 3, 2)
        aware = datetime.datetime(2024, 3, 1, 15, tzinfo=datetime.UTC)
        for bound in midnight, midnight.date(), np.datetime64("2024-03-02"), aware, NOON + 3 * 3600 * SECOND:
            self.assertEqual(self.db.query(from_=bound, tz="Asia/Tokyo").num_rows, expected)

    def test_limits_at_their_ends(self):
        for options in {}, {"agg": "sum"}:
            self.assertEqual(self.db.query(limit=0, **options).num_rows, 0)
            self.assertEqual(self.db.query(limit=2**64 + 1, **options).num_rows, self.db.query(**options).num_rows)

    def test_batches_are_the_query(self):
        self.db.append("long", "wind", np.arange(30000), np.arange(30000))
        self.db.commit()
        for options in (
            {},
            {"limit": 10001},
            {"limit": 0},
            {"tag": "nobody"},
            {"agg": "stddev", "every": "20m", "tz": "-08"},
        ):
            whole, batches = self.db.query(**options), list(self.db.batches(1000, **options))
            self.assertEqual([len(batch) for batch in batches[:-1]], [1000] * ((len(whole) - 1) // 1000))
            self.assertEqual(repr(rows(pa.Table.from_batches(batches, whole.schema))), repr(rows(whole)))

    def test_the_librarys_refusals_carry_its_message(self):
        cases = [{"agg": "average"}, {"match": "host=="}, {"agg": "sum", "every": "1 fortnight"}]
        for options in [*cases, {"agg": "sum", "every": "1h", "fill": "guess"}]:
            with self.subTest(options), self.assertRaises(tsdb.InvalidError) as caught:
                self.db.query(**options)
            self.assertIn(str(caught.exception), self.cli("query", *arguments_of(options), code=2).stderr)

    def test_wrong_options_are_named(self):
        query, histogram, invalid = self.db.query, self.db.histogram, tsdb.InvalidError
        cases = [
            (query, TypeError, "unknown option 'start'.*from_", {"start": 1}),
            (self.db.series, TypeError, "unknown option 'agg'", {"agg": "sum"}),
            (query, TypeError, "tag takes a string", {"tag": 5}),
            (query, TypeError, "every takes a string", {"agg": "sum", "every": datetime.timedelta(1)}),
            (query, TypeError, "a time is", {"to": 1.5}),
            (query, invalid, "tag is empty", {"tag": []}),
            (query, invalid, "by needs agg", {"by": "tag"}),
            (query, invalid, "fill needs every", {"agg": "sum", "fill": "zero"}),
            (query, invalid, "drop latest", {"agg": "sum", "latest": True}),
            (query, invalid, "limit is '-1'", {"limit": -1}),
            (query, invalid, "swap them", {"from_": 2, "to": 1}),
            (query, invalid, "1677 to 2262", {"to": 2**63}),
            (query, invalid, "NaT", {"to": np.datetime64("NaT", "s")}),
            (query, invalid, "Mars", {"tz": "Mars"}),
            (self.db.batches, invalid, "at least one row", {"rows": 0}),
            (histogram, invalid, "would mix metrics", {}),
            (histogram, invalid, "wind", {"metric": ["wind", "w*"]}),
            (histogram, invalid, "at most 8", {"metric": list("abcdefghi")}),
            (histogram, invalid, "bins is '0'", {"metric": "wind", "bins": 0}),
            (histogram, invalid, "2 numbers for 1", {"metric": "wind", "bins": [1, 2]}),
            *((histogram, invalid, "range is", {"range": bad}) for bad in ((1, 1), (0, math.inf), "0:1", 5, (0, None))),
        ]
        for call, error, message, options in cases:
            with self.subTest(options), self.assertRaisesRegex(error, message):
                call(**options)


class Manual(ScratchCase):
    def test_the_first_example_prints_what_it_shows(self):
        text = (Path(__file__).parents[2] / "docs/python.md").read_text()
        program, output = re.findall(r"```\w*\n(.*?)```", text, re.DOTALL)[:2]
        self.assertEqual(self.script(program), output)


if __name__ == "__main__":
    unittest.main()
