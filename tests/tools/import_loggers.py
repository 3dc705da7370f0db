"""Real logger files must give, with no options, the readings that are listed beside them.

usage: import_loggers.py TSDB_CLI FOLDER

TSDB_LOGGERS takes the place of FOLDER. Its expected.json maps each file's name to {"column": {...}}, with the column's
name, series, count, sum, min, max, first_time and last_time, and optionally those `after_last_wins`, those
`without_sentinel`, and a `where` such as "_field == co". A file whose first_time is null has no times.
"""

import json
import math
import os
import sys
import unittest
from datetime import datetime
from pathlib import Path

from importing import SKIPPED, imported

FOLDER = Path(os.environ.get("TSDB_LOGGERS", sys.argv[2]))

# These have different readings at one time.
TOO_COARSE = {"grafana_series_as_rows.csv"}


def instant(text):
    whole, _, fraction = text.rstrip("Z").partition(".")
    return datetime.fromisoformat(whole), fraction.ljust(9, "0")


class Loggers(unittest.TestCase):
    def check(self, name, column, expected, *options):
        outcome = imported((FOLDER / name).read_bytes(), *options, name=name)
        if name in TOO_COARSE:
            self.assertIn("--overwrite keeps the last", outcome.messages)
            outcome = imported((FOLDER / name).read_bytes(), *options, "--overwrite", name=name)
        self.assertEqual(outcome.code, 0, outcome.messages)

        # Line protocol and its CSV put the measurement before a field's name.
        field = column.get("where", column["name"]).split(" == ")[-1]
        metrics = {metric for _, metric, _, _ in outcome.points}
        metric = field if field in metrics else next(m for m in metrics if m.partition("_")[2] == field)
        points = [point for point in outcome.points if point[1] == metric]
        values, times = [float(point[3]) for point in points], [instant(point[2]) for point in points]
        self.assertEqual(len({point[0] for point in points}), column["series"])
        self.assertEqual([len(values), min(values), max(values)], [expected[key] for key in ("count", "min", "max")])
        self.assertTrue(math.isclose(math.fsum(values), expected["sum"], rel_tol=1e-9))
        if expected["first_time"]:
            self.assertEqual([min(times), max(times)], [instant(expected[key]) for key in ("first_time", "last_time")])
        self.assertEqual("repeated" in outcome.messages, column["duplicates"] > 0, outcome.messages)

    def test_each_file_gives_its_reading(self):
        for name, entry in json.loads((FOLDER / "expected.json").read_text()).items():
            if name.startswith("_"):
                continue
            column = entry["column"]
            with self.subTest(name):
                if column["first_time"] is None:
                    self.assertIn("--at", imported((FOLDER / name).read_bytes(), name=name).messages)
                    self.check(name, column, column, "--at", "2024-01-01")
                elif "without_sentinel" in column:
                    self.check(name, column, column["without_sentinel"])
                    self.check(name, column, column, "--keep-sentinels")
                else:
                    self.check(name, column, column.get("after_last_wins", column))


if __name__ == "__main__":
    if not (FOLDER / "expected.json").exists():
        print(f"skipped: no logger files in {FOLDER}; set TSDB_LOGGERS")
        sys.exit(SKIPPED)
    unittest.main(argv=sys.argv[:1])
