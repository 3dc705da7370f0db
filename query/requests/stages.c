/* The index gives each chunk a slot and a time that none of its rows sorts before. With the chunks in that order, all
 * rows before the bound of the nth lie in the first n - 1. Stages end at the bounds of chunks 2, 3, 5, 9 and so on. */
#include "query/requests/stages.h"

struct bound {
    uint64_t slot;
    int64_t time;
};

static int by_slot_and_time(const void *left, const void *right)
{
    const struct bound *a = left, *b = right;

    if (a->slot != b->slot)
        return a->slot < b->slot ? -1 : 1;
    return (a->time > b->time) - (a->time < b->time);
}

/* Covers the rows from one bound up to another, or with NULL to the end. */
static tsdb_status stage_add(struct windows *stages, struct bound from, const struct bound *to)
{
    const struct box whole = scope_box(&stages->scope);
    tsdb_status status = TSDB_OK;

    if (from.time > whole.first_time && (!to || from.slot < to->slot)) {
        status = LIST_PUSH(&stages->boxes, ((struct box){from.slot, from.slot, from.time, whole.last_time}));
        if (from.slot == whole.last_series)
            return status;
        from = (struct bound){from.slot + 1, whole.first_time};
    }
    if (status == TSDB_OK && (!to || from.slot < to->slot)) {
        struct box slots = {from.slot, to ? to->slot - 1 : whole.last_series, whole.first_time, whole.last_time};
        status = LIST_PUSH(&stages->boxes, slots);
    }
    if (status == TSDB_OK && to && from.time < to->time)
        status = LIST_PUSH(&stages->boxes, ((struct box){to->slot, to->slot, from.time, to->time - 1}));
    return status;
}

tsdb_status stages_cut(struct windows *stages)
{
    const struct scope *scope = &stages->scope;
    struct bound *bounds = array_new(scope->places.count, sizeof *bounds);
    size_t count = 0;

    if (!bounds)
        return FAIL_NO_MEMORY();
    for (size_t i = 0; i < scope->places.count; i++) {
        const struct chunk_summary *summary = plan_summary(scope->plan, scope->places.items[i]);
        bounds[count].time = MAX(summary->box.first_time, scope->filter.box.first_time);
        count += chunk_least_slot(summary, &scope->filter, &bounds[count].slot);
    }
    qsort(bounds, count, sizeof *bounds, by_slot_and_time);

    tsdb_status status = TSDB_OK;
    for (size_t from = 0, to = 1; status == TSDB_OK && from < count; from = to, to *= 2)
        status = stage_add(stages, bounds[from], to < count ? &bounds[to] : NULL);
    free(bounds);
    return status;
}
