"""Turns arrays and tables into the columns that the library appends. Loops here are over names, never rows."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple, TypedDict

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from . import _native
from ._arrays import array_of, decoded
from ._errors import InvalidError
from ._times import Unit, times_of
from ._values import INTEGER_SUFFIX, INTEGER_TYPE, column_of, is_numeric, joined, values_of

_FIELDS = "tag", "metric", "time", "value"
# A column of a wide result with several tags. See TSDB_READ_WIDE.
_TAGGED_NAME = re.compile(r'("(?:[^"]|"")*"|[^"].*?)::(.+)', re.DOTALL)
_QUOTED_PART = re.compile(r'"((?:[^"]|"")*)"')


class AppendOptions(TypedDict, total=False):
    tag: Any
    metric: Any
    time: Any
    value: Any
    tag_column: str | Sequence[str] | None
    tz: str | None
    time_unit: Unit | None
    keep_nan: bool | None


class Coded(NamedTuple):
    names: tuple[str, ...]
    codes: NDArray[Any]  # for each row, or one for all

    def take(self, rows: NDArray[Any] | slice) -> "Coded":
        """Keeps only the names that those rows have, so that no name is stored without points."""
        if self.codes.ndim == 0:
            return self
        codes, used = self.codes[rows], np.zeros(len(self.names), np.bool_)
        used[codes] = True
        if used.all():
            return Coded(self.names, codes)
        return Coded(tuple(self.names[i] for i in np.flatnonzero(used)), (np.cumsum(used, dtype=np.uint32) - 1)[codes])


class Records(NamedTuple):
    tags: Coded
    metrics: Coded
    times: NDArray[np.int64]
    values: NDArray[np.float64]
    integers: NDArray[np.int64] | None  # as in Values

    def take(self, rows: NDArray[Any]) -> "Records":
        integers = None if self.integers is None else self.integers[rows]
        return Records(self.tags.take(rows), self.metrics.take(rows), self.times[rows], self.values[rows], integers)


def _names(given: Any, what: str, may_lack: bool = False) -> Coded:
    if isinstance(given, str):
        return Coded((given,), np.zeros((), np.uint32))
    column = array_of(given, what)
    try:
        column = column if pa.types.is_dictionary(column.type) else column.dictionary_encode()
        names = column.dictionary.cast(pa.large_string()).fill_null("").to_numpy(zero_copy_only=False)
    except pa.ArrowException as error:
        raise InvalidError(f"{what} cannot be read as names: {error}") from None
    codes = column.indices.cast(pa.uint32()).fill_null(len(names)).to_numpy()
    coded = Coded((*names, "") if column.null_count else tuple(names), codes).take(slice(None))
    if "" in coded.names and not may_lack:
        raise InvalidError(f"{what} has no name in some row")
    return coded


def _label_sets(columns: dict[str, pa.Array]) -> Coded:
    coded = {name: _names(column, name, may_lack=True) for name, column in columns.items()}
    keys: NDArray[np.intp] = np.zeros(len(next(iter(coded.values())).codes), np.intp)
    for column in coded.values():
        _, rows, keys = np.unique(keys * len(column.names) + column.codes, return_index=True, return_inverse=True)
    labels = (
        (text for name, column in coded.items() for text in (name, column.names[column.codes[row]])) for row in rows
    )
    return Coded(tuple(_native.label_set(tuple(texts)) for texts in labels), keys)


def _of_long(tags: Coded, metrics: Coded, times: NDArray[np.int64], value: Any, keep_nan: bool) -> Records:
    values, integers, present = values_of(value, "value", keep_nan)
    for what, column in ("tag", tags.codes), ("metric", metrics.codes), ("time", times):
        if column.ndim and len(column) != len(values):
            raise InvalidError(f"{what} and value differ in length: {len(column)} and {len(values)}")
    records = Records(tags, metrics, times if times.ndim else np.full(len(values), times), values, integers)
    return records if present is None else records.take(present)


def _series_of(name: str) -> tuple[str, ...]:
    if not (parts := _TAGGED_NAME.fullmatch(name)):
        raise InvalidError(
            f"the table has no column 'tag', and {name!r} is not named tag::metric; give tag, or tag_column"
        )
    return tuple(
        own[1].replace('""', '"') if (own := _QUOTED_PART.fullmatch(part)) else part for part in parts.groups()
    )


def _of_wide(tags: Coded | None, times: NDArray[np.int64], columns: dict[str, pa.Array], keep_nan: bool) -> Records:
    """Without tags, the columns' names have them."""
    if not columns:
        raise InvalidError("no column holds values")
    series = [_series_of(name) for name in columns] if tags is None else [("", name) for name in columns]
    if texts := [name for name, column in columns.items() if not is_numeric(column.type)]:
        raise InvalidError(f"the columns {texts} hold no numbers; drop them, or name them in tag_column")
    if tags is not None and tags.codes.ndim and len(tags.codes) != len(times):
        raise InvalidError("tag and the table differ in length")
    parts = [values_of(column, name, keep_nan) for name, column in columns.items()]
    rows = [np.arange(len(times)) if present is None else np.flatnonzero(present) for _, _, present in parts]
    every_row = np.concatenate(rows)
    sources = np.repeat(np.arange(len(parts), dtype=np.uint32), [len(own) for own in rows])
    tags = Coded(tuple(tag for tag, _ in series), sources).take(slice(None)) if tags is None else tags.take(every_row)
    metrics = Coded(tuple(metric for _, metric in series), sources).take(slice(None))
    values = np.concatenate([part.doubles[own] for part, own in zip(parts, rows, strict=True)])
    integers = None
    if any(part.integers is not None for part in parts):
        zeros = np.zeros((len(times), 2), np.int64)
        words = (zeros if part.integers is None else part.integers for part in parts)
        integers = np.concatenate([part[own] for part, own in zip(words, rows, strict=True)])
    return Records(tags, metrics, times[every_row], values, integers)


