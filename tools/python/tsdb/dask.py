"""Ordinary databases, sharded by tag over the workers of a Dask cluster, that answer as one.

Dask does all scheduling and transport. Aggregates, histograms and PromQL cross the network as partial results, which
the library merges.
"""

import itertools
import operator
import os
import tempfile
import uuid
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self, TypeVar, Unpack

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from dask.delayed import delayed
from distributed import Client

from . import _database, _native, _results, _shard
from ._database import Database
from ._errors import InvalidError
from ._placement import Job, Placement
from ._reading import Queries, escaped, is_glob
from ._records import AppendOptions, Records, records_of
from ._request import METRIC, TAG, Kind, Request
from ._shard import MissingShardError, ShardOptions, shard_of

__all__ = ["MissingShardError", "Shards", "create", "open", "shard_of"]

Result = TypeVar("Result")


def _split(*data: Any, options: AppendOptions, shards: int) -> list[Records]:
    """Each shard's records, in their order."""
    records = records_of(data, options)
    of_names = np.array([shard_of(tag, shards) for tag in records.tags.names], np.min_scalar_type(shards))
    of_rows = np.broadcast_to(of_names[records.tags.codes], records.values.shape)
    ends = np.cumsum(np.bincount(of_rows, minlength=shards))
    return [records.take(rows) for rows in np.split(np.argsort(of_rows, kind="stable"), ends[:-1])]


def _store(database: Database, records: Records) -> None:
    _shard.store(database, records)


def _with_points(database: Database, names: Sequence[tuple[int, str]]) -> set[tuple[int, str]]:
    return {name for name in names if database._has_points(*name)}


def _metrics_like(database: Database, pattern: str) -> tuple[int, str | None]:
    """How many a name or glob stands for, and the first."""
    return _native.find(database._handle, METRIC, pattern)


def _promql_answer(parts: list[bytes], request: Request, limit: int | None) -> pa.Table:
    return _results.table(_native.promql_answer(request, tuple(parts)), limit)


def _by_tag(tables: list[pa.Table], limit: int | None) -> pa.Table:
    """Each table is sorted, and no two share a tag."""
    table = pa.concat_tables(tables).unify_dictionaries().combine_chunks()
    if table.num_rows == 0:
        return tables[0]
    tags = table["tag"].chunk(0)
    table = table.take(pc.sort_indices(pc.rank(tags.dictionary).take(tags.indices))[:limit])
    return _results.with_sorted_names(table)


def _points_to_widen(database: Database, request: Request, limit: int | None) -> list[pa.Table]:
    """The points of a shard's first rows, and a stand-in for the first point of each series that begins after those."""
    times = database._table(request._replace(integers=False), 1 if limit is None else max(limit, 1))["time"]
    points = request.without("wide", "limit")._replace(integers=True)
    if limit is None or len(times) == 0 or times[-1].value == np.iinfo(np.int64).max:
        return [database._table(points, None)]
    later = database._table(points._replace(kind=Kind.SERIES), None).filter(pc.field("first") > times[-1])
    points = points._replace(options=(*points.without("to").options, ("to", str(times[-1].value + 1))))
    stand_ins = later.select(["tag", "metric", "first", "count"]).rename_columns(["tag", "metric", "time", "value"])
    return [database._table(points, None), stand_ins]


def _widened(shards: list[list[pa.Table]], integers: bool, limit: int | None) -> pa.Table:
    """A scratch database joins the shards' points, so that the library alone names and orders the columns."""
    with tempfile.TemporaryDirectory() as folder, _database.open(folder, device="cpu") as scratch:
        for points in itertools.chain.from_iterable(shards):
            scratch.append(points)
        scratch.commit()
        return scratch.query(wide=True, integers=integers, limit=limit)


