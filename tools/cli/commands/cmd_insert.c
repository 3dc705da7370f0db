/* tsdb-cli insert: one record from the arguments, or a stream of them from a pipe. */
#include "tools/cli/invocation/command.h"
#include "tools/cli/invocation/signals.h"
#include "tools/import/formats/csv/long_table.h"
#include "tools/import/pipeline/db_sink.h"
#include "tools/text/clock.h"
#include "tools/text/number.h"

#include <unistd.h>

/* Half of the promised second. The rest is for the source's wait and for the commit itself. */
#define COMMIT_SECONDS 0.5

struct stream {
    struct long_table table;
    struct db_sink *sink;
    uint64_t stored, expired, waiting;
    double deadline; /* when the waiting records must be committed */
};

static void warn_of_expiry(uint64_t points)
{
    if (points > 0)
        report("tsdb-cli: " EXPIRY_WARNING, points, plural(points));
}

static tool_status read_name(const char *what, const char *text, struct slice *name)
{
    *name = slice_of(text);
    const char *fault = record_name_fault(*name);
    return fault ? FAIL(TOOL_USAGE, "the %s '%.*s%s' %s", what, EXCERPT(*name), fault) : TOOL_OK;
}

static tool_status read_value(const char *text, struct number *value)
{
    enum number_reading reading = number_parse_exact(slice_of(text), value);
    const char *fault = number_fault(reading);

    return fault ? FAIL(TOOL_USAGE, "the value '%s' %s", text, fault) : TOOL_OK;
}

static tool_status insert_arguments(const struct invocation *invocation, struct db_sink *sink)
{
    const char *const *operands = invocation->operands.items;
    struct record record;
    struct problem problem;
    uint64_t expired = 0;

    tool_status status = read_name("tag", operands[ROLE_TAG], &record.tag);
    if (status == TOOL_OK)
        status = read_name("metric", operands[ROLE_METRIC], &record.metric);
    if (status == TOOL_OK)
        status = invocation_time(invocation, "the time", operands[ROLE_TIME], &record.time);
    if (status == TOOL_OK)
        status = read_value(operands[ROLE_VALUE], &record.value);
    if (status == TOOL_OK && (db_sink_add(sink, &record, &problem) != IMPORT_OK ||
                              db_sink_commit(sink, &expired, NULL, &problem) != IMPORT_OK))
        status = FAIL(TOOL_FAILED, "%s", problem.text);
    warn_of_expiry(expired);
    return status;
}

static import_status stream_commit(struct stream *stream, struct problem *problem)
{
    uint64_t expired = 0;
    import_status status = stream->waiting > 0 ? db_sink_commit(stream->sink, &expired, NULL, problem) : IMPORT_OK;

    if (status == IMPORT_OK) {
        /* A pipe may run for days, so the first loss is told at once, and the total at the end. */
        if (expired > 0 && stream->expired == 0)
            warn_of_expiry(expired);
        stream->expired += expired;
        stream->stored += stream->waiting - expired;
        stream->waiting = 0;
    }
    return status;
}

/* Runs until the input ends or fails, or a signal comes. */
static import_status stream_pump(struct stream *stream, struct problem *problem)
{
    import_status status = IMPORT_OK;
    bool last_round = false;
    struct record record;

    while (status == IMPORT_OK) {
        status = long_table_next(&stream->table, &record, problem);

        /* Ctrl-C also ends the program that feeds the pipe, perhaps in the middle of a number. */
        if ((status == IMPORT_OK || status == IMPORT_BAD_ROW) && !stream->table.rows.ended && signals_pending())
            return IMPORT_END;
        if (status == IMPORT_BAD_ROW && stream->stored + stream->expired + stream->waiting > 0 &&
            long_table_is_torn(&stream->table)) {
            report("tsdb-cli: stdin: " TORN_LINE_WARNING " %s", problem->text);
            return IMPORT_END;
        }
        if (status == IMPORT_OK && !stream->table.rows.ended)
            report("tsdb-cli: stdin: " OPEN_LINE_NOTE);
        if (status == IMPORT_OK) {
            if (stream->waiting++ == 0)
                stream->deadline = clock_seconds() + COMMIT_SECONDS;
            status = db_sink_add(stream->sink, &record, problem);
        } else if (status == IMPORT_AGAIN) {
            /* One more read after a signal takes the lines that were already in the pipe. */
            if (last_round)
                return IMPORT_END;
            last_round = signals_pending();
            status = clock_seconds() >= stream->deadline ? stream_commit(stream, problem) : IMPORT_OK;
        }
    }
    return status;
}

static tool_status insert_stream(struct invocation *invocation, struct db_sink *sink)
{
    struct stream stream = {.sink = sink};
    struct problem problem;
    tool_status status = TOOL_OK;
    double start = clock_seconds();

    long_table_open(&stream.table, STDIN_FILENO, invocation->time_unit);
    import_status result = stream_pump(&stream, &problem);
    if (result != IMPORT_END)
        status = FAIL(TOOL_FAILED, "%s%s", result == IMPORT_FAILED ? "" : "stdin: ", problem.text);
    if (result != IMPORT_FAILED && stream_commit(&stream, &problem) != IMPORT_OK)
        status = FAIL(TOOL_FAILED, "%s", problem.text);

    if (stream.expired > 0)
        report("%" PRIu64 " point%s stored, %" PRIu64 " too old for the retention", stream.stored,
               plural(stream.stored), stream.expired);
    else if (status != TOOL_OK || signals_pending())
        report("%" PRIu64 " point%s stored", stream.stored, plural(stream.stored));
    invocation->database.input_seconds = clock_seconds() - start - db_sink_seconds(sink);
    long_table_close(&stream.table);
    return status;
}

static tool_status run_insert(struct invocation *invocation)
{
    const struct words *operands = &invocation->operands;
    bool from_pipe = operands->count == 1 && strcmp(operands->items[0], "-") == 0;

    if (!from_pipe && operands->count != ROLE_COUNT)
        return FAIL(TOOL_USAGE, "insert needs DB and then TAG METRIC TIME VALUE, or - to read lines from stdin");

    struct db_sink *sink = db_sink_create(database_get, &invocation->database);
    if (!sink)
        return FAIL_NO_MEMORY();
    signals_defer();
    tool_status status = from_pipe ? insert_stream(invocation, sink) : insert_arguments(invocation, sink);
    db_sink_free(sink);
    return status;
}

const struct command command_insert = {
    .name = "insert",
    .summary = "Store one point, or lines from a pipe as they come",
    .usage = "  tsdb-cli insert DB TAG METRIC TIME VALUE [OPTION]...\n"
             "  tsdb-cli insert DB - [OPTION]...\n",
    .details = "VALUE may be negative, nan or inf. Lines from a pipe are tag,metric,time,value,\n"
               "and are committed at least once a second. A bad line or a signal ends the\n"
               "command, with the good lines before it stored. Points that are too old for a\n"
               "rule of retain are left out, with a warning.\n",
    .examples = "  tsdb-cli insert db kitchen temperature now 21.5\n"
                "  tsdb-cli insert db freezer temperature 2024-03-01T12:00:00Z -18\n"
                "  tail -f log.csv | tsdb-cli insert db -\n",
    .options = WITH(OPTION_TIME_UNIT),
    .most_operands = SIZE_MAX,
    .access = ACCESS_CREATE,
    .run = run_insert,
};
