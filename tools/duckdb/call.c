/* Turns a call's values into text, has request/ check that, and declares the result's columns. */
#include "tools/duckdb/call.h"

#include "tools/text/clock.h"

#include <stdlib.h>

static void call_free(void *opaque)
{
    struct call *call = opaque;

    for (enum option option = 0; option < OPTION_COUNT; option++) {
        for (size_t i = 0; i < call->arguments.options[option].count; i++)
            duckdb_free((void *)call->arguments.options[option].items[i]);
    }
    arguments_free(&call->arguments);
    tsdb_zone_close((tsdb_zone *)call->zone.rules);
    duckdb_free(call->path);
    duckdb_free(call->expression);
    free(call);
}

struct keyword keyword_of(enum option option)
{
    struct keyword keyword;

    (void)snprintf(keyword.text, sizeof keyword.text, "%s", option_bare_name(option));
    for (char *dash = keyword.text; (dash = strchr(dash, '-'));)
        *dash = '_';
    return keyword;
}

/* Takes over the value. A NULL is refused, since leaving the argument out would select more than was meant. */
static char *value_text(duckdb_value value, const char *name, struct failure *failure)
{
    char *text = NULL;

    if (duckdb_is_null_value(value))
        (void)snprintf(failure->text, sizeof failure->text, "%s is NULL; give it a value", name);
    else
        memory_sufficed(failure, text = duckdb_get_varchar(value));
    duckdb_destroy_value(&value);
    return text;
}

static bool word_take(struct call *call, enum option option, duckdb_value value, struct failure *failure)
{
    const struct channel channel = failure_channel(failure);
    char *text = value_text(value, keyword_of(option).text, failure);
    const bool is_unset_flag = text && !option_table[option].value && strcmp(text, "false") == 0;

    if (text && !is_unset_flag && words_add(&call->arguments.options[option], text, &channel) == TOOL_OK)
        return true;
    duckdb_free(text);
    return is_unset_flag;
}

/* A list stands for an option that is repeated. */
static bool option_take(struct call *call, enum option option, duckdb_value value, struct failure *failure)
{
    if (duckdb_is_null_value(value) || duckdb_get_type_id(duckdb_get_value_type(value)) != DUCKDB_TYPE_LIST)
        return word_take(call, option, value, failure);

    const idx_t count = duckdb_get_list_size(value);
    bool is_taken = count > 0;
    if (!is_taken)
        (void)snprintf(failure->text, sizeof failure->text, "%s is an empty list; leave it out to select all",
                       keyword_of(option).text);
    for (idx_t i = 0; is_taken && i < count; i++)
        is_taken = word_take(call, option, duckdb_get_list_child(value, i), failure);
    duckdb_destroy_value(&value);
    return is_taken;
}

static bool arguments_take(struct call *call, duckdb_bind_info info, struct failure *failure)
{
    const struct channel channel = failure_channel(failure);

    if (!(call->path = value_text(duckdb_bind_get_parameter(info, 0), "the path", failure)) ||
        (call->function->kind == FUNCTION_PROMQL &&
         !(call->expression = value_text(duckdb_bind_get_parameter(info, 1), "the expression", failure))))
        return false;
    for (enum option option = 0; option < OPTION_COUNT; option++) {
        duckdb_value value = duckdb_bind_get_named_parameter(info, keyword_of(option).text);
        if (value && !option_take(call, option, value, failure))
            return false;
    }
    if (call->function->kind == FUNCTION_AGGREGATE && !option_value(&call->arguments, OPTION_AGG)) {
        (void)snprintf(failure->text, sizeof failure->text, "tsdb_aggregate needs agg, such as agg := 'count,mean'");
        return false;
    }
    call->style.channel = &channel;
    const bool is_valid = arguments_check_repeats(&call->arguments, &channel) == TOOL_OK &&
                          device_read(&call->arguments, &call->device, &channel) == TOOL_OK &&
                          style_read(&call->arguments, &call->style, &call->zone) == TOOL_OK;
    call->style.channel = NULL;
    return is_valid;
}

bool call_request(const struct call *call, struct request *request, struct failure *failure)
{
    const struct channel channel = failure_channel(failure);
    const enum function_kind kind = call->function->kind;

    return request_read(request,
                        kind == FUNCTION_PROMQL ? REQUEST_PROMQL
                        : kind == FUNCTION_GAPS ? REQUEST_GAPS
                                                : REQUEST_QUERY,
                        call->expression, &call->arguments,
                        (struct time_reference){UNIT_NONE, clock_now(), call->style.zone}, &channel) == TOOL_OK;
}

/* DuckDB's own threads share a read among them, and copying its rows from a GPU would take longer than decoding them.
 */
struct handle *call_handle(const struct call *call, struct failure *failure)
{
    const bool reads = call->function->kind == FUNCTION_READ;

    return handle_get(&call->function->keeper, call->path, reads ? TSDB_DEVICE_CPU : call->device, reads, failure);
}

/* The same question about no points has the same columns. Those of PromQL are the same for any expression. */
static bool columns_find(struct call *call, duckdb_bind_info info, struct failure *failure)
{
    struct request request;
    struct handle *handle = call_request(call, &request, failure) ? call_handle(call, failure) : NULL;
    tsdb_cursor *cursor = NULL;

    if (!handle)
        return false;
    request.selection.points.from = request.selection.points.to = &request.selection.from;
    request.promql = (tsdb_promql_request){.size = sizeof request.promql, .text = "0"};
    const bool is_started = library_succeeded(failure, request_start(&request, handle->db, NULL, &cursor));
    if (is_started)
        columns_declare(cursor, call->function->kind != FUNCTION_PROMQL, info, &call->columns);
    tsdb_cursor_close(cursor);
    handle_release(handle);
    return is_started;
}

void call_bind(duckdb_bind_info info)
{
    struct call *call = calloc(1, sizeof *call);
    struct failure failure;

    if (memory_sufficed(&failure, call)) {
        call->function = duckdb_bind_get_extra_info(info);
        duckdb_bind_set_bind_data(info, call, call_free);
    }
    if (!call || !arguments_take(call, info, &failure) || !columns_find(call, info, &failure))
        duckdb_bind_set_error(info, failure.text);
}
