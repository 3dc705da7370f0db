"""Compares tsdb-cli with DuckDB on seeded random queries of a corpus.

The corpus is a folder of .csv.gz files with the header tag,metric,time,value, times in nanoseconds, finite values and
no time twice in a series.
"""

import argparse
import importlib
import json
import os
import random
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from duckdb_queries import Query, draw_query, load_corpus

SKIPPED = 77  # as CTest is told


def cell_agrees(ours: Any, theirs: Any, tolerance: float | None) -> bool:
    if isinstance(theirs, float) and isinstance(ours, int | float):
        return abs(ours - theirs) <= (tolerance or 0)
    return bool(ours == theirs)


def difference(query: Query, ours: list[dict[str, Any]], theirs: list[tuple[Any, ...]]) -> str | None:
    for row, expected in zip(ours, theirs, strict=False):
        width = len(expected) - query.inexact
        tolerances = (0,) * (width - query.inexact) + expected[width:]
        if len(row) != width or not all(map(cell_agrees, row.values(), expected, tolerances)):
            return f"tsdb has {row}, and DuckDB {expected[:width]}"
    return None if len(ours) == len(theirs) else f"tsdb has {len(ours)} rows, and DuckDB {len(theirs)}"


class Comparison:
    """The corpus in both databases."""

    def __init__(self, cli: str, device: str, files: list[str], folder: str, db: Any) -> None:
        self.cli, self.device, self.folder, self.db = cli, device, folder, db
        self.run("import", [*files, "--time-unit", "ns"])
        self.series = load_corpus(files, db)

    def run(self, command: str, options: list[str]) -> str:
        words = [self.cli, command, self.folder, *options, "--device", self.device]
        return subprocess.run(words, check=True, capture_output=True, encoding="utf-8").stdout

    def check(self, seed: int) -> tuple[int, bool]:
        """Gives the number of rows of one query, and whether they agree."""
        db = self.db.cursor()
        query = draw_query(random.Random(seed), self.series, db)
        theirs = db.execute(query.sql).fetchall()
        try:
            lines = self.run(query.command, [*query.options, "--format", "json", "--epoch", "ns"]).splitlines()
            problem = difference(query, [json.loads(line) for line in lines], theirs)
        except subprocess.CalledProcessError as error:
            problem = f"exit status {error.returncode}: {error.stderr}"
        if problem:
            print(f"FAILED: seed {seed}: tsdb-cli {query.command} DB {shlex.join(query.options)}\n  {problem}")
        return len(theirs), problem is None


def skip(reason: str) -> int:
    print(f"Skipped: {reason}")
    return SKIPPED


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cli", help="the path of tsdb-cli")
    parser.add_argument("corpus", type=Path)
    parser.add_argument("device", choices=["cpu", "gpu", "auto"])
    parser.add_argument("--count", type=int, default=300, help="of queries (default %(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="of the first query; the others count up from it")
    parser.add_argument("--jobs", type=int, default=min(8, os.cpu_count() or 1), help="queries at once")
    arguments = parser.parse_args()

    files = sorted(map(str, arguments.corpus.glob("*.csv.gz")))
    if not files:
        return skip(f"there is no .csv.gz file in {arguments.corpus}; set TSDB_CORPUS to a corpus")
    try:
        duckdb = importlib.import_module("duckdb")
    except ModuleNotFoundError:
        return skip(f"{sys.executable} has no duckdb; install it with pip")
    if arguments.device == "gpu" and "GPU: none" in subprocess.check_output([arguments.cli, "--version"], text=True):
        if os.environ.get("TSDB_REQUIRE_GPU") == "1":
            sys.exit("FAILED: TSDB_REQUIRE_GPU is set, but there is no usable GPU")
        return skip("there is no usable GPU")

    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(arguments.jobs) as pool:
        settings = {"temp_directory": f"{folder}/spill", "autoinstall_known_extensions": False}
        try:
            comparison = Comparison(
                arguments.cli, arguments.device, files, f"{folder}/db", duckdb.connect(config=settings)
            )
        except subprocess.CalledProcessError as error:
            sys.exit(f"FAILED: the import: {error.stderr}")
        results = list(pool.map(comparison.check, range(arguments.seed, arguments.seed + arguments.count)))

    rows, agreed = sum(rows for rows, _ in results), sum(agrees for _, agrees in results)
    print(f"{agreed} of {len(results)} queries, with {rows} rows, agree with DuckDB {duckdb.__version__}")
    return 0 if agreed == len(results) and rows > 0 else 1


if __name__ == "__main__":
    sys.exit(main())
