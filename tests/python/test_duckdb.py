"""The DuckDB extension, in DuckDB's Python package and its own command line."""

import shutil
import subprocess
import unittest

import duckdb
import numpy as np
import pyarrow as pa
from scratch import NOON, PATIENCE_SECONDS, SECOND, ScratchCase, bits

import tsdb
import tsdb.duckdb

ROOM = '{floor="0",name="a long name, with \\"quotes\\" and é"}'


class SqlCase(ScratchCase):
    def setUp(self):
        super().setUp()
        self.sql = self.enterContext(tsdb.duckdb.connect(config={"threads": 4}))

    def ask(self, text, *values):
        return self.sql.execute(text.replace("DB", f"'{self.path}'"), values).fetchall()


class Functions(SqlCase):
    def setUp(self):
        super().setUp()
        times = NOON + np.array([0, 60, 7200]) * SECOND
        self.db.append("attic", "heat", times + 1, [1.0, 3.0, 8.0])
        self.db.append(ROOM, "heat", times, [np.nan, 10.0, 20.0])
        self.db.append("attic", "count", times, np.array([2**64 - 1, 2, 2**53 + 1], np.uint64))
        self.db.append("a*", "wind", times[:1], [-0.0])
        self.db.commit()

    def test_points_come_exactly(self):
        self.assertEqual(
            self.ask("SELECT column_name, column_type FROM (DESCRIBE FROM tsdb_read(DB))"),
            [
                ("tag", "VARCHAR"),
                ("metric", "VARCHAR"),
                ("time", "TIMESTAMP_NS"),
                ("value", "DOUBLE"),
                ("labels", "MAP(VARCHAR, VARCHAR)"),
                ("large", "HUGEINT"),
            ],
        )
        found = self.ask("SELECT tag, metric, epoch_ns(time), value FROM tsdb_read(DB) ORDER BY ALL")
        stored = self.db.query()
        self.assertEqual([row[0] for row in found], stored["tag"].to_pylist())
        self.assertEqual([row[1] for row in found], stored["metric"].to_pylist())
        self.assertEqual([row[2] for row in found], stored["time"].cast(pa.int64()).to_pylist())
        self.assertEqual(bits([row[3] for row in found]), bits(stored["value"].to_numpy()))
        self.assertEqual(
            self.ask("SELECT large FROM tsdb_read(DB, tag := 'attic') ORDER BY metric, time"),
            [(2**64 - 1,), (None,), (2**53 + 1,), (None,), (None,), (None,)],
        )

    def test_labels_are_a_map(self):
        self.assertEqual(
            self.ask("SELECT labels, count(*) FROM tsdb_read(DB, metric := 'heat') GROUP BY 1 ORDER BY labels['tag']"),
            [({"tag": "attic"}, 3), ({"floor": "0", "name": 'a long name, with "quotes" and é'}, 3)],
        )
        self.ask(f"COPY (FROM tsdb_read(DB)) TO '{self.folder}/all.parquet'")
        for source in "tsdb_read(DB)", f"'{self.folder}/all.parquet'":
            self.assertEqual(
                self.ask(f"SELECT unnest(map_keys(labels)) AS name FROM {source} ORDER BY name"),
                [("floor",)] * 3 + [("name",)] * 3 + [("tag",)] * 7,
            )

    def test_the_selection_is_that_of_the_command_line(self):
        for arguments, count in [
            ("tag := 'a*'", 1),
            ("tag := 'at*'", 6),
            ("metric := ['heat', 'w*']", 7),
            ("match := 'floor=\"0\"'", 3),
            ("metric := 'none'", 0),
            ("value := '>2,<=10'", 3),
            ("latest := true", 4),
            ("latest := false", 10),
            ("\"from\" := '2024-03-01 12:01'", 6),
            ("\"from\" := TIMESTAMP '2024-03-01 12:00:30', \"to\" := DATE '2024-03-02'", 6),
            ("\"to\" := TIMESTAMPTZ '2024-03-01 13:01:00+01'", 4),
            ("\"to\" := '2024-03-01 13:01', tz := 'Europe/Berlin'", 4),
        ]:
            with self.subTest(arguments):
                self.assertEqual(self.ask(f"SELECT count(*) FROM tsdb_read(DB, {arguments})"), [(count,)])

    def test_aggregates_are_null_where_undefined(self):
        self.assertEqual(
            self.ask(
                "SELECT floor, hour(time), count, mean FROM tsdb_aggregate(DB, metric := 'heat', agg := 'count,mean',"
                " \"by\" := 'floor', every := '1h', fill := 'null')"
            ),
            [("", 12, 2, 2), ("", 13, 0, None), ("", 14, 1, 8), ("0", 12, 1, 10), ("0", 13, 0, None), ("0", 14, 1, 20)],
        )
        self.assertEqual(self.ask("FROM tsdb_aggregate(DB, metric := 'none', agg := 'p99')"), [])

    def test_large_aggregates_come_exactly(self):
        self.assertEqual(
            self.ask(
                "SELECT sum_large, min_large, min, max_large, last_large, delta_large"
                " FROM tsdb_aggregate(DB, metric := 'count', agg := 'sum,min,max,last,delta')"
            ),
            [(2**64 + 2**53 + 2, None, 2, 2**64 - 1, 2**53 + 1, 2**53 + 2 - 2**64)],
        )

    def test_offsets_cycles_and_fill_limits(self):
        heat = "tsdb_aggregate(DB, tag := 'attic', metric := 'heat', agg := 'max', "
        self.assertEqual(self.ask(f"SELECT hour, max FROM {heat} cycle := 'hour', tz := '+01')"), [(13, 3), (15, 8)])
        self.assertEqual(
            self.ask(f"SELECT hour(time), max FROM {heat} every := '1d', \"offset\" := '13h')"), [(13, 3), (13, 8)]
        )
        for limit, middle in ("1h", 3), ("59m", None):
            self.assertEqual(
                self.ask(f"SELECT max FROM {heat} every := '1h', fill := 'previous', fill_limit := '{limit}')"),
                [(3,), (middle,), (8,)],
            )

    def test_gaps(self):
        self.assertEqual(
            self.ask("""SELECT tag, minute("from"), hour("to"), seconds FROM tsdb_gaps(DB, longer_than := '1h')"""),
            [("attic", 1, 14, 7140)] * 2 + [(ROOM, 1, 14, 7140)],
        )

    def test_promql(self):
        self.assertEqual(
            self.ask(
                "SELECT labels['floor'], minute(time), value FROM tsdb_promql(DB, 'sum by (floor) (heat > 2)',"
                " \"from\" := '2024-03-01 12:01', \"to\" := '2024-03-01 12:02', step := '1m')"
            ),
            [(None, 2, 3), ("0", 1, 10), ("0", 2, 10)],
        )

    def test_mistakes_are_named(self):
        for call, words in [
            ("tsdb_read(DB || '-not')", "db-not"),
            ("tsdb_read(NULL)", "the path is NULL"),
            ("tsdb_read(DB, metric := NULL)", "metric is NULL"),
            ("tsdb_read(DB, metric := ['a', NULL])", "metric is NULL"),
            ("tsdb_read(DB, metric := [])", "metric is an empty list"),
            ("tsdb_read(DB, \"from\" := 'soon')", ": from 'soon'"),
            ("tsdb_read(DB, tz := 'Nowhere')", "Nowhere"),
            ("tsdb_aggregate(DB)", "needs agg"),
            ("tsdb_aggregate(DB, agg := 'guess')", "guess"),
            ("tsdb_aggregate(DB, agg := ['sum', 'max'])", "more than once"),
            ("tsdb_aggregate(DB, agg := 'sum', device := 'tpu')", "tpu"),
            ("tsdb_aggregate(DB, agg := 'sum', fill_limit := '1h')", "fill_limit needs fill"),
            ("tsdb_gaps(DB)", "needs longer_than"),
            ("tsdb_promql(DB, 'sum(')", "1:5"),
        ]:
            with self.subTest(call), self.assertRaisesRegex(duckdb.Error, words):
                self.ask(f"FROM {call}")
        self.assertFalse((self.folder / "db-not").exists())

    def test_each_execution_sees_the_latest_commit_of_the_latest_database(self):
        self.ask("PREPARE points AS SELECT count(*) FROM tsdb_read(DB)")
        self.assertEqual(self.ask("EXECUTE points"), [(10,)])
        self.db.append("pond", "level", NOON, 7.0)
        self.db.commit()
        self.assertEqual(self.ask("EXECUTE points"), [(11,)])
        self.db.close()
        shutil.rmtree(self.path)
        with tsdb.open(self.path, device="cpu") as db:
            db.append("pond", "level", NOON, 7.0)
        self.assertEqual(self.ask("EXECUTE points"), [(1,)])

    def test_the_command_line_loads_it_and_writes_parquet(self):
        script = (
            f"LOAD '{tsdb.duckdb.EXTENSION.resolve()}';"
            "COPY (SELECT tag, time, value FROM tsdb_read('db', metric := 'heat')) TO 'heat.parquet';"
            "SELECT max(value) FROM 'heat.parquet' WHERE tag = 'attic'"
        )
        command = ["duckdb", "-unsigned", "-csv", "-noheader", "-c", script]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
        self.assertEqual((done.stdout, done.stderr, done.returncode), ("8.0\n", "", 0))


