"""Shards on a cluster of worker processes must answer as one database does, or fail.

Each worker has a working directory of its own. All see the shards of an absolute root, as on one machine, and each sees
only its own of a relative root, as on several.
"""

import concurrent.futures
import contextlib
import itertools
import logging
import os
import random
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import time
import unittest
import warnings
from pathlib import Path

import dask.dataframe
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from distributed import Client, LocalCluster

import tsdb
import tsdb.dask
from tsdb.dask import MissingShardError

SOURCE = Path(__file__).resolve().parents[2]
CORPUS = Path(os.environ.get("TSDB_CORPUS") or SOURCE.parent / "shared/corpus")
WORKERS = 3
SECOND = 10**9
START = 1698400000 * SECOND  # two days before Berlin's clocks go back
# Only a broken test waits this long.
PATIENCE = 120

MERGEABLE = ["count", "sum", "min", "max", "mean", "stddev", "first", "last", "increase", "rate"]
QUANTILES = ["median", "p0", "p99.9"]
ROUNDED = {"sum", "mean", "stddev", "increase", "rate"}
GLOB_LIKE = ["a*", "a\\*", "a?", "a[bc]", "E:\\"]
TAGS = [f'{{dc="{host % 2}",host="h{host}"}}' for host in range(7)] + GLOB_LIKE + ["ab", "ac", "a1", "a2", "é", "Z"]

SAMPLE = [
    ("query", {"latest": True}),
    ("series", {}),
    ("query", {"agg": MERGEABLE, "by": "metric", "every": "1d"}),
    ("histogram", {"metric": ["heat", "load"]}),
]


def generated():
    """In no order, with gaps, overwrites, equal times in many series, and metrics that only one tag has."""
    draw = np.random.default_rng(1)
    series = [*itertools.product(TAGS, ["heat", "load", "wild"]), ("Z", "lo*"), ("ab", "rare")]
    frames = []
    for tag, metric in series:
        steps = np.cumsum(draw.choice([0, 1, 40], 150, p=[0.05, 0.9, 0.05]))
        wild = draw.choice([np.nan, np.inf, -0.0, 0.0, 5, 6, 7, 8, 9, 10], len(steps))
        values = wild if metric == "wild" else draw.integers(0, 10000, len(steps)) / 100 + 1e9 * (metric == "heat")
        frames.append(
            pd.DataFrame({"tag": tag, "metric": metric, "time": START + steps * 1200 * SECOND, "value": values})
        )
    return pd.concat(frames).sample(frac=1, random_state=1).reset_index(drop=True)


def setUpModule():
    global client, folder, points, single
    enter = unittest.enterModuleContext
    folder, points = Path(enter(tempfile.TemporaryDirectory())), generated()
    go_home = f"import os\ndef dask_setup(worker):\n    os.chdir(os.path.join({str(folder)!r}, str(worker.name)))\n"
    for name in [*range(WORKERS), "extra"]:
        (folder / str(name)).mkdir()
    # A LocalCluster drops a worker for good if, this long after one death, it happens to be restarting from another.
    enter(dask.config.set({"distributed.deploy.lost-worker-timeout": "1h"}))
    cluster = LocalCluster(
        n_workers=WORKERS,
        threads_per_worker=2,
        memory_limit=0,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
        local_directory=str(folder / "dask"),
        preload=[go_home],
        silence_logs=logging.CRITICAL,
    )
    client = enter(Client(enter(cluster)))
    single = enter(tsdb.open(folder / "single"))
    single.append(points, keep_nan=True)
    single.commit()


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def wait_for_successor(worker):
    wait_until(lambda: len(now := client.nthreads()) == WORKERS and worker not in now)


def pid_of(worker):
    return client.run(os.getpid, workers=[worker])[worker]


def die_in(worker, call, after):
    """Has a worker send itself SIGKILL at its next call of the library by that name."""

    def arm():
        real = getattr(tsdb._native, call)

        def fatal(*arguments):
            if after:
                real(*arguments)
            os.kill(os.getpid(), signal.SIGKILL)

        setattr(tsdb._native, call, fatal)

    client.run(arm, workers=[worker])


def open_shards(root):
    """How many each worker has open, the fewest first."""
    counts = client.run(lambda: sum(Path(root) in path.parents for path in tsdb._shard._held))
    return sorted(counts.values())


def cli(*arguments):
    return subprocess.run(["tsdb-cli", *map(str, arguments)], check=True, capture_output=True, text=True).stdout


