"""Turns the options of a query, which are named as the CLI's are, into what the library takes."""

import datetime
import enum
import math
import operator
import time
from collections.abc import Iterable, Sequence
from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np
import pyarrow as pa

from . import _native
from ._errors import InvalidError

TAG, METRIC = 0, 1
AXES_MAX = 8

Names = str | Iterable[str]
# A string is as in the CLI, and an integer is Unix nanoseconds.
Time = str | int | np.integer[Any] | np.datetime64 | datetime.date
Range = tuple[float, float]


class Selection(TypedDict, total=False):
    tag: Names | None
    metric: Names | None
    match: str | None
    from_: Time | None
    to: Time | None
    tz: str | None


class QueryOptions(Selection, total=False):
    limit: int | None
    latest: bool
    agg: Names | None
    by: Names | None
    every: str | None
    closed: Literal["left", "right"] | None
    fill: Literal["none", "null", "zero", "previous", "linear"] | None


class HistogramOptions(Selection, total=False):
    bins: int | Sequence[int] | None
    range: Range | Sequence[Range | None] | None
    every: str | None


class Verb(enum.IntEnum):
    READ = 0
    SERIES = 1
    AGGREGATE = 2
    HISTOGRAM = 3


class Question(NamedTuple):
    """native/question.c reads the fields in this order."""

    verb: Verb
    tags: tuple[str, ...]
    metrics: tuple[str, ...]
    match: str | None
    from_: int | None
    to: int | None
    limit: int = 0
    latest: bool = False
    aggregates: str | None = None
    by: str | None = None
    every: str | None = None
    zone: str | None = None
    closed: str | None = None
    fill: str | None = None
    axes: tuple[tuple[int, float, float], ...] = ()


def nanoseconds(given: Time, zone: str | None, now: int) -> int:
    """A time that states no offset is in the zone, but NumPy's are in UTC."""
    if isinstance(given, np.datetime64):
        if np.isnat(given):
            raise InvalidError("the time is NaT")
        given = f"{np.datetime_as_string(given.astype(np.promote_types(given.dtype, 'M8[s]')))}Z"
    if not isinstance(given, str | datetime.date):
        return operator.index(given)
    try:
        return _native.parse_time(given if isinstance(given, str) else given.isoformat(), zone, now)
    except ValueError as error:
        raise InvalidError(str(error)) from None


def _names(given: Names | None, option: str) -> tuple[str, ...]:
    names = () if given is None else (given,) if isinstance(given, str) else tuple(given)
    # To the library no names are all names, which an empty list seldom means.
    if given is not None and not names:
        raise InvalidError(f"{option} is empty; give a name, or leave it out")
    return names


def _selected(verb: Verb, options: Selection, known: frozenset[str]) -> Question:
    if unknown := options.keys() - known:
        raise TypeError(f"unknown option {min(unknown)!r}; the options are {', '.join(sorted(known))}")
    now, zone = time.time_ns(), options.get("tz")
    start, end = (
        None if given is None else nanoseconds(given, zone, now) for given in (options.get("from_"), options.get("to"))
    )
    if start is not None and end is not None and start > end:
        raise InvalidError("from_ is after to; swap them")
    return Question(
        verb,
        _names(options.get("tag"), "tag"),
        _names(options.get("metric"), "metric"),
        options.get("match"),
        start,
        end,
    )


def series_question(options: Selection) -> Question:
    return _selected(Verb.SERIES, options, Selection.__optional_keys__)


def query_question(options: QueryOptions) -> Question:
    """A limit is also for the caller to apply, since the library has none for aggregates and takes 0 for all."""
    question = _selected(Verb.READ, options, QueryOptions.__optional_keys__)
    limit, every = options.get("limit"), options.get("every")
    if limit is not None and operator.index(limit) < 0:
        raise InvalidError("limit is negative")
    for option, needed in ("by", "agg"), ("every", "agg"), ("closed", "every"), ("fill", "every"):
        if options.get(option) is not None and options.get(needed) is None:
            raise InvalidError(f"{option} needs {needed}")
    if options.get("agg") is None:
        return question._replace(limit=0 if limit is None else max(int(limit), 1), latest=options.get("latest", False))
    if options.get("latest"):
        raise InvalidError("latest gives points, which agg does not; drop latest, and add last to agg")
    return question._replace(
        verb=Verb.AGGREGATE,
        aggregates=",".join(_names(options.get("agg"), "agg")),
        by=",".join(_names(options.get("by"), "by")) or None,
        every=every,
        zone=options.get("tz") if every else None,
        closed=options.get("closed"),
        fill=options.get("fill"),
    )


def _for_each_axis(given: Any, is_single: bool, count: int, option: str) -> list[Any]:
    items = [given] * count if is_single else list(given)
    if len(items) != count:
        raise InvalidError(f"{option} has {len(items)} entries for {count} metrics; give one for each")
    return items


def histogram_question(options: HistogramOptions) -> Question:
    question = _selected(Verb.HISTOGRAM, options, HistogramOptions.__optional_keys__)
    count, every = max(len(question.metrics), 1), options.get("every")
    bins, ranges = options.get("bins"), options.get("range")
    if count > AXES_MAX:
        raise InvalidError(f"a histogram takes at most {AXES_MAX} metrics, not {count}")
    is_one_range = ranges is None or (len(ranges) == 2 and all(np.isscalar(edge) for edge in ranges))
    axes = []
    for number, edges in zip(
        _for_each_axis(bins, np.ndim(bins) == 0, count, "bins"),
        _for_each_axis(ranges, is_one_range, count, "range"),
        strict=True,
    ):
        low, high = (math.nan, math.nan) if edges is None else edges
        if (number is not None and number < 1) or (edges is not None and not low < high):
            raise InvalidError("an axis needs at least one bin, and a range with the lower number first")
        axes.append((number or 0, float(low), float(high)))
    return question._replace(axes=tuple(axes), every=every, zone=options.get("tz") if every else None)


def only_metric(series: pa.Table) -> str | None:
    """Values of different metrics have different units, so one axis for them all would mean nothing."""
    names: list[str] = sorted(series["metric"].cast(pa.string()).unique().to_pylist())
    if len(names) > 1:
        raise InvalidError(f"an axis would mix metrics, such as {names[0]!r} and {names[1]!r}; choose one with metric")
    return names[0] if names else None
