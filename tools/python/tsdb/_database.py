"""One database, in this process."""

import operator
import os
import threading
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, Self, Unpack

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from . import _native, _results
from ._errors import InvalidError
from ._importing import ImportOption, ImportReport, Path, import_files
from ._reading import Queries, escaped
from ._records import AppendOptions, Coded, Records, records_of
from ._request import METRIC, TAG, Kind, NamesAndTimes, QueryOptions, Request, request_of, zone_of

Device = Literal["auto", "cpu", "gpu"]

_DEVICES = {"auto": 0, "cpu": 1, "gpu": 2}
_READ_ONLY, _BACKGROUND = 1, 2
_OVERWRITE, _SHORTER_RETENTION, _DRY_RUN = 1, 2, 4
_RENAMED = pa.schema(
    [*((name, pa.string()) for name in ("tag", "metric", "new_tag", "new_metric")), ("count", pa.int64())]
)


class Stats(NamedTuple):
    """As tsdb_stats. `chunk_bytes` and the last four add up to `file_bytes`."""

    points: int
    series: int
    segments: int
    chunks: int
    chunk_bytes: int
    file_bytes: int
    tags: int
    metrics: int
    name_bytes: int
    index_bytes: int
    free_bytes: int
    other_bytes: int


class Database(Queries):
    """What `open` gives. Many threads may use it at once, and no call holds the GIL while the library works."""

    def __init__(self, handle: "_native.Handle") -> None:
        self._handle = handle
        # A second close must not return before the first has committed, nor a rollback discard another task's points.
        self._lock = threading.RLock()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        with self._lock:
            try:
                if error is not None:
                    self.rollback()
            finally:
                self.close()

    def close(self) -> None:
        """Commits and closes. If the commit fails, the database stays open with its points, for another try."""
        with self._lock:
            _native.close(self._handle)

    def append(self, *data: Any, **options: Unpack[AppendOptions]) -> None:
        """Adds points, all or none, which queries see after the next commit.

        `append(tag, metric, time, value)` takes arrays, and any of the first three may be one value for all rows.

        `append(table)` takes a pandas DataFrame or whatever Arrow takes for a table. A long one has the columns tag,
        metric, time and value. In a wide one, each column but the time and the tag is a metric. `time`, `value` and
        `tag_column` name other columns, and `tag` and `metric` stand in for one.

        A null or masked value adds no point. Nor does NaN in a DataFrame, while other NaN is stored; `keep_nan`
        overrides both. Integer times count `time_unit`, or nanoseconds, since 1970. Times that state no zone are in
        `tz`, or UTC.
        """
        self._append(records_of(data, options))

    def commit(self) -> None:
        """Stores, durably and at once, all that was appended."""
        _native.commit(self._handle)

    def rollback(self) -> None:
        """Discards all that was appended and is not committed."""
        _native.rollback(self._handle)

    def import_files(self, *paths: Path, check: bool = True, **options: ImportOption) -> ImportReport:
        """Stores files and directories as `tsdb-cli import` does, each file whole or not at all, and commits them.

        The options are that command's, such as `tag_column="room"` and `dry_run=True`. If a file is not stored, this
        goes on with the rest, and then raises RefusedError, which has the report. With `check=False` it returns that.
        """
        return import_files(self._handle, paths, check, options)

    def rename(
        self,
        *,
        to_tag: str | None = None,
        to_metric: str | None = None,
        set_label: Mapping[str, str | None] | None = None,
        overwrite: bool = False,
        shorter_retention: bool = False,
        dry_run: bool = False,
        **selection: Unpack[NamesAndTimes],
    ) -> pa.Table:
        """Commits, and then moves the selected points to other series in one commit, as `tsdb-cli rename` does.

        A label that is set to "" or None is removed. It gives tag, metric, new_tag, new_metric and count for each
        series whose name changed, and raises ClashError if a point would replace a different value.
        """
        request = request_of(Kind.LABELS, selection)
        if not (
            request.tags or request.metrics or any(value.strip() for name, value in request.options if name != "tz")
        ):
            raise InvalidError('rename needs a selection; for every point, give tag="*"')
        labels = tuple(
            text for name, value in (set_label or {}).items() for text in (name, "" if value is None else value)
        )
        flags = _OVERWRITE * bool(overwrite) | _SHORTER_RETENTION * bool(shorter_retention) | _DRY_RUN * bool(dry_run)
        series = _native.rename(self._handle, request, to_tag, to_metric, labels, flags)
        return pa.Table.from_pylist([dict(zip(_RENAMED.names, row, strict=True)) for row in series], _RENAMED)

    def batches(self, rows: int = 1 << 20, **options: Unpack[QueryOptions]) -> pa.RecordBatchReader:
        """As `query`, for a result of any size: batches of so many rows, from one snapshot."""
        if rows < 1:
            raise InvalidError("a batch needs at least one row")
        request, zone = request_of(Kind.QUERY, options), zone_of(options)
        return _results.reader(
            _native.start(self._handle, request), rows, options.get("limit"), zone, request.exact_columns()
        )

    def stats(self) -> Stats:
        """What `tsdb-cli stats` shows. It reads every chunk."""
        return Stats(*np.frombuffer(_native.stats(self._handle), np.uint64).tolist())

    def _ids(self, kind: int, column: Coded, count: int) -> NDArray[np.uint32]:
        """New names get ids in their sorted order, so that names that are selected together are stored together."""
        if count == 0:
            return np.empty(0, np.uint32)
        order = sorted(range(len(column.names)), key=column.names.__getitem__)
        ids = np.empty(len(order), np.uint32)
        ids[order] = np.frombuffer(_native.intern(self._handle, kind, tuple(column.names[i] for i in order)), np.uint32)
        return np.ascontiguousarray(np.broadcast_to(ids[column.codes], count))

    def _append(self, records: Records) -> None:
        hold = _native.hold(self._handle)  # keeps the ids valid from one call to the next
        try:
            count = len(records.values)
            tags, metrics = self._ids(TAG, records.tags, count), self._ids(METRIC, records.metrics, count)
            times, values = np.require(records.times, None, ("C", "A")), np.require(records.values, None, ("C", "A"))
            _native.append(self._handle, tags, metrics, times, values, records.integers)
        finally:
            del hold

    def _has_points(self, kind: int, name: str) -> bool:
        tags, metrics = ((escaped(name),), ()) if kind == TAG else ((), (escaped(name),))
        return bool(self._table(Request(Kind.QUERY, tags, metrics, (("limit", "1"),), globs=True), 1).num_rows)

    def _sole_metric(self, pattern: str) -> str | None:
        count, first = _native.find(self._handle, METRIC, pattern)
        return first if count == 1 else None

    def _partial(self, request: Request, survey: bytes | None) -> bytes:
        return _native.partial(self._handle, request, survey)

    def _table(self, request: Request, limit: int | None) -> pa.Table:
        return _results.table(_native.start(self._handle, request), limit, request.exact_columns())

    def _listing(self, request: Request) -> list[str]:
        names: list[str] = self._table(request, None).column(0).to_pylist()
        return names

    def _histogram(self, request: Request) -> pa.Table:
        return _results.histogram(_native.start(self._handle, request))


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
    if not (0 <= threads < 2**32 and 0 <= memory_bytes < 2**64 and 0 <= gpu_cache_bytes < 2**64):
        raise InvalidError("threads, memory_bytes or gpu_cache_bytes is negative, or too large")
    flags = (_READ_ONLY if read_only else 0) | (_BACKGROUND if background else 0)
    threads, memory_bytes, gpu_cache_bytes = map(operator.index, (threads, memory_bytes, gpu_cache_bytes))
    return Database(_native.open(os.fsencode(path), _DEVICES[name], threads, memory_bytes, gpu_cache_bytes, flags))
