"""The library's statuses, as exceptions that carry its message."""


class Error(Exception):
    """Any failure of the library. `status` is its tsdb_status."""

    status: int = 0


class InvalidError(Error, ValueError):
    """An argument is wrong, or past a documented limit."""

    status = 1


class NotFoundError(Error):
    """There is no such database."""

    status = 3


class DamagedError(Error):
    """Stored bytes fail their checks."""


class FullError(Error):
    """The disk is full. What was appended is kept for the next commit."""


class GpuError(Error):
    """The GPU that was demanded is missing, or has failed."""


class ReadOnlyError(Error):
    """The database is open for reading only."""


_CLASSES: dict[int, type[Error]] = {
    1: InvalidError,
    3: NotFoundError,
    5: DamagedError,
    8: FullError,
    9: GpuError,
    10: GpuError,
    11: ReadOnlyError,
}


def error_of(status: int, message: str) -> Error:
    error = _CLASSES.get(status, Error)(message)
    error.status = status
    return error
