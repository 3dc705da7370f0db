/* Tallies vectors from their directories, and mixed ones from their keys. */
#include "query/census.h"

#include "codec_gpu/cpu/vector_codec.h"

struct census {
    const struct scope *scope;
    tsdb_status (*add)(struct census *census, struct tally tally);
    tally_list *tallies;

    /* By key: a hash table of one more than each tally's place, and the range of the chunk in hand. */
    uint32_t *slots;
    uint32_t slot_bits;
    struct key_range *range;

    uint64_t key; /* by time */
};

static void tally_merge(struct tally *into, struct tally other)
{
    into->rows += other.rows;
    into->first_time = MIN(into->first_time, other.first_time);
    into->last_time = MAX(into->last_time, other.last_time);
}

static tsdb_status mixed_count(struct census *census, uint32_t place, const struct vector *vector)
{
    const struct scope *scope = census->scope;
    uint64_t series[VECTOR_ROWS], slot;
    int64_t times[VECTOR_ROWS];
    struct tally run = {0};
    tsdb_status status = TSDB_OK;

    if (!cpu_codec()->decode_keys(scope->plan->chunks.items[place].bytes, vector, series, times))
        return plan_fail_vector(scope->plan, place);
    for (uint32_t row = 0; status == TSDB_OK && row < vector->rows; row++) {
        if (filter_point(&scope->filter, series[row], times[row], &slot)) {
            struct tally point = {scope->by_series ? series[row] : slot, 1, times[row], times[row]};
            if (run.rows > 0)
                tally_merge(&run, point);
            else
                run = point;
        }
        if (run.rows > 0 && (row + 1 == vector->rows || series[row + 1] != series[row])) {
            status = census->add(census, run);
            run.rows = 0;
        }
    }
    return status;
}

static tsdb_status vector_count(void *context, uint32_t place, const struct vector *vector, uint32_t index)
{
    struct census *census = context;
    const struct filter *filter = &census->scope->filter;
    struct tally tally = {vector->first_series, vector->rows, MAX(vector->first_time, filter->box.first_time),
                          MIN(vector->last_time, filter->box.last_time)};

    (void)index;
    if (vector_is_mixed(vector))
        return mixed_count(census, place, vector);
    if (!census->scope->by_series)
        filter_slot(filter, vector->first_series, &tally.key);
    return census->add(census, tally);
}

static tsdb_status chunk_count(struct census *census, uint32_t place)
{
    const struct scope *scope = census->scope;
    tsdb_status status = plan_fetch(scope->plan, place);

    return status == TSDB_OK ? plan_visit(scope->plan, place, &scope->filter, scope->take, vector_count, census)
                             : status;
}

static uint32_t *slot_for(const struct census *census, uint64_t key)
{
    uint64_t slot = key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - census->slot_bits);

    while (census->slots[slot] && census->tallies->items[census->slots[slot] - 1].key != key)
        slot = (slot + 1) & low_mask(census->slot_bits);
    return &census->slots[slot];
}

static tsdb_status add_by_key(struct census *census, struct tally tally)
{
    tally_list *tallies = census->tallies;

    if (!census->slots || tallies->count >> (census->slot_bits - 1)) {
        free(census->slots);
        census->slot_bits += 2;
        census->slots = calloc((size_t)1 << census->slot_bits, sizeof *census->slots);
        if (!census->slots)
            return FAIL_NO_MEMORY();
        for (uint32_t i = 0; i < tallies->count; i++)
            *slot_for(census, tallies->items[i].key) = i + 1;
    }
    census->range->first = MIN(census->range->first, tally.key);
    census->range->last = MAX(census->range->last, tally.key);

    uint32_t *slot = slot_for(census, tally.key);
    if (*slot) {
        tally_merge(&tallies->items[*slot - 1], tally);
        return TSDB_OK;
    }
    *slot = (uint32_t)tallies->count + 1;
    return LIST_PUSH(tallies, tally);
}

static tsdb_status add_by_time(struct census *census, struct tally tally)
{
    return tally.key == census->key ? LIST_PUSH(census->tallies, tally) : TSDB_OK;
}

static int by_key_and_time(const void *left, const void *right)
{
    const struct tally *a = left, *b = right;

    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return (a->first_time > b->first_time) - (a->first_time < b->first_time);
}

static tsdb_status census_end(struct census *census, tsdb_status status)
{
    if (status == TSDB_OK && census->tallies->count > 0)
        qsort(census->tallies->items, census->tallies->count, sizeof(struct tally), by_key_and_time);
    free(census->slots);
    return status;
}

tsdb_status census_by_key(const struct scope *scope, tally_list *tallies, struct key_range *ranges)
{
    struct census census = {.scope = scope, .add = add_by_key, .tallies = tallies};
    tsdb_status status = TSDB_OK;

    for (size_t i = 0; status == TSDB_OK && i < scope->places.count; i++) {
        ranges[i] = (struct key_range){UINT64_MAX, 0};
        census.range = &ranges[i];
        status = chunk_count(&census, scope->places.items[i]);
    }
    return census_end(&census, status);
}

tsdb_status census_by_time(const struct scope *scope, const struct key_range *ranges, uint64_t key, tally_list *tallies)
{
    struct census census = {.scope = scope, .add = add_by_time, .tallies = tallies, .key = key};
    tsdb_status status = TSDB_OK;

    for (size_t i = 0; status == TSDB_OK && i < scope->places.count; i++) {
        if (ranges[i].first <= key && key <= ranges[i].last)
            status = chunk_count(&census, scope->places.items[i]);
    }
    return census_end(&census, status);
}
