/* Picks a query's chunks, and gives access to them. */
#include "query/plan.h"

static tsdb_status segment_plan(struct plan *plan, const struct segment *segment, const struct filter *filter)
{
    struct planned_segment planned = {.segment = segment, .begin = (uint32_t)plan->chunks.count};

    for (uint32_t i = 0; (i = segment_next_in(segment, &filter->box, i)) < segment->count; i++) {
        const struct chunk_summary *summary = &segment->entries[i].summary;
        struct planned_chunk chunk = {
            .entry = &segment->entries[i],
            .general_rows = MIN(summary->rows, (uint32_t)summary->mixed_vectors * VECTOR_ROWS),
        };
        if (!filter_touches(filter, &summary->box))
            continue;
        planned.box = plan->chunks.count > planned.begin ? box_union(planned.box, summary->box) : summary->box;
        if (LIST_PUSH(&plan->chunks, chunk) != CODEC_OK)
            return TSDB_NO_MEMORY;
    }
    planned.end = (uint32_t)plan->chunks.count;
    if (planned.end == planned.begin)
        return TSDB_OK;
    plan->box = plan->segments.count ? box_union(plan->box, planned.box) : planned.box;
    return LIST_PUSH(&plan->segments, planned);
}

tsdb_status plan_chunks(struct snapshot *snapshot, const struct filter *filter, struct plan *plan)
{
    const struct segment_set *set = snapshot->set;
    tsdb_status status = TSDB_OK;

    *plan = (struct plan){.snapshot = snapshot};
    for (size_t i = 0; status == TSDB_OK && i < set->segments.count; i++) {
        if (box_intersects(&set->segments.items[i]->box, &filter->box))
            status = segment_plan(plan, set->segments.items[i], filter);
    }
    return status;
}

void plan_free(struct plan *plan)
{
    free(plan->chunks.items);
    free(plan->segments.items);
    free(plan->masks.items);
    *plan = (struct plan){0};
}

tsdb_status plan_fetch(struct plan *plan, uint32_t place)
{
    struct planned_chunk *chunk = &plan->chunks.items[place];
    return chunk->bytes ? TSDB_OK : snapshot_chunk(plan->snapshot, chunk->entry, &chunk->bytes);
}

tsdb_status plan_read(const struct plan *plan, uint32_t place, struct vector *vectors)
{
    const struct planned_chunk *chunk = &plan->chunks.items[place];
    unsigned long long id = chunk->entry->id;
    tsdb_status status =
        chunk_read_expecting(chunk->bytes, chunk->entry->summary.bytes, &chunk->entry->summary, vectors);

    if (status == TSDB_DAMAGED)
        return FAIL_DAMAGED("chunk %llu is refused because %s", id, failure_message());
    return status == TSDB_OK ? TSDB_OK : FAIL(status, "cannot read chunk %llu: %s", id, failure_message());
}

tsdb_status plan_fail_vector(const struct plan *plan, uint32_t place)
{
    return FAIL_DAMAGED("chunk %llu holds an impossible vector",
                        (unsigned long long)plan->chunks.items[place].entry->id);
}

tsdb_status plan_visit(const struct plan *plan, uint32_t place, const struct filter *filter, enum take take,
                       vector_visitor visit, void *context)
{
    struct vector vectors[CHUNK_MAX_VECTORS];
    tsdb_status status = plan_read(plan, place, vectors);

    for (uint32_t i = 0; status == TSDB_OK && i < plan_summary(plan, place)->vectors; i++) {
        if (filter_takes(filter, take, &vectors[i], i, plan_mask(plan, place)))
            status = visit(context, place, &vectors[i], i);
    }
    return status;
}
