"""Turns arrays and tables into the four columns that the library appends. Loops here are over names, never rows."""

import datetime
import time as clock
import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple, TypedDict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from . import _native
from ._errors import InvalidError
from ._question import nanoseconds

# Every integer up to this is a double.
_EXACT_LIMIT = 2**53


class AppendOptions(TypedDict, total=False):
    tag: Any
    metric: Any
    time: Any
    value: Any
    tag_column: str | Sequence[str] | None
    tz: str | None
    keep_nan: bool


class Coded(NamedTuple):
    names: tuple[str, ...]
    codes: NDArray[Any]  # for each row, or one for all

    def take(self, rows: NDArray[Any]) -> "Coded":
        """Keeps only the names that those rows have."""
        if self.codes.ndim == 0:
            return self
        codes = self.codes[rows]
        used = np.bincount(codes, minlength=len(self.names)) > 0
        return Coded(tuple(self.names[i] for i in np.flatnonzero(used)), (np.cumsum(used, dtype=np.uint32) - 1)[codes])


class Records(NamedTuple):
    tags: Coded
    metrics: Coded
    times: NDArray[np.int64]
    values: NDArray[np.float64]

    def take(self, rows: NDArray[Any]) -> "Records":
        return Records(self.tags.take(rows), self.metrics.take(rows), self.times[rows], self.values[rows])


def _array(given: Any, what: str) -> pa.Array:
    """NaN stays apart from null, which a mask, None or NaT gives."""
    if isinstance(given, pa.ChunkedArray):
        return given.combine_chunks()
    try:
        return given if isinstance(given, pa.Array) else pa.array(given, from_pandas=False)
    except (pa.ArrowException, TypeError) as error:
        raise InvalidError(f"{what} is not a column of one type: {error}") from None


def _names(given: Any, what: str, may_lack: bool = False) -> Coded:
    if isinstance(given, str):
        return Coded((given,), np.zeros((), np.uint32))
    column = _array(given, what)
    column = column if pa.types.is_dictionary(column.type) else column.dictionary_encode()
    names = column.dictionary.cast(pa.string()).to_pylist()
    if (column.null_count or None in names) and not may_lack:
        raise InvalidError(f"{what} has no name in some row")
    codes = column.indices.cast(pa.uint32()).fill_null(len(names)).to_numpy()
    return Coded(tuple(name or "" for name in names) + ("",) * (column.null_count > 0), codes)


def _label_sets(columns: dict[str, Any]) -> Coded:
    coded = {name: _names(column, name, may_lack=True) for name, column in columns.items()}
    joined = np.zeros(len(next(iter(coded.values())).codes), np.int64)
    for column in coded.values():
        _, rows, joined = np.unique(joined * len(column.names) + column.codes, return_index=True, return_inverse=True)
    labels = (
        (text for name, column in coded.items() for text in (name, column.names[column.codes[row]])) for row in rows
    )
    return Coded(tuple(_native.label_set(tuple(texts)) for texts in labels), joined)


def _times(given: Any, zone: str | None) -> NDArray[np.int64]:
    if isinstance(given, str | int | np.generic | datetime.date):
        return np.array(nanoseconds(given, zone, clock.time_ns()), np.int64)  # type: ignore[arg-type]
    if isinstance(given, np.ndarray) and given.dtype.kind == "M":
        given = given.astype(np.promote_types(given.dtype, "M8[s]"), copy=False)
    column = _array(given, "time")
    if column.null_count:
        raise InvalidError("time is missing in some row")
    try:
        if pa.types.is_string(column.type) or pa.types.is_large_string(column.type):
            states_zone = pc.any(pc.match_substring_regex(column, r":\d\d(\.\d+)?(Z|[+-]\d\d(:?\d\d)?)$")).as_py()
            column = column.cast(pa.timestamp("ns", "UTC" if states_zone else None))
        if pa.types.is_date(column.type):
            column = column.cast(pa.timestamp("s"))
        if pa.types.is_timestamp(column.type):
            column = pc.assume_timezone(column, zone) if zone and not column.type.tz else column
            column = column.cast(pa.timestamp("ns", column.type.tz))
        elif len(column) > 0 and not pa.types.is_integer(column.type):
            raise InvalidError(f"time has the type {column.type}; give timestamps, or integers of Unix nanoseconds")
        return np.asarray(column.cast(pa.int64()))
    except pa.ArrowException as error:
        raise InvalidError(f"time cannot be read: {error}") from None


def _is_numeric(kind: pa.DataType) -> bool:
    return any(
        test(kind)
        for test in (
            pa.types.is_floating,
            pa.types.is_integer,
            pa.types.is_boolean,
            pa.types.is_decimal,
            pa.types.is_null,
        )
    )


def _values(given: Any, what: str, keep_nan: bool) -> tuple[NDArray[np.float64], NDArray[np.bool_] | None]:
    """Also gives which rows have a value, or None if all do."""
    column = _array([given] if np.isscalar(given) else given, what)
    if not _is_numeric(column.type):
        raise InvalidError(f"{what} has the type {column.type}, and not numbers")
    doubles = column.cast(pa.float64(), safe=False)
    values = doubles.to_numpy(zero_copy_only=False)
    if pa.types.is_integer(column.type) and (np.abs(values) >= _EXACT_LIMIT).any():
        rounded = pc.sum(pc.not_equal(doubles.cast(column.type, safe=False), column)).as_py()
        if rounded:
            warnings.warn(
                f"{rounded} integers of {what} are rounded, since a double holds only 53 bits",
                RuntimeWarning,
                stacklevel=2,
            )
    present = ~np.isnan(values) if not keep_nan else np.asarray(column.is_valid()) if column.null_count else None
    return values, None if present is None or present.all() else present


