"""What a Dask worker does with the shards that it owns. Their databases stay open between tasks, and so stay warm."""

import os
import re
import socket
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ._database import Database, Device, open
from ._errors import InvalidError, NotFoundError
from ._records import Records

Result = TypeVar("Result")


class MissingShardError(NotFoundError):
    """No worker has one of the shards, so there can be no right answer."""


class Sighting(NamedTuple):
    shard: int
    shards: int
    identity: tuple[str, int, int]  # the same for all workers that see the same folder


_lock = threading.Lock()
_open: dict[Path, tuple[tuple[str, int, int], Database]] = {}


def path_of(root: str, shard: int, shards: int) -> Path:
    return Path(root, f"shard-{shard}-of-{shards}")


def _identity(path: Path) -> tuple[str, int, int]:
    status = path.stat()
    return socket.gethostname(), status.st_dev, status.st_ino


def survey(root: str) -> list[Sighting]:
    names = os.listdir(root) if os.path.isdir(root) else []
    matches = filter(None, (re.fullmatch(r"shard-(0|[1-9]\d*)-of-([1-9]\d*)", name) for name in names))
    return [Sighting(int(match[1]), int(match[2]), _identity(Path(root, match[0]))) for match in matches]


def create(path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.exists():
        raise InvalidError(f"{path} exists already")
    open(path, device="cpu").close()


def release(path: Path) -> None:
    with _lock:
        _, database = _open.pop(path, (None, None))
    if database:
        database.close()


def _database(path: Path, device: Device | None) -> Database:
    """Never creates one, and notices a folder that was removed or replaced while it was open."""
    try:
        identity = _identity(path)
        if _open.get(path, (identity,))[0] != identity:
            release(path)
        with _lock:
            if path not in _open:
                open(path, device="cpu", read_only=True).close()
                _open[path] = identity, open(path, device=device)
            return _open[path][1]
    except (FileNotFoundError, NotFoundError):
        raise MissingShardError(f"{path} is gone from {socket.gethostname()}, or is empty") from None


def store(database: Database, records: Records) -> None:
    """A worker may die at any time, so no point waits there for a later commit."""
    database._append(records)
    database.commit()


def run(path: Path, device: Device | None, work: Callable[..., Result], arguments: "Arguments") -> Result:
    return work(_database(path, device), *arguments.values)


class Arguments:
    """Keeps Dask from looking into tuples, which it would take for tasks or keys."""

    def __init__(self, *values: Any) -> None:
        self.values = values
