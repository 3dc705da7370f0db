/* Finds a ranking for each key, and joins them into one without gaps. */
#include "query/select/group_field.h"

#include <string.h>

#include "codec_gpu/cpu/sort.h"
#include "codec_gpu/runtime/inline.h"
#include "engine/index/labels.h"
#include "query/select/without.h"

/* A set of more than this share of the names has them all ranked, which costs up to ten times as much but is kept. */
#define RANK_ALL_SHARE 64
/* Up to this many pairs of ranks for each id, a table of all pairs is quicker than a sort. */
#define PAIRS_PER_ID 8

/* One key's ranks of a set's ids. */
struct key_ranks {
    const struct ranking *ranking;
    const uint32_t *ids; /* NULL if the ranking goes by place */
};

static uint32_t rank_at(struct key_ranks key, uint32_t place)
{
    return key.ranking->ranks[key.ids ? ranking_place(key.ranking, key.ids[place]) : place];
}

static tsdb_status key_rank(struct catalog *catalog, struct name_view *view, const struct id_set *set,
                            const struct key *key, struct ranking **ranking, struct key_ranks *ranks)
{
    const char *label = key->type == TSDB_TYPE_LABEL ? key->name : NULL;
    bool indexed = !label || strcmp(label, PLAIN_LABEL) != 0;
    tsdb_status status = TSDB_OK;

    if (key->without) {
        status = ranking_without(view, set, key->without, ranking);
        *ranks = (struct key_ranks){*ranking, NULL};
        return status;
    }
    if (indexed && set->count > name_view_stored(view) / RANK_ALL_SHARE)
        status = ranking_cache_get(&catalog->rankings, view, label, ranking);
    else
        *ranking = ranking_cache_find(&catalog->rankings, view, label);

    bool covers = *ranking && (*ranking)->bound > id_set_at(set, set->count - 1);
    for (uint32_t i = 0; covers && (*ranking)->members && set->count < name_view_stored(view) && i < set->count; i++)
        covers = ranking_place(*ranking, set->ids[i]) != NO_ID;
    if (status == TSDB_OK && !covers) {
        ranking_release(*ranking);
        status = ranking_of_list(view, label, set->ids, set->count, ranking);
    }
    *ranks = (struct key_ranks){*ranking, covers && set->count < name_view_stored(view) ? set->ids : NULL};
    return status;
}

/* These two refine a field by one more key: each rank becomes the rank of the pair that it makes with the key's
 * rank. */
static tsdb_status refine_by_table(struct group_field *field, uint32_t count, struct key_ranks key, size_t pairs)
{
    uint32_t *table = calloc(pairs, sizeof *table), *ranks = field->own_ranks, width = key.ranking->distinct, next = 0;

    if (!table)
        return FAIL_NO_MEMORY();
    for (uint32_t place = 0; place < count; place++) {
        ranks[place] = ranks[place] * width + rank_at(key, place);
        table[ranks[place]] = 1;
    }
    for (size_t pair = 0; pair < pairs; pair++) {
        uint32_t occurs = table[pair];
        table[pair] = next;
        next += occurs;
    }
    for (uint32_t place = 0; place < count; place++)
        ranks[place] = table[ranks[place]];
    field->last_rank = next - 1;
    free(table);
    return TSDB_OK;
}

static tsdb_status refine_by_sort(struct group_field *field, uint32_t count, struct key_ranks key)
{
    uint64_t *pairs = array_new(count, sizeof *pairs);
    uint32_t *order = array_new(count, sizeof *order);
    tsdb_status status = pairs && order ? TSDB_OK : FAIL_NO_MEMORY();

    for (uint32_t place = 0; status == TSDB_OK && place < count; place++) {
        pairs[place] = (uint64_t)field->own_ranks[place] * key.ranking->distinct + rank_at(key, place);
        order[place] = place;
    }
    if (status == TSDB_OK)
        status = cpu_sort_indexes(pairs, false, order, count, 1);
    field->last_rank = 0;
    for (uint32_t i = 0; status == TSDB_OK && i < count; i++) {
        field->last_rank += i > 0 && pairs[order[i]] != pairs[order[i - 1]];
        field->own_ranks[order[i]] = field->last_rank;
    }
    free(order);
    free(pairs);
    return status;
}

