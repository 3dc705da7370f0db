/* Turns the names, times and values that a caller selects into a filter. */
#ifndef QUERY_SELECT_SELECTION_H
#define QUERY_SELECT_SELECTION_H

#include "engine/api/database.h"
#include "query/ops/buckets.h"
#include "query/ops/filter.h"
#include "query/select/by_name.h"
#include "query/select/group_field.h"

/* The bit fields of a group id, the most significant first. */
enum field_place { FIELD_BEFORE_METRIC, FIELD_METRIC, FIELD_AFTER_METRIC, FIELDS };

struct selection {
    struct filter filter;
    bool empty;
    struct keys keys;
    uint64_t as_names[KINDS], as_globs[KINDS]; /* as in struct name_patterns */
    bool has_conditions[KINDS];                /* whether any name, glob or matcher was given for the kind */
    uint64_t matchers_hash;                    /* of the comparisons of values too */

    /* The rest is private. */
    struct id_set sets[KINDS];
    struct group_field fields[FIELDS];
    struct key_values values[TSDB_KEYS_MAX]; /* part by part */
    unsigned value_count;
    uint8_t field_of[TSDB_KEYS_MAX], values_of[TSDB_KEYS_MAX]; /* by key */
};

/* A delete's rule is NAME_IF_STORED, so that a repeated delete removes nothing more, and a query's is
 * NAME_IF_IT_HAS_POINTS. The selection's flags override either. `wanted` has been through sized_read, and `by` is as
 * for keys_read. It checks both even if nothing is selected, and keeps no pointer into either. */
tsdb_status selection_resolve(struct snapshot *snapshot, const tsdb_selection *wanted, const tsdb_grouping *by,
                              enum name_rule rule, struct selection *selection);

/* Replaces a selection by one of the listed ids, with other keys and no times. It takes the lists over. */
tsdb_status selection_regroup(struct snapshot *snapshot, const struct id_set sets[KINDS], const struct key *keys,
                              unsigned key_count, struct selection *selection);

/* Has the handle hold the names of all the selected tags, or metrics. */
tsdb_status selection_hold_all(struct snapshot *snapshot, const struct selection *selection, tsdb_kind kind);

/* Has the handle hold the names that a key of ids has in a result's rows. If those are no fewer than the
 * selected ids, it takes all of these, and reads no row. */
tsdb_status selection_hold_key(struct snapshot *snapshot, const struct selection *selection, unsigned key,
                               const uint64_t *keys, size_t count, struct cell_grid grid);

/* Needed after a failure too, and allowed on all zeros. */
void selection_free(struct selection *selection);

/* These two give a key's value for each of some ascending group ids: the id of a tag or a metric, or a label's text,
 * which lives as long as the selection. Neither needs the snapshot. */
void selection_unfold_ids(const struct selection *selection, unsigned key, const uint64_t *group_ids, size_t count,
                          uint32_t *ids);
void selection_unfold_labels(const struct selection *selection, unsigned key, const uint64_t *group_ids, size_t count,
                             const char **texts);

#endif
