/* Vectors that have one value in all rows, which DuckDB compares and groups once. Its interface has them from 1.5.6. */
#ifndef TOOLS_DUCKDB_CONSTANTS_H
#define TOOLS_DUCKDB_CONSTANTS_H

#include <duckdb_extension.h>

/* Copies the value into a vector, for all of its rows. */
typedef void (*constant_setter)(duckdb_vector vector, duckdb_value value);

/* Gives NULL if the running DuckDB, whose version is such as "v1.3.2", or the headers of this build have none. */
constant_setter constant_setter_find(const char *version, duckdb_extension_info info,
                                     struct duckdb_extension_access *access);

#endif
