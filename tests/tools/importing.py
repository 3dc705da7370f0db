"""Runs tsdb-cli import on a text, for the tests of what it detects."""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

SKIPPED = 77


@dataclass
class Outcome:
    code: int
    messages: str
    points: list  # of (tag, metric, time, value), with the time in RFC 3339 and the value as it prints


def run(*arguments, **more):
    return subprocess.run([sys.argv[1], *map(str, arguments)], capture_output=True, check=False, **more)


def points_of(db):
    if not db.exists():
        return []
    result = run("query", db, "--format", "json")
    assert result.returncode == 0, result.stderr
    rows = (json.loads(line, parse_float=str, parse_int=str) for line in result.stdout.splitlines())
    return [(row["tag"], row["metric"], row["time"], row["value"]) for row in rows]


def imported(content, *options, name="log.csv", piped=False):
    data = content.encode() if isinstance(content, str) else content
    with tempfile.TemporaryDirectory() as folder:
        file, db = Path(folder, name), Path(folder, "db")
        file.write_bytes(data)
        result = run("import", db, "-", *options, input=data) if piped else run("import", db, file, *options)
        return Outcome(result.returncode, result.stderr.decode(), points_of(db))


def rows(count, row):
    """Rows of Unix times, a second apart."""
    return "".join(row(1700000000 + i) + "\n" for i in range(count))
