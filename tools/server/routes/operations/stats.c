/* The route of stats, which answers with what that command prints. */
#include "tools/output/stats.h"
#include "tools/output/result.h"
#include "tools/server/routes/prometheus/library_calls.h"
#include "tools/server/routes/query/headers.h"
#include "tools/server/routes/routes.h"

static tool_status body_add(void *body, struct slice text)
{
    buffer_add(body, text.bytes, text.length);
    return TOOL_OK;
}

/* A printer can only run out of memory. */
static void failure_note(void *body, enum message_kind kind, const char *line)
{
    (void)kind, (void)line;
    ((struct buffer *)body)->failed = true;
}

static bool format_take(struct http_context *http, enum format *format)
{
    const char *name = http_parameter(http, "format");
    size_t count = 0;

    (void)http_parameters(http, &count);
    for (*format = FORMAT_TABLE; count == (name != NULL) && *format <= FORMAT_JSON; ++*format)
        if (strcmp(name ? name : format_names[FORMAT_CSV], format_names[*format]) == 0)
            return true;
    http_error(http, HTTP_BAD_REQUEST, "stats has only the parameter format, which is table, csv or json");
    return false;
}

/* tsdb_get_stats counts the same, but cannot be cancelled. */
static bool points_count(struct http_context *http, tsdb_stats *stats)
{
    const tsdb_selection all = {.size = sizeof all, .progress = call_keeps_going, .progress_context = http};
    tsdb_cursor *cursor = NULL;
    bool going = call_succeeded(http, tsdb_series(http->services->db, &all, &cursor));

    for (size_t rows = 1; going && rows > 0; stats->series += rows) {
        going = call_is_wanted(http) && call_succeeded(http, tsdb_next(cursor, &rows));
        for (size_t i = 0; going && i < rows; i++)
            stats->points += (uint64_t)tsdb_column_at(cursor, COLUMN_SERIES_COUNT)->integers[i];
    }
    tsdb_cursor_close(cursor);
    return going;
}

void route_stats(struct http_context *http)
{
    struct buffer body = {0};
    const struct channel channel = {.write = body_add, .message = failure_note, .context = &body};
    struct style style = {.channel = &channel};
    tsdb_stats stats = {.size = sizeof stats};

    time_limit_header_add(http);
    if (!http_check_form(http) || !format_take(http, &style.format) ||
        !call_succeeded(http, tsdb_get_sizes(http->services->db, &stats)) || !points_count(http, &stats))
        return;
    (void)stats_print(style, &stats);
    http_respond(http, HTTP_OK, format_types[style.format], &body);
}
