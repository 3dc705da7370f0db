"""A time-series store that compresses and queries on the GPU, or without one on the CPU.

`open` gives a `Database`, whose results are Arrow tables. `tsdb.dask` spreads the same over a Dask cluster.
"""

from . import _native
from ._database import Database, open
from ._errors import DamagedError, Error, FullError, GpuError, InvalidError, NotFoundError, ReadOnlyError

__version__, backends = _native.version()

__all__ = [
    "DamagedError",
    "Database",
    "Error",
    "FullError",
    "GpuError",
    "InvalidError",
    "NotFoundError",
    "ReadOnlyError",
    "backends",
    "open",
]
