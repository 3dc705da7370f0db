"""Spells the options of a query as text for tools/request/, which the CLI and the server use too.

Only Python's types are checked here. What an option means, and which go together, is decided there.
"""

import datetime
import enum
import operator
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np

from . import _native
from ._errors import InvalidError
from ._results import Integers
from ._times import Time, arrow_zone, nanoseconds

TAG, METRIC = 0, 1
_TEXT_OPTIONS = ("match", "value", "tz", "every", "closed", "fill")

Names = str | Iterable[str]
Range = tuple[float, float]
# A string is as in the CLI, such as "1h30m".
Span = str | datetime.timedelta | np.timedelta64


class NamesAndTimes(TypedDict, total=False):
    tag: Names | None
    metric: Names | None
    match: str | None
    from_: Time | None
    to: Time | None
    tz: str | None


class Selection(NamesAndTimes, total=False):
    value: str | None


class QueryOptions(Selection, total=False):
    limit: int | None
    latest: bool
    wide: bool
    integers: bool
    agg: Names | None
    by: Names | None
    every: str | None
    closed: Literal["left", "right"] | None
    fill: Literal["none", "null", "zero", "previous", "linear"] | None
    fill_limit: Span | None
    offset: Span | None
    cycle: Names | None


class GapOptions(Selection, total=False):
    limit: int | None


class HistogramOptions(Selection, total=False):
    bins: int | Sequence[int] | None
    range: Range | Sequence[Range | None] | None
    every: str | None


class PromqlOptions(TypedDict, total=False):
    at: Time | None
    from_: Time | None
    to: Time | None
    step: Span | None
    lookback: Span | None
    tz: str | None
    limit: int | None


class Kind(enum.IntEnum):
    """As enum request_kind."""

    QUERY = 0
    HIST = 1
    SERIES = 2
    LABELS = 3
    PROMQL = 4
    GAPS = 5


class Request(NamedTuple):
    """native/request.c reads the fields in this order."""

    kind: Kind
    tags: tuple[str, ...]
    metrics: tuple[str, ...]
    options: tuple[tuple[str, str], ...]  # the others, as names and values
    globs: bool = False  # every name is a glob, even if it is stored
    integers: bool = False  # the result has columns of exact integers too
    operand: str | None = None  # the label whose values to list, or the PromQL expression

    def values(self, option: str) -> list[str]:
        return [value for name, value in self.options if name == option]

    def without(self, *options: str) -> "Request":
        return self._replace(options=tuple(pair for pair in self.options if pair[0] not in options))

    def exact_columns(self) -> Integers:
        return "none" if not self.integers else "all" if self.values("wide") else "named"


def _names(given: Names | None, option: str) -> tuple[str, ...]:
    if given is None:
        return ()
    if isinstance(given, str):
        return (given,)
    names = tuple(given) if isinstance(given, Iterable) else (given,)
    # To the library no names are all names, which an empty list seldom means.
    if not names:
        raise InvalidError(f"{option} is empty; give a name, or leave it out")
    for name in names:
        if not isinstance(name, str):
            raise TypeError(f"{option} takes a string or a list of strings, not {name!r}")
    return names


def _range_text(edges: Any) -> str:
    if edges is None:
        return "auto"
    try:
        low, high = edges
        return f"{float(low + 0)!r}:{float(high + 0)!r}"  # the addition refuses a string
    except (TypeError, ValueError):
        raise InvalidError(f"range is {edges!r}; give two finite numbers, the lower first, such as (-10, 40)") from None


def _span_text(span: Span, option: str) -> str:
    if isinstance(span, datetime.timedelta | np.timedelta64):
        return f"{np.timedelta64(span).astype('m8[ns]').astype(np.int64)}ns"
    if not isinstance(span, str):
        raise TypeError(f"{option} takes a timedelta or a string such as '5m', not {span!r}")
    return span


def _spelled(options: Mapping[str, Any], axes: int, now: int) -> Iterator[tuple[str, str]]:
    for name, given in options.items():
        if given is None:
            continue
        if name in _TEXT_OPTIONS:
            yield name, given
        elif name in ("at", "from_", "to"):
            yield name.rstrip("_"), str(nanoseconds(given, options.get("tz"), now))
        elif name in ("step", "lookback", "offset", "fill_limit", "longer_than"):
            yield name.replace("_", "-"), _span_text(given, name)
        elif name in ("agg", "cycle") or (name == "by" and _names(given, name) != ("",)):
            yield name, ",".join(_names(given, name))
        elif name in ("latest", "wide") and given:
            yield name, "true"
        elif name == "limit":
            yield name, str(operator.index(given))
        elif name == "bins":
            yield name, ",".join(str(operator.index(n)) for n in (given if isinstance(given, Iterable) else [given]))
        elif name == "range":
            ranges = list(given) if isinstance(given, Iterable) else []
            is_for_all = not ranges or any(map(np.isscalar, ranges))
            yield from ((name, _range_text(edges)) for edges in ([given] * axes if is_for_all else ranges))


_KEYWORDS = {
    Kind.QUERY: QueryOptions.__optional_keys__,
    Kind.HIST: HistogramOptions.__optional_keys__,
    Kind.SERIES: Selection.__optional_keys__,
    Kind.LABELS: NamesAndTimes.__optional_keys__,
    Kind.PROMQL: PromqlOptions.__optional_keys__,
    Kind.GAPS: GapOptions.__optional_keys__ | {"longer_than"},
}


def request_of(kind: Kind, options: Mapping[str, Any], operand: str | None = None) -> Request:
    """Raises an error for wrong options. The caller must also apply a limit, since aggregates have none."""
    if unknown := options.keys() - _KEYWORDS[kind]:
        raise TypeError(f"unknown option {min(unknown)!r}; the options are {', '.join(sorted(_KEYWORDS[kind]))}")
    for option in _TEXT_OPTIONS:
        if not isinstance(options.get(option), str | None):
            raise TypeError(f"{option} takes a string, as in tsdb-cli, not {options.get(option)!r}")
    tags, metrics = _names(options.get("tag"), "tag"), _names(options.get("metric"), "metric")
    now = time.time_ns()
    if kind == Kind.PROMQL:
        # Every shard must take the same time for now. As in the CLI, it is rounded up to a millisecond.
        now += -now % 10**6
        if options.get("at") is None and options.get("to") is None:
            options = {**options, "at" if options.get("from_") is None and options.get("step") is None else "to": "now"}
    spelled = tuple(_spelled(options, max(len(metrics), 1), now))
    request = Request(kind, tags, metrics, spelled, integers=bool(options.get("integers")), operand=operand)
    _native.check(request)
    return request


def zone_of(options: NamesAndTimes | PromqlOptions) -> str | None:
    """The zone in which a result shows its times."""
    zone = options.get("tz")
    return None if zone is None else arrow_zone(zone)


def only_metric(names: Sequence[str]) -> str | None:
    """Values of different metrics have different units, so one axis for them all would mean nothing."""
    if len(names) > 1:
        raise InvalidError(f"an axis would mix metrics, such as {names[0]!r} and {names[1]!r}; choose one with metric")
    return names[0] if names else None
