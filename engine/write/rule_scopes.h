/* Works out which series each rule of retention governs. */
#ifndef ENGINE_WRITE_RULE_SCOPES_H
#define ENGINE_WRITE_RULE_SCOPES_H

#include "engine/segment/tombstone.h"
#include "engine/write/rules.h"

/* Every pair of some tags and some metrics, as a tombstone can take them. A rule may have several scopes, and rules
 * that are alike may share one. */
struct rule_scope {
    struct id_choice kinds[KINDS];
    const struct retention_rule *rule; /* NULL for rollups that no rule makes any longer, which stay for ever */
};

typedef LIST(struct rule_scope) scope_list;

/* Fills an empty list with scopes that have each series once. They hold for the transaction's names, and point into the
 * rules. They need freeing after a failure too. */
tsdb_status rule_scopes_find(const struct rules *rules, struct transaction *transaction,
                             const struct manifest *manifest, scope_list *scopes);
void rule_scopes_free(scope_list *scopes);

/* Gives the ids that are in `a` and, or with `without` and not, in `b`. The caller frees them. */
tsdb_status id_choice_meet(struct id_choice a, struct id_choice b, bool without, struct id_choice *both);

/* Lists the metrics that are named as rollups with a length of bucket, or with 0 any. The caller frees the ids, after
 * a failure too. */
tsdb_status rollup_metrics_find(struct transaction *transaction, const struct manifest *manifest, int64_t every,
                                struct id_choice *metrics);

#endif
