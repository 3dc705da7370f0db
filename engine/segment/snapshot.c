/* Opens snapshots, parsing only the segments that the last one did not have. */
#include "engine/segment/snapshot.h"

void snapshots_init(struct snapshots *snapshots, struct core *core, struct catalog *catalog)
{
    *snapshots = (struct snapshots){.core = core, .catalog = catalog};
    pthread_mutex_init(&snapshots->deletion_vectors_lock, NULL);
    pthread_mutex_init(&snapshots->lock, NULL);
}

void snapshots_free(struct snapshots *snapshots)
{
    segment_set_release(snapshots->latest_set);
    pthread_mutex_destroy(&snapshots->lock);
    pthread_mutex_destroy(&snapshots->deletion_vectors_lock);
}

void segment_set_release(struct segment_set *set)
{
    if (!set || atomic_fetch_sub(&set->users, 1) > 1)
        return;
    for (size_t i = 0; i < set->segments.count; i++)
        segment_release(set->segments.items[i]);
    free(set->segments.items);
    free(set->onward);
    free(set);
}

/* Finds a record's segment among those already parsed. `at` keeps the place, as sequences rise. */
static struct segment *segment_reuse(const struct segment_set *known, size_t *at, uint64_t sequence, uint64_t stamp)
{
    while (known && *at < known->segments.count && known->segments.items[*at]->last_sequence < sequence)
        ++*at;
    struct segment *segment = known && *at < known->segments.count ? known->segments.items[*at] : NULL;
    if (!segment || segment->last_sequence != sequence || segment->stamp != stamp)
        return NULL;
    atomic_fetch_add(&segment->users, 1);
    return segment;
}

static tsdb_status segment_load(struct transaction *transaction, uint64_t sequence, uint64_t stamp,
                                struct segment **segment)
{
    struct bytes record;
    tsdb_status status =
        from_store_required(store_get(transaction, TABLE_SEGMENTS, sequence, &record), "segment", sequence);

    if (status == TSDB_OK)
        status = segment_parse(sequence, record, segment);
    if (status == TSDB_OK)
        (*segment)->stamp = stamp;
    return status;
}

tsdb_status segment_set_summarize(struct segment_set *set)
{
    if (!(set->onward = array_new(set->segments.count, sizeof *set->onward)))
        return FAIL_NO_MEMORY();
    for (size_t i = set->segments.count; i-- > 0;) {
        const struct segment *segment = set->segments.items[i];
        set->onward[i] = i + 1 < set->segments.count ? box_union(segment->box, set->onward[i + 1]) : segment->box;
        set->stored_bytes += segment->stored_bytes;
        set->tombstones += segment->tombstone != NULL;
    }
    return TSDB_OK;
}

static tsdb_status segments_read(struct snapshot *snapshot, const struct segment_set *known)
{
    struct segment_set *set = snapshot->set = calloc(1, sizeof *set);
    size_t at = 0;

    if (!set)
        return FAIL_NO_MEMORY();
    atomic_init(&set->users, 1);
    for (uint64_t sequence = 0; set->segments.count <= snapshot->manifest.segments; sequence++) {
        uint64_t stamp = 0;
        store_status found = store_stamp_from(&snapshot->transaction, TABLE_SEGMENTS, &sequence, &stamp);
        if (found == STORE_NOT_FOUND)
            break;

        tsdb_status status = from_store(found);
        if (status == TSDB_OK)
            status = LIST_RESERVE(&set->segments, 1); /* NOLINT(bugprone-sizeof-expression): a list of pointers */
        struct segment *segment = status == TSDB_OK ? segment_reuse(known, &at, sequence, stamp) : NULL;
        if (status == TSDB_OK && !segment)
            status = segment_load(&snapshot->transaction, sequence, stamp, &segment);
        if (status != TSDB_OK)
            return status;
        set->segments.items[set->segments.count++] = segment;
        set->digest += segment->digest;
    }
    if (set->segments.count != snapshot->manifest.segments || set->digest != snapshot->manifest.segments_digest)
        return FAIL_DAMAGED("its segments are not the %llu that were committed",
                            (unsigned long long)snapshot->manifest.segments);
    return segment_set_summarize(set);
}

tsdb_status snapshot_open(struct snapshots *snapshots, struct snapshot *snapshot)
{
    *snapshot = (struct snapshot){.owner = snapshots};
    tsdb_status status =
        manifest_begin(snapshots->core->store, ACCESS_READ, &snapshot->transaction, &snapshot->manifest);
    if (status != TSDB_OK)
        return status;

    pthread_mutex_lock(&snapshots->lock);
    struct segment_set *latest = snapshots->latest_set;
    if (latest && latest->digest == snapshot->manifest.segments_digest) {
        snapshot->set = latest;
    } else if ((status = segments_read(snapshot, latest)) == TSDB_OK) {
        snapshots->latest_set = snapshot->set;
        segment_set_release(latest);
    }
    if (status == TSDB_OK)
        atomic_fetch_add(&snapshot->set->users, 1);
    pthread_mutex_unlock(&snapshots->lock);
    return status;
}