def _of_arrays(tags: Coded, metric: Any, time: Any, value: Any, zone: str | None, keep_nan: bool) -> Records:
    metrics, times, (values, present) = _names(metric, "metric"), _times(time, zone), _values(value, "value", keep_nan)
    if any(column.ndim and len(column) != len(values) for column in (tags.codes, metrics.codes, times)):
        raise InvalidError("tag, metric, time and value differ in length")
    records = Records(tags, metrics, np.broadcast_to(times, values.shape), values)
    return records if present is None else records.take(present)


def _of_wide(tags: Coded, time: Any, columns: dict[str, Any], zone: str | None, keep_nan: bool) -> Records:
    texts = [name for name, column in columns.items() if not _is_numeric(column.type)]
    if texts or not columns:
        raise InvalidError(
            f"the columns {texts} hold no numbers; drop them, or name them in tag_column"
            if texts
            else "no column holds values"
        )
    times = _times(time, zone)
    if tags.codes.ndim and len(tags.codes) != len(times):
        raise InvalidError("tag and the table differ in length")
    parts = [_values(column, name, keep_nan) for name, column in columns.items()]
    rows = [np.arange(len(times)) if present is None else np.flatnonzero(present) for _, present in parts]
    every_row = np.concatenate(rows)
    metrics = Coded(tuple(columns), np.repeat(np.arange(len(parts), dtype=np.uint32), [len(own) for own in rows]))
    values = np.concatenate([values[own] for (values, _), own in zip(parts, rows, strict=True)])
    return Records(tags.take(every_row), metrics, times[every_row], values)


def _columns_of(frame: Any) -> tuple[dict[str, Any], list[str]]:
    """Gives the columns, with the levels of a pandas index that have a name or hold times, and those of times."""
    if hasattr(frame, "iloc"):
        frame = frame.to_frame(frame.name or "value") if frame.ndim == 1 else frame
        levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
        items = [(level.name or "time", level) for level in levels if level.name or level.dtype.kind == "M"]
        items += list(frame.items())
        # Text that is missing in pandas is NaN, which only its own conversion takes for null.
        items = [
            (name, column if column.dtype.kind == "f" else pa.array(column, from_pandas=True)) for name, column in items
        ]
    else:
        table = pa.table(frame)
        items = list(zip(table.column_names, table.columns, strict=True))
    columns = {str(name): _array(column, str(name)) for name, column in items}
    if len(columns) < len(items):
        raise InvalidError("two columns, or a column and the index, have the same name")
    return columns, [
        name for name, column in columns.items() if pa.types.is_timestamp(column.type) or pa.types.is_date(column.type)
    ]


def _column_take(columns: dict[str, Any], name: str, option: str) -> Any:
    if name not in columns:
        raise InvalidError(f"there is no column {name!r}; name the {option} with {option}=, among {list(columns)}")
    return columns.pop(name)


def _of_frame(frame: Any, options: AppendOptions) -> Records:
    columns, time_columns = _columns_of(frame)
    zone, keep_nan, tag, keys = (
        options.get("tz"),
        options.get("keep_nan", False),
        options.get("tag"),
        options.get("tag_column"),
    )
    time = _column_take(
        columns,
        options.get("time") or (time_columns[0] if len(time_columns) == 1 and "time" not in columns else "time"),
        "time",
    )
    if tag is not None and (keys is not None or "tag" in columns):
        raise InvalidError("tag is given, and so is a column for it; keep one")
    if tag is None and not isinstance(keys, str | None) and len(keys) > 1:
        tags = _label_sets({key: _column_take(columns, key, "tag_column") for key in keys})
    else:
        key = keys if isinstance(keys, str) else keys[0] if keys else "tag"
        if tag is None and key == "tag" and key not in columns:
            raise InvalidError("the table has no column 'tag'; give tag, or tag_column")
        tags = _names(_column_take(columns, key, "tag_column") if tag is None else tag, "tag")
    metric = options.get("metric")
    if metric is None and "metric" not in columns:
        return _of_wide(tags, time, columns, zone, keep_nan)
    metric = columns.pop("metric") if metric is None else metric
    value = _column_take(
        columns, options.get("value") or (next(iter(columns)) if len(columns) == 1 else "value"), "value"
    )
    if columns:
        raise InvalidError(
            f"a long table has no use for the columns {list(columns)}; drop them, or name them in tag_column"
        )
    return _of_arrays(tags, metric, time, value, zone, keep_nan)


def records_of(data: tuple[Any, ...], options: AppendOptions) -> Records:
    """Takes the arguments of append."""
    if unknown := options.keys() - AppendOptions.__optional_keys__:
        raise TypeError(f"unknown option {min(unknown)!r}")
    if len(data) == 1:
        return _of_frame(data[0], options)
    arrays = [*data, *(options.get(name) for name in ("tag", "metric", "time", "value")[len(data) :])]
    if len(arrays) > 4 or any(array is None for array in arrays):
        raise TypeError("append takes a table, or a tag, a metric, a time and a value")
    return _of_arrays(
        _names(arrays[0], "tag"), arrays[1], arrays[2], arrays[3], options.get("tz"), options.get("keep_nan", True)
    )
