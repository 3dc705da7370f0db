/* A bit field of a group id. It holds the rank of a tag or a metric under some keys, and a rank leads back to those
 * keys' values. */
#ifndef QUERY_SELECT_GROUP_FIELD_H
#define QUERY_SELECT_GROUP_FIELD_H

#include "engine/index/catalog.h"
#include "query/select/id_set.h"
#include "query/select/keys.h"

/* One key's values, by the field's ranks. */
struct key_values {
    const uint32_t *ids;
    const char *const *texts;
    struct ranking *ranking;
    void *own; /* the memory of `ids` or `texts`, unless they are the ranking's */
};

struct group_field {
    const uint32_t *ranks; /* by place in the set; NULL if all are 0 */
    uint32_t *own_ranks;
    uint32_t last_rank;
    uint16_t shift; /* within a group id */
};

/* Ranks a set that is not empty, and whose ids all have names, by one or more keys, the first of which counts most. The
 * field and the values, one for each key, start as all zeros, may point into the set, and need freeing after a failure
 * too. */
tsdb_status group_field_rank(struct catalog *catalog, struct name_view *view, const struct id_set *set,
                             const struct key *keys, unsigned key_count, struct group_field *field,
                             struct key_values *values);
void group_field_free(struct group_field *field);
void key_values_free(struct key_values *values);

#endif
