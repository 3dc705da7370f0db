/* Collects the rules, sorts them, and prints the columns that they need. */
#include "tools/cli/deleting/rule_list.h"

#include "tools/text/retention.h"

#include <stdlib.h>

/* The columns that every list has. */
#define PLAIN_COLUMNS 3

struct listed_rule {
    char *metric, *match;
    int64_t span;
    char rollups[TSDB_ROLLUPS_MAX * 2 * RETENTION_TEXT_BYTES];
};

struct rule_list {
    struct buffer rules;
    bool is_plain;
};

static char *span_write(char *text, int64_t span)
{
    if (span <= 0)
        return stpcpy(text, span == TSDB_RETAIN_FOREVER ? "forever" : "default");
    retention_format(span, text);
    return text + strlen(text);
}

static void rule_collect(void *context, const tsdb_rule *rule)
{
    struct rule_list *list = context;
    struct listed_rule own = {.span = rule->nanoseconds};
    char *end = own.rollups;

    for (size_t i = 0; i < rule->rollup_count; i++) {
        end = span_write(stpcpy(end, i > 0 ? "," : ""), rule->rollups[i].every);
        end = span_write(stpcpy(end, ":"), rule->rollups[i].nanoseconds);
    }
    list->is_plain &= !rule->match && rule->rollup_count == 0;
    buffer_add(&list->rules, &own, sizeof own);
    if (list->rules.failed)
        return;
    struct listed_rule *added = (struct listed_rule *)(void *)(list->rules.bytes + list->rules.length) - 1;
    added->metric = rule->metric ? strdup(rule->metric) : NULL;
    added->match = rule->match ? strdup(rule->match) : NULL;
    list->rules.failed = (rule->metric || rule->match) && !added->metric && !added->match;
}

/* The database's rule comes first, and those with matchers last. */
static int rule_order(const void *left, const void *right)
{
    const struct listed_rule *a = left, *b = right;
    const int order = strcmp(a->match ? a->match : "", b->match ? b->match : "");

    return order ? order : strcmp(a->metric ? a->metric : "", b->metric ? b->metric : "");
}

static void text_print(struct printer *printer, const char *text)
{
    if (text && *text)
        printer_name(printer, text);
    else
        printer_undefined(printer);
}

static void rule_print(struct printer *printer, const struct listed_rule *rule, bool is_plain, uint64_t cap)
{
    char span[RETENTION_TEXT_BYTES];

    span_write(span, rule->span);
    text_print(printer, rule->metric);
    text_print(printer, span);
    if (rule->span > 0)
        printer_value(printer, (double)rule->span / UNIT_S);
    else
        printer_undefined(printer);
    if (is_plain)
        return;
    text_print(printer, rule->match);
    text_print(printer, rule->rollups);
    if (cap > 0)
        printer_integer(printer, (int64_t)cap);
    else
        printer_undefined(printer);
}

tool_status rule_list_print(struct invocation *invocation, const struct words *named)
{
    static const char *const headings[] = {"metric", "retention", "seconds", "match", "rollups", "max_bytes"};
    struct rule_list list = {.is_plain = true};
    struct printer printer;
    uint64_t cap = 0;
    tsdb_status result = tsdb_get_cap(invocation->database.db, &cap);

    if (result == TSDB_OK)
        result = tsdb_list_rules(invocation->database.db, rule_collect, &list);
    struct listed_rule *rules = (struct listed_rule *)(void *)list.rules.bytes;
    const size_t count = list.rules.length / sizeof *rules;
    const bool is_plain = list.is_plain && cap == 0;
    const size_t columns = is_plain ? PLAIN_COLUMNS : sizeof headings / sizeof *headings;
    tool_status status = result != TSDB_OK ? database_failure(result) : list.rules.failed ? FAIL_NO_MEMORY() : TOOL_OK;

    if (status == TOOL_OK && rules) {
        qsort(rules, count, sizeof *rules, rule_order);
        printer_begin(&printer, invocation->style, columns);
        for (size_t i = 0; i < columns; i++)
            printer_heading(&printer, headings[i]);
        for (size_t i = 0; i < (named->count > 0 ? 1 : count); i++)
            rule_print(&printer, &rules[i], is_plain, i == 0 ? cap : 0);
        for (size_t i = 0; i < named->count; i++) {
            const struct listed_rule none = {(char *)named->items[i], NULL, TSDB_RETAIN_DEFAULT, ""};
            const struct listed_rule *rule = bsearch(&none, rules, count, sizeof *rules, rule_order);
            rule_print(&printer, rule ? rule : &none, is_plain, 0);
        }
        status = printer_end(&printer, TOOL_OK);
    }
    for (size_t i = 0; rules && i < count; i++) {
        free(rules[i].metric);
        free(rules[i].match);
    }
    free(rules);
    return status;
}
