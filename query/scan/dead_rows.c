/* Copies the deletion vectors of a plan's chunks into the plan, and drops the chunks whose rows are all dead. */
#include "query/scan/plan.h"

static tsdb_status segment_dead_rows(struct plan *plan, const struct planned_segment *planned)
{
    tsdb_status status = TSDB_OK;

    for (uint32_t first = planned->begin, count; status == TSDB_OK && first < planned->end; first += count) {
        uint32_t chunks[LOOKUP_CHUNKS];
        count = MIN(planned->end - first, lookup_chunks(plan->snapshot));
        for (uint32_t i = 0; i < count; i++)
            chunks[i] = (uint32_t)(plan->chunks.items[first + i].entry - planned->segment->entries);
        status = dead_rows_look_up(plan->snapshot, planned->place, chunks, count, &plan->dead_runs, plan->dead + first);
        if (status == TSDB_OK)
            status = progress_report(&plan->progress, 0);
    }
    return status;
}

static tsdb_status dead_chunks_drop(struct plan *plan)
{
    bool *kept = array_new(plan->chunks.count, sizeof *kept), all = true;

    if (!kept)
        return FAIL_NO_MEMORY();
    for (uint32_t place = 0; place < plan->chunks.count; place++)
        all &= kept[place] = plan->dead[place].count == 0 ||
                             !dead_rows_are_all(plan_dead(plan, place), plan_summary(plan, place)->vectors);
    if (!all)
        plan_keep(plan, kept);
    free(kept);
    return TSDB_OK;
}

tsdb_status plan_dead_rows(struct plan *plan, bool by_deletes)
{
    tsdb_status status = TSDB_OK;

    plan->dead_runs.count = 0;
    for (size_t i = 0; status == TSDB_OK && i < plan->segments.count; i++) {
        if (!segment_may_have_dead_rows(plan->snapshot->set, plan->segments.items[i].place,
                                        by_deletes && !plan->has_value_filter))
            continue;
        if (!plan->dead && !(plan->dead = calloc(plan->chunks.count, sizeof *plan->dead)))
            return FAIL_NO_MEMORY();
        status = segment_dead_rows(plan, &plan->segments.items[i]);
    }
    if (status == TSDB_OK && plan->dead_runs.count > 0)
        return dead_chunks_drop(plan);
    free(plan->dead);
    plan->dead = NULL;
    return status;
}

tsdb_status plan_mark_dead(struct plan *plan)
{
    tsdb_status status = TSDB_OK;

    for (uint32_t place = 0; plan->dead && status == TSDB_OK && place < plan->chunks.count; place++) {
        struct dead_rows dead = plan_dead(plan, place);
        for (uint32_t i = 0; status == TSDB_OK && i < dead.count; i++) {
            uint32_t index = dead_run_vector(dead.runs[i]);
            if (!dead_run_is_whole(dead.runs[i]) && !mask_has(plan_mask(plan, place), index))
                status = plan_mark(plan, place, index, VECTOR_ROWS);
        }
    }
    return status;
}
