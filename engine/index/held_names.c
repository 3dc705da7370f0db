/* Keeps names by id and by text, and lets their periods pass. */
#include "engine/index/held_names.h"

/* Fewer names than this take too little memory to matter. */
#define CHURN_LEAST_NAMES 1024

static void held_set_free(struct held_set *set)
{
    string_table_free(&set->texts);
    free(set->sightings.items);
    integer_table_free(&set->block_numbers);
    free(set->blocks.items);
    id_bitmap_free(&set->ids);
}

void held_names_free(struct held_names *held)
{
    for (int kind = 0; kind < KINDS; kind++) {
        held_set_free(&held->current[kind]);
        held_set_free(&held->previous[kind]);
    }
}

static const char *held_set_get(const struct held_set *set, uint32_t id)
{
    uint32_t block;

    return integer_table_find(&set->block_numbers, id / HELD_BLOCK_IDS, &block)
               ? set->blocks.items[block].names[id % HELD_BLOCK_IDS]
               : NULL;
}

struct sighting held_names_find(const struct held_names *held, tsdb_kind kind, struct bytes name)
{
    const struct held_set *sets[] = {&held->current[kind], &held->previous[kind]};
    uint32_t number;

    for (size_t i = 0; i < sizeof sets / sizeof(void *); i++) {
        if (string_table_find(&sets[i]->texts, (const char *)name.data, name.size, &number))
            return sets[i]->sightings.items[number];
    }
    return (struct sighting){0, NO_ID};
}

tsdb_status held_names_add(struct held_names *held, tsdb_kind kind, struct bytes name, struct sighting sighting)
{
    struct held_set *set = &held->current[kind];
    uint32_t block, number;

    if (LIST_RESERVE(&set->sightings, 1) != CODEC_OK || LIST_RESERVE(&set->blocks, 1) != CODEC_OK)
        return TSDB_NO_MEMORY;
    if (!integer_table_find(&set->block_numbers, sighting.id / HELD_BLOCK_IDS, &block)) {
        if (!integer_table_add(&set->block_numbers, sighting.id / HELD_BLOCK_IDS))
            return FAIL_NO_MEMORY();
        block = (uint32_t)set->blocks.count++;
        set->blocks.items[block] = (struct held_block){{NULL}};
    }
    if (!string_table_add(&set->texts, (const char *)name.data, name.size, &number))
        return FAIL_NO_MEMORY();
    if (number == set->sightings.count || set->sightings.items[number].generation <= sighting.generation)
        set->sightings.items[number] = sighting;
    set->sightings.count = set->texts.count;
    set->blocks.items[block].names[sighting.id % HELD_BLOCK_IDS] = set->texts.strings[number];

    tsdb_status status = id_bitmap_add(&set->ids, sighting.id, 1);
    while (id_bitmap_has(&set->ids, set->all_below))
        set->all_below++;
    return status;
}

tsdb_status held_names_get(struct held_names *held, tsdb_kind kind, uint32_t id, const char **name)
{
    const char *earlier =
        (*name = held_set_get(&held->current[kind], id)) ? NULL : held_set_get(&held->previous[kind], id);

    if (!earlier)
        return TSDB_OK;
    /* A period passes only after names were removed, so generation 0 is long over. */
    tsdb_status status = held_names_add(held, kind, (struct bytes){(const uint8_t *)earlier, text_pool_length(earlier)},
                                        (struct sighting){0, id});
    *name = held_set_get(&held->current[kind], id);
    return status;
}

uint64_t held_names_hold(struct held_names *held)
{
    held->holds[held->period % 2]++;
    return held->period;
}

bool names_have_churned(uint64_t cached, uint64_t removed_since)
{
    return cached >= CHURN_LEAST_NAMES && removed_since >= cached / 2;
}

void held_names_release(struct held_names *held, uint64_t period)
{
    size_t names = held->current[TSDB_TAG].texts.count + held->current[TSDB_METRIC].texts.count;
    uint64_t removed = held->removed[TSDB_TAG] + held->removed[TSDB_METRIC];

    held->holds[period % 2] -= held->holds[period % 2] > 0;
    if (!held->periods_pass || held->holds[(held->period + 1) % 2] > 0 ||
        !names_have_churned(names, removed - held->removed_at))
        return;
    for (int kind = 0; kind < KINDS; kind++) {
        held_set_free(&held->previous[kind]);
        held->previous[kind] = held->current[kind];
        held->current[kind] = (struct held_set){0};
    }
    held->period++;
    held->removed_at = removed;
}
