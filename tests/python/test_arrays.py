"""Appends NumPy arrays, lists and Arrow tables."""

import datetime
import decimal
import math
import sys
import unittest
import zoneinfo

import numpy as np
import pyarrow as pa
from scratch import NOON, SECOND, ScratchCase, bits, rows

import tsdb

HOUR = 3600 * SECOND


class Values(ScratchCase):
    def values(self, given, **options):
        return [row[3] for row in self.stored("a", "m", np.arange(len(given)), given, **options)]

    def test_every_layout_gives_the_same_points(self):
        numbers = np.arange(8.0)
        frozen = numbers.copy()
        frozen.flags.writeable = False
        layouts = {
            "strided": np.repeat(numbers, 3)[::3],
            "backwards": numbers[::-1].copy()[::-1],
            "a column": np.column_stack([numbers, -numbers])[:, 0],
            "read-only": frozen,
            "unaligned": np.frombuffer(b"x" + numbers.tobytes(), offset=1),
            "list": numbers.tolist(),
            "range": range(8),
            "sliced Arrow": pa.array(np.arange(-3.0, 8))[3:],
            "chunks": pa.chunked_array([numbers[:3], numbers[3:]]),
            **{kind: numbers.astype(kind) for kind in (">f8", "f4", "f2", "i1", "u1", ">i4", "i8", "u8", "O")},
        }
        for name, given in layouts.items():
            with self.subTest(name):
                self.assertEqual(self.values(given), numbers.tolist())

    def test_narrow_types_widen_exactly(self):
        self.assertEqual(self.values(np.array([0.1], np.float32)), [float(np.float32(0.1))])
        self.assertEqual(self.values([True, False]), [1, 0])
        texts = ["0.3", "1234567.891", "0.000000007"]
        self.assertEqual(self.values(list(map(decimal.Decimal, texts))), list(map(float, texts)))

    def test_missing_values_add_no_point_and_nan_does(self):
        for given in np.ma.array([1, 2, math.nan], mask=[0, 1, 0]), [1, None, math.nan], pa.array([1, None, math.nan]):
            self.assertEqual(bits(self.values(given)), bits([1, math.nan]))
            self.assertEqual(self.values(given, keep_nan=False), [1])

    def test_the_callers_arrays_are_neither_changed_nor_kept(self):
        times, values = np.array([NOON], "M8[ns]"), np.array([1.0])
        self.db.append("a", "m", times, values, tz="+01:00")
        self.assertEqual(times.astype(np.int64), NOON)
        values[0] = 2
        self.db.commit()
        self.assertEqual(rows(self.db.query()), [("a", "m", NOON - HOUR, 1)])

    def test_nothing_is_fine(self):
        self.assertEqual(self.stored("a", "m", [], []), [])
        self.assertEqual(self.stored([], [], np.empty(0, "M8[s]"), np.empty(0)), [])
        self.assertEqual(self.stored("a", "m", [1], [None]), [])
        self.assertEqual(self.stored(self.db.query()), [])

    def test_bad_values_and_calls_are_refused(self):
        self.refused("not numbers", "a", "m", [1], ["1.5"])
        self.refused("value cannot be read", "a", "m", [1], np.array([1j]))
        self.refused("value cannot be read", "a", "m", [1, 2], np.ones((2, 2)))
        self.refused("time and value differ in length: 2 and 1", "a", "m", [1, 2], [1])
        self.refused("tag and value differ", ["a"], "m", [1, 2], [1, 2])
        self.refused("takes a table", "a", "m", [1], error=TypeError)
        self.refused("takes a table", 5, error=TypeError)
        self.refused("tag is given twice", "a", "m", [1], [1], tag="b", error=TypeError)
        self.refused("unknown option 'zone'", "a", "m", [1], [1], zone="UTC", error=TypeError)


