/* A cursor's columns as DuckDB's vectors. */
#ifndef TOOLS_DUCKDB_COLUMNS_H
#define TOOLS_DUCKDB_COLUMNS_H

#include "tools/duckdb/api.h"
#include "tools/duckdb/constants.h"
#include "tools/duckdb/failure.h"
#include "tools/output/result.h"

struct sql_column {
    size_t source; /* among the cursor's */
    enum { FORM_PLAIN, FORM_LABELS, FORM_LARGE } form;
};

struct sql_columns {
    struct sql_column items[2 * RESULT_COLUMNS_MAX];
    size_t count;
};

/* Set as the extension is loaded. */
extern _Atomic constant_setter constant_set;

/* Declares the cursor's columns, then the labels of its tag if it has one, and then the large integers of each column
 * that may have some. PromQL's values never do. */
void columns_declare(const tsdb_cursor *cursor, bool with_large, duckdb_bind_info info, struct sql_columns *columns);

/* Fills a vector from some rows of the result's batch. */
bool column_fill(struct result *result, struct sql_column column, size_t first, size_t count, duckdb_vector vector,
                 struct failure *failure);

#endif
