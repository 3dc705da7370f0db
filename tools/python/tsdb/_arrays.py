"""Makes one Arrow array of whatever a user gives for a column."""

from typing import Any

import numpy as np
import pyarrow as pa

from ._errors import InvalidError


def array_of(given: Any, what: str, kind: pa.DataType | None = None) -> pa.Array:
    """A mask, None, NA and NaT give null. So does NaN among pandas' texts or objects; among floats it stays."""
    # Arrow would make a row of each character, and take a set in any order.
    if isinstance(given, str | bytes | set | frozenset | dict):
        raise InvalidError(f"{what} cannot be read as a column, since it is of the type {type(given).__name__}")
    dtype = getattr(given, "dtype", None)
    # Arrow takes no other byte order, and only its later versions convert halves.
    if isinstance(dtype, np.dtype) and (not dtype.isnative or dtype == np.float16):
        given = given.astype(np.float64 if dtype.char == "e" else dtype.newbyteorder("="))
    if not isinstance(given, pa.Array | pa.ChunkedArray):
        is_pandas = type(given).__module__.partition(".")[0] == "pandas"
        try:
            given = pa.array(given, kind, from_pandas=is_pandas and getattr(dtype, "kind", None) != "f")
        except (pa.ArrowException, TypeError, ValueError, OverflowError) as error:
            raise InvalidError(f"{what} cannot be read as a column: {error}") from None
    if isinstance(given, pa.ChunkedArray):
        return given.chunk(0) if given.num_chunks == 1 else given.combine_chunks()
    return given


def decoded(column: pa.Array) -> pa.Array:
    return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