class Parts(SqlCase):
    def test_each_point_is_in_one_part_of_one_snapshot(self):
        long = np.arange(2_200_000)
        self.db.append("long", "n", long * 7, long.astype(float))
        self.db.append("long", "ends", [-(2**63) + 2, 2**63 - 2], [0.0, 0.0])
        self.db.append("even", "n", long * 7, long.astype(float))
        for tag in range(300):
            self.db.append(f"short {tag}", "n", long[:2000], long[:2000].astype(float))
        self.db.commit()
        total = 2 * long.sum() + 300 * long[:2000].sum()
        self.assertEqual(
            self.ask("SELECT count(*), count(DISTINCT tag), sum(value) FROM tsdb_read(DB)"), [(5_000_002, 302, total)]
        )
        self.assertEqual(
            self.ask("SELECT tag, metric, count(*), sum(value) FROM tsdb_read(DB) GROUP BY ALL ORDER BY ALL"),
            self.ask("SELECT tag, metric, count, sum FROM tsdb_aggregate(DB, agg := 'count,sum')"),
        )

        reader = self.sql.sql(f"SELECT value FROM tsdb_read('{self.path}')").to_arrow_reader(1000)
        first = reader.read_next_batch()["value"].to_numpy().sum()
        for command in ["delete", self.path, "--metric", "n"], ["compact", self.path]:
            subprocess.run(["tsdb-cli", *command], check=True, capture_output=True, timeout=PATIENCE_SECONDS)
        self.assertEqual(first + reader.read_all()["value"].to_numpy().sum(), total)
        self.assertEqual(self.ask("SELECT count(*) FROM tsdb_read(DB)"), [(2,)])


if __name__ == "__main__":
    unittest.main()
