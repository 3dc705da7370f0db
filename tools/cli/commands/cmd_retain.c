/* tsdb-cli retain: sets how long points are kept, or lists the rules. */
#include "tools/cli/deleting/removal.h"
#include "tools/cli/deleting/rule_list.h"
#include "tools/cli/deleting/rule_options.h"
#include "tools/cli/deleting/safeguard.h"
#include "tools/cli/invocation/signals.h"
#include "tools/import/record.h"
#include "tools/text/retention.h"

#include <inttypes.h>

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

/* The unit is spelled out, since 6m is easily taken for months. */
static const char *keeping_spell(int64_t span, char text[RETENTION_TEXT_BYTES + 1])
{
    if (span == TSDB_RETAIN_FOREVER)
        return "ever";
    *text = ' ';
    retention_spell(span, text + 1);
    return text;
}

static void report_rule(const tsdb_rule *rule, int64_t of_database, bool dry_run)
{
    char length[RETENTION_TEXT_BYTES + 1], bucket[RETENTION_TEXT_BYTES];
    const char *verb = dry_run ? "would keep" : "keeping";
    const bool inherits = rule->nanoseconds == TSDB_RETAIN_DEFAULT;
    const char *span = keeping_spell(inherits ? of_database : rule->nanoseconds, length);

    if (rule->metric || rule->match)
        report("%s '%s' for%s%s", verb, rule->metric ? rule->metric : rule->match, span,
               inherits ? ", by the database's rule" : "");
    else
        report("%s points for%s, unless their metric has a rule", verb, span);
    for (size_t i = 0; i < rule->rollup_count; i++) {
        retention_spell(rule->rollups[i].every, bucket);
        report("%s a rollup of each %s for%s", verb, bucket, keeping_spell(rule->rollups[i].nanoseconds, length));
    }
}

/* Removing points needs no reading of them, and is one way to be rid of damaged ones. */
static tool_status count_too_old(struct database *database, const tsdb_rule *rule, struct removal *old)
{
    uint64_t points = 0;
    tsdb_status result = tsdb_count_expiring(database->db, rule, &points);

    old->points += points;
    old->is_uncounted |= result == TSDB_DAMAGED;
    if (result == TSDB_INVALID)
        return FAIL(TOOL_USAGE, "%s", tsdb_last_error());
    return result == TSDB_OK || result == TSDB_DAMAGED ? TOOL_OK : database_failure(result);
}

static void rollups_note(void *any, const tsdb_rule *rule)
{
    *(bool *)any |= rule->rollup_count > 0;
}

/* Sets the rule for each of the metrics, or with none as it is. */
static tool_status set_rules(struct database *database, const struct words *metrics, tsdb_rule rule, bool dry_run)
{
    const size_t count = metrics->count > 0 ? metrics->count : 1;
    struct removal old = {0};
    int64_t of_database = 0;
    bool has_rollups = false;
    tsdb_status result = tsdb_get_retention(database->db, NULL, &of_database);
    tool_status status = result == TSDB_OK ? TOOL_OK : database_failure(result);

    for (size_t i = 0; status == TOOL_OK && i < count; i++) {
        bool is_repeat = false;
        rule.metric = metrics->count > 0 ? metrics->items[i] : NULL;
        for (size_t earlier = 0; earlier < i; earlier++)
            is_repeat |= strcmp(metrics->items[earlier], rule.metric) == 0;
        status = is_repeat ? TOOL_OK : count_too_old(database, &rule, &old);
    }
    if (status == TOOL_OK && rule.match && rule.nanoseconds > 0 && removal_has_points(old))
        status = safeguard_rule(database, rule.match);
    if (status != TOOL_OK)
        return status;
    signals_defer();
    for (size_t i = 0; i < count; i++) {
        rule.metric = metrics->count > 0 ? metrics->items[i] : NULL;
        if (!dry_run && (result = tsdb_set_rule(database->db, &rule)) != TSDB_OK)
            return database_failure(result);
        report_rule(&rule, of_database, dry_run);
    }
    if (dry_run || tsdb_list_rules(database->db, rollups_note, &has_rollups) != TSDB_OK || !has_rollups ||
        old.is_uncounted)
        removal_report(old, dry_run, false);
    else
        report("removing %" PRIu64 " point%s, after making any rollups", old.points, plural(old.points));
    return !dry_run && removal_has_points(old) ? removal_free_space(database, has_rollups ? "due to go" : "removed")
                                               : TOOL_OK;
}