class Case(unittest.TestCase):
    def filled(self, root, shards=None, **options):
        made = self.enterContext(tsdb.dask.create(client, root, shards, **options))
        made.append(points, keep_nan=True)
        return made

    def assert_same(self, shards, verb, options, database=None):
        """Bit for bit, but for sums and what comes of them. Gives the number of rows."""
        database = database or single
        found, expected = getattr(shards, verb)(**options), getattr(database, verb)(**options)
        about = f"{verb} {options}"
        found.validate(full=True)
        self.assertTrue(found.schema.equals(expected.schema, check_metadata=True), f"{about}\n{found}\n{expected}")
        self.assertEqual(found.num_rows, expected.num_rows, about)
        for name, ours, theirs in zip(found.column_names, found.columns, expected.columns, strict=True):
            self.assertTrue(ours.is_null().equals(theirs.is_null()), f"{name} of {about}")
            if pa.types.is_dictionary(ours.type):
                self.assertTrue(ours.equals(theirs), f"{name} of {about}")
            elif name in ROUNDED:
                # Each side may be off by the bound. Where values have both signs, that is of their magnitudes.
                reach = 0 if database is single else self.magnitudes(database, options, name)
                close = np.isclose(ours.to_numpy(), theirs.to_numpy(), 2e-12, 2e-12 * reach, equal_nan=True)
                self.assertTrue(close.all(), f"{name} of {about}")
            else:
                bits = [column.drop_null().to_numpy().view(np.int64) for column in (ours, theirs)]
                np.testing.assert_array_equal(*bits, f"{name} of {about}")
        return found.num_rows

    @staticmethod
    def magnitudes(database, options, name):
        bounds = database.query(**{**options, "agg": ["count", "min", "max"]})
        greatest = np.nan_to_num(np.maximum(np.abs(bounds["min"].to_numpy()), np.abs(bounds["max"].to_numpy())))
        return {"sum": greatest * bounds["count"].to_numpy(), "mean": greatest}.get(name, 0)

    def assert_sample(self, shards):
        for verb, options in SAMPLE:
            self.assertGreater(self.assert_same(shards, verb, options), 0)


