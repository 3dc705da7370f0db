"""Measures statements on tsdb_read against the same on a Parquet file that DuckDB wrote from it.

The points are a corpus of .csv.gz files with the header tag,metric,time,value, repeated under new tags. Both answers
are checked against the corpus before they are timed.
"""

import argparse
import math
import statistics
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import duckdb

import tsdb
import tsdb.duckdb

# Every answer is the same in each copy of the corpus, or else a count or a sum, which the copies multiply.
SUMS, TIMES = "count(*), sum(value)", "max(epoch_ns(time) % 1000003)"
STATEMENTS = {
    "Values": f"SELECT {SUMS} FROM {{}}",
    "Times and values": f"SELECT {TIMES}, {SUMS} FROM {{}}",
    "All four columns": f"SELECT max(strlen(tag)), max(strlen(metric)), {TIMES}, {SUMS} FROM {{}}",
    "Grouped by metric": f"SELECT metric, {SUMS} FROM {{}} GROUP BY metric ORDER BY metric",
}


def corpus_load(sql: duckdb.DuckDBPyConnection, corpus: Path) -> int:
    """Makes the table of one copy, whose tags begin with the number of the copy, and gives its rows."""
    sql.execute(
        """CREATE TABLE corpus AS
           SELECT format('0000/{}/{}', parse_filename(filename), tag) AS tag, metric, make_timestamp_ns(time) AS time,
                  value
           FROM read_csv(?, header = true, filename = true,
                         columns = {tag: 'VARCHAR', metric: 'VARCHAR', time: 'BIGINT', value: 'DOUBLE'})""",
        [str(corpus / "*.csv.gz")],
    )
    return int(sql.execute("SELECT count(*) FROM corpus").fetchall()[0][0])


def copies_write(sql: duckdb.DuckDBPyConnection, copies: int, path: str) -> None:
    with tsdb.open(path, device="cpu") as db:
        for copy in range(copies):
            table = sql.sql(f"SELECT '{copy:04}' || tag[5:] AS tag, metric, time, value FROM corpus").to_arrow_table()
            db.append(table)


def answer_check(found: list[tuple[Any, ...]], of_one: list[tuple[Any, ...]], copies: int, what: str) -> None:
    for row, (*same, count, total) in zip(found, of_one, strict=True):
        if list(row[:-1]) != [*same, count * copies] or not math.isclose(row[-1], total * copies, rel_tol=1e-6):
            sys.exit(f"FAILED: {what} gives {row}, and one copy {(*same, count, total)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--points", type=float, default=1e8, help="at least (default %(default)g)")
    parser.add_argument("--repeats", type=int, default=5, help="of which the median counts (default %(default)s)")
    arguments = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder, tsdb.duckdb.connect() as sql:
        rows = corpus_load(sql, arguments.corpus)
        copies = math.ceil(arguments.points / rows)
        sources = f"tsdb_read('{folder}/db')", f"'{folder}/points.parquet'"
        copies_write(sql, copies, f"{folder}/db")
        sql.execute(f"COPY (SELECT tag, metric, time, value FROM {sources[0]}) TO {sources[1]}")

        threads = sql.execute("SELECT current_setting('threads')").fetchall()[0][0]
        print(f"{rows * copies} points, DuckDB {duckdb.__version__}, {threads} threads\n")
        print("| Statement | tsdb, ms | Of CPU | Parquet, ms | Of CPU |\n|---|--:|--:|--:|--:|")
        for name, statement in STATEMENTS.items():
            of_one, medians = sql.execute(statement.format("corpus")).fetchall(), []
            for source in sources:
                answer_check(sql.execute(statement.format(source)).fetchall(), of_one, copies, source)
                runs = []
                for _ in range(arguments.repeats):
                    wall, cpu = time.perf_counter(), time.process_time()
                    sql.execute(statement.format(source)).fetchall()
                    runs.append((time.perf_counter() - wall, time.process_time() - cpu))
                medians += [f"{1000 * statistics.median(seconds):.0f}" for seconds in zip(*runs, strict=True)]
            print(f"| {name} | {' | '.join(medians)} |", flush=True)


if __name__ == "__main__":
    main()
