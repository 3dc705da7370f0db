"""Wraps a cursor's memory as Arrow arrays."""

from __future__ import annotations

from collections.abc import Iterator

import pyarrow as pa

from . import _native

ALL_ROWS = 2**64 - 1
NAME_TYPE = pa.dictionary(pa.int32(), pa.string())

# By tsdb_type. The others hold names.
_TYPES = {2: pa.timestamp("ns", "UTC"), 3: pa.int64(), 4: pa.float64(), 5: pa.float64()}
_NO_BYTES = pa.py_buffer(b"")


def _buffer(memory: _native.Memory) -> pa.Buffer:
    return pa.foreign_buffer(*memory) if memory else _NO_BYTES


def _array(rows: int, column: _native.Column) -> pa.Array:
    _, kind, validity, data, entries, offsets, text = column
    if kind in _TYPES:
        return pa.Array.from_buffers(_TYPES[kind], rows, [validity and _buffer(validity), _buffer(data)])
    names = pa.Array.from_buffers(pa.string(), entries, [None, _buffer(offsets), _buffer(text)])
    return pa.DictionaryArray.from_buffers(NAME_TYPE, rows, [None, _buffer(data)], names)


def take(cursor: _native.Cursor, least_rows: int, limit: int | None) -> pa.RecordBatch:
    rows, columns = _native.take(cursor, least_rows if limit is None else min(least_rows, limit))
    rows = rows if limit is None else min(rows, limit)
    return pa.RecordBatch.from_arrays([_array(rows, column) for column in columns], [column[0] for column in columns])


def table(cursor: _native.Cursor, limit: int | None = None) -> pa.Table:
    return pa.Table.from_batches([take(cursor, ALL_ROWS, limit)])


def histogram(cursor: _native.Cursor) -> pa.Table:
    bins = table(cursor)
    return bins.replace_schema_metadata(
        dict(zip(("below", "above", "nan"), map(str, _native.outside(cursor)), strict=True))
    )


def reader(cursor: _native.Cursor, least_rows: int, limit: int | None) -> pa.RecordBatchReader:
    def batches(left: int | None) -> Iterator[pa.RecordBatch]:
        while (batch := take(cursor, least_rows, left)).num_rows > 0:
            left = None if left is None else left - batch.num_rows
            yield batch

    return pa.RecordBatchReader.from_batches(take(cursor, 0, None).schema, batches(limit))
