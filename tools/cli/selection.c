/* Builds a selection from the options, with hints for names that are not stored. */
#include "tools/cli/selection.h"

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

static void hint_at_name(tsdb_db *db, tsdb_kind kind, const char *wanted)
{
    struct nearest nearest = {.wanted = wanted};
    struct buffer names = {0};
    const char *name = NULL;

    for (uint32_t id = 0; tsdb_name(db, kind, id, &name) == TSDB_OK; id++)
        nearest_offer(&nearest, name);
    for (size_t i = 0; i < nearest.count; i++) {
        buffer_add_text(&names, i == 0 ? "; nearest: '" : ", '");
        buffer_add_text(&names, nearest.names[i]);
        buffer_add_byte(&names, '\'');
    }
    report("tsdb-cli: no %s is named '%s'%s", kind == TSDB_TAG ? "tag" : "metric", wanted, buffer_text(&names));
    buffer_free(&names);
}

/* Any other failure of the lookup is the query's to report. */
static void hint_at_names(tsdb_db *db, tsdb_kind kind, const struct words *names)
{
    uint32_t id = 0;

    for (size_t i = 0; i < names->count; i++)
        if (tsdb_lookup(db, kind, names->items[i], &id) == TSDB_NOT_FOUND)
            hint_at_name(db, kind, names->items[i]);
}

cli_status selection_open(struct selection *selection, struct invocation *invocation)
{
    const struct words *tags = &invocation->arguments->options[OPTION_TAG];
    const struct words *metrics = &invocation->arguments->options[OPTION_METRIC];
    tsdb_selection *points = &selection->points;

    *selection = (struct selection){.points = {.size = sizeof *points,
                                               .tags = tags->items,
                                               .tag_count = tags->count,
                                               .metrics = metrics->items,
                                               .metric_count = metrics->count}};
    cli_status status = read_bound(invocation, OPTION_FROM, &selection->from, &points->from);
    if (status == CLI_OK)
        status = read_bound(invocation, OPTION_TO, &selection->to, &points->to);
    if (status == CLI_OK)
        status = database_open(&invocation->database);
    if (status != CLI_OK)
        return status;

    hint_at_names(invocation->database.db, TSDB_TAG, tags);
    hint_at_names(invocation->database.db, TSDB_METRIC, metrics);
    if (points->from && points->to && selection->from >= selection->to)
        report("tsdb-cli: --from is not before --to, so nothing is selected");
    return CLI_OK;
}
