"""One database, in this process."""

import os
from typing import Any, Literal, Self, Unpack

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from . import _native, _results
from ._errors import InvalidError
from ._question import METRIC, TAG, QueryOptions, Question, query_question
from ._reading import Queries
from ._records import AppendOptions, Coded, Records, records_of

Device = Literal["auto", "cpu", "gpu"]

_DEVICES = {"auto": 0, "cpu": 1, "gpu": 2}
_READ_ONLY, _BACKGROUND = 1, 2


class Database(Queries):
    """What `open` gives. Many threads may use it at once, and no call holds the GIL while the library works."""

    def __init__(self, handle: "_native.Handle", read_only: bool) -> None:
        self._handle, self._may_commit = handle, not read_only

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Commits and closes. If the commit fails, the database stays open with its points, for another try."""
        if self._may_commit:
            self.commit()
        self._may_commit = False
        _native.close(self._handle)

    def append(self, *data: Any, **options: Unpack[AppendOptions]) -> None:
        """Adds points, all or none, which queries see after the next commit.

        `append(tag, metric, time, value)` takes arrays, and any of the first three may be one value for all rows.

        `append(table)` takes a pandas DataFrame or whatever Arrow takes for a table. A long one has the columns tag,
        metric, time and value. In a wide one, each column but the time and the tag is a metric. `time`, `value` and
        `tag_column` name other columns, and `tag` and `metric` stand in for one. NaN in a table is a missing value,
        unless `keep_nan`.

        Integer times are Unix nanoseconds. Timestamps with no zone are in `tz`, or UTC.
        """
        self._append(records_of(data, options))

    def commit(self) -> None:
        """Stores, durably and at once, all that was appended."""
        _native.commit(self._handle)

    def batches(self, rows: int = 1 << 20, **options: Unpack[QueryOptions]) -> pa.RecordBatchReader:
        """As `query`, for a result of any size: batches of about so many rows, from one snapshot."""
        return _results.reader(_native.start(self._handle, query_question(options)), max(rows, 1), options.get("limit"))

    def _ids(self, kind: int, column: Coded, count: int) -> NDArray[np.uint32]:
        ids = np.frombuffer(_native.intern(self._handle, kind, column.names), np.uint32)
        return np.ascontiguousarray(np.broadcast_to(ids[column.codes], count))

    def _append(self, records: Records) -> None:
        if count := len(records.values):
            tags, metrics = self._ids(TAG, records.tags, count), self._ids(METRIC, records.metrics, count)
            _native.append(
                self._handle,
                tags,
                metrics,
                np.require(records.times, None, "CA"),
                np.require(records.values, None, "CA"),
            )

    def _has(self, kind: int, name: str) -> bool:
        return _native.find(self._handle, kind, name) == (1, name)

    def _partial(self, question: Question, survey: bytes | None) -> bytes:
        return _native.partial(self._handle, question, survey)

    def _table(self, question: Question, limit: int | None) -> pa.Table:
        return _results.table(_native.start(self._handle, question), limit)

    def _histogram(self, question: Question) -> pa.Table:
        return _results.histogram(_native.start(self._handle, question))


def open(
    path: str | os.PathLike[str],
    *,
    device: Device | None = None,
    read_only: bool = False,
    background: bool = False,
    threads: int = 0,
    memory_bytes: int = 0,
    gpu_cache_bytes: int = 0,
) -> Database:
    """Opens the database in a directory, and creates it unless `read_only`.

    The device is by default that of $TSDB_DEVICE, or "auto". With `background`, a thread merges commits. The numbers
    are those of tsdb_options, where 0 is the default.
    """
    name = device or os.environ.get("TSDB_DEVICE") or "auto"
    if name not in _DEVICES:
        raise InvalidError(f"the device is {name!r}; choose auto, gpu or cpu")
    if min(threads, memory_bytes, gpu_cache_bytes) < 0:
        raise InvalidError("threads, memory_bytes and gpu_cache_bytes cannot be negative")
    flags = _READ_ONLY * read_only | _BACKGROUND * background
    return Database(
        _native.open(os.fsencode(path), _DEVICES[name], threads, memory_bytes, gpu_cache_bytes, flags), read_only
    )
