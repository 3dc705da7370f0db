/* How long points are kept. Rules are applied as deletes, so that queries and merges need to know nothing of them. */
#ifndef ENGINE_WRITE_RETENTION_H
#define ENGINE_WRITE_RETENTION_H

#include "codec_gpu/runtime/columns.h"
#include "engine/core/core.h"
#include "engine/write/retention_clock.h"
#include "engine/write/rule_scopes.h"

/* The rules, with their clocks moved on to the present. */
struct retention {
    struct rules rules;
    clock_list clocks;
    struct clock_reading now;
    bool leapt; /* since the clocks were stored */
};

/* Both fill in a struct of zeros, which needs freeing after a failure too. The second takes the latest commit. */
tsdb_status retention_load(struct transaction *transaction, struct retention *retention);
tsdb_status retention_fetch(struct core *core, struct retention *retention);
void retention_free(struct retention *retention);

/* Takes in a rule as rules_set does, and trusts the clock for it. It stores nothing. */
tsdb_status retention_change(struct retention *retention, const struct retention_rule *rule);

/* The time before which a rule's points go. A cap on the size may ask for those before `floor` too, which is otherwise
 * INT64_MIN. With rollups, it is the edge of a bucket. */
int64_t retention_cutoff(const struct retention *retention, const struct retention_rule *rule, int64_t floor);

/* Whether a rule, which may be NULL, or one that is like it should be enforced now. */
bool retention_rule_is_due(const struct retention *retention, const struct retention_rule *rule, int64_t floor);

/* Notes, in rules of the same revision, that the due rules with rollups or those without have been enforced. */
void retention_note_enforced(const struct retention *retention, bool with_rollups, struct rules *rules);

struct retention_outlook {
    bool deletes_due, rollups_due, has_rollups;
    uint64_t cap, revision;
};

tsdb_status retention_look(struct transaction *transaction, struct retention_outlook *outlook);

/* Setting a rule trusts the clock, and enforces the rule at once unless it has rollups. */
tsdb_status retention_set(struct core *core, const struct retention_rule *rule);
tsdb_status retention_set_cap(struct core *core, uint64_t bytes);

/* Deletes what the rules that are due no longer keep. It leaves the rules with rollups to a rollup job. */
tsdb_status retention_enforce(struct core *core);

/* Also deletes the points from `from` up to `floor`, for the cap, unless a rule or the cap has been set since. */
tsdb_status retention_press(struct core *core, uint64_t revision, int64_t from, int64_t floor);

/* Drops the rows that are already too old, and reports them. It drops none unless the rules are plain. */
tsdb_status retention_filter(struct core *core, struct columns *rows);

#endif
