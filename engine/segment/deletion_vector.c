/* Brings chunks' deletion vectors up to date with a snapshot. A dead row stays dead, even once the segment or tombstone
 * that killed it is merged away, so a deletion vector can be kept and only added to. */
#include "engine/segment/deletion_vector.h"

#include "codec_gpu/runtime/threads.h"
#include "engine/segment/dead_row_search.h"

/* So many pairs of an older and a later chunk take longer to compare than a thread takes to start. */
#define PAIRS_PER_THREAD 16
/* Deletion vectors may take this part of memory_bytes. One delete by value can leave any number of runs. */
#define BUDGET_PART 8
#define LEAST_BUDGET_BYTES (UINT64_C(1) << 20)

static bool record_may_kill(const struct segment *later, const struct segment *segment)
{
    return later->last_sequence > segment->applied && box_intersects(&later->box, &segment->box);
}

bool segment_may_have_dead_rows(const struct segment_set *set, size_t place, bool by_deletes)
{
    const struct segment *segment = set->segments.items[place];

    if (place + 1 == set->segments.count || (by_deletes && set->tombstones == 0) ||
        !box_intersects(&set->onward[place + 1], &segment->box))
        return false;
    for (size_t i = place + 1; i < set->segments.count; i++) {
        if (record_may_kill(set->segments.items[i], segment) && (!by_deletes || set->segments.items[i]->tombstone))
            return true;
    }
    return false;
}

/* Notes the targets that a later chunk or tombstone may reach, and returns whether there are any. */
static bool targets_touch(struct search *search, const struct segment *later, const struct box *box)
{
    bool any = false;

    for (struct target *target = search->targets; target < search->targets + search->count; target++) {
        const struct box *own = &target->entry->summary.box;
        bool touched = later->last_sequence > target->dead->through &&
                       (later->tombstone ? tombstone_touches_rows(later->tombstone, &target->entry->summary)
                                         : box_intersects(box, own));
        target->covered |= touched && later->tombstone && tombstone_covers(later->tombstone, own);
        target->touched |= touched;
        any |= touched;
    }
    return any;
}

static tsdb_status later_records_add(struct snapshot *snapshot, struct search *search, const struct segment *later,
                                     bool is_compared)
{
    tsdb_status status = TSDB_OK;

    if (later->tombstone && targets_touch(search, later, NULL))
        return LIST_PUSH(&search->later_records, ((struct later_record){.tombstone = later->tombstone}));
    for (uint32_t i = 0; status == TSDB_OK && (i = segment_next_in(later, &search->box, i)) < later->count; i++) {
        struct later_record record = {.entry = &later->entries[i], .is_compared = is_compared};
        if (!targets_touch(search, later, &record.entry->summary.box))
            continue;
        status = snapshot_chunk(snapshot, record.entry, &record.bytes);
        if (status == TSDB_OK)
            status = LIST_PUSH(&search->later_records, record);
    }
    return status;
}

/* Fetches the chunks that a search needs. This comes first because threads cannot share the snapshot's transaction. */
static tsdb_status search_prepare(struct snapshot *snapshot, size_t place, struct search *search,
                                  uint64_t compared_from)
{
    const struct segment_set *set = snapshot->set;
    uint64_t through = UINT64_MAX;
    tsdb_status status = TSDB_OK;

    search->box = search->targets->entry->summary.box;
    for (size_t i = 0; i < search->count; i++) {
        search->box = box_union(search->box, search->targets[i].entry->summary.box);
        through = MIN(through, search->targets[i].dead->through);
    }
    size_t first = set->segments.count;
    while (first > place + 1 && set->segments.items[first - 1]->last_sequence > through)
        first--;
    for (size_t i = first; status == TSDB_OK && i < set->segments.count; i++) {
        const struct segment *later = set->segments.items[i];
        if (box_intersects(&later->box, &search->box))
            status = later_records_add(snapshot, search, later, later->last_sequence >= compared_from);
    }
    for (struct target *target = search->targets; status == TSDB_OK && target < search->targets + search->count;
         target++)
        status =
            target->touched && !target->covered ? snapshot_chunk(snapshot, target->entry, &target->bytes) : TSDB_OK;
    return status;
}

static codec_status search_task(void *searches, size_t index, unsigned worker)
{
    (void)worker;
    return dead_rows_search((struct search *)searches + index);
}

