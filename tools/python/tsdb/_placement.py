"""Finds which worker owns each shard, and runs tasks there.

Dask waits for ever for a worker that a task is tied to, so every wait here also watches the workers.
"""

import concurrent.futures
import functools
import threading
import time
import uuid
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, NamedTuple, TypeVar

import dask.config
from distributed import Client, Future

from . import _shard
from ._errors import Error, warn
from ._shard import MissingShardError, ShardOptions, Sighting

Result = TypeVar("Result")

# How often a wait looks at the workers. An answer ends the wait at once.
_POLL_SECONDS = 0.25
# Healthy workers send a heartbeat every 0.5 to 2 s, so a shorter silence means nothing, whatever the timeout.
_LEAST_SILENCE_SECONDS = 5
# A task that loses its worker this often is taken to be what kills it.
_TRIES = 3

# Appended points travel in their task, which Dask would warn of. Scattered ones would be lost with their worker.
_LARGE_TASKS = {"distributed.admin.large-graph-warning-threshold": "1 PB"}
_config_lock = threading.Lock()


class Job(Generic[Result]):
    """A call of `work` with a shard's database and the results of `inputs`."""

    def __init__(self, work: Callable[..., Result], inputs: Sequence[Future[Any]] = ()) -> None:
        self.work, self.inputs = work, inputs


class _Heartbeat(NamedTuple):
    stamp: float  # by the scheduler's clock
    noticed: float  # by ours


def _started(call: Callable[[], Result]) -> concurrent.futures.Future[Result]:
    """Dask's own timeouts would abort a transfer that is merely long, so a thread waits in the caller's place."""
    outcome: concurrent.futures.Future[Result] = concurrent.futures.Future()

    def wait() -> None:
        try:
            outcome.set_result(call())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=wait, name="tsdb.dask", daemon=True).start()
    return outcome


def _owners_of(sightings: Mapping[str, list[Sighting]], root: str) -> tuple[str, ...]:
    """Shares the shards evenly among the workers that can see them. Every client comes to the same result."""
    counts = {seen.shards for own in sightings.values() for seen in own}
    if not counts:
        raise MissingShardError(f"no worker has a shard in {root}")
    if len(counts) > 1:
        raise Error(f"{root} has shards of several sets, of {sorted(counts)} shards; keep one set in a folder")
    holders: dict[int, dict[str, _shard.Identity]] = {}
    for worker, own in sightings.items():
        for seen in own:
            holders.setdefault(seen.shard, {})[worker] = seen.identity
    owners: list[str] = []
    load: Counter[str] = Counter()
    for shard in range(shards := counts.pop()):
        path = _shard.path_of(root, shard, shards)
        if shard not in holders:
            raise MissingShardError(f"no worker has {path}; start its worker, or restore it")
        if len(set(holders[shard].values())) > 1:
            raise Error(f"the workers see several copies of {path}; keep one, on the local disk of one machine")
        owners.append(min(holders[shard], key=load.__getitem__))
        load[owners[-1]] += 1
    return tuple(owners)