class Times(ScratchCase):
    def times(self, given, **options):
        return [row[2] for row in self.stored("a", "m", given, np.ones(np.size(given)), **options)]

    def test_every_unit_of_datetime64(self):
        day = 24 * HOUR
        lengths = {"Y": 365 * day, "M": 31 * day, "W": 7 * day, "D": day, "h": HOUR, "m": 60 * SECOND, "s": SECOND}
        lengths |= {"ms": 10**6, "us": 1000, "ns": 1, "10ms": 10**7, "5m": 300 * SECOND, "1000ps": 1}
        for unit, length in lengths.items():
            with self.subTest(unit):
                given = np.array([-1, 0, 1], f"M8[{unit}]")
                self.assertEqual(self.times(given), [-length, 0, length])
                self.assertEqual(self.times(given.astype(given.dtype.newbyteorder())), [-length, 0, length])
                self.assertEqual(self.times(given[2]), [length])
        for unit, count in ("ps", 10**3), ("fs", 10**6), ("as", 10**9):
            self.assertEqual(self.times(np.array([7 * count], f"M8[{unit}]")), [7])
            self.refused("finer than a nanosecond", "a", "m", np.array([count + 1], f"M8[{unit}]"), [1])

    def test_every_spelling_of_one_instant(self):
        berlin = datetime.datetime(2024, 3, 1, 13, tzinfo=zoneinfo.ZoneInfo("Europe/Berlin"))
        for given in NOON, np.int64(NOON), "2024-03-01T12:00:00Z", "2024-03-01 13:00:00+01:00", berlin:
            with self.subTest(given):
                self.assertEqual(self.times(given, tz="Asia/Tokyo"), [NOON])
                self.assertEqual(self.times([given], tz="Asia/Tokyo"), [NOON])
        for given in "2024-03-01 21:00", datetime.datetime(2024, 3, 1, 21), np.datetime64("2024-03-01T21"):
            with self.subTest(given):
                self.assertEqual(self.times(given), [NOON + 9 * HOUR])
                self.assertEqual(self.times(given, tz="Asia/Tokyo"), [NOON])
                self.assertEqual(self.times(np.array([given]), tz="+0900"), [NOON])
        self.assertEqual(self.times(datetime.date(2024, 3, 2), tz="+12"), [NOON])

    def test_zones_keep_their_rules_far_ahead(self):
        summer = datetime.datetime(2090, 7, 1, tzinfo=zoneinfo.ZoneInfo("Europe/Berlin"))
        self.assertEqual(self.times(["2090-07-01"], tz="Europe/Berlin"), [int(summer.timestamp()) * SECOND])

    def test_all_integers_are_times(self):
        ends = [-(2**63), -1, 0, 2**63 - 1]
        self.assertEqual(self.times(np.array(ends)), ends)
        self.assertEqual(self.times(np.repeat(ends, 2)[::2]), ends)

    def test_integers_in_another_unit(self):
        for unit, length in ("s", SECOND), ("ms", 10**6), ("us", 1000):
            self.assertEqual(self.times([NOON // length], time_unit=unit), [NOON])
            self.assertEqual(self.times([NOON // length], time_unit="ns"), [NOON // length])
            with self.assertWarnsRegex(RuntimeWarning, f"look like {unit}; give time_unit"):
                self.times([NOON // length])

    def test_bad_times_are_refused(self):
        cases = [
            ("1677 to 2262", np.array(["2262-04-12"], "M8[D]"), {}),
            ("1677 to 2262", np.array(["1677-09-21"], "M8[s]"), {}),
            ("1677 to 2262", np.array([2**62], "M8[Y]"), {}),
            ("1677 to 2262", [NOON], {"time_unit": "s"}),
            ("cannot be read", pa.array([2**62], pa.timestamp("s")), {}),
            ("cannot be read", [datetime.datetime(9999, 1, 1)], {}),
            ("cannot be read", np.array([2**63], np.uint64), {}),
            ("cannot be read", [2**70], {}),
            ("cannot be read", ["noon"], {}),
            ("the time 'noon'", "noon", {}),
            ("missing", np.array(["NaT"], "M8[s]"), {}),
            ("missing", np.ma.array(np.array([1], "M8[s]"), mask=[1]), {}),
            ("missing", [None], {}),
            ("has the type double", [1.5], {}),
            ("has the type duration", np.array([1], "m8[s]"), {}),
            ("02:30:00 is shown twice", ["2023-10-29 02:30"], {"tz": "Europe/Berlin"}),
            ("02:30:00 is skipped", datetime.datetime(2023, 3, 26, 2, 30), {"tz": "Europe/Berlin"}),
            ("out of range in the zone", np.array([2**63 - 1], "M8[ns]"), {"tz": "-08"}),
            ("Mars/Olympus", ["2024-03-01"], {"tz": "Mars/Olympus"}),
            ("time_unit is 'h'", [1], {"time_unit": "h"}),
        ]
        for message, given, options in cases:
            with self.subTest(given):
                self.refused(message, "a", "m", given, [1], **options)
        naive = datetime.datetime(2024, 3, 1)
        self.refused("some times state a zone", "a", "m", [naive, naive.replace(tzinfo=datetime.UTC)], [1, 2])
        self.refused("cannot be read", "a", "m", ["2024-03-01 12:00", "2024-03-01 12:00Z"], [1, 2])


class Names(ScratchCase):
    def test_every_kind_of_column(self):
        names = ["b", "é[1]", "b"]
        chunks = pa.chunked_array([pa.array(part).dictionary_encode() for part in (names[:1], names[1:])])
        for given in names, np.array(names), np.array(names, object), pa.array(names, pa.large_string()), chunks:
            self.assertEqual(
                self.stored(given, "m", [1, 2, 3], [4, 5, 6]), [("b", "m", 1, 4), ("b", "m", 3, 6), ("é[1]", "m", 2, 5)]
            )
        self.assertEqual(self.stored(value=[1], time=[2], metric="m", tag=np.array([17])), [("17", "m", 2, 1)])

    def test_the_last_of_equal_times_wins(self):
        self.assertEqual(self.stored("a", "m", 5, [1, 3, 2]), [("a", "m", 5, 2)])

    def test_bad_names_are_refused(self):
        self.refused("tag has no name", ["a", None], "m", [1, 2], [1, 2])
        self.refused("metric has no name", "a", ["m", ""], [1, 2], [1, 2])
        self.refused("the type bytes", b"ab", "m", [1, 2], [1, 2])
        self.refused("the type str", {"tag": "ab", "time": [1, 2], "x": [1, 2]})
        self.refused("16384", "a" * 16385, "m", 1, 1)
        self.refused("cannot be read as names", [b"\xff"], "m", [1], [1])
        self.refused("null character", "a\0b", "m", 1, 1, error=ValueError)


class Tables(ScratchCase):
    def test_a_result_goes_back_bit_for_bit(self):
        patterns = [0x7FF0000000000002, 0xFFF8000000ABCDEF, 0x7FF8000000000000, 1 << 63, 0, 1, 0x7FF0000000000000]
        patterns += np.random.default_rng(1).integers(0, 2**64, 20000, np.uint64).tolist()
        values = np.array(patterns, np.uint64).view(np.float64)
        self.db.append("a", "m", np.arange(len(values)), values)
        self.db.commit()
        for number, result in enumerate((self.db.query(), self.db.batches(777))):
            with tsdb.open(self.folder / str(number)) as copy:
                copy.append(result)
                copy.commit()
                self.assertEqual(bits(copy.query()["value"]), patterns)

    def test_wide_tables_of_every_kind(self):
        columns = {"time": [1, 2], "x": [1.5, None], "y": [3, 4]}
        for table in columns, pa.table(columns), pa.RecordBatch.from_pydict(columns):
            self.assertEqual(self.stored(table, tag="a"), [("a", "x", 1, 1.5), ("a", "y", 1, 3), ("a", "y", 2, 4)])
        self.refused("differ in length", {"time": [1, 2], "x": [1]}, tag="a")

    def test_python_does_no_more_for_more_rows(self):
        def steps(count):
            numbers = np.arange(count)
            columns = {"host": (numbers % 3).astype(str), "rack": numbers % 2, "time": numbers.astype("M8[s]")}
            events = []

            def trace(_frame, event, _argument):
                events.append(event)
                return trace

            sys.settrace(trace)
            try:
                self.db.append({**columns, "x": numbers, "y": numbers / 2}, tag_column=["host", "rack"], tz="UTC")
                self.db.commit()
                self.db.query()
                self.db.query(agg="mean", every="1s", by="host")
            finally:
                sys.settrace(None)
            return len(events)

        steps(60)
        self.assertEqual(steps(60), steps(60000))


if __name__ == "__main__":
    unittest.main()
