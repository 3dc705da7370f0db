/* tsdb-cli rename: moves the selected points to other series. */
#include "tools/cli/deleting/safeguard.h"
#include "tools/cli/invocation/signals.h"
#include "tools/import/clash.h"

#include <stdlib.h>

struct tally {
    struct printer *printer; /* of a dry run, or NULL */
    uint64_t points, series;
};

static void series_note(void *context, const tsdb_renamed *series)
{
    struct tally *tally = context;

    tally->points += series->points;
    tally->series++;
    if (!tally->printer)
        return;
    printer_name(tally->printer, series->tag);
    printer_name(tally->printer, series->metric);
    printer_name(tally->printer, series->new_tag);
    printer_name(tally->printer, series->new_metric);
    printer_integer(tally->printer, (int64_t)series->points);
}

/* Each label's name is a copy, for the caller to free. */
static tool_status labels_read(const struct words *words, tsdb_label *labels)
{
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i], *equals = strchr(word, '=');

        if (!equals || equals == word)
            return FAIL(TOOL_USAGE, "--set-label is '%s'; write NAME=VALUE, or NAME= to remove a label", word);
        labels[i] = (tsdb_label){strndup(word, (size_t)(equals - word)), equals + 1};
        if (!labels[i].name)
            return FAIL_NO_MEMORY();
    }
    return TOOL_OK;
}

static tool_status failure_report(tsdb_db *db, tsdb_status result, const tsdb_clashes *clashes)
{
    struct problem problem;

    if (result == TSDB_CANCELLED)
        return FAIL(TOOL_FAILED, "interrupted; nothing is renamed");
    if (result != TSDB_CLASH)
        return FAIL(result == TSDB_INVALID ? TOOL_USAGE : TOOL_FAILED, "nothing is renamed: %s%s", tsdb_last_error(),
                    result == TSDB_FULL ? "; a rename needs room for a copy of its points" : "");
    clash_describe_rename(db, clashes, &problem);
    return FAIL(TOOL_FAILED, "nothing is renamed: %s; select less, or give --overwrite", problem.text);
}

static tool_status list_renamed(struct invocation *invocation, const tsdb_selection *points, tsdb_renaming renaming)
{
    static const char *const headings[] = {"tag", "metric", "new_tag", "new_metric", "count"};
    struct database *database = &invocation->database;
    struct printer printer;
    struct tally tally = {.printer = &printer};

    printer_begin(&printer, invocation->style, sizeof headings / sizeof *headings);
    for (size_t i = 0; i < printer.column_count; i++)
        printer_heading(&printer, headings[i]);
    renaming.context = &tally;
    tool_status status =
        printer_end(&printer, QUERY_CALL(&database->queries, tsdb_rename(database->db, points, &renaming, NULL)));
    if (status == TOOL_OK)
        report("would rename %" PRIu64 " point%s of %" PRIu64 " series", tally.points, plural(tally.points),
               tally.series);
    return status;
}

static tool_status rename_selected(struct database *database, tsdb_selection points, tsdb_renaming renaming)
{
    tsdb_clashes clashes = {.size = sizeof clashes};
    tsdb_watch watch = watch_begin();
    struct tally tally = {0};

    points.progress = watch.progress;
    points.progress_context = watch.context;
    renaming.context = &tally;
    tsdb_status result = tsdb_rename(database->db, &points, &renaming, &clashes);
    if (result != TSDB_OK)
        return failure_report(database->db, result, &clashes);

    uint64_t replaced = clashes.own + clashes.stored;
    report("renamed %" PRIu64 " point%s of %" PRIu64 " series", tally.points, plural(tally.points), tally.series);
    if (replaced > 0)
        report("%" PRIu64 " point%s replaced a different value", replaced, plural(replaced));
    return tally.points > 0 ? removal_free_space(database, "renamed") : TOOL_OK;
}

static tool_status run_rename(struct invocation *invocation)
{
    const struct arguments *arguments = invocation->arguments;
    const struct words *words = &arguments->options[OPTION_SET_LABEL];
    bool dry_run = option_value(arguments, OPTION_DRY_RUN) != NULL;
    tsdb_label *labels = calloc(words->count + 1, sizeof *labels);
    tsdb_renaming renaming = {sizeof renaming,
                              option_value(arguments, OPTION_TO_TAG),
                              option_value(arguments, OPTION_TO_METRIC),
                              labels,
                              words->count,
                              .renamed = series_note};
    struct selection selection;

    if (!labels)
        return FAIL_NO_MEMORY();
    renaming.flags |= dry_run ? TSDB_RENAME_DRY_RUN : 0;
    renaming.flags |= option_value(arguments, OPTION_OVERWRITE) ? TSDB_RENAME_OVERWRITE : 0;
    renaming.flags |= option_value(arguments, OPTION_SHORTER_RETENTION) ? TSDB_RENAME_SHORTER_RETENTION : 0;
    if (dry_run)
        invocation->database.access = ACCESS_READ;
    tool_status status = renaming.tag || renaming.metric || words->count > 0
                             ? labels_read(words, labels)
                             : FAIL(TOOL_USAGE, "rename needs --to-tag, --to-metric or --set-label");
    if (status == TOOL_OK)
        status = safeguard_select(invocation, "rename", &selection, &(struct removal){0});
    if (status == TOOL_OK)
        status = dry_run ? list_renamed(invocation, &selection.points, renaming)
                         : rename_selected(&invocation->database, selection.points, renaming);
    for (size_t i = 0; i < words->count; i++)
        free((void *)labels[i].name);
    free(labels);
    return status;
}

const struct command command_rename = {
    .name = "rename",
    .summary = "Move the selected points to another tag or metric",
    .usage = "  tsdb-cli rename DB OPTION...\n",
    .details = "Select as for delete, and give any of --to-tag, --to-metric and --set-label. The\n"
               "points move in one commit, and series that get the same name are joined. If one\n"
               "would replace a different value, nothing is renamed. Points written meanwhile\n"
               "keep their names. It needs free space for a copy of the points.\n",
    .examples = "  tsdb-cli rename db --tag kitchen --to-tag pantry --dry-run\n"
                "  tsdb-cli rename db --metric temp --to-metric temperature\n"
                "  tsdb-cli rename db --metric 'cpu_*' --set-label db=telegraf\n",
    .options = WITH_NAMES_AND_TIMES | WITH(OPTION_ALL) | WITH(OPTION_TO_TAG) | WITH(OPTION_TO_METRIC) |
               WITH(OPTION_SET_LABEL) | WITH(OPTION_OVERWRITE) | WITH(OPTION_SHORTER_RETENTION) | WITH(OPTION_DRY_RUN),
    .own_help = {[OPTION_DRY_RUN] = "list the old and new names, and change nothing"},
    .access = ACCESS_CHANGE,
    .run = run_rename,
};
