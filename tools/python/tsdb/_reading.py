"""The queries that one database and a set of shards have in common."""

import abc
from typing import Unpack

import pyarrow as pa

from ._request import (
    GapOptions,
    HistogramOptions,
    Kind,
    NamesAndTimes,
    PromqlOptions,
    QueryOptions,
    Request,
    Selection,
    Span,
    only_metric,
    request_of,
    zone_of,
)
from ._results import in_zone

_METRIC_LABEL = "__name__"
_GLOB_MARKS = frozenset("*?[\\")


class Queries(abc.ABC):
    """Options are named as tsdb-cli's are, with `from_` for --from. Where the CLI repeats one, give a list."""

    def query(self, **options: Unpack[QueryOptions]) -> pa.Table:
        """Points as tag, metric, time and value; or with `agg`, the keys, any time and the aggregates.

        With `wide`, a row for each time, and a column for each series or for each group and aggregate.

        Values are doubles. With `integers`, columns such as value_integer and sum_integer give them exactly where they
        are integers.
        """
        request, zone = request_of(Kind.QUERY, options), zone_of(options)
        return in_zone(self._table(request, options.get("limit")), zone)

    def promql(self, expression: str, /, **options: Unpack[PromqlOptions]) -> pa.Table:
        """A PromQL expression's result as tag, metric, time and value: `at` one time, or `from_` one `to` another.

        Both `at` and `to` are by default now, and the `step` is by default a round one that gives up to 250 times.
        """
        if not isinstance(expression, str):
            raise TypeError(f"an expression is a string, not {expression!r}")
        request, zone = request_of(Kind.PROMQL, options, expression), zone_of(options)
        return in_zone(self._table(request, options.get("limit")), zone)

    def series(self, **options: Unpack[Selection]) -> pa.Table:
        """The series that have points: tag, metric, count, first and last."""
        request, zone = request_of(Kind.SERIES, options), zone_of(options)
        return in_zone(self._table(request, None), zone)

    def gaps(self, longer_than: Span, **options: Unpack[GapOptions]) -> pa.Table:
        """Where a series' points lie further apart than a span: tag, metric, from, to and seconds."""
        request, zone = request_of(Kind.GAPS, {**options, "longer_than": longer_than}), zone_of(options)
        return in_zone(self._table(request, options.get("limit")), zone)

    def labels(self, name: str | None = None, /, **options: Unpack[NamesAndTimes]) -> list[str]:
        """The labels of the series that have points, sorted; or with a name, that label's values."""
        if not isinstance(name, str | None):
            raise TypeError(f"a label's name is a string, not {name!r}")
        zone_of(options)  # refuses an unknown zone
        return self._listing(request_of(Kind.LABELS, options, name))

    def metrics(self, **options: Unpack[NamesAndTimes]) -> list[str]:
        """The metrics that have points, sorted."""
        return self.labels(_METRIC_LABEL, **options)

    def histogram(self, **options: Unpack[HistogramOptions]) -> pa.Table:
        """One metric's lo, hi and count for every bin, or several metrics' occupied cells.

        The schema's metadata has the counts `below`, `above` and `nan`.
        """
        request = request_of(Kind.HIST, options)
        zone_of(options)  # refuses an unknown zone
        if not request.metrics or any(map(is_glob, request.metrics)):
            axes = [self._axis(request, pattern) for pattern in request.metrics or [None]]
            # Only a joint histogram takes its metrics as they are. Otherwise the name might be read as a glob again.
            if len(request.metrics) != 1:
                request = request._replace(metrics=tuple(axis for axis in axes if axis is not None))
        return self._histogram(request)

    def _axis(self, request: Request, pattern: str | None) -> str | None:
        """The one metric that a name or a glob selects. What selects none stays as it is."""
        if pattern is not None and not is_glob(pattern):
            return pattern
        if pattern is not None and (name := self._sole_metric(pattern)):
            return name
        metrics = () if pattern is None else (pattern,)
        listing = request.without("value")._replace(kind=Kind.LABELS, metrics=metrics, operand=_METRIC_LABEL)
        return only_metric(self._listing(listing)) or pattern

    def _sole_metric(self, pattern: str) -> str | None:
        """The name, if it is known without a query that just one matches."""
        return None

    @abc.abstractmethod
    def _table(self, request: Request, limit: int | None) -> pa.Table: ...

    @abc.abstractmethod
    def _listing(self, request: Request) -> list[str]: ...

    @abc.abstractmethod
    def _histogram(self, request: Request) -> pa.Table: ...


def is_glob(name: str) -> bool:
    return not _GLOB_MARKS.isdisjoint(name)


def escaped(name: str) -> str:
    """The glob that matches only this name."""
    return "".join(f"\\{letter}" if letter in _GLOB_MARKS else letter for letter in name)