def _items_of_pandas(frame: Any) -> list[tuple[Any, Any]]:
    """The index counts as columns. Only plain row numbers are left out: any other level may tell series apart."""
    frame = frame.to_frame("value" if frame.name is None else frame.name) if frame.ndim == 1 else frame
    if frame.columns.nlevels > 1:
        raise InvalidError("the columns have several levels; stack all but that of the metrics")
    items = []
    for number in range(frame.index.nlevels):
        level = frame.index.get_level_values(number)
        if level.name is not None or level.dtype.kind == "M":
            items.append(("time" if level.name is None else level.name, level))
        elif frame.index.nlevels > 1 or (level.dtype.kind not in "iu" and len(level) > 0):
            raise InvalidError("the index has a level with no name; name it with rename_axis, or drop it")
    return items + list(frame.items())


def _columns_of(frame: Any) -> dict[str, Any]:
    if hasattr(frame, "iloc"):
        items = _items_of_pandas(frame)
    elif isinstance(frame, dict):
        items = list(frame.items())
    else:
        try:
            table = pa.table(frame)
        except (TypeError, ValueError) as error:
            raise TypeError(f"append takes a table, or a tag, a metric, a time and a value: {error}") from None
        items = list(zip(table.column_names, table.columns, strict=True))
    columns = {str(name): column for name, column in items}
    if len(columns) < len(items):
        raise InvalidError("two columns, or a column and the index, have the same name")
    return columns


def _column_take(columns: dict[str, pa.Array], name: Any, option: str) -> pa.Array:
    if not isinstance(name, str | int):
        raise TypeError(f"with a table, {option} is the name of a column")
    if str(name) not in columns:
        raise InvalidError(f"there is no column {name!r}; choose one of {list(columns)} with {option}=")
    return columns.pop(str(name))


def _time_take(columns: dict[str, pa.Array], name: Any) -> str:
    """By default the column named time, or else the only one of timestamps."""
    if name is None:
        dated = [key for key, own in columns.items() if pa.types.is_timestamp(own.type) or pa.types.is_date(own.type)]
        name = dated[0] if len(dated) == 1 and "time" not in columns else "time"
    _column_take(columns, name, "time")
    return str(name)


