"""Wraps a cursor's memory as Arrow arrays."""

from __future__ import annotations

import sys
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from . import _native
from ._errors import Error, InvalidError
from ._values import INTEGER_SUFFIX, integers_of

NAME_TYPE = pa.dictionary(pa.int32(), pa.string())

_TIME_TYPE = pa.timestamp("ns", "UTC")
# By tsdb_type. The others hold names.
_TYPES = {2: _TIME_TYPE, 3: pa.int64(), 4: pa.float64(), 5: pa.float64(), 7: pa.float64()}
_MAY_BE_LARGE = {"value", "min", "max", "first", "last", "sum", "increase", "delta"}
_NO_BYTES = pa.py_buffer(b"")

# Which columns of doubles get a second one, of exact integers. A wide table's names do not tell what they hold.
Integers = Literal["none", "named", "all"]


def _buffer(memory: _native.Memory) -> pa.Buffer:
    return pa.foreign_buffer(*memory) if memory else _NO_BYTES


def _array(rows: int, column: _native.Column) -> pa.Array:
    _, kind, validity, data, _, entries, offsets, text = column
    if kind in _TYPES:
        return pa.Array.from_buffers(_TYPES[kind], rows, [validity and _buffer(validity), _buffer(data)])
    names = pa.Array.from_buffers(NAME_TYPE.value_type, entries, [None, _buffer(offsets), _buffer(text)])
    return pa.DictionaryArray.from_buffers(NAME_TYPE, rows, [None, _buffer(data)], names)


def table(
    cursor: _native.Cursor,
    limit: int | None = None,
    integers: Integers = "none",
    metadata: dict[str, str] | None = None,
) -> pa.Table:
    """Takes so many rows, or those that are left."""
    rows, columns = _native.take(cursor, sys.maxsize if limit is None else min(limit, sys.maxsize), integers != "none")
    arrays, names = [_array(rows, column) for column in columns], [column[0] for column in columns]
    for index, (name, _, _, _, large, *_) in enumerate(columns):
        is_wanted = integers == "all" or (integers == "named" and name in _MAY_BE_LARGE)
        if is_wanted and arrays[index].type == pa.float64():
            words = np.frombuffer(_buffer(large), np.int64).reshape(rows, 2) if large else None
            arrays.append(integers_of(arrays[index], words))
            names.append(name + INTEGER_SUFFIX)
    if len(set(names)) < len(names):
        raise InvalidError(f"a column's name ends in {INTEGER_SUFFIX}, and integers would add another of that name")
    return pa.Table.from_arrays(arrays, names, metadata=metadata)


def histogram(cursor: _native.Cursor) -> pa.Table:
    below, above, nan = _native.outside(cursor)
    return table(cursor, metadata={"below": str(below), "above": str(above), "nan": str(nan)})


def in_zone(result: pa.Table, zone: str | None) -> pa.Table:
    """Changes how its times show, and no instant."""
    if zone is not None:
        for index, field in enumerate(result.schema):
            if field.type == _TIME_TYPE:
                result = result.set_column(index, field.name, result.column(index).cast(pa.timestamp("ns", zone)))
    return result


def with_sorted_names(result: pa.Table) -> pa.Table:
    """Gives a table that was put together from others the dictionaries that a cursor's has: sorted, and all used."""
    for index, field in enumerate(result.schema):
        if field.type == NAME_TYPE:
            column = result.column(index).combine_chunks()
            used = column.dictionary.take(column.indices.unique()).sort()
            places = pc.index_in(column.dictionary, used).take(column.indices)
            result = result.set_column(index, field.name, pa.DictionaryArray.from_arrays(places, used))
    return result


class _Batches:
    """Not a generator, which after an exception would end as if the result were whole."""

    def __init__(
        self, cursor: _native.Cursor, rows: int, limit: int | None, zone: str | None, integers: Integers
    ) -> None:
        self._cursor: _native.Cursor | None = cursor
        self._rows, self._left, self._zone = rows, sys.maxsize if limit is None else limit, zone
        self._integers = integers

    def __iter__(self) -> _Batches:
        return self

    def __next__(self) -> pa.RecordBatch:
        if self._left == 0:
            self._cursor = None
            raise StopIteration
        cursor, self._cursor = self._cursor, None
        if cursor is None:
            raise Error("an earlier batch failed, or another thread is reading one")
        taken = in_zone(table(cursor, min(self._rows, self._left), self._integers), self._zone)
        if taken.num_rows == 0:
            self._left = 0
            raise StopIteration
        batch = taken.to_batches()[0]
        self._cursor, self._left = cursor, self._left - batch.num_rows
        return batch


def reader(
    cursor: _native.Cursor, rows: int, limit: int | None, zone: str | None, integers: Integers
) -> pa.RecordBatchReader:
    schema = in_zone(table(cursor, 0, integers), zone).schema
    return pa.RecordBatchReader.from_batches(schema, _Batches(cursor, rows, limit, zone, integers))