tsdb_status snapshot_hold(struct snapshot *snapshot)
{
    tsdb_status status = snapshot_pin(snapshot);

    if (status == TSDB_OK)
        status = snapshot_pin_names(snapshot);
    if (status == TSDB_OK)
        status = from_store(store_confirm(&snapshot->transaction));
    store_abort(&snapshot->transaction);
    return status;
}

/* The index of names is rewritten as names come, so only the latest can be read. A later name has no points here,
 * and upkeep removes none that a pinned chunk has. */
tsdb_status snapshot_open_within(const struct snapshot *held, struct snapshot *snapshot)
{
    struct manifest latest;

    *snapshot = (struct snapshot){.owner = held->owner, .origin = held, .manifest = held->manifest, .set = held->set};
    atomic_fetch_add(&held->set->users, 1);
    tsdb_status status = manifest_begin(held->owner->core->store, ACCESS_READ, &snapshot->transaction, &latest);
    memcpy(snapshot->manifest.names, latest.names, sizeof latest.names);
    memcpy(snapshot->manifest.removed, latest.removed, sizeof latest.removed);
    snapshot->manifest.name_generation = latest.name_generation;
    return status;
}

size_t snapshots_latest_segments(struct snapshots *snapshots)
{
    pthread_mutex_lock(&snapshots->lock);
    size_t count = snapshots->latest_set ? snapshots->latest_set->segments.count : 0;
    pthread_mutex_unlock(&snapshots->lock);
    return count;
}

void snapshot_touch(struct snapshot *snapshot)
{
    atomic_store(&snapshot->resting_since, clock_seconds());
}

void snapshot_rest(struct snapshot *snapshot)
{
    struct snapshots *snapshots = snapshot->owner;

    /* If pinning fails, the transaction keeps the chunks, and the next rest tries again. */
    if (snapshot->origin || snapshot->pinned || snapshot_pin(snapshot) == TSDB_OK)
        store_abort(&snapshot->transaction);
    pthread_mutex_lock(&snapshots->lock);
    snapshot_touch(snapshot);
    snapshot->next_resting = snapshots->resting;
    snapshots->resting = snapshot;
    pthread_mutex_unlock(&snapshots->lock);
}

static void resting_remove(struct snapshot *snapshot)
{
    struct snapshots *snapshots = snapshot->owner;

    pthread_mutex_lock(&snapshots->lock);
    struct snapshot **link = &snapshots->resting;
    while (*link && *link != snapshot)
        link = &(*link)->next_resting;
    if (*link)
        *link = snapshot->next_resting;
    pthread_mutex_unlock(&snapshots->lock);
}

tsdb_status snapshot_wake(struct snapshot *snapshot)
{
    tsdb_status status = core_check(snapshot->owner->core, ACCESS_READ);

    if (status != TSDB_OK)
        return status;
    resting_remove(snapshot);
    if (snapshot->expired)
        return FAIL(TSDB_EXPIRED, "the cursor was left unused for over %llu seconds; run the query again",
                    (unsigned long long)snapshot->owner->core->options.cursor_seconds);
    return !snapshot->transaction.handle
               ? from_store(store_begin(snapshot->owner->core->store, ACCESS_READ, &snapshot->transaction))
               : TSDB_OK;
}

void snapshots_expire(struct snapshots *snapshots)
{
    double oldest = clock_seconds() - (double)snapshots->core->options.cursor_seconds;

    pthread_mutex_lock(&snapshots->lock);
    for (struct snapshot *snapshot = snapshots->resting; snapshot; snapshot = snapshot->next_resting) {
        if (atomic_load(&snapshot->resting_since) < oldest) {
            store_abort(&snapshot->transaction);
            snapshot_unpin(snapshot);
            snapshot->expired = true;
        }
    }
    pthread_mutex_unlock(&snapshots->lock);
}

void snapshot_close(struct snapshot *snapshot)
{
    if (snapshot->owner && !store_inherited(snapshot->owner->core->store))
        resting_remove(snapshot);
    store_abort(&snapshot->transaction);
    snapshot_unpin(snapshot);
    free(snapshot->copies.items);
    segment_set_release(snapshot->set);
    *snapshot = (struct snapshot){0};
}
