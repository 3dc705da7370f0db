"""What a Dask worker does with the shards that it owns. Their databases stay open between tasks, and so stay warm."""

import os
import re
import socket
import threading
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple, TypedDict, TypeVar

from . import _native
from ._database import Database, Device, open
from ._errors import Error, InvalidError, NotFoundError
from ._question import TAG
from ._records import Records

Result = TypeVar("Result")

_DATA_FILE = "data.mdb"
# A shard stores one tag without points: this, its folder's name and its set's id. Unlike a file beside the data, that
# survives a backup and a restore, and is missing from a database that someone made anew in the shard's place.
_MARK = "tsdb.dask:"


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


class _Held(NamedTuple):
    identity: Identity  # of the data file, whose inode cannot be reused while it is open
    options: ShardOptions
    set_id: str
    database: Database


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
    matches = filter(None, (re.fullmatch(r"shard-(0|[1-9][0-9]*)-of-([1-9][0-9]*)", name) for name in names))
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
            held = _Held(identity, options, set_id_of(path), open(path, **options))
        _held[path] = held
        return held


def store(database: Database, *pieces: Records) -> None:
    """A worker may die at any time, so no point waits there for a later commit."""
    for records in pieces:
        database._append(records)
    database.commit()


def run(
    path: Path, set_id: str, options: ShardOptions, work: Callable[..., Result], *inputs: object
) -> tuple[str, Result] | Error:
    """Gives the set's id with the result. An empty `set_id` accepts any.

    The library's errors are returned, since they are the caller's business and not that of the worker's log.
    """
    try:
        held = _hold(path, options)
        if set_id and held.set_id != set_id:
            raise MissingShardError(f"{path} on {socket.gethostname()} is of another set; restore the shard")
        return held.set_id, work(held.database, *inputs)
    except Error as error:
        return error.with_traceback(None)
