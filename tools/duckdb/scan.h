/* Runs a call, once for each time that DuckDB executes its statement. */
#ifndef TOOLS_DUCKDB_SCAN_H
#define TOOLS_DUCKDB_SCAN_H

#include "tools/duckdb/api.h"

void scan_begin(duckdb_init_info info);
void scan_begin_thread(duckdb_init_info info);

/* Gives a thread's next rows, or none once it is done. */
void scan_next(duckdb_function_info info, duckdb_data_chunk chunk);

#endif
