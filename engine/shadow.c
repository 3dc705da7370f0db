/* Brings chunks' shadows up to a snapshot. What is dead stays dead, whatever becomes of the segment that made it so,
 * which is why a shadow can be kept and added to. */
#include "engine/shadow.h"

#include "codec_gpu/runtime/threads.h"
#include "engine/database.h"
#include "engine/shadow_cast.h"

/* Pairs of an older and a later chunk that outweigh starting a thread. */
#define PAIRS_PER_THREAD 16

static bool record_shadows(const struct segment *later, const struct segment *segment)
{
    return later->last_sequence > segment->applied && box_intersects(&later->box, &segment->box);
}

bool segment_is_shadowed(const struct segment_set *set, size_t place, bool by_deletes)
{
    const struct segment *segment = set->segments.items[place];

    if (place + 1 == set->segments.count || (by_deletes && set->tombstones == 0) ||
        !box_intersects(&set->onward[place + 1], &segment->box))
        return false;
    for (size_t i = place + 1; i < set->segments.count; i++) {
        if (record_shadows(set->segments.items[i], segment) && (!by_deletes || set->segments.items[i]->tombstone))
            return true;
    }
    return false;
}

/* Notes the targets that a later chunk or tombstone may reach, and returns whether there are any. */
static bool targets_touch(struct casting *casting, const struct segment *later, const struct box *box)
{
    bool any = false;

    for (struct target *target = casting->targets; target < casting->targets + casting->count; target++) {
        const struct box *own = &target->entry->summary.box;
        bool touched = later->last_sequence > target->shadow->through &&
                       (later->tombstone ? tombstone_touches(later->tombstone, own) : box_intersects(box, own));
        target->covered |= touched && later->tombstone && tombstone_covers(later->tombstone, own);
        target->touched |= touched;
        any |= touched;
    }
    return any;
}

static tsdb_status casters_add(struct snapshot *snapshot, struct casting *casting, const struct segment *later)
{
    tsdb_status status = TSDB_OK;

    if (later->tombstone && targets_touch(casting, later, NULL))
        return LIST_PUSH(&casting->casters, ((struct caster){.tombstone = later->tombstone}));
    for (uint32_t i = 0; status == TSDB_OK && (i = segment_next_in(later, &casting->box, i)) < later->count; i++) {
        struct caster caster = {.entry = &later->entries[i]};
        if (!targets_touch(casting, later, &caster.entry->summary.box))
            continue;
        status = snapshot_chunk(snapshot, caster.entry, &caster.bytes);
        if (status == TSDB_OK)
            status = LIST_PUSH(&casting->casters, caster);
    }
    return status;
}

/* Does all that needs the snapshot's transaction, which threads cannot share. */
static tsdb_status casting_prepare(struct snapshot *snapshot, size_t place, struct casting *casting)
{
    const struct segment_set *set = snapshot->set;
    uint64_t through = UINT64_MAX;
    tsdb_status status = TSDB_OK;

    casting->box = casting->targets->entry->summary.box;
    for (size_t i = 0; i < casting->count; i++) {
        casting->box = box_union(casting->box, casting->targets[i].entry->summary.box);
        through = MIN(through, casting->targets[i].shadow->through);
    }
    for (size_t i = set->segments.count - 1;
         status == TSDB_OK && i > place && set->segments.items[i]->last_sequence > through; i--) {
        if (box_intersects(&set->segments.items[i]->box, &casting->box))
            status = casters_add(snapshot, casting, set->segments.items[i]);
    }
    for (struct target *target = casting->targets; status == TSDB_OK && target < casting->targets + casting->count;
         target++)
        status =
            target->touched && !target->covered ? snapshot_chunk(snapshot, target->entry, &target->bytes) : TSDB_OK;
    return status;
}

static codec_status casting_task(void *castings, size_t index, unsigned worker)
{
    (void)worker;
    return shadows_cast((struct casting *)castings + index);
}

static tsdb_status targets_update(struct snapshot *snapshot, size_t place, struct target *targets, size_t count)
{
    struct casting castings[SHADOW_CHUNKS / CASTING_TARGETS];
    size_t casting_count = 0, pairs = 0;
    tsdb_status status = TSDB_OK;

    for (size_t first = 0; status == TSDB_OK && first < count; first += CASTING_TARGETS) {
        struct casting *casting = &castings[casting_count++];
        *casting = (struct casting){.targets = targets + first, .count = MIN(count - first, CASTING_TARGETS)};
        status = casting_prepare(snapshot, place, casting);
        pairs += casting->casters.count * casting->count;
    }
    if (status == TSDB_OK && pairs > 0)
        status = parallel_for(threads_for(snapshot->db->options.threads, pairs, PAIRS_PER_THREAD * CASTING_TARGETS),
                              casting_count, casting_task, castings);
    for (size_t i = 0; status == TSDB_OK && i < count; i++)
        targets[i].shadow->through = snapshot->manifest.next_sequence - 1;
    while (casting_count > 0)
        free(castings[--casting_count].casters.items);
    return status;
}

static tsdb_status shadows_update(struct snapshot *snapshot, size_t place, const uint32_t *chunks, size_t count)
{
    struct segment *segment = snapshot->set->segments.items[place];
    uint64_t now = snapshot->manifest.next_sequence - 1;
    struct target targets[SHADOW_CHUNKS];
    size_t stale = 0;

    if (!segment->shadows && !(segment->shadows = calloc(segment->count, sizeof *segment->shadows)))
        return FAIL_NO_MEMORY();
    for (size_t i = 0; i < count; i++) {
        struct shadow *shadow = &segment->shadows[chunks[i]];
        /* A later snapshot has been here, or has failed half way, and sees more than this one may. */
        if (shadow->reached > now)
            shadow->through = shadow->count = 0;
        shadow->reached = now;
        shadow->through = MAX(shadow->through, segment->applied);
        if (shadow->through < now)
            targets[stale++] = (struct target){.entry = &segment->entries[chunks[i]], .shadow = shadow};
    }
    return targets_update(snapshot, place, targets, stale);
}

tsdb_status shadows_find(struct snapshot *snapshot, size_t place, const uint32_t *chunks, size_t count, run_list *runs,
                         struct dead_span *spans)
{
    const struct segment *segment = snapshot->set->segments.items[place];

    memset(spans, 0, count * sizeof *spans);
    if (count == 0 || !segment_is_shadowed(snapshot->set, place, false))
        return TSDB_OK;
    pthread_mutex_lock(&snapshot->db->shadows_lock);
    tsdb_status status = shadows_update(snapshot, place, chunks, count);
    for (size_t i = 0; status == TSDB_OK && i < count; i++) {
        const struct shadow *shadow = &segment->shadows[chunks[i]];
        if (shadow->count == 0)
            continue;
        status = runs->count + shadow->count > UINT32_MAX ? FAIL_NO_MEMORY() : LIST_RESERVE(runs, shadow->count);
        if (status == TSDB_OK) {
            spans[i] = (struct dead_span){(uint32_t)runs->count, shadow->count};
            memcpy(runs->items + runs->count, shadow->runs, shadow->count * sizeof *runs->items);
            runs->count += shadow->count;
        }
    }
    pthread_mutex_unlock(&snapshot->db->shadows_lock);
    return status;
}
