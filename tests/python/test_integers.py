"""Integers of 64 bits go in and come out exactly, beside the doubles that programs read."""

import math
import unittest
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
from scratch import ScratchCase, bits, rows

import tsdb

SIGNED = [-(2**63), -(2**53) - 1, -3, 2**53, 2**53 + 1, 2**63 - 1]
UNSIGNED = [0, 2**53 + 1, 2**63, 2**64 - 1]


class Integers(ScratchCase):
    def exact(self, *data, **options):
        """Each value as an int where it is one, and else as a float."""
        with tsdb.open(self.folder / str(len(list(self.folder.iterdir()))), device="cpu") as db:
            db.append(*data, **options)
            db.commit()
            found = rows(db.query(integers=True))
        self.assertTrue(all(row[4] is None or row[3] == float(row[4]) for row in found))
        return [repr(row[3] if row[4] is None else int(row[4])) for row in found]

    def test_every_kind_of_column_keeps_its_digits(self):
        mixed = [-1, 2**64 - 1, 0.5, 2.0**60, 2**60, -0.0, math.inf]
        for given, expected in [
            (np.array(SIGNED), SIGNED),
            (np.array(SIGNED, ">i8"), SIGNED),
            (np.array(UNSIGNED, np.uint64), UNSIGNED),
            (pa.array([1, None, *UNSIGNED], pa.uint64())[1:], UNSIGNED),
            (pa.array(SIGNED).dictionary_encode(), SIGNED),
            (pd.Series([None, *UNSIGNED], dtype="UInt64"), UNSIGNED),
            (pd.Series([pd.NA, math.nan, *mixed], dtype=object), mixed),
            (SIGNED, SIGNED),
            ([*UNSIGNED, None], UNSIGNED),
            (mixed, mixed),
            ([np.int64(2**60 + 1), 0.5], [2**60 + 1, 0.5]),
            ([np.uint64(2**64 - 1), np.int8(-1), None], [2**64 - 1, -1]),
            ([np.uint64(2**64 - 1), np.float32(0.5)], [2**64 - 1, 0.5]),
            ([Decimal(2**64 - 1), Decimal(2**64), Decimal(2**60) + Decimal("0.5")], [2**64 - 1, 2.0**64, 2.0**60]),
        ]:
            with self.subTest(given=given):
                self.assertEqual(self.exact("a", "m", np.arange(len(given)), given), list(map(repr, expected)))
        self.assertEqual(self.exact("a", "m", 1, 2**64 - 1), [repr(2**64 - 1)])
        self.refused("more than 64 bits", "a", "m", [1, 2], [1, 2**64])

    def test_a_wide_table_mixes_types(self):
        table = {"time": [1, 2], "a": [0.5, None], "b": [2**64 - 1, -1], "c": np.array([2**53 + 1, 4])}
        self.assertEqual(self.exact(table, tag="t"), list(map(repr, [0.5, 2**64 - 1, -1, 2**53 + 1, 4])))

    def test_doubles_stay_the_default_and_a_result_can_be_appended(self):
        values = [*SIGNED, 2**64 - 1, 0.25, 2.0**60]
        self.db.append("a", "m", np.arange(len(values)), values)
        self.db.commit()
        self.assertEqual(self.db.query().column_names, ["tag", "metric", "time", "value"])
        self.assertEqual(bits(self.db.query()["value"]), bits(list(map(float, values))))
        result = self.db.query(integers=True)
        for table in result, result.to_pandas(), self.db.batches(2, integers=True).read_all():
            self.assertEqual(self.exact(table), list(map(repr, values)))
        with self.assertRaisesRegex(tsdb.InvalidError, "value_integer differs"):
            self.db.append(result.set_column(3, "value", pa.array(np.ones(len(values)))))
        self.assertEqual(self.db.query(tag="none", integers=True).schema, result.schema)

    def test_a_few_among_many_keep_their_rows(self):
        values = np.arange(300_000)
        values[100_000::70_001] += 2**60
        with tsdb.open(self.path, device="cpu", memory_bytes=1 << 22) as db:
            db.append("a", "m", np.arange(len(values)), values)
            db.commit()
            np.testing.assert_array_equal(db.query(integers=True)["value_integer"].cast(pa.int64()), values)

    def test_a_wide_table_is_exact_and_is_taken_back(self):
        self.db.append("a", "m", [1], [2**64 - 1])
        self.db.append("a", "n", [2], [math.nan])
        self.db.commit()
        result = self.db.query(wide=True, integers=True)
        self.assertEqual(result.column_names, ["time", "m", "n", "m_integer", "n_integer"])
        self.assertEqual(repr(rows(result.drop_columns("m"))[1]), "(2, nan, None, None)")
        self.assertEqual(rows(result)[0][2:], (None, 2**64 - 1, None))
        self.db.append(result, tag="b")
        self.db.commit()
        self.assertEqual(repr(rows(self.db.query(tag="b", wide=True, integers=True))), repr(rows(result)))

    def test_a_wide_result_of_several_tags_is_taken_back(self):
        for tag, metric, time in ("a", "m", 1), ("a", 'n::"', 2), ('{b="::"}', "m", 2), ('"c:', "time", 3):
            self.db.append(tag, metric, [time], [2**64 - time])
        self.db.commit()
        with tsdb.open(self.folder / "copy") as copy:
            copy.append(self.db.query(wide=True, integers=True))
            copy.commit()
            self.assertEqual(rows(copy.query(integers=True)), rows(self.db.query(integers=True)))
            with self.assertRaisesRegex(tsdb.InvalidError, "'n' is not named tag::metric"):
                copy.append({"time": [1], "a::m": [1], "n": [2]}, time_unit="s")

    def test_aggregates_are_exact(self):
        self.db.append("a", "m", [1, 2], [2**64 - 3, 2**64 - 1])
        self.db.append("b", "m", [1], [math.nan])
        self.db.commit()
        result = self.db.query(by="tag", agg=["mean", "min", "sum", "increase"], integers=True)
        self.assertEqual(result.column_names[5:], ["min_integer", "sum_integer", "increase_integer"])
        self.assertEqual(rows(result)[0][5:], (2**64 - 3, 2**65 - 4, 2))
        self.assertIsNone(result["min_integer"][1].as_py())


if __name__ == "__main__":
    unittest.main()