def _tags_take(columns: dict[str, pa.Array], tag: Any, keys: str | Sequence[str] | None) -> Coded | None:
    if tag is not None:
        if keys is not None or "tag" in columns:
            raise InvalidError("tag is given, and so is a column for it; keep one")
        return _names(tag, "tag")
    if not keys and "tag" not in columns:
        return None
    keys = [keys] if isinstance(keys, str) else keys or ["tag"]
    chosen = {str(key): _column_take(columns, key, "tag_column") for key in keys}
    return _label_sets(chosen) if len(chosen) > 1 else _names(chosen[str(keys[0])], "tag")


def _of_table(table: Any, options: AppendOptions) -> Records:
    given, keys = _columns_of(table), options.get("tag_column") or ()
    naming = {"tag", "metric", *map(str, [keys] if isinstance(keys, str) else keys)}
    columns = {
        name: array_of(column, name) if name in naming else column_of(column, name) for name, column in given.items()
    }
    if len(set(map(len, columns.values()))) > 1:
        raise InvalidError("the columns differ in length")
    # Pandas has no other mark for a missing float.
    keep_nan = not hasattr(table, "iloc") if options.get("keep_nan") is None else bool(options["keep_nan"])
    times = times_of(given[_time_take(columns, options.get("time"))], options.get("tz"), options.get("time_unit"))
    tags = _tags_take(columns, options.get("tag"), options.get("tag_column"))
    metric, value = options.get("metric"), options.get("value")
    if metric is None and "metric" not in columns:
        if value is not None:
            raise InvalidError("value needs metric, or a column of that name")
        for name in [name for name, column in columns.items() if column.type == INTEGER_TYPE]:
            if (own := name.removesuffix(INTEGER_SUFFIX)) != name and own in columns:
                columns[own] = joined(columns[own], columns.pop(name), name)
        return _of_wide(tags, times, {name: decoded(column) for name, column in columns.items()}, keep_nan)
    if tags is None:
        raise InvalidError("the table has no column 'tag'; give tag, or tag_column")
    if isinstance(metric, str) and metric in columns and not is_numeric(columns[metric].type):
        raise InvalidError(f"metric is a name for all rows, not a column; rename the column {metric!r} to 'metric'")
    metrics = _names(columns.pop("metric") if metric is None else metric, "metric")
    if value is None:
        value = next(iter(columns)) if len(columns) == 1 else "value"
    values = _column_take(columns, value, "value")
    if f"{value}{INTEGER_SUFFIX}" in columns:
        values = joined(values, columns.pop(f"{value}{INTEGER_SUFFIX}"), f"{value}{INTEGER_SUFFIX}")
    if columns:
        raise InvalidError(f"a long table has no use for {list(columns)}; drop them, or name them in tag_column")
    return _of_long(tags, metrics, times, values, keep_nan)


def records_of(data: tuple[Any, ...], options: AppendOptions) -> Records:
    """Takes the arguments of append."""
    if unknown := options.keys() - AppendOptions.__optional_keys__:
        raise TypeError(f"unknown option {min(unknown)!r}")
    if len(data) == 1 and not isinstance(data[0], str):
        return _of_table(data[0], options)
    if misplaced := options.keys() & {*_FIELDS[: len(data)], "tag_column"}:
        raise TypeError(f"{min(misplaced)} is given twice, or needs a table")
    arrays: list[Any] = [*data, *(options.get(name) for name in _FIELDS[len(data) :])]
    if len(arrays) > len(_FIELDS) or any(array is None for array in arrays):
        raise TypeError("append takes a table, or a tag, a metric, a time and a value")
    tag, metric, time, value = arrays
    times = times_of(time, options.get("tz"), options.get("time_unit"))
    return _of_long(_names(tag, "tag"), _names(metric, "metric"), times, value, options.get("keep_nan") in (None, True))
