/* DuckDB's stable C interface. Its calls go through a table that DuckDB hands over, so nothing of it is linked. */
#ifndef TOOLS_DUCKDB_API_H
#define TOOLS_DUCKDB_API_H

#include <duckdb_extension.h>

DUCKDB_EXTENSION_EXTERN

#endif
