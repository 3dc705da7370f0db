"""The library's statuses and logs, as exceptions and warnings that carry its message."""

import inspect
import warnings
from contextvars import ContextVar


class Error(Exception):
    """Any failure of the library. `status` is its tsdb_status."""

    status: int = 0


class InvalidError(Error, ValueError):
    """An argument is wrong or past a documented limit, or the series of a PromQL query do not match up."""

    status = 1


class NotFoundError(Error):
    """There is no such database."""

    status = 3


class DamagedError(Error):
    """Stored bytes fail their checks."""

    status = 5


class FullError(Error):
    """The disk is full. What was appended is kept for the next commit."""

    status = 8


class GpuError(Error):
    """The GPU that was demanded is missing, or has failed."""

    status = 9


class ReadOnlyError(Error):
    """The database is open for reading only."""

    status = 11


class ClashError(Error):
    """A rename would replace a value with a different one."""

    status = 15


_GPU_FAILED, _UNANSWERABLE = 10, 17
_CLASSES = {kind.status: kind for kind in Error.__subclasses__()} | {_GPU_FAILED: GpuError, _UNANSWERABLE: InvalidError}

# Where a Dask task keeps its warnings, for the client to raise.
kept_warnings: ContextVar[list[str] | None] = ContextVar("kept_warnings", default=None)


def warn(message: str) -> None:
    """Blames the line that called the package."""
    if (kept := kept_warnings.get()) is not None:
        kept.append(message)
        return
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__package__") == __package__:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, RuntimeWarning, stacklevel=level)


def _error_of(status: int, message: str) -> Error:
    error = _CLASSES.get(status, Error)(message)
    error.status = status
    return error


def deliver(status: int, message: str) -> None:
    """For the extension module. A local that held the error would form a cycle, and keep a cursor open."""
    if status:
        raise _error_of(status, message)
    warn(message)