class Shards(Queries):
    """What `create` and `open` give. Its queries are those of a `tsdb.Database`, and many threads may use it."""

    def __init__(self, placement: Placement) -> None:
        placement.attach()
        self._placement, self._is_closed = placement, False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def owners(self) -> tuple[str, ...]:
        """The address of each shard's worker, as of the last call."""
        return self._placement.owners

    def close(self) -> None:
        """Has the workers close their databases, which frees the GPUs' caches."""
        was_closed, self._is_closed = self._is_closed, True
        if not was_closed and self._placement.client.status == "running":
            self._placement.release()

    def append(self, *data: Any, **options: Unpack[AppendOptions]) -> None:
        """As `Database.append`, and then commits. Each shard does so by itself: after a failure, append it all again.

        It also takes a Dask DataFrame, whose partitions go from worker to worker, and count as written in their order.
        """
        split = partial(_split, options=options, shards=len(self.owners))
        if len(data) == 1 and hasattr(data[0], "to_delayed"):
            self._append_partitions(data[0].to_delayed(), split)
        else:
            pieces = {shard: records for shard, records in enumerate(split(*data)) if len(records.values)}
            self._run({shard: Job(partial(_store, records=records)) for shard, records in pieces.items()})

    def commit(self) -> None:
        """Has nothing left to do, and lets code that was written for a `Database` run unchanged."""
        self._run({})

    def _append_partitions(self, partitions: Sequence[Any], split: Callable[..., list[Records]]) -> None:
        """Takes a partition for each shard at a time, which keeps the workers busy and their memory bounded."""
        count = len(self.owners)
        for first in range(0, len(partitions), count):
            splits = [delayed(split, pure=False)(own) for own in partitions[first : first + count]]
            pieces = self._placement.client.compute([own[shard] for own in splits for shard in range(count)])
            self._run({shard: Job(_shard.store, pieces[shard::count]) for shard in range(count)})

    def _check_open(self) -> None:
        if self._is_closed or self._placement.client.status == "closed":
            raise InvalidError("the shards are closed, or their client is")

    def _run(self, jobs: dict[int, Job[Result]]) -> list[Result]:
        self._check_open()
        return self._placement.run(jobs) if jobs else []

    def _settled(self, request: Request) -> Request:
        """Decides for all shards which names are globs. One that has points in any shard is none."""
        # The metrics of a joint histogram are never globs.
        is_joint = request.kind == Kind.HIST and len(request.metrics) > 1
        names = [(TAG, name) for name in request.tags if is_glob(name)]
        names += [(METRIC, name) for name in request.metrics if is_glob(name) and not is_joint]
        exact: set[tuple[int, str]] = set().union(*self._ask(_with_points, names=names)) if names else set()

        def globs(kind: int, given: tuple[str, ...]) -> tuple[str, ...]:
            return tuple(escaped(name) if (kind, name) in exact else name for name in given)

        return request._replace(tags=globs(TAG, request.tags), metrics=globs(METRIC, request.metrics), globs=True)

    def _ask(self, work: Callable[..., Result], **arguments: object) -> list[Result]:
        return self._run(dict.fromkeys(range(len(self.owners)), Job(partial(work, **arguments))))

    def _merged(self, request: Request, survey: bytes | None = None) -> bytes:
        return _native.merge(tuple(self._ask(Database._partial, request=request, survey=survey)))

    def _sole_metric(self, pattern: str) -> str | None:
        found = self._ask(_metrics_like, pattern=pattern)
        names = {first for _, first in found if first is not None}
        return names.pop() if len(names) == 1 and all(count <= 1 for count, _ in found) else None

    def _table(self, request: Request, limit: int | None) -> pa.Table:
        if request.kind == Kind.PROMQL:
            self._check_open()
            job = Job(partial(Database._partial, request=request, survey=None))
            return self._placement.combine(job, partial(_promql_answer, request=request, limit=limit))
        request = self._settled(request)
        if request.values("agg"):
            return _results.table(_native.answer(self._merged(request)), limit, request.exact_columns())
        if request.values("wide"):
            return _widened(self._ask(_points_to_widen, request=request, limit=limit), request.integers, limit)
        return _by_tag(self._ask(Database._table, request=request, limit=limit), limit)

    def _listing(self, request: Request) -> list[str]:
        return sorted(set().union(*self._ask(Database._listing, request=self._settled(request))))

    def _histogram(self, request: Request) -> pa.Table:
        request = self._settled(request)
        survey = self._merged(request) if "auto" in (request.values("range") or ["auto"]) else None
        return _results.histogram(_native.answer(self._merged(request, survey)))


def _placement_of(client: Client, root: str | os.PathLike[str], timeout: float, options: ShardOptions) -> Placement:
    if unknown := options.keys() - ShardOptions.__optional_keys__:
        raise TypeError(f"unknown option {min(unknown)!r}")
    if not timeout >= 0:
        raise InvalidError("timeout is a number of seconds, from 0")
    if client.asynchronous:
        raise InvalidError("the client is asynchronous; give one that is not")
    return Placement(client, os.fspath(root), timeout, options)


def create(
    client: Client,
    root: str | os.PathLike[str],
    shards: int | None = None,
    *,
    timeout: float = 30,
    **options: Unpack[ShardOptions],
) -> Shards:
    """As `open`, after making empty shards in the folder `root` of the workers' machines: by default one a worker."""
    placement = _placement_of(client, root, timeout, options)
    sightings = placement.survey()
    workers, count = list(sightings), len(sightings) if shards is None else operator.index(shards)
    if any(sightings.values()):
        raise InvalidError(f"{placement.root} has shards already; open them, or choose another folder")
    if not workers or count < 1:
        raise InvalidError("a set of shards needs at least one worker and one shard")
    set_id = uuid.uuid4().hex
    for shard in range(count):
        path = _shard.path_of(placement.root, shard, count)
        client.run(_shard.create, path, set_id, workers=[workers[shard % len(workers)]])
    return Shards(placement)


def open(
    client: Client, root: str | os.PathLike[str], *, timeout: float = 30, **options: Unpack[ShardOptions]
) -> Shards:
    """Finds the shards in `root`. Here and later, one that no worker has is awaited for `timeout` seconds.

    Each shard is opened with the options `device`, `threads`, `memory_bytes` and `gpu_cache_bytes` of `tsdb.open`.
    """
    return Shards(_placement_of(client, root, timeout, options))
