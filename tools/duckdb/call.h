/* A call of a table function: its arguments, which are the options of tsdb-cli, and the columns of its result. */
#ifndef TOOLS_DUCKDB_CALL_H
#define TOOLS_DUCKDB_CALL_H

#include "tools/duckdb/columns.h"
#include "tools/duckdb/handles.h"
#include "tools/request/request.h"

enum function_kind { FUNCTION_READ, FUNCTION_AGGREGATE, FUNCTION_GAPS, FUNCTION_PROMQL, FUNCTION_KINDS };

/* What one of DuckDB's databases has of a table function. */
struct table_function {
    enum function_kind kind;
    struct handle_keeper keeper;
};

struct call {
    struct table_function *function;
    char *path, *expression;
    struct arguments arguments; /* which own their strings */
    tsdb_device device;
    struct style style; /* for its zone */
    struct zone zone;
    struct sql_columns columns;
};

/* An option's name as an argument. */
struct keyword {
    char text[32];
};

struct keyword keyword_of(enum option option);

void call_bind(duckdb_bind_info info);

/* Reads the arguments, with the time of this moment as now. The request points into the call. */
bool call_request(const struct call *call, struct request *request, struct failure *failure);

/* Gives the handle for a call, or NULL. */
struct handle *call_handle(const struct call *call, struct failure *failure);

#endif
