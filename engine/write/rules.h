/* The stored rules of retention. */
#ifndef ENGINE_WRITE_RULES_H
#define ENGINE_WRITE_RULES_H

#include "codec_gpu/runtime/memory.h"
#include "engine/core/manifest.h"

/* What a rule has in place of a metric's id. There is a rule of rollups for each length of bucket that other rules
 * have, and it selects the rollups with that length. */
#define RULE_OF_ROLLUPS (UINT64_MAX - 2)
#define RULE_OF_MATCHERS (UINT64_MAX - 1)
#define RULE_OF_DATABASE UINT64_MAX

struct retention_rule {
    uint64_t metric;
    int64_t span;     /* or TSDB_RETAIN_FOREVER */
    int64_t enforced; /* the points before this time have been removed */
    int64_t selected; /* the length of bucket, in a rule of rollups */
    uint64_t rollup_count;
    tsdb_rollup rollups[TSDB_ROLLUPS_MAX]; /* by rising length, and zeros after them */
    const char *match;                     /* or NULL; the fields before it are stored as they lie */
};

struct rules {
    uint64_t revision; /* rises whenever a rule or the cap is set */
    uint64_t cap;      /* in bytes, or 0 */
    uint64_t has_had_rollups;
    LIST(struct retention_rule) list; /* by metric. The last is the database's, which is always there. */
    char *record;                     /* a copy, which holds the texts */
};

/* The rules need freeing after a failure too. */
tsdb_status rules_read(struct transaction *transaction, struct rules *rules);
tsdb_status rules_write(struct transaction *transaction, const struct rules *rules);
void rules_free(struct rules *rules);

/* Gives the rule of a metric or of the database, or NULL. */
const struct retention_rule *rules_find(const struct rules *rules, uint64_t metric);

/* How long a metric's points are kept, by its own rule or else the database's. */
int64_t rules_span(const struct rules *rules, uint32_t metric);

/* Whether every rule goes by metric alone, and makes no rollups. */
bool rules_are_plain(const struct rules *rules);

/* Fails unless the rule's span and rollups are possible. */
tsdb_status rule_check(const struct retention_rule *rule);

/* In place of a count of rollups: those that the rule has had. */
#define ROLLUPS_AS_BEFORE UINT64_MAX

/* Replaces the rule with the same metric or matchers, or with TSDB_RETAIN_DEFAULT removes it. The rules that this
 * affects are then due. The rule's text must outlive them. */
tsdb_status rules_set(struct rules *rules, struct retention_rule rule);

/* Whether two rules do the same to the points that they select. */
bool rules_are_alike(const struct retention_rule *a, const struct retention_rule *b);

#endif
