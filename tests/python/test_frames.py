"""Appends pandas' tables, and gives results back to pandas."""

import math
import unittest

import numpy as np
import pandas as pd
from scratch import NOON, SECOND, ScratchCase, bits

import tsdb

TIMES = pd.to_datetime([NOON, NOON + SECOND])
POINTS = [("a", "x", NOON, 1), ("a", "y", NOON + SECOND, 2)]


def long():
    return pd.DataFrame({"tag": "a", "metric": ["x", "y"], "time": TIMES, "value": [1.0, 2.0]})


def wide():
    return pd.DataFrame({"x": [1, math.nan], "y": [math.nan, 2]}, index=TIMES)


class Long(ScratchCase):
    def test_columns_and_index_are_alike(self):
        for keys in "time", ["tag", "time"], ["time", "metric", "tag"]:
            self.assertEqual(self.stored(long().set_index(keys)), POINTS)
        self.assertEqual(self.stored(long().set_index(["tag", "metric", "time"])["value"]), POINTS)
        self.assertEqual(self.stored(long()[::-1]), POINTS)
        self.assertEqual(self.stored(pd.concat([long()[:1], long()[1:]])), POINTS)
        self.assertEqual(self.stored(long()[:0]), [])

    def test_every_dtype(self):
        kinds = {
            "tag": [object, "string", "string[pyarrow]", "category"],
            "time": [object, "category", "M8[s]", "timestamp[ms][pyarrow]", str, "int64"],
            "value": [object, "float32", "float16", "Int8", "UInt64", "Float64", "double[pyarrow]", "category"],
        }
        for column, dtypes in kinds.items():
            for dtype in dtypes:
                with self.subTest(column=column, dtype=dtype):
                    frame = long().astype({column: dtype})
                    self.assertEqual(self.stored(pd.concat([frame[:1], frame[1:]])), POINTS)

    def test_other_names_of_columns(self):
        frame = long().rename(columns={"tag": "room", "time": "when", "value": "reading"})
        self.assertEqual(self.stored(frame, tag_column="room"), POINTS)
        self.assertEqual(self.stored(frame, tag_column=["room"], time="when", value="reading"), POINTS)
        self.assertEqual(self.stored(frame[:1].drop(columns=["room", "metric"]), tag="a", metric="x"), POINTS[:1])

    def test_columns_as_arrays(self):
        frame = long()
        self.assertEqual(self.stored(frame.tag, frame.metric, frame.time, frame.value), POINTS)
        self.assertEqual(self.stored("a", frame.metric.array, TIMES, frame.value.to_numpy()), POINTS)
        self.refused("no name", pd.Series(["a", math.nan]), "x", TIMES, [1, 2])

    def test_timestamps_keep_their_nanoseconds(self):
        for time in pd.Timestamp(NOON + 1), pd.Timestamp(NOON + 1, tz="Asia/Tokyo"):
            for given in time, [time], pd.Series([time], dtype=object):
                self.assertEqual(self.stored("a", "x", given, [1]), [("a", "x", NOON + 1, 1)])
        self.db.append("a", "x", [NOON, NOON + 1], [1, 2])
        self.db.commit()
        self.assertEqual(self.db.query(from_=pd.Timestamp(NOON + 1))["value"].to_pylist(), [2])

    def test_unused_categories_are_not_stored(self):
        self.db.append(long().assign(tag=pd.Categorical(["a", "a"], ["", "a", "a*"])))
        self.db.commit()
        # Were the name stored, it would not be a glob.
        self.assertEqual(self.db.query(tag="a*").num_rows, 2)

    def test_a_result_goes_back_bit_for_bit(self):
        patterns = [0x7FF0000000000002, 0xFFF8000000ABCDEF, 1 << 63, 0, 1]
        self.db.append(list("aabbc"), "m", NOON + np.arange(5), np.array(patterns, np.uint64).view(np.float64))
        self.db.commit()
        frame = self.db.query(tz="Europe/Berlin").to_pandas()
        with tsdb.open(self.folder / "copy") as copy:
            copy.append(frame, keep_nan=True)
            copy.commit()
            self.assertEqual(bits(copy.query()["value"]), patterns)
            pd.testing.assert_frame_equal(copy.query(tz="Europe/Berlin").to_pandas(), frame)
        self.assertEqual(len(self.stored(frame)), 3)

    def test_what_could_be_misread_is_refused(self):
        self.refused("time is missing", long().assign(time=[TIMES[0], pd.NaT]))
        self.refused("tag has no name", long().assign(tag=["a", None]))
        self.refused("tag has no name", long().assign(tag=pd.Categorical(["a", None])))
        self.refused(r"no use for \['unit'\]", long().assign(unit="K"))
        self.refused("keep one", long(), tag="b")
        self.refused("no column 'when'", long(), time="when")
        self.refused("the name of a column", long(), time=TIMES, error=TypeError)
        self.refused("rename the column 'kind'", long().rename(columns={"metric": "kind"}), metric="kind")
        self.refused("same name", long().set_index("time", drop=False))
        self.refused("value cannot be read", long().assign(value=[1, "n/a"]))