tsdb_status dead_rows_update(struct snapshot *snapshot, size_t place, struct target *targets, size_t count,
                             const struct comparison *comparison)
{
    struct search searches[LOOKUP_CHUNKS / SEARCH_TARGETS];
    size_t search_count = 0, pairs = 0;
    tsdb_status status = TSDB_OK;

    for (size_t first = 0; status == TSDB_OK && first < count; first += SEARCH_TARGETS) {
        struct search *search = &searches[search_count++];
        *search = (struct search){.targets = targets + first,
                                  .count = MIN(count - first, SEARCH_TARGETS),
                                  .only_compares = comparison != NULL};
        status = search_prepare(snapshot, place, search, comparison ? comparison->from_sequence : UINT64_MAX);
        pairs += search->later_records.count * search->count;
    }
    if (status == TSDB_OK && pairs > 0)
        status =
            parallel_for(threads_for(snapshot->owner->core->options.threads, pairs, PAIRS_PER_THREAD * SEARCH_TARGETS),
                         search_count, search_task, searches);
    for (size_t i = 0; status == TSDB_OK && i < count; i++)
        targets[i].dead->through = snapshot->manifest.next_sequence - 1;
    for (size_t i = 0; i < search_count; i++) {
        if (comparison)
            replacements_merge(comparison->found, &searches[i].found);
        free(searches[i].later_records.items);
    }
    return status;
}

static tsdb_status deletion_vectors_update(struct snapshot *snapshot, size_t place, const uint32_t *chunks,
                                           size_t count)
{
    struct segment *segment = snapshot->set->segments.items[place];
    uint64_t now = snapshot->manifest.next_sequence - 1;
    struct target targets[LOOKUP_CHUNKS];
    size_t stale = 0;

    if (!segment->deletion_vectors &&
        !(segment->deletion_vectors = calloc(segment->count, sizeof *segment->deletion_vectors)))
        return FAIL_NO_MEMORY();
    for (size_t i = 0; i < count; i++) {
        struct deletion_vector *dead = &segment->deletion_vectors[chunks[i]];
        segment->dead_runs -= dead->count;
        /* A later snapshot has added to this deletion vector, perhaps in part. It may list rows that are alive here, so
         * it is made afresh. */
        if (dead->reached > now)
            dead->through = dead->count = 0;
        dead->reached = now;
        dead->through = MAX(dead->through, segment->applied);
        if (dead->through < now)
            targets[stale++] = (struct target){.entry = &segment->entries[chunks[i]], .dead = dead};
    }
    return dead_rows_update(snapshot, place, targets, stale, NULL);
}

/* Counts the chunks' runs among the segment's again, and forgets those that the budget has no room for. */
static void deletion_vectors_keep(const struct snapshot *snapshot, struct segment *segment, const uint32_t *chunks,
                                  size_t count)
{
    const uint64_t budget = MAX(snapshot->owner->core->options.memory_bytes / BUDGET_PART, LEAST_BUDGET_BYTES);
    uint64_t others = 0;

    for (size_t place = 0; place < snapshot->set->segments.count; place++)
        others += snapshot->set->segments.items[place]->dead_runs;
    others -= segment->dead_runs;
    for (size_t i = 0; segment->deletion_vectors && i < count; i++) {
        struct deletion_vector *dead = &segment->deletion_vectors[chunks[i]];
        if (dead->count > 0 && (others + segment->dead_runs + dead->count) * sizeof *dead->runs > budget) {
            free(dead->runs);
            *dead = (struct deletion_vector){0};
        }
        segment->dead_runs += dead->count;
    }
}

tsdb_status dead_rows_look_up(struct snapshot *snapshot, size_t place, const uint32_t *chunks, size_t count,
                              run_list *runs, struct dead_extent *extents)
{
    struct segment *segment = snapshot->set->segments.items[place];

    memset(extents, 0, count * sizeof *extents);
    if (count == 0 || !segment_may_have_dead_rows(snapshot->set, place, false))
        return TSDB_OK;
    pthread_mutex_lock(&snapshot->owner->deletion_vectors_lock);
    tsdb_status status = deletion_vectors_update(snapshot, place, chunks, count);
    for (size_t i = 0; status == TSDB_OK && i < count; i++) {
        const struct deletion_vector *dead = &segment->deletion_vectors[chunks[i]];
        if (dead->count == 0)
            continue;
        status = runs->count + dead->count > UINT32_MAX ? FAIL_NO_MEMORY() : LIST_RESERVE(runs, dead->count);
        if (status == TSDB_OK) {
            extents[i] = (struct dead_extent){(uint32_t)runs->count, dead->count};
            memcpy(runs->items + runs->count, dead->runs, dead->count * sizeof *runs->items);
            runs->count += dead->count;
        }
    }
    deletion_vectors_keep(snapshot, segment, chunks, count);
    pthread_mutex_unlock(&snapshot->owner->deletion_vectors_lock);
    return status;
}
