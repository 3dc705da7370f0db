/* Picks a query's chunks, and gives access to them. */
#include "query/scan/plan.h"

#include "engine/api/database.h"

/* Whether the filter wants something of all of the segment's chunks. */
static bool filter_covers(const struct filter *filter, const struct segment *segment)
{
    return !filter->tags.ids && filter->values.count == 0 &&
           id_map_any(&filter->metrics, segment->common_metrics.first, segment->common_metrics.last) &&
           filter->box.first_time <= segment->box.first_time && segment->box.last_time <= filter->box.last_time;
}

/* Adds a chunk of a segment, after those already added. The lists have room. */
static inline void chunk_add(struct plan *plan, struct planned_segment *planned, const struct index_entry *entry)
{
    struct planned_chunk chunk = {
        .entry = entry,
        .general_rows = MIN(entry->summary.rows, (uint32_t)entry->summary.mixed_vectors * VECTOR_ROWS),
    };

    planned->box = planned->end > planned->begin ? box_union(planned->box, entry->summary.box) : entry->summary.box;
    plan->chunks.items[planned->end++] = chunk;
    plan->has_remainders |= entry->summary.has_remainders;
    totals_add(&plan->totals, &chunk);
}

static void segment_add(struct plan *plan, struct planned_segment planned)
{
    plan->chunks.count = planned.end;
    if (planned.end > planned.begin) {
        plan->box = plan->segments.count ? box_union(plan->box, planned.box) : planned.box;
        plan->segments.items[plan->segments.count++] = planned;
    }
}

static struct planned_segment segment_begin(const struct plan *plan, size_t place)
{
    return (struct planned_segment){plan->snapshot->set->segments.items[place],
                                    place,
                                    {0},
                                    (uint32_t)plan->chunks.count,
                                    (uint32_t)plan->chunks.count};
}

/* Plans all of a segment's chunks without reading their index entries, which for a large database would take a third as
 * long as the GPU takes to scan it. */
static tsdb_status whole_segment_plan(struct plan *plan, struct planned_segment planned)
{
    const struct segment *segment = planned.segment;

    if (LIST_RESERVE(&plan->chunks, segment->count) != CODEC_OK)
        return TSDB_NO_MEMORY;
    struct planned_chunk *chunks = plan->chunks.items + planned.begin;
    for (uint32_t i = 0; i < segment->count; i++)
        chunks[i] = (struct planned_chunk){.entry = &segment->entries[i]};
    planned.end += segment->count;
    planned.box = segment->box;
    plan->has_remainders |= segment->has_remainders;
    plan->totals.bytes += segment->chunk_bytes;
    plan->totals.vectors += segment->vectors;
    plan->totals.rows += segment->rows;
    segment_add(plan, planned);
    return TSDB_OK;
}

static tsdb_status segment_plan(struct plan *plan, size_t place, const struct filter *filter)
{
    struct planned_segment planned = segment_begin(plan, place);
    const struct segment *segment = planned.segment;
    tsdb_status status = LIST_RESERVE(&plan->segments, 1);

    if (status == TSDB_OK && filter_covers(filter, segment) && segment->mixed_vectors == 0)
        return whole_segment_plan(plan, planned);
    for (uint32_t i = 0; status == TSDB_OK && (i = segment_next_in(segment, &filter->box, i)) < segment->count; i++) {
        const struct chunk_summary *summary = &segment->entries[i].summary;
        if (!id_map_any(&filter->metrics, summary->metrics.first, summary->metrics.last) ||
            !filter_touches(filter, &summary->box) || !rough_bounds_may_pass(&filter->values, summary->values))
            continue;
        status = LIST_RESERVE(&plan->chunks, planned.end - planned.begin + 1);
        if (status == TSDB_OK)
            chunk_add(plan, &planned, &segment->entries[i]);
    }
    if (status == TSDB_OK)
        segment_add(plan, planned);
    return status;
}

/* Guesses the share of the planned rows that the filter wants. It supposes that all series are alike, and that a chunk
 * has one vector of each of its series, and as many metrics as the first. */
static double wanted_share(const struct plan *plan, const struct filter *filter)
{
    double series = (double)filter->tags.count * filter->metrics.count;

    if (plan->totals.general_rows > 0 || plan->totals.vectors == 0)
        return 1;
    struct metric_range held = plan_summary(plan, 0)->metrics;
    double metrics = MIN(1.0, (double)filter->metrics.count / MIN((double)held.last - held.first + 1,
                                                                  (double)plan->snapshot->manifest.names[TSDB_METRIC]));
    return MIN(metrics, series * (double)plan->chunks.count / (double)plan->totals.vectors);
}

tsdb_status plan_chunks(struct plan *plan, const struct filter *filter)
{
    const struct segment_set *set = plan->snapshot->set;
    size_t certain = 0, first = set->segments.count;

    plan->has_value_filter = filter->values.count > 0;
    for (; first > 0 && set->segments.items[first - 1]->last_sequence >= plan->first_sequence; first--)
        certain += filter_covers(filter, set->segments.items[first - 1]) ? set->segments.items[first - 1]->count : 0;
    tsdb_status status = LIST_RESERVE(&plan->chunks, certain);
    for (size_t i = first; status == TSDB_OK && i < set->segments.count; i++) {
        if (box_intersects(&set->segments.items[i]->box, &filter->box))
            status = segment_plan(plan, i, filter);
    }
    plan->wanted_share = wanted_share(plan, filter);
    return status;
}