class Answers(Case):
    @classmethod
    def setUpClass(cls):
        cls.shards = cls.enterClassContext(tsdb.dask.create(client, "answers"))
        cls.shards.append(points, keep_nan=True)

    def test_points_and_series(self):
        for options in [
            {},
            {"limit": 0},
            {"limit": 1},
            {"limit": 700},
            {"latest": True},
            {"latest": True, "limit": 5, "to": "2023-10-29"},
            {"tag": ["é", "Z"], "metric": "l*", "from_": "2023-10-28", "tz": "Europe/Berlin"},
            {"match": 'dc="1",host=~"h[1-4]"'},
            {"tag": "nobody"},
        ]:
            self.assert_same(self.shards, "query", options)
        for options in [{}, {"metric": "rare"}, {"to": 0}]:
            self.assert_same(self.shards, "series", options)
            series = self.shards.series(**options)
            self.assertEqual(self.shards.metrics(**options), sorted(set(series["metric"].to_pylist())))
        self.assertEqual(self.shards.labels(match='dc="1"'), ["dc", "host"])

    def test_wide_tables_and_gaps(self):
        for options in [
            {"tag": ["a1", "a2", "Z"], "tz": "Europe/Berlin"},
            {"limit": 2, "value": ">9"},
            {"tag": "nobody", "limit": 1},
            {"agg": ["count", "max"], "every": "1h", "fill": "previous", "fill_limit": "2h", "value": "<90"},
            {"agg": "min", "by": "dc", "cycle": "hour", "limit": 5},
        ]:
            self.assert_same(self.shards, "query", options | {"wide": True})
        self.assertGreater(self.assert_same(self.shards, "gaps", {"longer_than": "1h", "limit": 200}), 0)

    def test_every_aggregate_grouping_bucket_and_fill(self):
        draw = random.Random(1)
        keys = ["tag,metric", "tag", "metric", "dc,metric", "metric,host", "none", "absent"]
        fills = [None, "null", "zero", "previous", "linear"]
        spans = itertools.cycle(["1h", "1d", "7m", "1w", "1mo", "1y"])
        for by, fill in itertools.product(keys, fills):
            options = {"agg": MERGEABLE + QUANTILES * ("tag" in by), "by": by}
            options |= {"from_": draw.choice([None, START - 7201 * SECOND]), "to": draw.choice([None, "2023-11-01"])}
            options |= {"metric": draw.choice([None, "load", ["heat", "load"]]), "limit": draw.choice([None] * 5 + [3])}
            if fill or draw.random() < 0.5:
                options |= {"every": next(spans), "fill": fill, "closed": draw.choice(["left", "right"])}
                options |= {"tz": draw.choice([None, "Europe/Berlin"])}
            self.assertGreater(self.assert_same(self.shards, "query", options), 0)
        for by in keys:
            self.assert_same(self.shards, "query", {"agg": MERGEABLE, "by": by, "tag": "nobody"})

    def test_promql(self):
        times = {"from_": START, "to": START + 200_000 * SECOND, "step": "50m", "lookback": "1h"}
        for expression in [
            "load",
            'sum by (dc) (rate({__name__=~"load"}[3h]))',
            "topk(3, load / heat)",
            "quantile(0.9, load) - ignoring (tag, dc, host) group_right max_over_time(load[2h] offset 1h)",
            'rare * on () group_left count({tag="é"}) or absent(missing)',
            "absent_over_time(rare[30m])",
            "max_over_time(avg(load)[6h:20m]) + scalar(stddev(load @ end()))",
            "count_values('level', wild) + time()",
        ]:
            for options in times, times | {"limit": 7}, {"at": START + 30_000 * SECOND, "lookback": "1d"}:
                found, expected = self.shards.promql(expression, **options), single.promql(expression, **options)
                self.assertEqual(found.drop_columns("value"), expected.drop_columns("value"), expression)
                np.testing.assert_allclose(found["value"], expected["value"], 1e-12, err_msg=expression)
                self.assertTrue(found.num_rows or "at" in options, expression)
        raw = [one.promql("load[1h]", at=START + 9000 * SECOND) for one in (self.shards, single)]
        self.assertEqual((raw[0], raw[0].num_rows > 0), (raw[1], True))
        for expression, message in ("sum(", "^1:5: "), ("load + on () load", "^1:6: "):
            with self.assertRaisesRegex(tsdb.InvalidError, message):
                self.shards.promql(expression, **times)

    def test_quantiles_are_exact_or_refused(self):
        self.assertEqual(
            self.assert_same(self.shards, "query", {"agg": QUANTILES, "by": "metric", "metric": "rare"}), 1
        )
        self.assert_same(self.shards, "query", {"agg": QUANTILES, "by": "host", "match": 'host!=""'})
        with self.assertRaisesRegex(tsdb.InvalidError, "exact quantiles cannot be merged; group by tag"):
            self.shards.query(agg="median", by="metric")

    def test_histograms(self):
        for options in [
            {"metric": "load"},
            {"metric": "wild", "bins": 7},
            {"metric": "wild", "range": (5.5, 9)},
            {"metric": "rare", "bins": 3000},
            {"metric": "he*", "every": "1d", "tz": "Europe/Berlin"},
            {"metric": "load", "to": 0},
            {"metric": "absent", "range": (0, 1)},
            {"metric": ["heat", "load", "wild"], "bins": [3, 900, 5]},
            {"metric": ["load", "wild"], "range": [(10, 90), None], "every": "2h"},
            {"metric": ["load", "wild"], "range": (0, 50)},
            {"metric": ["load", "rare"]},
            {"metric": ["load", "absent"]},
            {"metric": ["load", "r*"], "to": 0},
            {"metric": "l*", "tag": "ab"},
        ]:
            self.assert_same(self.shards, "histogram", options)
        with self.assertRaisesRegex(tsdb.InvalidError, "mix metrics"):
            self.shards.histogram()

    def test_a_name_that_one_shard_stores_is_no_glob_in_the_others(self):
        self.assertEqual(len({tsdb.dask.shard_of(tag, WORKERS) for tag in TAGS if tag[0] == "a"}), WORKERS)
        for tag in GLOB_LIKE:
            self.assertEqual(self.assert_same(self.shards, "series", {"tag": tag}), 3)
        self.assertEqual(self.assert_same(self.shards, "series", {"tag": ["a*", "a[12]"], "metric": "heat"}), 3)
        self.assertEqual(self.assert_same(self.shards, "query", {"metric": "lo*", "agg": "count"}), 1)
        self.assert_same(self.shards, "histogram", {"metric": "lo*"})
        self.assert_same(self.shards, "histogram", {"metric": ["lo*", "load"]})

    def test_each_shard_is_an_ordinary_database_with_its_own_tags(self):
        self.assertEqual([tsdb.dask.shard_of(tag, 1000) for tag in ("123456789", "é")], [262, 326])
        for shard in range(WORKERS):
            path = folder / str(shard) / "answers" / f"shard-{shard}-of-{WORKERS}"
            self.assertEqual(list(path.parent.iterdir()), [path])
            cli("check", path)
            listed = pyarrow.csv.read_csv(pa.py_buffer(cli("series", path).encode()))["tag"].unique().to_pylist()
            self.assertCountEqual(listed, [tag for tag in TAGS if tsdb.dask.shard_of(tag, WORKERS) == shard])

    def test_integers_keep_their_digits(self):
        with tsdb.dask.create(client, "integers") as shards:
            values = [2**64 - 1 - index for index in range(len(TAGS))]
            shards.append(list(TAGS), "m", 1, values)
            self.assertCountEqual(shards.query(integers=True)["value_integer"].to_pylist(), values)
            found = shards.query(agg=["min", "sum"], by="none", integers=True).to_pylist()[0]
            self.assertEqual((found["min_integer"], found["sum_integer"]), (min(values), sum(values)))

    def test_threads_share_the_shards(self):
        with concurrent.futures.ThreadPoolExecutor(3) as pool:
            list(pool.map(self.assert_sample, [self.shards] * 3))

    def test_bad_input_is_refused(self):
        for error, message, call in [
            (tsdb.InvalidError, "avg", lambda: self.shards.query(agg="avg")),
            (tsdb.InvalidError, "differ in length", lambda: self.shards.append("a", "b", [1, 2], [1.0])),
            (tsdb.InvalidError, "has shards already", lambda: tsdb.dask.create(client, "answers")),
            (tsdb.InvalidError, "at least one", lambda: tsdb.dask.create(client, "none", 0)),
            (tsdb.InvalidError, "device", lambda: tsdb.dask.open(client, "answers", device="tpu")),
            (TypeError, "read_only", lambda: tsdb.dask.open(client, "answers", read_only=True)),
            (MissingShardError, "no worker has a shard in none", lambda: tsdb.dask.open(client, "none", timeout=0)),
        ]:
            self.assertRaisesRegex(error, message, call)
        self.assert_sample(self.shards)


