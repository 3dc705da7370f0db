"""SQL on tsdb's databases, through DuckDB. Importing this needs the package duckdb."""

from pathlib import Path
from typing import Any

import duckdb

from ._errors import Error

EXTENSION = Path(__file__).with_name("tsdb.duckdb_extension")
"""The file that DuckDB's LOAD takes."""


def connect(
    database: str | Path = ":memory:", read_only: bool = False, config: dict[str, Any] | None = None
) -> duckdb.DuckDBPyConnection:
    """As duckdb.connect, with the table functions tsdb_read, tsdb_aggregate, tsdb_gaps and tsdb_promql.

    DuckDB signs only its own extensions, so this connection allows unsigned ones.
    """
    if not EXTENSION.exists():
        raise Error("this tsdb has no extension for DuckDB, since its build could not download DuckDB's headers")
    connection = duckdb.connect(database, read_only, {"allow_unsigned_extensions": True, **(config or {})})
    connection.load_extension(str(EXTENSION))
    return connection