static tsdb_status remainders_note(void *found, uint32_t place, const struct vector *vector, uint32_t index)
{
    (void)place, (void)index;
    *(bool *)found |= (vector->traits & TRAIT_REMAINDERS) != 0;
    return TSDB_OK;
}

tsdb_status plan_find_remainders(struct plan *plan, const struct filter *filter, bool *found)
{
    tsdb_status status = TSDB_OK;

    *found = false;
    for (uint32_t place = 0; status == TSDB_OK && plan->has_remainders && !*found && place < plan->chunks.count;
         place++) {
        if (plan_summary(plan, place)->has_remainders)
            status = plan_fetch_and_visit(plan, place, filter, TAKE_ALL, remainders_note, found);
    }
    return status;
}

void plan_keep(struct plan *plan, const bool *kept)
{
    size_t segments = plan->segments.count;

    plan->chunks.count = plan->segments.count = 0;
    plan->totals = (struct chunk_totals){0};
    for (size_t i = 0; i < segments; i++) {
        struct planned_segment old = plan->segments.items[i], planned = segment_begin(plan, old.place);
        for (uint32_t place = old.begin; place < old.end; place++) {
            if (kept[place] && plan->dead)
                plan->dead[planned.end] = plan->dead[place];
            if (kept[place])
                chunk_add(plan, &planned, plan->chunks.items[place].entry);
        }
        segment_add(plan, planned);
    }
}

tsdb_status plan_mark(struct plan *plan, uint32_t place, uint32_t index, uint32_t rows)
{
    struct planned_chunk *chunk = &plan->chunks.items[place];

    if (chunk->mask == 0) {
        const struct overlap_mask clear = {{0}};
        if (LIST_PUSH(&plan->masks, clear) != CODEC_OK)
            return TSDB_NO_MEMORY;
        chunk->mask = (uint32_t)plan->masks.count;
    }
    plan->masks.items[chunk->mask - 1].words[index / 32] |= 1U << index % 32;
    plan->marks++;
    rows = MIN(rows, chunk->entry->summary.rows - chunk->general_rows);
    chunk->general_rows += rows;
    plan->totals.general_rows += rows;
    return TSDB_OK;
}

void plan_count_reads(const struct plan *plan, size_t chunks)
{
    CORE_COUNT(plan->snapshot->owner->core, chunks_read, chunks);
}

void plan_free(struct plan *plan)
{
    free(plan->chunks.items);
    free(plan->segments.items);
    free(plan->masks.items);
    free(plan->dead_runs.items);
    free(plan->dead);
    *plan = (struct plan){0};
}

tsdb_status plan_fetch(struct plan *plan, uint32_t place)
{
    struct planned_chunk *chunk = &plan->chunks.items[place];
    return chunk->bytes ? TSDB_OK : snapshot_chunk(plan->snapshot, chunk->entry, &chunk->bytes);
}

tsdb_status plan_read(const struct plan *plan, uint32_t place, struct vector *vectors)
{
    return entry_read(plan->chunks.items[place].entry, plan->chunks.items[place].bytes, vectors);
}

tsdb_status plan_fail_vector(const struct plan *plan, uint32_t place)
{
    return entry_fail_vector(plan->chunks.items[place].entry);
}

tsdb_status plan_visit(const struct plan *plan, uint32_t place, const struct filter *filter, enum take take,
                       vector_visitor visit, void *context)
{
    struct vector vectors[CHUNK_MAX_VECTORS];
    const struct planned_chunk *chunk = &plan->chunks.items[place];
    uint8_t passing[CHUNK_MAX_VECTORS];
    uint32_t count;
    tsdb_status status = entry_read_box(chunk->entry, chunk->bytes, &filter->box, vectors, &count);

    if (status == TSDB_OK)
        chunk_passing(&filter->values, chunk->bytes, &chunk->entry->summary, passing);
    for (uint32_t i = 0; status == TSDB_OK && i < count; i++) {
        if (passing[i] == SOME_MAY_PASS)
            vectors[i].traits |= TRAIT_STRADDLES;
        if (passing[i] != NONE_PASS && vectors[i].last_series >= filter->box.first_series &&
            filter_takes(filter, take, &vectors[i], i, plan_mask(plan, place)) &&
            !dead_rows_are_all(plan_vector_dead(plan, place, i), 1))
            status = visit(context, place, &vectors[i], i);
    }
    return status;
}

tsdb_status plan_fetch_and_visit(struct plan *plan, uint32_t place, const struct filter *filter, enum take take,
                                 vector_visitor visit, void *context)
{
    enum { CHUNKS_PER_REPORT = 1024 }; /* about 10 ms */
    tsdb_status status = ++plan->visits % CHUNKS_PER_REPORT ? TSDB_OK : progress_report(&plan->progress, 0);

    plan_count_reads(plan, 1);
    if (status == TSDB_OK)
        status = plan_fetch(plan, place);
    return status == TSDB_OK ? plan_visit(plan, place, filter, take, visit, context) : status;
}
