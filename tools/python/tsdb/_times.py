"""Turns times of every kind, alone or as a column, into Unix nanoseconds. One that states no zone is in `zone`."""

import contextlib
import datetime
import operator
import re
import time as clock
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from . import _native
from ._arrays import array_of, decoded
from ._errors import InvalidError, warn

# A string is as in the CLI, and an integer is Unix nanoseconds.
Time = str | int | np.integer[Any] | np.datetime64 | datetime.date
Unit = Literal["s", "ms", "us", "ns"]

_UNITS = {"s": 10**9, "ms": 10**6, "us": 10**3, "ns": 1}
_INT64 = range(-(2**63), 2**63)
# 1980 and 2100 in Unix seconds. As in the CLI, a number is between them in one unit at most.
_LIKELY_SECONDS = 315532800, 4102444800
_ENDS_IN_ZONE = r":\d\d(\.\d+)?(Z|[+-]\d\d(:?\d\d)?)$"
_OUT_OF_RANGE = "a time is outside the years 1677 to 2262, or finer than a nanosecond"


def arrow_zone(zone: str) -> str:
    """Checks a zone, and spells an offset in the one way that Arrow and pandas both read."""
    _native.localize(np.empty(0, np.int64), zone)
    offset = re.fullmatch(r"([+-]\d\d):?(\d\d)?", zone)
    return f"{offset[1]}:{offset[2] or '00'}" if offset else zone


def _in_nanoseconds(given: NDArray[np.datetime64]) -> NDArray[np.datetime64]:
    """NumPy truncates in silence, and its older versions wrap too. The way back shows both."""
    with contextlib.suppress(OverflowError):
        times = given.astype("M8[ns]", copy=False)
        if times is given or not np.any((times.astype(given.dtype) != given) & ~np.isnat(given)):
            return times
    raise InvalidError(_OUT_OF_RANGE)


def nanoseconds(given: Time, zone: str | None, now: int) -> int:
    if isinstance(given, np.datetime64):
        given = str(_in_nanoseconds(np.array([given]))[0])
    if isinstance(given, str | datetime.date):
        try:
            return _native.parse_time(given if isinstance(given, str) else given.isoformat(), zone, now)
        except ValueError as error:
            raise InvalidError(str(error)) from None
    if isinstance(given, bool) or not isinstance(given, int | np.integer):
        raise TypeError(f"a time is a string, a date, a datetime or an integer of nanoseconds, not {given!r}")
    if int(given) not in _INT64:
        raise InvalidError(_OUT_OF_RANGE)
    return int(given)


def _of_integers(counts: NDArray[np.int64], unit: Unit | None) -> NDArray[np.int64]:
    if unit == "ns" or len(counts) == 0 or (unit is None and counts[0] >= _LIKELY_SECONDS[0] * _UNITS["s"]):
        return counts
    least, most = int(counts.min()), int(counts.max())
    if unit is not None:
        if least * _UNITS[unit] not in _INT64 or most * _UNITS[unit] not in _INT64:
            raise InvalidError(f"{_OUT_OF_RANGE}; is time_unit right?")
        return counts * _UNITS[unit]
    for name, length in _UNITS.items():
        if _LIKELY_SECONDS[0] * _UNITS["s"] <= least * length <= most * length < _LIKELY_SECONDS[1] * _UNITS["s"]:
            warn(f"the times are stored as nanoseconds, in 1970, though they look like {name}; give time_unit")
    return counts


def _localized(readings: NDArray[np.int64], zone: str) -> NDArray[np.int64]:
    times = readings.copy()
    if fault := _native.localize(times, zone):
        row, why = fault
        reading = np.datetime_as_string(readings.view("M8[ns]")[row], unit="s")
        raise InvalidError(f"the time {reading} {why} of {zone}; give times that state their offset")
    return times


def _column(given: Any) -> pa.Array:
    if isinstance(given, np.ndarray) and given.dtype.kind == "M":
        return array_of(_in_nanoseconds(given), "time")
    column = decoded(array_of(given, "time"))
    is_of_objects = isinstance(given, list | tuple) or str(getattr(given, "dtype", None)) == "object"
    are_timestamps = is_of_objects and pa.types.is_timestamp(column.type) and not column.null_count
    if not are_timestamps or not isinstance(next(iter(given)), datetime.datetime):
        return column
    # Arrow would take the first time's word on whether all have zones, and cut pandas' times to microseconds.
    zones = set(map(type, map(operator.attrgetter("tzinfo"), given)))
    if type(None) in zones and len(zones) > 1:
        raise InvalidError("some times state a zone, and some do not")
    return array_of(given, "time", pa.timestamp("ns", column.type.tz))


def _of_column(column: pa.Array, zone: str | None, unit: Unit | None) -> NDArray[np.int64]:
    if pa.types.is_integer(column.type) or len(column) == 0:
        return _of_integers(np.asarray(column.cast(pa.int64())) if len(column) else np.empty(0, np.int64), unit)
    if str(column.type) in ("string", "large_string", "string_view"):
        column = column.cast(pa.large_string())
        states_zone = pc.any(pc.match_substring_regex(column, _ENDS_IN_ZONE)).as_py()
        column = column.cast(pa.timestamp("ns", "UTC" if states_zone else None))
    elif pa.types.is_date(column.type):
        column = column.cast(pa.timestamp("s"))
    elif not pa.types.is_timestamp(column.type):
        raise InvalidError(f"time has the type {column.type}; give timestamps, or integers")
    times: NDArray[np.int64] = np.asarray(column.cast(pa.timestamp("ns", column.type.tz)).cast(pa.int64()))
    return _localized(times, zone) if zone and not column.type.tz else times


def times_of(given: Any, zone: str | None, unit: Unit | None) -> NDArray[np.int64]:
    """One time gives an array of no dimensions."""
    if unit is not None and unit not in _UNITS:
        raise InvalidError(f"time_unit is {unit!r}; choose s, ms, us or ns")
    if isinstance(given, str):
        return np.array(nanoseconds(given, zone, clock.time_ns()), np.int64)
    if isinstance(given, int | float | np.generic | datetime.date):
        return times_of(np.array([given]), zone, unit).reshape(())
    column = _column(given)
    if column.null_count:
        raise InvalidError("time is missing in some row")
    try:
        return _of_column(column, zone, unit)
    except pa.ArrowException as error:
        raise InvalidError(f"time cannot be read: {error}") from None
