/* Decides what upkeep does next, and when it runs. */
#include "engine/maintenance/upkeep.h"

#include <stdio.h>

#include "engine/maintenance/policy.h"

/* The rows of upkeep for each committed row. A row is rewritten about three times until its vector is full, so this
 * keeps well ahead. */
#define WORK_PER_ROW 16
/* About a fifth of a second of merging on one thread. An unfinished merge is lost when its handle closes. So a handle
 * starts none much larger than this plus what it has committed, and at its close finishes one that has only this left.
 */
#define SHORT_MERGE_ROWS (UINT64_C(1) << 22)
/* A running merge lets another go first if that is this many times smaller. */
#define OVERTAKING 4
/* With more segments, the thread that merges is falling behind, and commits wait for a share of the work. */
#define BACKLOG_SEGMENTS 256
/* The smallest step grows by STEP_ROWS for so many threads, up to so many times. */
#define THREADS_PER_STEP 4
#define MOST_STEP_GROWTH 4
#define RETRY_SECONDS 5
#define RECLAIM_SECONDS 60
#define SWEEP_RETRY_SECONDS 1
/* Under a short retention a sweep is always due. It then waits for so long for each row that marking costs, which is
 * about ten times what that takes. */
#define SWEEP_PAUSE_SECONDS_PER_ROW 4e-7

void upkeep_init(struct upkeep *upkeep, struct snapshots *snapshots)
{
    upkeep->core = snapshots->core;
    upkeep->snapshots = snapshots;
    pthread_mutex_init(&upkeep->turnstile, NULL);
    pthread_mutex_init(&upkeep->lock, NULL);
    upkeep->reclaim_time = clock_seconds() + RECLAIM_SECONDS;
}

/* A plain mutex would starve other threads, since the background thread takes it again before a waiter has woken. A
 * waiter therefore holds the turnstile, and the background thread queues behind it there. */
void upkeep_lock(struct upkeep *upkeep)
{
    pthread_mutex_lock(&upkeep->turnstile);
    pthread_mutex_lock(&upkeep->lock);
    pthread_mutex_unlock(&upkeep->turnstile);
}

void upkeep_unlock(struct upkeep *upkeep)
{
    pthread_mutex_unlock(&upkeep->lock);
}

/* Threads do a larger step in the same time, and it spreads the cost of starting them and of its transaction. */
static int64_t least_step_rows(const struct upkeep *upkeep)
{
    return STEP_ROWS * threads_for(MOST_STEP_GROWTH, upkeep->core->options.threads, THREADS_PER_STEP);
}

size_t merge_partition_rows(const struct upkeep *upkeep, int64_t step_rows)
{
    /* A partition has at most a quarter of a batch, since a merge runs beside the writer's own two batches. */
    return MAX(MIN((size_t)step_rows, core_row_budget(upkeep->core) / 4), VECTOR_ROWS);
}

static tsdb_status tombstones_remove(struct upkeep *upkeep, const struct segment_set *set)
{
    struct transaction transaction;
    struct manifest manifest;
    tsdb_status status = manifest_begin(upkeep->core->store, ACCESS_WRITE, &transaction, &manifest);

    for (size_t place = 0; status == TSDB_OK && place < set->segments.count; place++) {
        const struct segment *segment = set->segments.items[place];
        bool stored = false;
        if (segment->tombstone && !tombstone_is_needed(set, place))
            status = segment_is_stored(&transaction, segment, &stored);
        if (status == TSDB_OK && stored)
            status = segment_remove(&transaction, &manifest, segment);
    }
    if (status == TSDB_OK)
        status = manifest_commit(&transaction, &manifest);
    store_abort(&transaction);
    return status;
}

/* A running merge cannot come to need a removed tombstone: it has only its inputs' rows, and publishes only if those
 * inputs are unchanged. */
tsdb_status tombstones_collect(struct upkeep *upkeep, bool *collected)
{
    struct snapshot snapshot;
    tsdb_status status = snapshot_open(upkeep->snapshots, &snapshot);
    const struct segment_set *set = snapshot.set;

    store_abort(&snapshot.transaction);
    *collected = false;
    for (size_t place = 0; status == TSDB_OK && set->tombstones > 0 && place < set->segments.count && !*collected;
         place++)
        *collected = set->segments.items[place]->tombstone && !tombstone_is_needed(set, place);
    if (*collected)
        status = tombstones_remove(upkeep, set);
    snapshot_close(&snapshot);
    return status;
}

static void merge_pop(struct upkeep *upkeep)
{
    merge_free(&upkeep->merges[--upkeep->depth]);
}

/* What merge_push saw in the database, apart from a merge to start. */
struct outlook {
    bool has_tombstones;
    struct retention_outlook retention;
};

