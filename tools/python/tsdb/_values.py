"""Turns columns of numbers into doubles and large integers, as the library takes them, and back."""

import numbers
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from ._arrays import array_of, decoded
from ._errors import InvalidError

# A column named like another and then this has that one's values exactly, where they are integers.
INTEGER_SUFFIX = "_integer"

# Every integer up to this is a double.
_DOUBLE_INTEGER_MAX = 2**53
# Its rows are laid out as tsdb_integer.
INTEGER_TYPE = pa.decimal128(38, 0)
# Doubles and integers in one column. A row's integer, unless it is null, takes the place of its double.
_MIXED = pa.struct([("double", pa.float64()), ("integer", INTEGER_TYPE)])


class Values(NamedTuple):
    doubles: NDArray[np.float64]
    integers: NDArray[np.int64] | None  # the low and the high word of each large one, and else zeros
    present: NDArray[np.bool_] | None  # which rows have a value, or None if all do


def is_numeric(kind: pa.DataType) -> bool:
    tests = pa.types.is_floating, pa.types.is_integer, pa.types.is_boolean, pa.types.is_decimal, pa.types.is_null
    return kind == _MIXED or any(test(kind) for test in tests)


def _doubles(column: pa.Array) -> pa.Array:
    # Arrow finds the nearest double for a text, but not always for a decimal.
    return (column.cast(pa.string()) if pa.types.is_decimal(column.type) else column).cast(pa.float64(), safe=False)


def joined(doubles: pa.Array, integers: pa.Array, what: str) -> pa.Array:
    """One column, of `integers` where they are not null and else of `doubles`. The two must agree."""
    if not is_numeric(doubles.type) or doubles.type == _MIXED or pa.types.is_floating(integers.type):
        raise InvalidError(f"{what} must hold integers, beside a column of doubles")
    try:
        doubles, integers = _doubles(doubles), integers.cast(INTEGER_TYPE)
    except pa.ArrowException as error:
        raise InvalidError(f"{what} cannot be read as integers: {error}") from None
    if not _doubles(integers.drop_null()).equals(doubles.filter(integers.is_valid())):
        raise InvalidError(f"{what} differs from its column of doubles; if you changed that one, drop {what}")
    return pa.StructArray.from_arrays([doubles, integers], fields=list(_MIXED))


def column_of(given: Any, what: str) -> pa.Array:
    """As array_of, but it also takes Python's numbers where no one type of Arrow's holds them all."""
    is_of_objects = isinstance(given, list | tuple | range) or (
        isinstance(getattr(given, "dtype", None), np.dtype) and given.dtype.kind == "O" and given.ndim == 1
    )
    kinds = set(map(type, given)) if is_of_objects else set()
    # Beside other types, Arrow may wrap NumPy's integers round without an error.
    if len(kinds) < 2 or not any(issubclass(kind, np.integer) for kind in kinds):
        try:
            return array_of(given, what)
        except InvalidError:
            if not any(issubclass(kind, numbers.Integral) for kind in kinds):
                raise
    integers = [int(item) if isinstance(item, numbers.Integral) else None for item in given]
    if not all(item is None or -(2**63) <= item < 2**64 for item in integers):
        raise InvalidError(f"{what} has an integer of more than 64 bits; convert it with float")
    doubles = [item if own is None else float(own) for item, own in zip(given, integers, strict=True)]
    # A Series stays one, so that its NaN and NA are still read as missing.
    column = array_of(type(given)(doubles, dtype=object) if hasattr(given, "iloc") else doubles, what)
    return joined(column, pa.array(integers, INTEGER_TYPE), what)


def _large(column: pa.Array, doubles: NDArray[np.float64]) -> NDArray[np.int64] | None:
    """Finds the rows of a column of integers or decimals that a double might round and that 64 bits hold."""
    magnitudes = np.abs(doubles)
    rows = np.flatnonzero(magnitudes >= _DOUBLE_INTEGER_MAX)
    rows = rows[magnitudes[rows] <= 2.0**64]
    if len(rows) == 0:
        return None
    exact = column.take(rows)
    whole = exact.cast(INTEGER_TYPE, safe=False)
    words = np.frombuffer(whole.buffers()[1], np.int64, 2 * len(rows)).reshape(-1, 2)
    fits = (words[:, 1] == 0) | ((words[:, 1] == -1) & (words[:, 0] < 0))
    fits &= np.asarray(pc.equal(whole.cast(exact.type), exact).fill_null(False))
    integers = np.zeros((len(doubles), 2), np.int64)
    integers[rows[fits]] = words[fits]
    return integers


def values_of(given: Any, what: str, keep_nan: bool) -> Values:
    column = decoded(column_of([given] if np.isscalar(given) else given, what))
    if not is_numeric(column.type):
        raise InvalidError(f"{what} has the type {column.type}, and not numbers")
    column, exact = column.flatten() if column.type == _MIXED else (column, column)
    doubles = _doubles(column).to_numpy(zero_copy_only=False)
    integers = _large(exact, doubles) if pa.types.is_integer(exact.type) or pa.types.is_decimal(exact.type) else None
    present = ~np.isnan(doubles) if not keep_nan else np.asarray(column.is_valid()) if column.null_count else None
    return Values(doubles, integers, None if present is None or present.all() else present)


def integers_of(column: pa.Array, large: NDArray[np.int64] | None) -> pa.Array:
    """A result's doubles as exact integers, and null where they are none. `large` is as Values.integers."""
    doubles = column.to_numpy(zero_copy_only=False)
    with np.errstate(invalid="ignore"):
        low = np.where(np.abs(doubles) <= _DOUBLE_INTEGER_MAX, doubles, 0).astype(np.int64)
    # The bits are compared, since -0 is no integer.
    valid = low.astype(np.float64).view(np.int64) == doubles.view(np.int64)
    words = np.stack([low, low >> 63], axis=1)
    if large is not None:
        is_large = large.any(axis=1)
        words[is_large] = large[is_large]
        valid |= is_large
    validity = pa.py_buffer(np.packbits(valid, bitorder="little"))
    return pa.Array.from_buffers(INTEGER_TYPE, len(doubles), [validity, pa.py_buffer(words.reshape(-1))])
