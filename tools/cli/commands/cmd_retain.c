/* tsdb-cli retain: sets how long points are kept, or lists the rules. */
#include "tools/cli/deleting/removal.h"
#include "tools/cli/invocation/command.h"
#include "tools/cli/invocation/signals.h"
#include "tools/import/record.h"
#include "tools/text/clock.h"
#include "tools/text/retention.h"

#include <stdlib.h>

static int compare_names(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

/* Lists, by name, the metrics that have a rule of their own, or those that have none. The caller frees the items. */
static tool_status find_metrics(tsdb_db *db, bool with_rule, struct words *metrics)
{
    struct buffer names = {0};
    tsdb_status result = TSDB_OK;

    for (uint32_t id = 0; result == TSDB_OK; id++) {
        const char *name = NULL;
        int64_t span = 0;

        result = tsdb_name(db, TSDB_METRIC, id, &name);
        if (result == TSDB_OK && *name)
            result = tsdb_get_retention(db, name, &span);
        if (result == TSDB_OK && *name && (span != TSDB_RETAIN_DEFAULT) == with_rule)
            buffer_add(&names, (const void *)&name, sizeof name);
    }
    *metrics = (struct words){(const char **)(void *)names.bytes, names.length / sizeof *metrics->items};
    if (metrics->count > 0)
        qsort((void *)metrics->items, metrics->count, sizeof *metrics->items, compare_names);
    if (result != TSDB_NOT_FOUND)
        return database_failure(result);
    return names.failed ? FAIL_NO_MEMORY() : TOOL_OK;
}

/* Rules are stored by name, so a glob would silently miss the metrics that come later. */
static tool_status check_metrics(const struct invocation *invocation, const struct words *metrics)
{
    for (size_t i = 0; i < metrics->count; i++) {
        uint32_t id = 0;
        tsdb_status result = tsdb_lookup(invocation->database.db, TSDB_METRIC, metrics->items[i], &id);

        if (result == TSDB_NOT_FOUND && strpbrk(metrics->items[i], "*?"))
            return FAIL(TOOL_USAGE, "no metric is named '%s', and retain takes no globs; repeat --metric for each name",
                        metrics->items[i]);
        if (result == TSDB_NOT_FOUND)
            hint_at_name(&invocation->database.queries, TSDB_METRIC, metrics->items[i]);
        else if (result != TSDB_OK)
            return database_failure(result);
    }
    return TOOL_OK;
}

/* ---- Listing ----------------------------------------------------------------------------------------------------- */

static tool_status print_rule(struct printer *printer, tsdb_db *db, const char *metric)
{
    char text[RETENTION_TEXT_BYTES];
    int64_t span = 0;

    tsdb_status result = tsdb_get_retention(db, metric, &span);
    if (result != TSDB_OK)
        return database_failure(result);

    if (metric)
        printer_name(printer, metric);
    else
        printer_undefined(printer);
    if (span > 0) {
        retention_format(span, text);
        printer_name(printer, text);
        printer_value(printer, (double)span / UNIT_S);
    } else {
        printer_name(printer, span == TSDB_RETAIN_FOREVER ? "forever" : "default");
        printer_undefined(printer);
    }
    return TOOL_OK;
}

static tool_status list_rules(struct invocation *invocation, const struct words *named)
{
    static const char *const headings[] = {"metric", "retention", "seconds"};
    const size_t columns = sizeof headings / sizeof *headings;
    tsdb_db *db = invocation->database.db;
    struct words found = {0};
    const struct words *metrics = named->count > 0 ? named : &found;
    struct printer printer;

    printer_begin(&printer, invocation->style, columns);
    for (size_t i = 0; i < columns; i++)
        printer_heading(&printer, headings[i]);

    tool_status status = print_rule(&printer, db, NULL);
    if (status == TOOL_OK && named->count == 0)
        status = find_metrics(db, true, &found);
    for (size_t i = 0; status == TOOL_OK && i < metrics->count; i++)
        status = print_rule(&printer, db, metrics->items[i]);
    free((void *)found.items);
    return printer_end(&printer, status);
}

/* ---- Setting ----------------------------------------------------------------------------------------------------- */

static tool_status read_span(const char *text, const struct words *metrics, int64_t *span)
{
    if (strcmp(text, "forever") == 0) {
        *span = TSDB_RETAIN_FOREVER;
        return TOOL_OK;
    }
    if (strcmp(text, "default") == 0) {
        *span = TSDB_RETAIN_DEFAULT;
        return metrics->count > 0
                   ? TOOL_OK
                   : FAIL(TOOL_USAGE, "default needs --metric; for the database, give a span or forever");
    }

    enum retention_reading reading = retention_parse(text, span);
    if (reading == RETENTION_ZERO)
        return FAIL(TOOL_USAGE, "the span '%s' would keep nothing; to keep everything, write forever", text);
    if (reading == RETENTION_TOO_LONG)
        return FAIL(TOOL_USAGE, "the span '%s' is over the limit of 291 years; write forever", text);
    if (reading == RETENTION_MALFORMED)
        return FAIL(
            TOOL_USAGE,
            "'%s' is not a span; give a whole number and s, m (minutes), h, d, w, mo or y, such as 30d, or forever",
            text);
    return TOOL_OK;
}

/* Counts what a span removes from the named metrics or, with none named, from those without a rule. */
static tool_status count_too_old(struct database *database, const struct words *named, int64_t span,
                                 struct removal *old)
{
    struct words found = {0};
    const struct words *metrics = named->count > 0 ? named : &found;

    tool_status status = named->count > 0 ? TOOL_OK : find_metrics(database->db, false, &found);
    int64_t from = INT64_MIN, to = clock_now() - span;
    tsdb_selection points = {.size = sizeof points,
                             .metrics = metrics->items,
                             .metric_count = metrics->count,
                             .from = &from,
                             .to = &to,
                             .flags = TSDB_SELECT_EXACT};
    if (status == TOOL_OK && metrics->count > 0)
        status = removal_count(database, &points, old);

    /* More points come of age during a long count. */
    from = to;
    to = clock_now() - span;
    if (status == TOOL_OK && metrics->count > 0 && from < to)
        status = removal_count(database, &points, old);
    free((void *)found.items);
    return status;
}

/* The unit is spelled out, since 6m is easily taken for months. */
static void report_rule(const char *metric, int64_t span, bool inherited, bool dry_run)
{
    char length[RETENTION_TEXT_BYTES] = "ever";
    const char *verb = dry_run ? "would keep" : "keeping", *joint = span > 0 ? "for " : "for";

    if (span > 0)
        retention_spell(span, length);
    if (metric)
        report("%s '%s' %s%s%s", verb, metric, joint, length, inherited ? ", by the database's rule" : "");
    else
        report("%s points %s%s, unless their metric has a rule", verb, joint, length);
}

static tool_status set_rules(struct database *database, const struct words *metrics, int64_t rule, bool dry_run)
{
    struct removal old = {0};
    int64_t span = rule;

    tsdb_status result = rule == TSDB_RETAIN_DEFAULT ? tsdb_get_retention(database->db, NULL, &span) : TSDB_OK;
    if (result != TSDB_OK)
        return database_failure(result);
    tool_status status = span > 0 ? count_too_old(database, metrics, span, &old) : TOOL_OK;
    if (status != TOOL_OK)
        return status;

    signals_defer();
    for (size_t i = 0; i == 0 || i < metrics->count; i++) {
        const char *metric = metrics->count > 0 ? metrics->items[i] : NULL;

        result = dry_run ? TSDB_OK : tsdb_retain(database->db, metric, rule);
        if (result != TSDB_OK)
            return database_failure(result);
        report_rule(metric, span, rule == TSDB_RETAIN_DEFAULT, dry_run);
    }
    removal_report(old, dry_run, false);
    return !dry_run && removal_has_points(old) ? removal_free_space(database, "removed") : TOOL_OK;
}

static tool_status run_retain(struct invocation *invocation)
{
    const struct words *metrics = &invocation->arguments->options[OPTION_METRIC];
    struct database *database = &invocation->database;
    bool sets = invocation->operands.count > 0, dry_run = option_value(invocation->arguments, OPTION_DRY_RUN) != NULL;
    int64_t rule = 0;

    tool_status status = sets ? read_span(invocation->operands.items[0], metrics, &rule) : TOOL_OK;
    for (size_t i = 0; status == TOOL_OK && i < metrics->count; i++) {
        struct slice name = slice_of(metrics->items[i]);
        const char *fault = record_name_fault(name);

        if (fault)
            status = FAIL(TOOL_USAGE, "the metric '%s' %s", name.bytes, fault);
        /* A database that has no such name is not worth creating. */
        if (strpbrk(name.bytes, "*?"))
            database->access = ACCESS_CHANGE;
    }
    if (!sets || dry_run)
        database->access = ACCESS_READ;
    if (status == TOOL_OK)
        status = database_open(database);
    if (status == TOOL_OK)
        status = check_metrics(invocation, metrics);
    if (status != TOOL_OK)
        return status;
    return sets ? set_rules(database, metrics, rule, dry_run) : list_rules(invocation, metrics);
}

const struct command command_retain = {
    .name = "retain",
    .summary = "Set how long points are kept, or list the rules",
    .usage = "  tsdb-cli retain DB SPAN|forever|default [OPTION]...\n"
             "  tsdb-cli retain DB [OPTION]...\n",
    .details = "SPAN is a whole number and s, m (minutes), h, d, w, mo (31 days) or y (366 days).\n"
               "Age goes by the clock. Older points are removed now and as writes go on, and\n"
               "insert and import leave them out. A metric's rule wins over the database's, until\n"
               "default takes it away. Setting a rule creates DB if need be. In the list, the\n"
               "row without a metric is the database's rule.\n",
    .examples = "  tsdb-cli retain db 90d --dry-run\n"
                "  tsdb-cli retain db forever --metric energy\n"
                "  tsdb-cli retain db default --metric energy\n"
                "  tsdb-cli retain db\n",
    .options = WITH(OPTION_METRIC) | WITH(OPTION_DRY_RUN),
    .own_help = {[OPTION_METRIC] = "the rule of exactly this metric; repeat it for more",
                 [OPTION_DRY_RUN] = "count what the rule would remove; change nothing"},
    .most_operands = 1,
    .access = ACCESS_CREATE,
    .run = run_retain,
};
