/* How long points are kept. Rules are applied as deletes, so that queries and merges need to know nothing of them. */
#ifndef ENGINE_WRITE_RETENTION_H
#define ENGINE_WRITE_RETENTION_H

#include "codec_gpu/runtime/columns.h"
#include "codec_gpu/runtime/memory.h"
#include "engine/core/core.h"
#include "engine/core/manifest.h"

#define RULE_OF_DATABASE UINT64_MAX

/* A rule, laid out as it is stored. */
struct retention_rule {
    uint64_t metric;
    int64_t span;     /* or TSDB_RETAIN_FOREVER */
    int64_t enforced; /* the points before this time have been deleted */
};

/* The rules are sorted by metric, which puts the database's rule last. */
typedef LIST(struct retention_rule) rule_list;

/* Fills an empty list, whose items the caller frees after a failure too. */
tsdb_status retention_read(struct transaction *transaction, rule_list *rules);

/* How long a metric's points are kept, by its own rule or else the database's. */
int64_t retention_span(const rule_list *rules, uint32_t metric);

tsdb_status retention_is_due(struct transaction *transaction, bool *due);

/* Both take a metric's id, or RULE_OF_DATABASE. Setting a rule trusts the clock, and enforces the rule at once. */
tsdb_status retention_set(struct core *core, uint64_t metric, int64_t span);
tsdb_status retention_get(struct core *core, uint64_t metric, int64_t *span);

/* Deletes what the rules that are due no longer keep. */
tsdb_status retention_enforce(struct core *core);

/* Drops the rows that are already too old, and reports them. */
tsdb_status retention_filter(struct core *core, struct columns *rows);

#endif
