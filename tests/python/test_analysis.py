"""The commands of docs/analysis.md give what pandas makes of the same logger files."""

import contextlib
import io
import re
import subprocess
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from pandas.testing import assert_frame_equal, assert_series_equal

PAGE = (Path(__file__).parents[2] / "docs/analysis.md").read_text()
ZONE = "Europe/Berlin"
HOUR = pd.Timedelta("1h")


def write_logs(folder):
    """Three weeks around the start of summer time, with spikes, empty cells and pauses. Gives the good readings."""
    random, readings = np.random.default_rng(22), []
    folder.mkdir()
    for tag, lateness, swing in ("forest", "3min", 3), ("meadow", "0min", 7):
        times = pd.date_range("2024-03-20", "2024-04-10", freq="10min", tz=ZONE, name="time") + pd.Timedelta(lateness)
        course = np.sin((times.hour - 9) / 12 * np.pi) * swing + np.linspace(2, 10, len(times))
        log = pd.DataFrame({"temperature": course + random.normal(size=len(times)), "humidity": 70 - 2 * course}, times)
        log = log.round(2)
        for column, fault in ("temperature", 85), ("temperature", -55.5), ("humidity", np.nan):
            start = random.integers(len(log) - 9)
            log.iloc[[*range(start, start + 9), *random.integers(len(log), size=5)], log.columns.get_loc(column)] = (
                fault
            )
        for pause in 5, 6, 300:
            start = random.integers(1, len(log) - pause)
            log = log.drop(log.index[start : start + pause])
        for month, rows in log.groupby(log.index.strftime("%Y-%m")):
            rows.to_csv(folder / f"{tag}_{month}.csv", date_format="%Y-%m-%d %H:%M")
        log["temperature"] = log["temperature"].where(log["temperature"].between(-40, 60))
        readings.append(log.reset_index().melt("time", var_name="metric").dropna().assign(tag=tag))
    readings = pd.concat(readings).sort_values(["tag", "metric", "time"], ignore_index=True)
    return readings.assign(time=readings["time"].dt.as_unit("ns"))[["tag", "metric", "time", "value"]]


def in_zone(times):
    return pd.to_datetime(times, utc=True).dt.tz_convert(ZONE).dt.as_unit("ns")


class Page(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.enterClassContext(contextlib.chdir(cls.enterClassContext(tempfile.TemporaryDirectory())))
        cls.readings, cls.names = write_logs(Path("logs")), {}
        cls.temperatures = cls.readings[cls.readings["metric"] == "temperature"]
        for language, code in re.findall(r"^```(\w+)\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE):
            if language == "sh":
                ended = subprocess.run(["bash", "-ec", code], capture_output=True, text=True)
                assert ended.returncode == 0, ended.stderr
            else:
                with contextlib.redirect_stdout(io.StringIO()):
                    exec(code, cls.names)
        cls.addClassCleanup(cls.names["sql"].close)

    def means(self, readings, span, columns):
        return readings.pivot_table("value", pd.Grouper(key="time", freq=span), columns)

    def test_parquet_has_just_the_good_readings(self):
        found = pd.read_parquet("readings.parquet").sort_values(["tag", "metric", "time"], ignore_index=True)
        assert_frame_equal(found.assign(time=in_zone(found["time"])), self.readings, check_exact=True)

    def test_gaps(self):
        steps = self.readings.assign(**{"from": self.readings.groupby(["tag", "metric"])["time"].shift()})
        steps = steps.rename(columns={"time": "to"})[["tag", "metric", "from", "to"]]
        gaps = steps[steps["to"] - steps["from"] > HOUR].reset_index(drop=True)
        found = pd.read_csv("gaps.csv", dtype={"seconds": float})
        self.assertGreater(len(gaps), 8)
        assert_frame_equal(
            found.assign(**{"from": in_zone(found["from"]), "to": in_zone(found["to"])}),
            gaps.assign(seconds=(gaps["to"] - gaps["from"]).dt.total_seconds()),
        )

    def test_the_chart_has_both_loggers_and_no_spike(self):
        texts = [text.strip() for text in ElementTree.parse("days.svg").getroot().itertext()]
        self.assertLessEqual({"forest min", "forest max", "meadow min", "meadow max"}, set(texts))
        ticks = [float(text) for text in texts if re.fullmatch(r"-?\d+", text)]
        self.assertTrue(ticks and all(abs(tick) < 40 for tick in ticks if tick != 2024), ticks)

    def test_the_course_of_a_day(self):
        expected = self.temperatures.pivot_table("value", self.temperatures["time"].dt.hour, "tag")
        found = pd.read_csv("hours.csv", index_col="hour")
        self.assertEqual((list(found), list(found.index)), ([f"{tag}::temperature" for tag in expected], [*range(24)]))
        np.testing.assert_allclose(found, expected, rtol=1e-12)

    def test_the_file_for_excel(self):
        expected = self.means(self.readings, "1D", ["tag", "metric"])
        found = pd.read_csv("daily.csv", index_col="time")
        self.assertEqual(list(found.index), list(expected.index.strftime("%Y-%m-%d %H:%M:%S")))
        self.assertEqual(list(found.pop("utc_offset")), [f"UTC{time.isoformat()[-6:]}" for time in expected.index])
        self.assertEqual(list(found), ["::".join(names) for names in expected])
        self.assertTrue(expected.isna().any().any())
        np.testing.assert_allclose(found, expected, rtol=1e-12)

    def test_difference_and_correlation(self):
        hours, found = self.means(self.temperatures, "1h", "tag"), self.names["difference"]
        self.assertEqual(list(in_zone(found["time"])), list(hours.index))
        np.testing.assert_allclose(found["difference"], hours["meadow"] - hours["forest"], atol=1e-12)
        self.assertAlmostEqual(self.names["correlation"], hours["meadow"].corr(hours["forest"]), 12)

    def test_degree_days(self):
        expected = (self.means(self.temperatures, "1D", "tag") - 5).clip(lower=0).sum()
        found = self.names["degree_days"].set_index("tag")["degree_days"]
        assert_series_equal(found, expected, check_names=False, check_index_type=False, rtol=1e-12)


if __name__ == "__main__":
    unittest.main()