static tsdb_status merge_push(struct upkeep *upkeep, int64_t step_rows, uint64_t most_rows, struct outlook *outlook)
{
    uint64_t first_sequence = store_claimed(upkeep->core->store);
    struct choice choice = {0};
    struct snapshot snapshot;
    tsdb_status status = snapshot_open(upkeep->snapshots, &snapshot);

    if (upkeep->depth > 0) {
        const struct merge *running = &upkeep->merges[upkeep->depth - 1];
        first_sequence = MAX(first_sequence, running->inputs.items[running->inputs.count - 1]->last_sequence + 1);
        most_rows = MIN(most_rows, merge_rows_left(running) / OVERTAKING);
    }
    if (status == TSDB_OK) {
        outlook->has_tombstones = snapshot.set->tombstones > 0;
        status = retention_look(&snapshot.transaction, &outlook->retention);
    }
    if (status == TSDB_OK && upkeep->depth < MERGE_DEPTH)
        choice = policy_tier(snapshot.set, first_sequence, most_rows);
    if (status == TSDB_OK && choice.first == choice.end && upkeep->depth == 0)
        choice = policy_clean(snapshot.set, first_sequence, most_rows);
    if (choice.first < choice.end)
        status = merge_begin(&upkeep->merges[upkeep->depth++], &snapshot, choice.first, choice.end, choice.keeping,
                             merge_partition_rows(upkeep, step_rows));
    snapshot_close(&snapshot);
    return status;
}

/* Finds the first segment from `*sequence` on that may have deleted rows, and drops its wholly dead chunks. Moves
 * `*sequence` past it, or to UINT64_MAX if there is none. */
static tsdb_status dead_chunks_drop(struct upkeep *upkeep, bool full, uint64_t *sequence, bool *dropped)
{
    struct snapshot snapshot;
    struct merge merge;
    tsdb_status status = snapshot_open(upkeep->snapshots, &snapshot);
    struct choice choice = status == TSDB_OK ? policy_clean(snapshot.set, *sequence, UINT64_MAX) : (struct choice){0};

    *sequence = choice.first < choice.end ? snapshot.set->segments.items[choice.first]->last_sequence + 1 : UINT64_MAX;
    if (*sequence != UINT64_MAX)
        status = merge_begin(&merge, &snapshot, choice.first, choice.end, KEEP_ALIVE, VECTOR_ROWS);
    snapshot_close(&snapshot);
    if (*sequence == UINT64_MAX)
        return status;
    if (full)
        store_reserve_release(upkeep->core->store);
    while (status == TSDB_OK && merge.state == MERGE_RUNNING)
        status = merge_step(&merge, &upkeep->memory, &(int64_t){STEP_ROWS});
    *dropped |= merge.state == MERGE_PUBLISHED;
    merge_free(&merge);
    return status;
}

/* After a merge has met damage, drops its inputs' wholly dead chunks, so that retention still frees space, and marks
 * the inputs to be left alone. */
static void damage_avoid(struct upkeep *upkeep, const struct merge *merge)
{
    char cause[FAILURE_MESSAGE_BYTES];

    (void)snprintf(cause, sizeof cause, "%s", failure_message());
    for (size_t i = 0; i < merge->inputs.count; i++) {
        (void)dead_chunks_drop(upkeep, false, &(uint64_t){merge->inputs.items[i]->first_sequence}, &(bool){false});
        atomic_store(&merge->inputs.items[i]->damaged_at, merge->applied + 1);
    }
    failure_record("%s", cause);
}

static tsdb_status merge_advance(struct upkeep *upkeep, int64_t *rows)
{
    struct merge *merge = &upkeep->merges[upkeep->depth - 1];
    tsdb_status status = merge_step(merge, &upkeep->memory, rows);

    if (status == TSDB_DAMAGED)
        damage_avoid(upkeep, merge);
    if (status == TSDB_OK && merge->state != MERGE_RUNNING)
        merge_pop(upkeep);
    return status;
}

/* On a full disk, frees what it can without rewriting anything. If it frees nothing, it returns the original failure.
 */
static tsdb_status room_make(struct upkeep *upkeep)
{
    char cause[FAILURE_MESSAGE_BYTES];
    bool dropped = false, collected;
    tsdb_status status = TSDB_OK;

    (void)snprintf(cause, sizeof cause, "%s", failure_message());
    for (uint64_t sequence = store_claimed(upkeep->core->store); status == TSDB_OK && sequence != UINT64_MAX;)
        status = dead_chunks_drop(upkeep, true, &sequence, &dropped);
    if (status == TSDB_OK)
        status = staging_reclaim(upkeep->core->store);
    if (status == TSDB_OK)
        status = tombstones_collect(upkeep, &collected);
    /* LMDB reuses the pages that a transaction frees only after the next. */
    if (status == TSDB_OK && (dropped || collected))
        return manifest_touch(upkeep->core->store);
    return status == TSDB_OK ? FAIL(TSDB_FULL, "%s", cause) : status;
}

