"""Ordinary databases, sharded by tag over the workers of a Dask cluster, that answer as one.

Dask does all scheduling and transport. Aggregates and histograms cross the network as partial results, which the
library merges.
"""

import math
import os
import re
import time
import zlib
from collections.abc import Callable, Mapping
from typing import Any, Self, TypeVar, Unpack

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from distributed import Client, Future, KilledWorker

from . import _native, _results, _shard
from ._database import Database, Device
from ._errors import Error, InvalidError
from ._question import METRIC, TAG, Question, Verb
from ._reading import Queries, is_glob
from ._records import AppendOptions, records_of
from ._shard import MissingShardError

__all__ = ["MissingShardError", "Shards", "create", "open", "shard_of"]

Result = TypeVar("Result")

# Dask waits for ever for a worker that a task is tied to, so this is how often a wait looks whether it is still there.
_POLL_SECONDS = 0.25
# A task that loses its worker this often is taken to be what kills it.
_TRIES = 3


def shard_of(tag: str, shards: int) -> int:
    """The CRC-32 of the tag's UTF-8, modulo the number of shards. Stored data depends on it, so it never changes."""
    return zlib.crc32(tag.encode()) % shards


def _sightings(client: Client, root: str) -> dict[str, list[_shard.Sighting]]:
    """By worker, in the order of their names. One that cannot be reached has nothing."""
    names = {address: str(worker["name"]) for address, worker in client.scheduler_info(n_workers=-1)["workers"].items()}
    found = client.run(_shard.survey, root, on_error="return") if names else {}
    for error in found.values():
        if isinstance(error, ImportError | PermissionError):
            raise error
    return {
        address: found[address]
        for address in sorted(names, key=names.__getitem__)
        if isinstance(found.get(address), list)
    }


def _owners_of(sightings: Mapping[str, list[_shard.Sighting]], root: str) -> list[str]:
    """Shares the shards evenly among the workers that can see them."""
    counts = {seen.shards for own in sightings.values() for seen in own}
    if not counts:
        raise MissingShardError(f"no worker has a shard in {root}")
    if len(counts) > 1:
        raise Error(f"{root} has shards of different sets, of {sorted(counts)} shards")
    owners: list[str] = []
    for shard in range(shards := counts.pop()):
        holders = {worker: seen.identity for worker, own in sightings.items() for seen in own if seen.shard == shard}
        if not holders:
            raise MissingShardError(f"no worker has {_shard.path_of(root, shard, shards)}")
        if len(set(holders.values())) > 1:
            raise Error(f"several machines have {_shard.path_of(root, shard, shards)}; keep one, on a local disk")
        owners.append(min(holders, key=owners.count))
    return owners


def _by_tag(tables: list[pa.Table], limit: int | None) -> pa.Table:
    """Each table is sorted, and no two share a tag."""
    table = pa.concat_tables(tables).unify_dictionaries().combine_chunks()
    tags = table["tag"].combine_chunks()
    table = table.take(pc.sort_indices(pc.rank(tags.dictionary).take(tags.indices))[:limit])
    for index, name in enumerate(("tag", "metric")):
        table = table.set_column(index, name, table[name].cast(pa.string()).dictionary_encode())
    return table


