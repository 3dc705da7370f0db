/* Compaction: merges all that is committed, under a claim that keeps upkeep away, removes unused names, and shrinks
 * the file. */
#include "engine/maintenance/upkeep.h"

/* The most segments in one merge. Each input can make a partition a vector too large, so more segments are merged in
 * rounds. */
#define MOST_INPUTS 256
/* The part of the progress that is left for shrinking the file. */
#define SHRINK_SHARE 0.05

struct compaction {
    struct upkeep *upkeep;
    tsdb_watch watch;
    double done;
    uint64_t through;       /* the last sequence to take */
    uint64_t next_sequence; /* where the next of several merges in a round begins */
};

static tsdb_status compaction_report(struct compaction *compaction, double done)
{
    compaction->done = MAX(compaction->done, done);
    if (compaction->watch.progress && !compaction->watch.progress(compaction->watch.context, compaction->done))
        return FAIL(TSDB_CANCELLED, "the compaction was cancelled");
    return TSDB_OK;
}

/* Begins the next merge, if one is needed, and tells whether it takes all the segments that are left. */
static tsdb_status next_begin(struct compaction *compaction, const struct snapshot *snapshot, struct merge *merge,
                              bool *begun, bool *last)
{
    struct segment *const *segments = snapshot->set->segments.items;
    size_t first = 0, end = 0, inputs = 0, unfinished = 0;

    for (size_t place = 0; place < snapshot->set->segments.count; place++) {
        const struct segment *segment = segments[place];
        if (segment->tombstone || segment->first_sequence > compaction->through)
            continue;
        inputs++;
        unfinished += !segment->compact || segment->applied < compaction->through;
        end = place + 1;
    }
    *begun = inputs > 1 || unfinished > 0;
    *last = inputs <= MOST_INPUTS;
    if (!*begun)
        return TSDB_OK;
    if (!*last) {
        if (segments[end - 1]->last_sequence < compaction->next_sequence)
            compaction->next_sequence = 0;
        while (segments[first]->tombstone || segments[first]->last_sequence < compaction->next_sequence)
            first++;
        /* Tombstones do not count as inputs. Otherwise many of them could leave each merge with one segment, and the
         * rounds would never end. */
        size_t place = first;
        for (size_t taken = 0; place < end && taken < MOST_INPUTS; place++)
            taken += !segments[place]->tombstone;
        end = place;
        compaction->next_sequence = segments[end - 1]->last_sequence + 1;
    }
    tsdb_status status = merge_begin(merge, snapshot, first, end, *last ? KEEP_BEST : KEEP_GOOD,
                                     merge_partition_rows(compaction->upkeep, INT64_MAX));
    merge->compacting = true;
    return status;
}

static tsdb_status segments_merge(struct compaction *compaction)
{
    struct merge_memory memory = {0};
    tsdb_status status = TSDB_OK;

    for (bool begun = true; status == TSDB_OK && begun;) {
        struct snapshot snapshot;
        struct merge merge;
        bool last = false;

        begun = false;
        status = snapshot_open(compaction->upkeep->snapshots, &snapshot);
        if (status == TSDB_OK)
            status = next_begin(compaction, &snapshot, &merge, &begun, &last);
        snapshot_close(&snapshot);
        while (status == TSDB_OK && begun && merge.state == MERGE_RUNNING) {
            status = compaction_report(compaction, last ? merge_progress(&merge) * (1 - SHRINK_SHARE) : 0);
            if (status == TSDB_OK)
                status = merge_step(&merge, &memory, &(int64_t){(int64_t)merge.partitioner.partition_rows});
        }
        if (begun)
            merge_free(&merge);
    }
    merge_memory_free(&memory);
    return status;
}

static tsdb_status committed_merge(struct compaction *compaction)
{
    struct upkeep *upkeep = compaction->upkeep;
    struct transaction transaction;
    struct manifest manifest;
    int claim = -1;
    tsdb_status status = manifest_begin(upkeep->core->store, ACCESS_READ, &transaction, &manifest);

    store_abort(&transaction);
    if (status != TSDB_OK || manifest.next_sequence == 0)
        return status;
    compaction->through = manifest.next_sequence - 1;
    status = from_store(store_claim(upkeep->core->store, compaction->through, &claim));
    if (status == TSDB_OK) {
        upkeep_abandon(upkeep);
        status = segments_merge(compaction);
        store_unlock(claim);
    }
    return status;
}