/* Begins whichever of a sweep and an indexing is due and not under way. */
static tsdb_status names_and_indexes_begin(struct upkeep *upkeep, uint64_t most_rows)
{
    struct snapshot snapshot;
    tsdb_status status = snapshot_open(upkeep->snapshots, &snapshot);

    if (status == TSDB_OK && !upkeep->indexing.segment)
        status = indexing_begin(&upkeep->indexing, &snapshot, most_rows);
    if (status == TSDB_OK && !upkeep->indexing.segment && !upkeep->sweep.is_running &&
        snapshot.manifest.sweep_due > 0 && clock_seconds() >= upkeep->sweep_time) {
        uint64_t cost = sweep_cost(snapshot.set);
        upkeep->sweep_time = clock_seconds() + (double)cost * SWEEP_PAUSE_SECONDS_PER_ROW;
        if (cost <= most_rows)
            status = sweep_begin(&upkeep->sweep, &snapshot, false);
    }
    snapshot_close(&snapshot);
    return status;
}

/* A sweep that had to keep names leaves the next one due, which waits for the cause to pass. */
static tsdb_status sweep_advance(struct upkeep *upkeep, int64_t *rows)
{
    tsdb_status status = sweep_step(&upkeep->sweep, upkeep->core->store, rows);

    if (!upkeep->sweep.is_running && upkeep->sweep.is_partial)
        upkeep->sweep_time = MAX(upkeep->sweep_time, clock_seconds() + SWEEP_RETRY_SECONDS);
    return status;
}

/* Does the next thing that is due, and tells whether there was one. */
static tsdb_status upkeep_once(struct upkeep *upkeep, int64_t step_rows, int64_t *rows, uint64_t most_rows,
                               bool *worked)
{
    struct outlook outlook = {0};
    tsdb_status status = merge_push(upkeep, step_rows, most_rows, &outlook);

    *worked = outlook.retention.deletes_due || upkeep->depth > 0;
    if (status == TSDB_OK && outlook.retention.deletes_due) {
        *rows -= TRANSACTION_ROWS;
        status = retention_enforce(upkeep->core);
    }
    if (status == TSDB_OK && upkeep->depth > 0)
        status = merge_advance(upkeep, rows);
    if (status == TSDB_OK && outlook.has_tombstones && upkeep->depth == 0) {
        bool collected;
        status = tombstones_collect(upkeep, &collected);
        *worked |= collected;
    }
    if (status == TSDB_OK && !*worked && clock_seconds() >= upkeep->reclaim_time) {
        upkeep->reclaim_time = clock_seconds() + RECLAIM_SECONDS;
        status = staging_reclaim(upkeep->core->store);
    }
    if (status == TSDB_OK && upkeep->depth == 0)
        status = names_and_indexes_begin(upkeep, most_rows);
    if (status == TSDB_OK && upkeep->indexing.segment) {
        status = indexing_step(&upkeep->indexing, upkeep->core->store, rows);
        *worked = true;
    }
    if (status == TSDB_OK && upkeep->sweep.is_running) {
        status = sweep_advance(upkeep, rows);
        *worked |= upkeep->sweep.is_running ? !upkeep->sweep.is_waiting : !upkeep->sweep.is_partial;
    }
    if (status == TSDB_OK && upkeep->depth == 0)
        status = expiry_step(&upkeep->expiry, upkeep->snapshots, &outlook.retention, !*worked, rows, worked);
    while (status != TSDB_OK && upkeep->depth > 0)
        merge_pop(upkeep);
    return status == TSDB_FULL ? room_make(upkeep) : status;
}

/* Does upkeep for one step's rows. The caller holds the lock. */
static tsdb_status upkeep_run(struct upkeep *upkeep, int64_t step_rows, uint64_t most_rows, bool *more)
{
    tsdb_status status = TSDB_OK;

    *more = true;
    for (int64_t rows = step_rows; status == TSDB_OK && *more && rows > 0; rows--)
        status = upkeep_once(upkeep, step_rows, &rows, most_rows, more);
    *more &= status == TSDB_OK;
    /* A collector's merges come every few commits, and are small. */
    if (!*more && upkeep->memory.capacity > 2 * (size_t)least_step_rows(upkeep))
        merge_memory_free(&upkeep->memory);
    upkeep->retry_time = status == TSDB_OK ? 0 : clock_seconds() + RETRY_SECONDS;
    return status;
}

