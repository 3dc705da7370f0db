"""What a Dask worker does with the shards that it owns. Their databases stay open between tasks, and so stay warm."""

import os
import re
import socket
import threading
import zlib
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any, NamedTuple, TypedDict, TypeVar

from . import _native
from ._database import Database, Device, open
from ._errors import Error, InvalidError, NotFoundError, kept_warnings
from ._records import Records
from ._request import TAG

Result = TypeVar("Result")

_DATA_FILE = "data.mdb"
# A shard stores one tag without points: this, its folder's name and its set's id. Unlike a file beside the data, that
# survives a backup and a restore, and is missing from a database that someone made anew in the shard's place. Upkeep
# keeps it, as it begins with TSDB_LASTING_PREFIX.
_MARK = "tsdb.dask:"
_FOLDER = re.compile(r"shard-(0|[1-9][0-9]*)-of-([1-9][0-9]*)")


class MissingShardError(NotFoundError):
    """No worker has one of the shards, so there can be no right answer."""


class ShardOptions(TypedDict, total=False):
    """Those of `tsdb.open`, for each shard."""

    device: Device | None
    threads: int
    memory_bytes: int
    gpu_cache_bytes: int


Identity = tuple[str, int, int]


class Sighting(NamedTuple):
    shard: int
    shards: int
    identity: Identity  # the same for all workers that see the same folder


def shard_of(tag: str, shards: int) -> int:
    """The CRC-32 of the tag's UTF-8, modulo the number of shards. Stored data depends on it, so it never changes.

    A label set counts in its canonical form.
    """
    return zlib.crc32(_native.normalize(tag).encode()) % shards


class _Strays:
    """The tags in a shard that belong to another. Any program may write to a shard, so each task looks at new ones."""

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, threading.Lock()
        self._shard, self._shards = map(int, _FOLDER.findall(path.name)[0])
        self._next_id = 0
        self._tags: list[str] = []

    def refuse(self, database: Database) -> None:
        with self._lock:
            while (tag := _native.tag(database._handle, self._next_id)) is not None:
                # A tag is stored in the spelling that placed it, and is empty once upkeep has removed it.
                if tag and zlib.crc32(tag.encode()) % self._shards != self._shard and not tag.startswith(_MARK):
                    self._tags.append(tag)
                self._next_id += 1
        for tag in self._tags:
            if database._has_points(TAG, tag):
                raise InvalidError(
                    f"{self._path} on {socket.gethostname()} has points of the tag {tag!r}, which belongs to shard "
                    f"{shard_of(tag, self._shards)}; move them there with tsdb-cli, or delete them"
                )


class _Held(NamedTuple):
    identity: Identity  # of the data file, whose inode cannot be reused while it is open
    options: ShardOptions
    set_id: str
    database: Database
    strays: _Strays


_lock = threading.Lock()
# A database closes when its last user lets go, so dropping it from here never disturbs a running task.
_held: dict[Path, _Held] = {}


def path_of(root: str, shard: int, shards: int) -> Path:
    return Path(root, f"shard-{shard}-of-{shards}")


def _identity(path: Path) -> Identity:
    status = path.stat()
    return socket.gethostname(), status.st_dev, status.st_ino


def survey(root: str) -> list[Sighting]:
    names = os.listdir(root) if os.path.isdir(root) else []
    matches = filter(None, map(_FOLDER.fullmatch, names))
    return [
        Sighting(int(match[1]), int(match[2]), _identity(Path(root, match[0])))
        for match in matches
        if Path(root, match[0], _DATA_FILE).exists()
    ]


def create(path: Path, set_id: str) -> None:
    if path.exists():
        raise InvalidError(f"{path} exists already; remove it, or choose another folder")
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, device="cpu") as database:
        _native.intern(database._handle, TAG, (f"{_MARK}{path.name}:{set_id}",))


def release(paths: Collection[Path]) -> None:
    for path in paths:
        _held.pop(path, None)


def set_id_of(path: Path) -> str:
    try:
        with open(path, device="cpu", read_only=True) as database:
            _, mark = _native.find(database._handle, TAG, f"{_MARK}{path.name}:*")
    except NotFoundError:
        raise _gone(path) from None
    if mark is None:
        raise MissingShardError(f"{path} on {socket.gethostname()} is some other database; restore the shard")
    return mark.rpartition(":")[2]


def _gone(path: Path) -> MissingShardError:
    return MissingShardError(f"{path} is gone from {socket.gethostname()}")


def _hold(path: Path, options: ShardOptions) -> _Held:
    """Never creates a database, and notices one that was removed or replaced while it was open."""
    with _lock:
        held = _held.pop(path, None)
        try:
            identity = _identity(path / _DATA_FILE)
        except (FileNotFoundError, NotADirectoryError):
            raise _gone(path) from None
        if held is None or (held.identity, held.options) != (identity, options):
            del held
            held = _Held(identity, options, set_id_of(path), open(path, **options), _Strays(path))
        _held[path] = held
        return held


def store(database: Database, *pieces: Records) -> None:
    """A worker may die at any time, so no point waits there for a later commit, even after a failure."""
    with database._lock:
        try:
            for records in pieces:
                database._append(records)
            database.commit()
        except BaseException:
            database.rollback()
            raise


def run(
    path: Path, set_id: str, options: ShardOptions, work: Callable[..., Result], *inputs: object
) -> tuple[str, Result, list[str]] | Error:
    """Gives the set's id with the result and the warnings. An empty `set_id` accepts any.

    The library's errors are returned, since they are the caller's business and not that of the worker's log.
    """
    warnings: list[str] = []
    token = kept_warnings.set(warnings)
    try:
        held = _hold(path, options)
        if set_id and held.set_id != set_id:
            raise MissingShardError(f"{path} on {socket.gethostname()} is of another set; restore the shard")
        held.strays.refuse(held.database)
        return held.set_id, work(held.database, *inputs), warnings
    except Error as error:
        return error.with_traceback(None)
    finally:
        kept_warnings.reset(token)


def combine(
    work: Callable[[list[Any]], Result], *outcomes: tuple[str, Any, list[str]] | Error
) -> tuple[str, Result, list[str]] | Error:
    """Takes what `run` gave for each shard, and gives the like for all of them."""
    results, warnings = [], []
    for outcome in outcomes:
        if isinstance(outcome, Error):
            return outcome
        results.append(outcome[1])
        warnings += outcome[2]
    try:
        return "", work(results), warnings
    except Error as error:
        return error.with_traceback(None)
