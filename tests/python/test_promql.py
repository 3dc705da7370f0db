"""Database.promql: its options, its table and its errors."""

import datetime
import unittest

import numpy as np
import pyarrow as pa
from scratch import NOON, SECOND, ScratchCase, rows

import tsdb


class Promql(ScratchCase):
    def setUp(self):
        super().setUp()
        times = NOON + np.array([0, 60]) * SECOND
        self.db.append("attic", "heat", times, [1.0, 3.0])
        self.db.append('{floor="0",wing="a"}', "heat", times, [np.nan, 10.0])
        self.db.commit()

    def test_a_result_is_a_table_like_that_of_points(self):
        table = self.db.promql("heat", at="2024-03-01 13:01", tz="Europe/Berlin")
        table.validate(full=True)
        self.assertEqual(table, self.db.query(latest=True, tz="Europe/Berlin").take([1, 0]))  # sorted by labels
        self.assertEqual(self.db.promql("absent_one", at=NOON).schema, self.db.query().schema)
        self.assertEqual(rows(self.db.promql("1 + 1", at=NOON)), [("{}", "", NOON, 2)])
        self.assertEqual(self.db.promql("sum(heat)", at=NOON)["value"].is_nan(), pa.chunked_array([[True]]))

    def test_steps_and_lookbacks_of_each_type(self):
        expected = [
            ("{}", "", NOON + seconds * SECOND, value) for seconds, value in [(0, 1), (30, 1), (60, 10), (90, 10)]
        ]
        for span in "30s", "0.5m", datetime.timedelta(seconds=30), np.timedelta64(30, "s"):
            times = {"from_": NOON, "to": NOON + 90 * SECOND, "step": span}
            self.assertEqual(rows(self.db.promql("max(heat)", **times)), expected)
            self.assertEqual(rows(self.db.promql("max(heat)", **times, lookback=span)), expected[::2])
            self.assertEqual(rows(self.db.promql("max(heat)", **times, limit=3)), expected[:3])

    def test_the_defaults_are_now_and_a_round_step(self):
        self.db.append("pond", "level", "now", 7.0)
        self.db.commit()
        self.assertEqual(self.db.promql("level")["value"].to_pylist(), [7])
        times = [row[2] for row in rows(self.db.promql("1", from_="-1h"))]
        self.assertEqual(np.diff(times).tolist(), [15 * SECOND] * 240)

    def test_errors(self):
        for error, message, expression, options in [
            (tsdb.InvalidError, "^1:5: ", "sum(", {}),
            (tsdb.InvalidError, "^1:6: ", "heat + on () heat", {"at": NOON}),
            (tsdb.InvalidError, "keep one kind", "1", {"at": NOON, "from_": NOON}),
            (tsdb.InvalidError, "step needs from", "1", {"step": "1m"}),
            (tsdb.InvalidError, "lookback is", "1", {"lookback": datetime.timedelta(seconds=-1)}),
            (TypeError, "step takes a timedelta", "1", {"from_": NOON, "step": 60}),
            (TypeError, "unknown option 'metric'", "1", {"metric": "heat"}),
            (TypeError, "is a string", None, {}),
        ]:
            with self.assertRaisesRegex(error, message):
                self.db.promql(expression, **options)


if __name__ == "__main__":
    unittest.main()
