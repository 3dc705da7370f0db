"""A time-series store that compresses and queries on the GPU, or without one on the CPU.

`open` gives a `Database`, whose results are Arrow tables. `tsdb.dask` spreads the same over a Dask cluster, and
`tsdb.duckdb` gives SQL.
"""

try:
    from . import _native
except ImportError as error:
    if "cannot open shared object file" in str(error):
        error.add_note(
            "On Debian and Ubuntu, run: sudo apt install liblmdb0 libxxhash0 libre2-dev libsnappy1v5 libzstd1 libyajl2 "
            "libmagic-dev libutf8proc-dev libarchive-dev libexpat1"
        )
    raise
from ._database import Database, Stats, open
from ._errors import ClashError, DamagedError, Error, FullError, GpuError, InvalidError, NotFoundError, ReadOnlyError
from ._importing import ImportedFile, ImportedSeries, ImportReport, RefusedError

__version__: str = _native.version()[0]
backends: tuple[str, ...] = tuple(_native.version()[1].split(", "))
"""What was built in: ("cpu",) or ("cpu", "cuda")."""

__all__ = [
    "ClashError",
    "DamagedError",
    "Database",
    "Error",
    "FullError",
    "GpuError",
    "ImportReport",
    "ImportedFile",
    "ImportedSeries",
    "InvalidError",
    "NotFoundError",
    "ReadOnlyError",
    "RefusedError",
    "Stats",
    "__version__",
    "backends",
    "open",
]