static tool_status set_cap(struct database *database, uint64_t cap, bool dry_run)
{
    tsdb_stats sizes = {.size = sizeof sizes};
    tsdb_status result = tsdb_get_sizes(database->db, &sizes);

    signals_defer();
    if (result == TSDB_OK && !dry_run)
        result = tsdb_set_cap(database->db, cap);
    if (result != TSDB_OK)
        return database_failure(result);
    const char *verb = dry_run ? "would keep" : "keeping";
    if (cap == 0)
        report("%s points whatever their size", verb);
    else
        report("%s up to %" PRIu64 " bytes of points, of which there are %" PRIu64, verb, cap, sizes.chunk_bytes);
    return !dry_run && cap > 0 && sizes.chunk_bytes > cap ? removal_free_space(database, "due to go") : TOOL_OK;
}

static tool_status run_retain(struct invocation *invocation)
{
    const struct words *metrics = &invocation->arguments->options[OPTION_METRIC];
    struct database *database = &invocation->database;
    const bool dry_run = option_value(invocation->arguments, OPTION_DRY_RUN) != NULL;
    struct rule_options wanted;

    tool_status status = rule_options_read(invocation, &wanted);
    for (size_t i = 0; status == TOOL_OK && i < metrics->count; i++) {
        struct slice name = slice_of(metrics->items[i]);
        const char *fault = record_name_fault(name);

        if (fault)
            status = FAIL(TOOL_USAGE, "the metric '%s' %s", name.bytes, fault);
        /* A database that has no such name is not worth creating. */
        if (strpbrk(name.bytes, "*?"))
            database->access = ACCESS_CHANGE;
    }
    if (!(wanted.has_rule || wanted.has_cap) || dry_run)
        database->access = ACCESS_READ;
    if (status == TOOL_OK)
        status = database_open(database);
    if (status == TOOL_OK)
        status = check_metrics(invocation, metrics);
    if (status != TOOL_OK)
        return status;
    if (wanted.has_cap)
        return set_cap(database, wanted.cap, dry_run);
    return wanted.has_rule ? set_rules(database, metrics, wanted.rule, dry_run) : rule_list_print(invocation, metrics);
}

const struct command command_retain = {
    .name = "retain",
    .summary = "Set how long points are kept, or list the rules",
    .usage = "  tsdb-cli retain DB SPAN|forever|default [OPTION]...\n"
             "  tsdb-cli retain DB --max-size SIZE|none\n"
             "  tsdb-cli retain DB [OPTION]...\n",
    .details = "SPAN is a whole number and s, m (minutes), h, d, w, mo (31 days) or y (366 days).\n"
               "Age goes by the clock. Older points are removed now and as writes go on, and\n"
               "insert and import leave them out. A rule for a metric or for matchers wins over the\n"
               "database's, until default takes it away; of several, the longest wins. With --rollup,\n"
               "the metric cpu leaves cpu:1h:count, min, max, mean and last. Setting a rule creates\n"
               "DB if need be. In the list, the first row is the database's rule.\n",
    .examples = "  tsdb-cli retain db 90d --dry-run\n"
                "  tsdb-cli retain db 30d --rollup 5m:1y,1h\n"
                "  tsdb-cli retain db 2d --match 'env=\"test\"'\n"
                "  tsdb-cli retain db forever --metric energy\n"
                "  tsdb-cli retain db default --metric energy\n"
                "  tsdb-cli retain db --max-size 50GB\n"
                "  tsdb-cli retain db\n",
    .options =
        WITH(OPTION_METRIC) | WITH(OPTION_MATCH) | WITH(OPTION_ROLLUP) | WITH(OPTION_MAX_SIZE) | WITH(OPTION_DRY_RUN),
    .own_help = {[OPTION_METRIC] = "the rule of exactly this metric; repeat it for more",
                 [OPTION_MATCH] = "the rule of these series; __name__ is the metric",
                 [OPTION_DRY_RUN] = "count what the rule would remove; change nothing"},
    .most_operands = 1,
    .access = ACCESS_CREATE,
    .run = run_retain,
};