class Wide(ScratchCase):
    def test_an_index_with_and_without_a_zone(self):
        aware = wide().tz_localize("UTC").tz_convert("America/New_York")
        self.assertEqual(self.stored(wide(), tag="a"), POINTS)
        self.assertEqual(self.stored(aware, tag="a", tz="Asia/Tokyo"), POINTS)
        self.assertEqual(self.stored(aware.tz_localize(None), tag="a", tz="America/New_York"), POINTS)
        self.assertEqual(self.stored(wide().reset_index(), tag="a"), POINTS)

    def test_missing_cells(self):
        for dtype in "Float64", "Int32", "double[pyarrow]", object:
            self.assertEqual(self.stored(wide().astype(dtype), tag="a"), POINTS)
        self.assertEqual(self.stored(wide().assign(z=None), tag="a"), POINTS)
        self.assertEqual(len(self.stored(wide(), tag="a", keep_nan=True)), 4)
        self.assertEqual(self.stored(wide()[:0], tag="a"), [])

    def test_a_series(self):
        self.assertEqual(self.stored(wide()["x"], tag="a"), POINTS[:1])
        self.assertEqual(self.stored(wide()["x"].rename(None), tag="a", metric="x"), POINTS[:1])

    def test_tags_from_columns(self):
        self.assertEqual(self.stored(pd.concat({"a": wide()}, names=["tag"])), POINTS)
        stored = self.stored(wide().assign(site=['q"1', None], id=[7, 8]), tag_column=["site", "id"])
        self.assertEqual([row[0] for row in stored], ['{id="7",site="q\\"1"}', '{id="8"}'])

    def test_what_could_be_misread_is_refused(self):
        self.refused("give tag, or tag_column", wide())
        self.refused(r"\['note'\] hold no numbers", wide().assign(note="ok"), tag="a")
        self.refused("level with no name", pd.concat({1: wide(), 2: wide()}), tag="a")
        self.refused("several levels", pd.concat({"a": wide()}, axis=1), tag="a")
        self.refused("no column 'time'", wide().reset_index(drop=True), tag="a")
        self.refused("no column 'time'", wide().reset_index().assign(end=TIMES), tag="a")
        self.refused("time is missing", wide().set_axis([TIMES[0], pd.NaT]), tag="a")
        self.refused("value needs metric", wide(), tag="a", value="x")
        self.refused("no column holds values", wide()[[]], tag="a")
        self.refused("time has the type", wide().to_period("s").rename_axis("time"), tag="a")


class Results(ScratchCase):
    def test_names_sort_as_text(self):
        self.db.append(["a", "b", "b"], ["z", "c", "z"], NOON, [1, 2, 3])
        self.db.commit()
        self.assertEqual(self.db.query().to_pandas().sort_values("metric")["metric"].tolist(), ["c", "z", "z"])

    def test_days_agree_with_resample(self):
        times = pd.date_range("2023-10-27", "2023-11-01", freq="37min", tz="Europe/Berlin")
        series = pd.Series(np.random.default_rng(2).integers(0, 99, len(times)), times, name="rain")
        self.db.append(series, tag="roof")
        self.db.commit()
        days = self.db.query(agg="sum", by="none", every="1d", tz="Europe/Berlin").to_pandas()
        expected = series.resample("1D").sum()
        self.assertEqual(list(map(str, days["time"])), list(map(str, expected.index)))
        self.assertEqual(days["sum"].tolist(), expected.tolist())


if __name__ == "__main__":
    unittest.main()