class Appends(Case):
    def test_arrays_empty_shards_and_closing(self):
        count = 1_000_000
        times = np.arange(count) * SECOND
        with tsdb.dask.create(client, folder / "arrays", 5) as shards, warnings.catch_warnings(action="error"):
            self.assertEqual((shards.query().num_rows, shards.histogram().num_rows), (0, 0))
            shards.append(points[:0])
            shards.append("room", "heat", times, np.ones(count))
            shards.append(["room", "hall", "room"], "heat", [0, 0, 0], [7.0, 8.0, 3.0])
            shards.commit()
            self.assertEqual(shards.query(agg="sum")["sum"].to_pylist(), [8, count + 2])
            self.assertEqual(open_shards(folder / "arrays"), [1, 2, 2])
        self.assertEqual(open_shards(folder / "arrays"), [0, 0, 0])
        self.assertRaisesRegex(ValueError, "closed", shards.series)

    def test_a_dask_frame_is_stored_in_order_and_never_visits_the_client(self):
        client_pid, rows = os.getpid(), points

        def partition(ends):
            assert os.getpid() != client_pid
            return rows[slice(*ends)]

        edges = [0, 0, 1, 2000, 2000, 4000, 6000, 7000, len(points)]
        frame = dask.dataframe.from_map(partition, list(itertools.pairwise(edges)), meta=points[:0])
        with tsdb.dask.create(client, "frame") as shards:
            shards.append(frame, keep_nan=True)
            self.assertLess(self.assert_same(shards, "query", {}), len(points))
            with self.assertRaisesRegex(tsdb.InvalidError, "no column 'time'"):
                shards.append(frame.drop(columns="time"))


