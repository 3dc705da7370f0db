/* Parses spans, rollups and sizes. */
#include "tools/cli/deleting/rule_options.h"

#include "tools/text/retention.h"

#include <stdlib.h>
#include <strings.h>

static tool_status read_span(const char *text, int64_t *span)
{
    *span = TSDB_RETAIN_FOREVER;
    enum retention_reading reading = strcmp(text, "forever") == 0 ? RETENTION_OK : retention_parse(text, span);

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

/* Buckets are counted from the epoch, so those of weeks, months and years would not follow the calendar. */
static tool_status read_rollup(char *text, tsdb_rollup *rollup)
{
    const char *bucket = strsep(&text, ":");

    bucket += strspn(bucket, " ");
    if (strpbrk(bucket, "woy") || retention_parse(bucket, &rollup->every) != RETENTION_OK)
        return FAIL(TOOL_USAGE,
                    "'%s' is not a rollup's bucket; give a whole number and s, m, h or d, as in --rollup 1h, "
                    "or 1h:2y to keep it for two years",
                    bucket);
    return read_span(text ? text : "forever", &rollup->nanoseconds);
}

static int shorter_first(const void *left, const void *right)
{
    const int64_t a = ((const tsdb_rollup *)left)->every, b = ((const tsdb_rollup *)right)->every;

    return (a > b) - (a < b);
}

static tool_status read_rollups(const char *text, struct rule_options *options)
{
    char *copy = strdup(text), *rest = strcmp(text, "none") == 0 ? NULL : copy;
    tool_status status = copy ? TOOL_OK : FAIL_NO_MEMORY();
    size_t count = 0;

    for (; status == TOOL_OK && rest; count++)
        status = count < TSDB_ROLLUPS_MAX ? read_rollup(strsep(&rest, ","), &options->rollups[count])
                                          : FAIL(TOOL_USAGE, "a rule may have up to %d rollups", TSDB_ROLLUPS_MAX);
    free(copy);
    if (status == TOOL_OK)
        qsort(options->rollups, count, sizeof *options->rollups, shorter_first);
    options->rule.rollups = options->rollups;
    options->rule.rollup_count = count;
    return status;
}

static tool_status read_size(const char *text, uint64_t *bytes)
{
    static const struct {
        const char *name;
        double bytes;
    } units[] = {{"", 1},      {"B", 1},        {"MB", 1e6},     {"GB", 1e9},
                 {"TB", 1e12}, {"MiB", 0x1p20}, {"GiB", 0x1p30}, {"TiB", 0x1p40}};
    char *unit = NULL;
    const double number = strtod(text, &unit);

    *bytes = 0;
    for (size_t i = 0; is_digit(*text) && i < sizeof units / sizeof *units; i++) {
        if (strcasecmp(unit + strspn(unit, " "), units[i].name) == 0 && number * units[i].bytes < 0x1p63)
            *bytes = (uint64_t)(number * units[i].bytes);
    }
    return *bytes >= TSDB_CAP_LEAST || strcmp(text, "none") == 0
               ? TOOL_OK
               : FAIL(TOOL_USAGE,
                      "'%s' is not a size; give 1MiB or more, in bytes, MB, GB, TB, MiB, GiB or TiB, or none", text);
}

tool_status rule_options_read(const struct invocation *invocation, struct rule_options *options)
{
    const struct arguments *arguments = invocation->arguments;
    const char *span = invocation->operands.count > 0 ? invocation->operands.items[0] : NULL,
               *match = option_value(arguments, OPTION_MATCH), *rollups = option_value(arguments, OPTION_ROLLUP),
               *size = option_value(arguments, OPTION_MAX_SIZE);
    const bool selects = match || option_value(arguments, OPTION_METRIC);

    *options = (struct rule_options){span != NULL, size != NULL,
                                     .rule = {sizeof(tsdb_rule), .match = match, TSDB_RETAIN_DEFAULT}};
    if (size && (span || selects || rollups))
        return FAIL(TOOL_USAGE, "--max-size is for the whole database; set it with a command of its own");
    if (!span && (match || rollups))
        return FAIL(TOOL_USAGE, "%s needs a span, as in: tsdb-cli retain DB 30d", match ? "--match" : "--rollup");
    if (!span)
        return size ? read_size(size, &options->cap) : TOOL_OK;
    if (strcmp(span, "default") == 0)
        return !selects
                   ? FAIL(TOOL_USAGE, "default needs --metric or --match; for the database, give a span or forever")
               : rollups ? FAIL(TOOL_USAGE, "default takes a rule away, so it cannot have --rollup")
                         : TOOL_OK;
    tool_status status = read_span(span, &options->rule.nanoseconds);
    return status == TOOL_OK && rollups ? read_rollups(rollups, options) : status;
}