static bool upkeep_unasked(struct upkeep *upkeep, int64_t rows, uint64_t most_rows)
{
    bool more = false;

    if (clock_seconds() >= upkeep->retry_time && upkeep_run(upkeep, rows, most_rows, &more) != TSDB_OK)
        core_warn(upkeep->core, "upkeep failed, and will be tried again");
    return more;
}

bool upkeep_try(struct upkeep *upkeep, int64_t rows)
{
    upkeep_lock(upkeep);
    bool more = upkeep_unasked(upkeep, rows, UINT64_MAX);
    upkeep_unlock(upkeep);
    return more;
}

void upkeep_follow(struct upkeep *upkeep, uint64_t rows)
{
    uint64_t committed = atomic_fetch_add(&upkeep->committed_rows, rows) + rows;
    bool background = upkeep->core->options.flags & TSDB_OPEN_BACKGROUND;
    char message[FAILURE_MESSAGE_BYTES];

    if (upkeep->core->options.flags & TSDB_OPEN_NO_UPKEEP)
        return;
    if (background)
        background_wake(&upkeep->background);
    if (snapshots_latest_segments(upkeep->snapshots) >= BACKLOG_SEGMENTS)
        upkeep_lock(upkeep);
    else if (background || pthread_mutex_trylock(&upkeep->lock) != 0)
        return;
    (void)snprintf(message, sizeof message, "%s", failure_message());
    /* A delete may have made the room that the last try lacked, so it ends the wait for a retry. */
    upkeep->retry_time = rows ? upkeep->retry_time : 0;
    upkeep_unasked(upkeep, MAX(least_step_rows(upkeep), (int64_t)rows * WORK_PER_ROW),
                   SHORT_MERGE_ROWS + committed * WORK_PER_ROW);
    upkeep_unlock(upkeep);
    failure_record("%s", message);
}

void upkeep_abandon(struct upkeep *upkeep)
{
    upkeep_lock(upkeep);
    while (upkeep->depth > 0)
        merge_pop(upkeep);
    merge_memory_free(&upkeep->memory);
    indexing_end(&upkeep->indexing);
    sweep_end(&upkeep->sweep);
    expiry_abandon(&upkeep->expiry);
    upkeep_unlock(upkeep);
}

void upkeep_close(struct upkeep *upkeep)
{
    bool finishing = !(upkeep->core->options.flags & TSDB_OPEN_NO_UPKEEP);

    /* A program that runs briefly would never get to the end of a long job otherwise. */
    if (finishing && !upkeep->background.writer && expiry_finish(&upkeep->expiry, upkeep->core) != TSDB_OK)
        core_warn(upkeep->core, "the rollups were not made, and their points are kept");
    while (finishing && upkeep->depth > 0 && merge_rows_left(&upkeep->merges[upkeep->depth - 1]) <= SHORT_MERGE_ROWS)
        finishing = merge_advance(upkeep, &(int64_t){STEP_ROWS}) == TSDB_OK;
    while (finishing && upkeep->indexing.segment && indexing_rows_left(&upkeep->indexing) <= SHORT_MERGE_ROWS)
        finishing = indexing_step(&upkeep->indexing, upkeep->core->store, &(int64_t){STEP_ROWS}) == TSDB_OK;
    for (int64_t rows = (int64_t)SHORT_MERGE_ROWS; finishing && upkeep->sweep.is_running && rows > 0;)
        finishing = sweep_advance(upkeep, &rows) == TSDB_OK && !upkeep->sweep.is_waiting;
    upkeep_abandon(upkeep);
    /* Merges may have left chunks pending for this handle's cursors. If reclaiming them fails, the next open does it.
     */
    if (!(upkeep->core->options.flags & TSDB_OPEN_READ_ONLY))
        (void)staging_reclaim(upkeep->core->store);
    pthread_mutex_destroy(&upkeep->lock);
    pthread_mutex_destroy(&upkeep->turnstile);
}

tsdb_status upkeep_step(struct upkeep *upkeep, bool *more)
{
    upkeep_lock(upkeep);
    upkeep->reclaim_time = upkeep->sweep_time = upkeep->expiry.retry_time = 0;
    tsdb_status status =
        upkeep_run(upkeep, (int64_t)merge_partition_rows(upkeep, least_step_rows(upkeep)), UINT64_MAX, more);
    upkeep_unlock(upkeep);
    return status;
}

static void commit_follow(void *upkeep, uint64_t rows)
{
    upkeep_follow(upkeep, rows);
}

static void due_follow(void *upkeep)
{
    background_wake(&((struct upkeep *)upkeep)->background);
}

struct write_listener upkeep_listener(struct upkeep *upkeep)
{
    return (struct write_listener){commit_follow, due_follow, upkeep};
}