class Names(Case):
    def test_a_deleted_name_is_a_glob_in_every_shard(self):
        root, tags = folder / "deleted", ["web*", "web1", "web2", "web3"]
        with tsdb.dask.create(client, root) as shards:
            shards.append(tags, ["m[1]", "m1", "m1", "m1"], 0, [1, 2, 4, 8])
            self.assertEqual(shards.series(tag="web*").num_rows, 1)
            cli("delete", root / f"shard-{tsdb.dask.shard_of('web*', WORKERS)}-of-{WORKERS}", "--tag", "web*")
            self.assertEqual(shards.query(tag="web*", metric="m[1]", agg="sum", by="none")["sum"].to_pylist(), [14])
            self.assertEqual(shards.histogram(metric="m[1]", bins=1)["count"].to_pylist(), [3])
            self.assertEqual(shards.histogram(metric="m\\[1]", bins=1, range=(0, 9))["count"].to_pylist(), [0])

    def test_every_spelling_of_a_label_set_goes_to_one_shard(self):
        spellings = [f'{{host="a",{" " * spaces}dev="b"}}' for spaces in range(9)]
        with tsdb.dask.create(client, "spellings") as shards:
            shards.append(spellings, "m", np.arange(9) * SECOND, np.ones(9))
            found = shards.series(tag=spellings[3], match='dev="b"').select(["tag", "count"])
        self.assertEqual(found.to_pylist(), [{"tag": '{dev="b",host="a"}', "count": 9}])

    def test_a_tag_in_the_wrong_shard_is_an_error_until_it_is_deleted(self):
        shards = self.filled(folder / "stray")
        path = folder / f"stray/shard-{(tsdb.dask.shard_of('ab', WORKERS) + 1) % WORKERS}-of-{WORKERS}"
        cli("insert", path, "ab", "heat", "@1", 1)
        self.assertRaisesRegex(tsdb.InvalidError, "'ab', which belongs to shard", shards.query, agg="count")
        cli("delete", path, "--tag", "ab")
        self.assert_sample(shards)


class Commits(Case):
    def test_the_points_of_a_failed_append_are_never_committed(self):
        def fail_once():
            real = tsdb._native.commit

            def full(_handle):
                tsdb._native.commit = real
                raise tsdb.FullError("the disk is full")

            tsdb._native.commit = full

        with self.assertRaises(tsdb.FullError), tsdb.dask.create(client, "failed", 1) as shards:
            shards.append("a", "m", 0, 1)
            client.run(fail_once, workers=list(shards.owners))
            shards.append("b", "m", 0, 1)
        with tsdb.dask.open(client, "failed") as shards:
            self.assertEqual(shards.series()["tag"].to_pylist(), ["a"])

    def test_points_that_retention_leaves_out_warn_the_client(self):
        with tsdb.dask.create(client, folder / "retained", 1) as shards:
            cli("retain", folder / "retained/shard-0-of-1", "1d")
            self.assertWarnsRegex(RuntimeWarning, "retention", shards.append, "a", "m", START, 1)


class Corpus(Case):
    @unittest.skipUnless(any(CORPUS.glob("*.csv.gz")), f"there is no corpus in {CORPUS}")
    def test_real_data(self):
        types = {"tag": pa.string(), "metric": pa.string(), "time": pa.int64(), "value": pa.float64()}
        options = pyarrow.csv.ConvertOptions(column_types=types, null_values=[])
        table = pa.concat_tables(
            pyarrow.csv.read_csv(path, convert_options=options) for path in CORPUS.glob("*.csv.gz")
        )
        database = self.enterContext(tsdb.open(folder / "corpus"))
        shards = self.enterContext(tsdb.dask.create(client, "corpus"))
        for target in database, shards:
            target.append(table, keep_nan=True)
            target.commit()
        series = database.series().to_pandas()
        metrics = list(series[series.tag == series.tag.mode()[0]].metric[:3])
        questions = [
            ("series", {}),
            ("query", {"latest": True}),
            ("query", {"limit": 5000}),
            ("query", {"agg": MERGEABLE + QUANTILES}),
            ("query", {"agg": MERGEABLE, "by": "none", "every": "1w"}),
            ("query", {"agg": MERGEABLE, "by": "metric", "every": "1mo", "tz": "Europe/Berlin", "fill": "previous"}),
            ("histogram", {"metric": series.metric.mode()[0], "bins": 256}),
            ("histogram", {"metric": metrics}),
        ]
        for verb, options in [("query", {}), *questions]:
            self.assertGreater(self.assert_same(shards, verb, options, database), 0)
        os.kill(pid_of(victim := shards.owners[1]), signal.SIGKILL)
        for verb, options in questions:
            self.assert_same(shards, verb, options, database)
        wait_for_successor(victim)


