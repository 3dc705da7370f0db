/* Judges a series by the rules of retention from its names alone, which need not be stored yet. */
#ifndef QUERY_SELECT_RULE_MATCHERS_H
#define QUERY_SELECT_RULE_MATCHERS_H

#include "engine/write/rules.h"
#include "query/select/matchers.h"

struct matching_rule {
    struct matchers matchers;
    int64_t span;
};

struct compiled_rules {
    struct rules rules;
    LIST(struct matching_rule) matching;
};

static inline bool span_is_shorter(int64_t span, int64_t other)
{
    return span != TSDB_RETAIN_FOREVER && (other == TSDB_RETAIN_FOREVER || span < other);
}

/* Fills a zeroed struct, which needs freeing after a failure too. */
tsdb_status compiled_rules_read(struct transaction *transaction, struct compiled_rules *compiled);
void compiled_rules_free(struct compiled_rules *compiled);

/* How long a series' points are kept. `metric_id` is the metric's stored id, or NO_ID. */
tsdb_status compiled_rules_span(const struct compiled_rules *compiled, const char *tag, const char *metric,
                                uint32_t metric_id, int64_t *span);

#endif
