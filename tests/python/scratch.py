"""A test case with a database of its own."""

import subprocess
import sys
import tempfile
import unittest
import warnings
from pathlib import Path

import numpy as np
import pyarrow as pa

import tsdb

SECOND = 10**9
NOON = 1709294400 * SECOND  # 2024-03-01T12:00:00Z
# Only keeps a broken test from hanging the suite.
PATIENCE_SECONDS = 120


def bits(values):
    return np.asarray(values, np.float64).view(np.uint64).tolist()


def rows(table):
    """As tuples, with times as integers."""
    columns = [column.cast(pa.int64()) if pa.types.is_timestamp(column.type) else column for column in table.columns]
    return list(zip(*(column.to_pylist() for column in columns), strict=True))


class ScratchCase(unittest.TestCase):
    def setUp(self):
        self.enterContext(warnings.catch_warnings())
        warnings.simplefilter("error", RuntimeWarning)
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.path = self.folder / "db"
        self.db = self.enterContext(tsdb.open(self.path, device="cpu"))

    def stored(self, *data, **options):
        """What an empty database holds after this append."""
        with tempfile.TemporaryDirectory() as folder, tsdb.open(folder, device="cpu") as db:
            db.append(*data, **options)
            db.commit()
            return rows(db.query())

    def refused(self, message, *data, error=tsdb.InvalidError, **options):
        with self.assertRaisesRegex(error, message):
            self.db.append(*data, **options)
        self.db.commit()
        self.assertEqual(self.db.query().num_rows, 0)

    def cli(self, command, *arguments, code=0):
        ended = subprocess.run(["tsdb-cli", command, self.path, *arguments], capture_output=True, text=True)
        self.assertEqual(ended.returncode, code, ended.stderr)
        return ended

    def script(self, text):
        """Runs a program in the scratch folder, and gives what it prints."""
        ended = subprocess.run(
            [sys.executable, "-c", text], cwd=self.folder, capture_output=True, text=True, timeout=PATIENCE_SECONDS
        )
        self.assertEqual((ended.returncode, ended.stderr), (0, ""))
        return ended.stdout