class Failures(Case):
    def test_an_idle_worker_is_killed_and_then_all_restart(self):
        private, common = self.filled("idle", timeout=PATIENCE), self.filled(folder / "idle")
        os.kill(pid_of(victim := private.owners[0]), signal.SIGKILL)
        self.assert_sample(common)
        self.assert_sample(private)
        wait_for_successor(victim)
        self.assert_sample(common)
        self.assertEqual(open_shards(folder / "idle"), [1] * WORKERS)
        client.restart()
        self.assert_sample(private)
        self.assert_sample(common)

    def test_a_worker_is_killed_in_an_append_and_in_a_query(self):
        shards = self.enterContext(tsdb.dask.create(client, "busy", timeout=PATIENCE))
        victims = shards.owners
        die_in(victims[0], "commit", after=False)
        die_in(victims[1], "commit", after=True)
        shards.append(dask.dataframe.from_pandas(points, 2), keep_nan=True)
        self.assertFalse({*victims[:2]} & {*shards.owners})
        self.assert_same(shards, "query", {})
        die_in(victims[2], "partial", after=True)
        self.assert_sample(shards)
        self.assertNotIn(victims[2], shards.owners)
        die_in(victim := shards.owners[1], "partial", after=False)
        found, expected = (
            one.promql("count(load)", at=START + 9000 * SECOND, lookback="1d") for one in (shards, single)
        )
        self.assertEqual((found, found.num_rows, victim in shards.owners), (expected, 1, False))

    def test_a_shard_that_is_removed_emptied_or_replaced_is_an_error_until_restored(self):
        shards, path = self.filled(folder / "lost", timeout=0), folder / "lost/shard-1-of-3"
        tsdb.dask.create(client, folder / "other").close()
        cli("backup", path, folder / "backup")
        for replace in [
            lambda: None,
            path.mkdir,
            lambda: tsdb.open(path).close(),
            lambda: cli("backup", folder / "other/shard-1-of-3", path),
            lambda: cli("backup", folder / "lost/shard-0-of-3", path),
        ]:
            shutil.rmtree(path)
            replace()
            for call in [
                shards.series,
                lambda: shards.query(agg="count"),
                lambda: shards.append(points, keep_nan=True),
                lambda: tsdb.dask.open(client, folder / "lost", timeout=0),
            ]:
                self.assertRaisesRegex(MissingShardError, "shard-1-of-3", call)
            shutil.rmtree(path, ignore_errors=True)
            cli("backup", folder / "backup", path)
            self.assert_same(shards, "series", {})

    def test_two_copies_of_a_shard_are_refused(self):
        tsdb.dask.create(client, "copied").close()
        cli("backup", folder / "0/copied/shard-0-of-3", folder / "1/copied/shard-0-of-3")
        self.assertRaisesRegex(tsdb.Error, "several copies", tsdb.dask.open, client, "copied")

    def test_a_worker_that_is_frozen_or_gone_for_good_is_an_error(self):
        command = [sys.executable, "-m", "distributed.cli.dask_worker", client.scheduler.address, "--name", "extra"]
        command += ["--no-nanny", "--no-dashboard", "--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0"]
        command += ["--memory-limit", "0", "--local-directory", folder / "dask"]
        worker = subprocess.Popen(command, cwd=folder / "extra", stderr=subprocess.DEVNULL)
        with contextlib.ExitStack() as cleanup:
            cleanup.callback(worker.wait)
            cleanup.callback(worker.kill)
            client.wait_for_workers(WORKERS + 1, PATIENCE)
            shards = self.filled("gone", timeout=0.5)
            worker.send_signal(signal.SIGSTOP)
            self.assertRaisesRegex(MissingShardError, "shard-3-of-4, is silent", shards.series)
        self.assertRaisesRegex(MissingShardError, "no worker has gone/shard-3-of-4", shards.series)
        self.assertRaisesRegex(MissingShardError, "shard-3-of-4", shards.append, points)


class Manual(unittest.TestCase):
    def test_the_example_prints_what_the_page_says(self):
        code, output = re.findall(r"```\w*\n(.*?)```", (SOURCE / "docs/scaling.md").read_text(), re.DOTALL)[:2]
        (script := folder / "example.py").write_text(code)
        ran = subprocess.run([sys.executable, script], cwd=folder, capture_output=True, text=True, timeout=PATIENCE)
        self.assertEqual((ran.returncode, ran.stdout), (0, output), ran.stderr)


if __name__ == "__main__":
    unittest.main()