class Placement:
    def __init__(self, client: Client, root: str, timeout: float, options: ShardOptions) -> None:
        self.client, self.root, self._timeout, self._options = client, root, timeout, options
        self._silence = max(timeout, _LEAST_SILENCE_SECONDS)
        self._workers: set[str] = set()  # that the owners were chosen from
        self._set_id = ""
        self.owners: tuple[str, ...] = ()

    def survey(self) -> dict[str, list[Sighting]]:
        """By worker, in the order of their names, which outlast a restart. One that cannot be reached is left out."""
        workers = self._worker_states()
        calls = self._broadcast(_shard.survey, dict.fromkeys(workers, self.root))
        for outcome in calls.values():
            if isinstance(outcome, Exception) and (
                isinstance(outcome, PermissionError) or not isinstance(outcome, OSError)
            ):
                raise outcome
        return {
            worker: calls[worker]
            for worker in sorted(calls, key=lambda worker: str(workers[worker]["name"]))
            if isinstance(calls[worker], list)
        }

    def attach(self) -> None:
        """Opens every shard, and learns the set's id, which each later task checks."""
        self._place(time.monotonic() + self._timeout)
        ids = [set_id for set_id, _ in self._run(dict.fromkeys(range(len(self.owners)), Job(bool)))]
        if len(set(ids)) > 1:
            self.release()
            paths = self._path(0), self._path(next(shard for shard, own in enumerate(ids) if own != ids[0]))
            raise MissingShardError(f"{paths[0]} and {paths[1]} are of different sets; restore the right one")
        self._set_id = ids[0]

    def release(self, keeping: Sequence[str] = ()) -> None:
        """Has each owner close its shards, but for those that it has in `keeping` too."""
        workers = self._worker_states()
        paths: dict[str, list[Path]] = {}
        for shard, owner in enumerate(self.owners):
            if owner in workers and not (keeping and keeping[shard] == owner):
                paths.setdefault(owner, []).append(self._path(shard))
        self._broadcast(_shard.release, paths)

    def run(self, jobs: Mapping[int, Job[Result]]) -> list[Result]:
        """Runs each shard's job on its owner, and again wherever the shard turns up if its owner dies."""
        return [result for _, result in self._run(jobs)]

    def combine(self, job: Job[Any], combining: Callable[[list[Any]], Result]) -> Result:
        """Runs a job on every shard, and one more task on all of their results, which never come to the client."""
        result: Result = self._run(dict.fromkeys(range(len(self.owners)), job), combining)[0][1]
        return result

    def _path(self, shard: int) -> Path:
        return _shard.path_of(self.root, shard, len(self.owners))

    def _worker_states(self) -> dict[str, dict[str, Any]]:
        return dict(self.client.scheduler_info(n_workers=-1)["workers"])

    def _addresses(self) -> set[str]:
        return set(self.client.nthreads())

    def _broadcast(self, call: Callable[[Any], object], arguments: Mapping[str, object]) -> dict[str, Any]:
        """Gives the results or exceptions of the workers that answer, each of which is asked apart from the others."""
        calls = {
            worker: _started(functools.partial(self.client.run, call, argument, workers=[worker], on_error="return"))
            for worker, argument in arguments.items()
        }
        deadline = time.monotonic() + self._silence
        while concurrent.futures.wait(calls.values(), _POLL_SECONDS).not_done and time.monotonic() < deadline:
            calls = {worker: calls[worker] for worker in calls.keys() & self._addresses()}
        return {worker: outcome.result()[worker] for worker, outcome in calls.items() if outcome.done()}

    def _place(self, deadline: float) -> None:
        """Waits for the shards whose workers are starting."""
        while True:
            try:
                owners = _owners_of(sightings := self.survey(), self.root)
                break
            except MissingShardError:
                if time.monotonic() >= deadline:
                    raise
                time.sleep(_POLL_SECONDS)
        if self.owners and len(owners) != len(self.owners):
            raise MissingShardError(f"{self.root} now holds another set of shards")
        self.release(keeping=owners)
        self.owners, self._workers = owners, set(sightings)

    def _submit(self, shard: int, job: Job[Result], owner: str) -> Future[Any]:
        # Within a partial, Dask does not search the arguments for tasks and keys.
        task = functools.partial(_shard.run, self._path(shard), self._set_id, self._options, job.work)
        with _config_lock, dask.config.set(_LARGE_TASKS):
            future: Future[Any] = self.client.submit(task, *job.inputs, key=f"tsdb-{uuid.uuid4().hex}", workers=[owner])
        return future

    def _gather(self, futures: dict[int, Future[Any]], owners: Sequence[str]) -> dict[int, Any]:
        """Gives None for a task that failed or lost its worker.

        It waits for all the others, as an append that ran on behind the caller's back could overwrite a later one.
        """
        outcome = _started(functools.partial(self.client.gather, futures, errors="skip"))
        beats: dict[str, _Heartbeat] = {}
        while concurrent.futures.wait([outcome], _POLL_SECONDS).not_done:
            states, now = self._worker_states(), time.monotonic()
            for shard, future in futures.items():
                owner = owners[shard]
                if owner not in states:
                    future.cancel()
                    continue
                stamp, is_paused = states[owner]["last_seen"], states[owner]["status"] == "paused"
                if owner not in beats or (beats[owner].stamp != stamp and not is_paused):
                    beats[owner] = _Heartbeat(stamp, now)
                elif now - beats[owner].noticed > self._silence:
                    why = "paused by its memory limit" if is_paused else "silent"
                    raise MissingShardError(f"{owner}, which has {self._path(shard)}, is {why}")
        return dict(outcome.result())

    def _run(
        self, jobs: Mapping[int, Job[Result]], combining: Callable[[list[Result]], Result] | None = None
    ) -> list[tuple[str, Result]]:
        results: dict[int, tuple[str, Result]] = {}
        warnings: list[str] = []
        missing = None
        for attempt in range(_TRIES):
            if attempt > 0 or self._addresses() != self._workers:
                self._place(time.monotonic() + self._timeout)
            owners = self.owners
            futures = {shard: self._submit(shard, jobs[shard], owners[shard]) for shard in jobs if shard not in results}
            if combining:
                # The last task stands for each shard's, so it is given up if any of their workers is lost.
                task, key = functools.partial(_shard.combine, combining), f"tsdb-{uuid.uuid4().hex}"
                futures = dict.fromkeys(futures, self.client.submit(task, *futures.values(), key=key, workers=owners))
            try:
                for shard, outcome in self._gather(futures, owners).items():
                    if outcome is None and futures[shard].status == "error":
                        futures[shard].result()
                    if isinstance(outcome, MissingShardError):
                        missing = outcome
                    elif isinstance(outcome, Error):
                        raise outcome
                    elif outcome is not None:
                        results[shard] = outcome[:2]
                        warnings += outcome[2]
            except BaseException:
                self.client.cancel(list(futures.values()))
                raise
            if len(results) == len(jobs):
                for message in dict.fromkeys(warnings):
                    warn(message)
                return [results[shard] for shard in sorted(results)]
        raise missing or MissingShardError(f"{self._path(min(jobs.keys() - results))} lost its worker {_TRIES} times")