static tsdb_status segments_index(struct compaction *compaction)
{
    struct indexing indexing = {0};
    tsdb_status status = TSDB_OK;

    for (bool begun = true; status == TSDB_OK && begun;) {
        struct snapshot snapshot;
        status = snapshot_open(compaction->upkeep->snapshots, &snapshot);
        if (status == TSDB_OK)
            status = indexing_begin(&indexing, &snapshot, UINT64_MAX);
        snapshot_close(&snapshot);
        begun = indexing.segment && indexing.segment->first_sequence <= compaction->through;
        while (status == TSDB_OK && begun && indexing.segment && (status = compaction_report(compaction, 0)) == TSDB_OK)
            status = indexing_step(&indexing, compaction->upkeep->core->store, &(int64_t){STEP_ROWS});
    }
    indexing_end(&indexing);
    return status;
}

static tsdb_status names_sweep(struct compaction *compaction)
{
    struct sweep sweep = {0};
    struct snapshot snapshot;
    tsdb_status status = snapshot_open(compaction->upkeep->snapshots, &snapshot);

    if (status == TSDB_OK && snapshot.manifest.deletable[TSDB_TAG] + snapshot.manifest.deletable[TSDB_METRIC] > 0)
        status = sweep_begin(&sweep, &snapshot, true);
    snapshot_close(&snapshot);
    while (status == TSDB_OK && sweep.is_running && !sweep.is_waiting &&
           (status = compaction_report(compaction, 0)) == TSDB_OK)
        status = sweep_step(&sweep, compaction->upkeep->core->store, &(int64_t){STEP_ROWS});
    sweep_end(&sweep);
    return status;
}

/* Others who write meanwhile may leave the rollups to later upkeep. */
static tsdb_status rollups_make(struct compaction *compaction)
{
    struct core *core = compaction->upkeep->core;
    struct retention_outlook outlook = {0};
    struct rollup_job *job = NULL;
    struct transaction transaction;
    tsdb_status status = from_store(store_begin(core->store, ACCESS_READ, &transaction));

    if (status == TSDB_OK)
        status = retention_look(&transaction, &outlook);
    store_abort(&transaction);
    for (bool more = outlook.rollups_due; status == TSDB_OK && more; more = job != NULL) {
        if ((status = compaction_report(compaction, 0)) == TSDB_OK)
            status = rollup_job_step(core, 0, INT64_MIN, &job, &(int64_t){STEP_ROWS});
    }
    rollup_job_free(job);
    return status == TSDB_BUSY ? TSDB_OK : status;
}

tsdb_status upkeep_compact(struct upkeep *upkeep, tsdb_watch watch, bool *shrunk)
{
    struct compaction compaction = {.upkeep = upkeep, .watch = watch};
    bool collected;
    tsdb_status status = retention_enforce(upkeep->core);

    if (status == TSDB_OK)
        status = rollups_make(&compaction);
    if (status == TSDB_OK)
        status = committed_merge(&compaction);
    if (status == TSDB_OK)
        status = tombstones_collect(upkeep, &collected);
    if (status == TSDB_OK)
        status = staging_reclaim(upkeep->core->store);
    if (status == TSDB_OK)
        status = segments_index(&compaction);
    if (status == TSDB_OK)
        status = names_sweep(&compaction);
    if (status == TSDB_OK)
        status = compaction_report(&compaction, 1 - SHRINK_SHARE);
    if (status == TSDB_OK) {
        /* The lock keeps the background thread from beginning a transaction just now. */
        upkeep_lock(upkeep);
        status = from_store(store_shrink(upkeep->core->store, shrunk));
        upkeep_unlock(upkeep);
    }
    return status == TSDB_OK ? compaction_report(&compaction, 1) : status;
}