class Shards(Queries):
    """What `create` and `open` give. Its queries are those of a `tsdb.Database`."""

    def __init__(self, client: Client, root: str, device: Device | None, timeout: float) -> None:
        self._client, self._root, self._device, self._timeout = client, root, device, timeout
        self.owners: list[str] = []
        """The address of each shard's worker."""
        self.received_bytes = 0
        """Of partial results and tables from workers, so far."""
        self._place()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Has the workers close their databases, which frees the GPUs' caches."""
        for shard in range(len(self.owners)):
            self._client.run(_shard.release, _shard.path_of(self._root, shard, len(self.owners)), on_error="ignore")

    def append(self, *data: Any, **options: Unpack[AppendOptions]) -> None:
        """As `Database.append`, and then commits. Each shard does so by itself: after a failure, append it all again."""
        records, count = records_of(data, options), len(self.owners)
        of_names = np.array([shard_of(tag, count) for tag in records.tags.names], np.uint32)
        of_rows = np.broadcast_to(of_names[records.tags.codes], records.values.shape)
        parts = {int(shard): (records.take(of_rows == shard),) for shard in np.flatnonzero(np.bincount(of_rows))}
        self._run(_shard.store, parts)

    def _place(self) -> None:
        """Waits for the shards whose workers are starting."""
        deadline = time.monotonic() + self._timeout
        while True:
            try:
                owners = _owners_of(_sightings(self._client, self._root), self._root)
                break
            except MissingShardError:
                if time.monotonic() >= deadline:
                    raise
                time.sleep(_POLL_SECONDS)
        if self.owners and len(owners) != len(self.owners):
            raise MissingShardError(f"{self._root} now holds another set of shards")
        self.owners = owners

    def _await(self, future: Future, owner: str) -> Any:
        while True:
            try:
                return future.result(timeout=_POLL_SECONDS)
            except TimeoutError:
                if owner not in self._client.nthreads():
                    raise ConnectionError from None

    def _run(self, work: Callable[..., Result], arguments: Mapping[int, tuple[Any, ...]]) -> list[Result]:
        """Runs `work` on the owner of each of those shards, and again wherever a shard turns up if its owner dies."""
        results: dict[int, Result] = {}
        for _ in range(_TRIES):
            owners, futures = self.owners, {}
            for shard in arguments.keys() - results.keys():
                task = (
                    _shard.path_of(self._root, shard, len(owners)),
                    self._device,
                    work,
                    _shard.Arguments(*arguments[shard]),
                )
                futures[shard] = self._client.submit(_shard.run, *task, workers=[owners[shard]], pure=False)
            try:
                for shard, future in futures.items():
                    results[shard] = self._await(future, owners[shard])
                return [results[shard] for shard in sorted(results)]
            except (ConnectionError, KilledWorker):
                self._client.cancel(list(futures.values()))
                self._place()
        raise MissingShardError(f"a shard of {self._root} lost its worker {_TRIES} times")

    def _everywhere(self, work: Callable[..., Result], *arguments: Any) -> list[Result]:
        return self._run(work, dict.fromkeys(range(len(self.owners)), arguments))

    def _pinned(self, question: Question) -> Question:
        """A name that one shard stores must not be a glob in the others."""

        def pin(kind: int, name: str) -> str:
            is_stored = is_glob(name) and any(self._everywhere(Database._has, kind, name))
            return re.sub(r"[*?[\\]", r"\\\g<0>", name) if is_stored else name

        metrics = (
            question.metrics
            if len(question.axes) > 1 and question.verb == Verb.HISTOGRAM
            else tuple(pin(METRIC, name) for name in question.metrics)
        )
        return question._replace(tags=tuple(pin(TAG, name) for name in question.tags), metrics=metrics)

    def _merged(self, question: Question, survey: bytes | None = None) -> bytes:
        parts = self._everywhere(Database._partial, question, survey)
        self.received_bytes += sum(map(len, parts))
        return _native.merge(tuple(parts))

    def _table(self, question: Question, limit: int | None) -> pa.Table:
        question = self._pinned(question)
        if question.verb == Verb.AGGREGATE:
            return _results.table(_native.answer(self._merged(question)), limit)
        tables = self._everywhere(Database._table, question, limit)
        self.received_bytes += sum(table.nbytes for table in tables)
        return _by_tag(tables, limit)

    def _histogram(self, question: Question) -> pa.Table:
        question = self._pinned(question)
        survey = self._merged(question) if any(math.isnan(low) for _, low, _ in question.axes) else None
        return _results.histogram(_native.answer(self._merged(question, survey)))


def create(
    client: Client,
    root: str | os.PathLike[str],
    shards: int | None = None,
    *,
    device: Device | None = None,
    timeout: float = 30,
) -> Shards:
    """Makes empty shards in the folder `root` of the workers' machines: by default one for each worker."""
    root = os.fspath(root)
    sightings = _sightings(client, root)
    workers, count = list(sightings), len(sightings) if shards is None else shards
    if any(sightings.values()):
        raise InvalidError(f"{root} has shards already; open them, or choose another folder")
    if not workers or count < 1:
        raise InvalidError("a set of shards needs a worker and a shard at the least")
    for shard in range(count):
        client.run(_shard.create, _shard.path_of(root, shard, count), workers=[workers[shard % len(workers)]])
    return Shards(client, root, device, timeout)


def open(client: Client, root: str | os.PathLike[str], *, device: Device | None = None, timeout: float = 30) -> Shards:
    """Finds the shards in `root`. Here and later, one that no worker has is awaited for `timeout` seconds."""
    return Shards(client, os.fspath(root), device, timeout)
