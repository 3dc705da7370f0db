/* Builds a selection from the options, with hints where they select nothing. */
#include "tools/cli/selection.h"

#include "tools/cli/drawing.h"
#include "tools/cli/nearest.h"

static cli_status read_bound(const struct invocation *invocation, enum option option, int64_t *time,
                             const int64_t **bound)
{
    const char *text = option_value(invocation->arguments, option);

    if (!text)
        return CLI_OK;
    *bound = time;
    return invocation_time(invocation, option_name(option), text, time);
}

void selection_hint_at_name(tsdb_db *db, tsdb_kind kind, const char *wanted)
{
    struct buffer letters = {0};

    /* A glob's wildcards are not slips of the pen. */
    for (const char *byte = wanted; *byte; byte++)
        if (*byte != '*')
            buffer_add_byte(&letters, *byte);

    struct nearest nearest = {.wanted = buffer_text(&letters)};
    struct buffer names = {0};
    const char *name = NULL;

    for (uint32_t id = 0; tsdb_name(db, kind, id, &name) == TSDB_OK; id++)
        nearest_offer(&nearest, name);
    for (size_t i = 0; i < nearest.count; i++) {
        buffer_add_text(&names, i == 0 ? "; nearest: '" : ", '");
        buffer_add_text(&names, nearest.names[i]);
        buffer_add_byte(&names, '\'');
    }
    report("tsdb-cli: no %s %s '%s'%s", kind == TSDB_TAG ? "tag" : "metric",
           strpbrk(wanted, "*?[") ? "matches" : "is named", wanted, buffer_text(&names));
    buffer_free(&letters);
    buffer_free(&names);
}

/* Any other failure of the lookup is the query's to report. */
static void hint_at_names(tsdb_db *db, tsdb_kind kind, const struct words *names)
{
    size_t count = 0;

    for (size_t i = 0; i < names->count; i++)
        if (tsdb_find(db, kind, names->items[i], NULL, 0, &count) == TSDB_OK && count == 0)
            selection_hint_at_name(db, kind, names->items[i]);
}

static bool show_progress(void *context, double done)
{
    (void)context;
    report_share(done);
    return true;
}

static bool show_progress_while_read(void *context, double done)
{
    return show_progress(context, done) && !stdout_is_abandoned();
}

cli_status selection_open(struct selection *selection, struct invocation *invocation)
{
    const struct arguments *arguments = invocation->arguments;
    const struct words *tags = &arguments->options[OPTION_TAG], *metrics = &arguments->options[OPTION_METRIC];
    tsdb_selection *points = &selection->points;

    *selection = (struct selection){.points = {.size = sizeof *points,
                                               .tags = tags->items,
                                               .tag_count = tags->count,
                                               .metrics = metrics->items,
                                               .metric_count = metrics->count,
                                               .match = option_value(arguments, OPTION_MATCH),
                                               .progress = invocation->style.to_file || drawing_file(arguments)
                                                               ? show_progress
                                                               : show_progress_while_read}};
    cli_status status = read_bound(invocation, OPTION_FROM, &selection->from, &points->from);
    if (status == CLI_OK)
        status = read_bound(invocation, OPTION_TO, &selection->to, &points->to);
    if (status == CLI_OK && points->from && points->to && selection->from > selection->to)
        status = FAIL(CLI_USAGE, "--from %s is after --to %s; swap them", option_value(arguments, OPTION_FROM),
                      option_value(arguments, OPTION_TO));
    if (status == CLI_OK)
        status = database_open(&invocation->database);
    if (status != CLI_OK)
        return status;

    hint_at_names(invocation->database.db, TSDB_TAG, tags);
    hint_at_names(invocation->database.db, TSDB_METRIC, metrics);
    if (points->from && points->to && selection->from == selection->to)
        report("tsdb-cli: --from equals --to, which is exclusive, so nothing is selected");
    return CLI_OK;
}

tsdb_status selection_first_tag(tsdb_db *db, const tsdb_selection *points, const char **tag)
{
    const tsdb_reading first = {.size = sizeof first, .limit = 1};
    tsdb_cursor *cursor = NULL;
    size_t rows = 0;

    *tag = NULL;
    tsdb_status status = tsdb_read(db, points, &first, &cursor);
    if (status == TSDB_OK)
        status = tsdb_next(cursor, &rows);
    if (status == TSDB_OK && rows > 0)
        status = tsdb_name(db, TSDB_TAG, tsdb_column_at(cursor, 0)->ids[0], tag);
    tsdb_cursor_close(cursor);
    return status;
}

/* The result is already out, so a failure here costs only the hint. */
void selection_hint_at_match(const struct selection *selection, struct database *database)
{
    tsdb_selection unmatched = selection->points;
    const char *tag = NULL;

    if (!selection->points.match || selection_first_tag(database->db, &selection->points, &tag) != TSDB_OK || tag)
        return;
    unmatched.match = NULL;
    if (selection_first_tag(database->db, &unmatched, &tag) == TSDB_OK && tag)
        report("tsdb-cli: --match '%s' selects nothing; without it there are tags such as '%s'%s",
               selection->points.match, tag, *tag == '{' ? "" : ", whose one label is named tag");
}
