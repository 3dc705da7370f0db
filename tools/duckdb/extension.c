/* The entry point of the DuckDB extension, which registers its table functions. */
#include "tools/duckdb/call.h"
#include "tools/duckdb/scan.h"

#include <stdlib.h>

static const struct {
    const char *name;
    option_set options;
} functions[FUNCTION_KINDS] = {
    [FUNCTION_READ] = {"tsdb_read", WITH_SELECTION | WITH(OPTION_LATEST)},
    [FUNCTION_AGGREGATE] = {"tsdb_aggregate",
                            WITH_SELECTION | (WITH_QUERY & ~WITH(OPTION_LATEST)) | WITH(OPTION_DEVICE)},
    [FUNCTION_GAPS] = {"tsdb_gaps", WITH_SELECTION | WITH_GAPS | WITH(OPTION_DEVICE)},
    [FUNCTION_PROMQL] = {"tsdb_promql", WITH_PROMQL | WITH(OPTION_DEVICE)},
};

/* SQL has its own limit and its own pivot, and draws nothing. */
#define WITHOUT_SQL (WITH(OPTION_LIMIT) | WITH(OPTION_WIDE) | WITH(OPTION_PLOT))

static void function_free(void *opaque)
{
    struct table_function *function = opaque;

    handle_release(function->keeper.latest);
    free(function);
}

/* An option takes any type, so that it may be a list or a timestamp as well as text. */
static void parameters_declare(duckdb_table_function declared, enum function_kind kind)
{
    duckdb_logical_type text = duckdb_create_logical_type(DUCKDB_TYPE_VARCHAR),
                        flag = duckdb_create_logical_type(DUCKDB_TYPE_BOOLEAN),
                        any = duckdb_create_logical_type(DUCKDB_TYPE_ANY);

    for (int i = 0; i < (kind == FUNCTION_PROMQL ? 2 : 1); i++)
        duckdb_table_function_add_parameter(declared, text);
    for (enum option option = 0; option < OPTION_COUNT; option++) {
        if (functions[kind].options & ~WITHOUT_SQL & WITH(option))
            duckdb_table_function_add_named_parameter(declared, keyword_of(option).text,
                                                      option_table[option].value ? any : flag);
    }
    duckdb_destroy_logical_type(&any);
    duckdb_destroy_logical_type(&flag);
    duckdb_destroy_logical_type(&text);
}

static bool function_register(duckdb_connection connection, enum function_kind kind)
{
    struct table_function *function = malloc(sizeof *function);

    if (!function)
        return false;
    *function = (struct table_function){kind, {PTHREAD_MUTEX_INITIALIZER, NULL}};

    duckdb_table_function declared = duckdb_create_table_function();
    duckdb_table_function_set_name(declared, functions[kind].name);
    parameters_declare(declared, kind);
    duckdb_table_function_set_extra_info(declared, function, function_free);
    duckdb_table_function_set_bind(declared, call_bind);
    duckdb_table_function_set_init(declared, scan_begin);
    duckdb_table_function_set_local_init(declared, scan_begin_thread);
    duckdb_table_function_set_function(declared, scan_next);
    duckdb_table_function_supports_projection_pushdown(declared, true);

    const bool is_registered = duckdb_register_table_function(connection, declared) == DuckDBSuccess;
    duckdb_destroy_table_function(&declared);
    return is_registered;
}

DUCKDB_EXTENSION_ENTRYPOINT(duckdb_connection connection, duckdb_extension_info info,
                            struct duckdb_extension_access *access)
{
    constant_set = constant_setter_find(duckdb_library_version(), info, access);
    for (enum function_kind kind = 0; kind < FUNCTION_KINDS; kind++) {
        if (!function_register(connection, kind)) {
            access->set_error(info, "tsdb could not register its table functions");
            return false;
        }
    }
    return true;
}
