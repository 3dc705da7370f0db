/* Collects partial states and reduces them by key. */
#include "query/cpu/partials.h"

#include "codec_gpu/cpu/sort.h"

tsdb_status partials_add(struct partials *partials, uint64_t cell, const struct state *state)
{
    size_t count = partials->cells.count;

    if (count > 0 && partials->cells.items[count - 1] == cell) {
        state_merge(&partials->states.items[count - 1], state);
        return TSDB_OK;
    }
    tsdb_status status = LIST_PUSH(&partials->states, *state);
    return status == TSDB_OK ? LIST_PUSH(&partials->cells, cell) : status;
}

tsdb_status partials_add_all(struct partials *partials, const struct partials *more)
{
    tsdb_status status = TSDB_OK;

    for (size_t i = 0; status == TSDB_OK && i < more->cells.count; i++)
        status = partials_add(partials, more->cells.items[i], &more->states.items[i]);
    return status;
}

tsdb_status partials_merge(struct partials *partials, unsigned threads)
{
    size_t count = partials->cells.count;
    struct partials merged = {0};
    uint32_t *order = array_new(count, sizeof *order);

    if (!order)
        return FAIL_NO_MEMORY();
    for (size_t i = 0; i < count; i++)
        order[i] = (uint32_t)i;
    tsdb_status status = cpu_sort_indexes(partials->cells.items, false, order, count, threads);
    for (size_t i = 0; status == TSDB_OK && i < count; i++)
        status = partials_add(&merged, partials->cells.items[order[i]], &partials->states.items[order[i]]);

    free(order);
    partials_free(partials);
    *partials = merged;
    partials->merged = merged.cells.count;
    return status;
}

tsdb_status partials_bound(struct partials *partials, size_t budget, unsigned threads)
{
    return partials->cells.count > MAX(budget, 2 * partials->merged) ? partials_merge(partials, threads) : TSDB_OK;
}

void partials_free(struct partials *partials)
{
    free(partials->cells.items);
    free(partials->states.items);
    *partials = (struct partials){0};
}