/* For each rank, `samples` has the place of some id with that rank. */
static tsdb_status values_gather(struct key_ranks key, const uint32_t *samples, size_t count, struct key_values *values)
{
    values->own = array_new(count, key.ranking->label ? sizeof *values->texts : sizeof *values->ids);
    if (!values->own)
        return FAIL_NO_MEMORY();

    if (key.ranking->label) {
        const char **texts = values->own;
        for (size_t rank = 0; rank < count; rank++)
            texts[rank] = key.ranking->values.items[rank_at(key, samples[rank])];
        values->texts = texts;
    } else {
        uint32_t *ids = values->own;
        for (size_t rank = 0; rank < count; rank++)
            ids[rank] = key.ranking->ids[rank_at(key, samples[rank])];
        values->ids = ids;
    }
    return TSDB_OK;
}

static tsdb_status keys_join(const struct key_ranks *keys, unsigned key_count, uint32_t count,
                             struct group_field *field, struct key_values *values)
{
    field->ranks = field->own_ranks = calloc(count, sizeof *field->own_ranks);
    tsdb_status status = field->own_ranks ? TSDB_OK : FAIL_NO_MEMORY();

    /* Once every id has a rank of its own, later keys change nothing. */
    for (unsigned i = 0; status == TSDB_OK && i < key_count && field->last_rank < count - 1; i++) {
        uint64_t pairs = ((uint64_t)field->last_rank + 1) * keys[i].ranking->distinct;
        status = pairs <= MIN((uint64_t)count * PAIRS_PER_ID, UINT32_MAX)
                     ? refine_by_table(field, count, keys[i], pairs)
                     : refine_by_sort(field, count, keys[i]);
    }
    if (status != TSDB_OK)
        return status;

    size_t distinct = (size_t)field->last_rank + 1;
    uint32_t *samples = array_new(distinct, sizeof *samples);
    if (!samples)
        return FAIL_NO_MEMORY();
    for (uint32_t place = 0; place < count; place++)
        samples[field->ranks[place]] = place;
    for (unsigned i = 0; status == TSDB_OK && i < key_count; i++)
        status = values_gather(keys[i], samples, distinct, &values[i]);
    free(samples);
    return status;
}

tsdb_status group_field_rank(struct catalog *catalog, struct name_view *view, const struct id_set *set,
                             const struct key *keys, unsigned key_count, struct group_field *field,
                             struct key_values *values)
{
    static const uint32_t first_id = 0;
    struct key_ranks ranks[TSDB_KEYS_MAX];
    tsdb_status status = TSDB_OK;

    if (set->count == 1 && key_count == 1 && keys[0].type != TSDB_TYPE_LABEL) {
        values[0].ids = set->ids ? set->ids : &first_id;
        return TSDB_OK;
    }
    for (unsigned i = 0; status == TSDB_OK && i < key_count; i++)
        status = key_rank(catalog, view, set, &keys[i], &values[i].ranking, &ranks[i]);
    if (status != TSDB_OK)
        return status;
    if (key_count != 1 || ranks[0].ids)
        return keys_join(ranks, key_count, set->count, field, values);

    /* A ranking that a later snapshot made serves as it is: its other names only leave gaps. */
    field->ranks = values[0].ranking->ranks;
    field->last_rank = values[0].ranking->distinct - 1;
    values[0].ids = values[0].ranking->ids;
    values[0].texts = values[0].ranking->values.items;
    return TSDB_OK;
}

void group_field_free(struct group_field *field)
{
    free(field->own_ranks);
}

void key_values_free(struct key_values *values)
{
    ranking_release(values->ranking);
    free(values->own);
}
