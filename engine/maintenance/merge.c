/* Drives a merge through its steps. */
#include "engine/maintenance/merge.h"

#include "engine/core/device.h"
#include "engine/maintenance/policy.h"

/* The part of a merge's progress that its triage stands for. */
#define TRIAGE_SHARE 0.05

tsdb_status merge_begin(struct merge *merge, const struct snapshot *snapshot, size_t first, size_t end,
                        enum keeping keeping, size_t partition_rows)
{
    *merge = (struct merge){
        .core = snapshot->owner->core,
        .snapshots = snapshot->owner,
        .keeping = keeping,
        .applied = snapshot->manifest.next_sequence - 1,
        .partitioner = partitioner_new(partition_rows),
    };
    staging_init(&merge->staging, merge->core->store);
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): a list of pointers */
    if (LIST_RESERVE(&merge->inputs, end - first) != CODEC_OK)
        return TSDB_NO_MEMORY;
    for (size_t place = first; place < end; place++) {
        struct segment *segment = snapshot->set->segments.items[place];
        if (!segment->tombstone) {
            atomic_fetch_add(&segment->users, 1);
            merge->inputs.items[merge->inputs.count++] = segment;
        }
    }
    if (keeping == KEEP_ALIVE)
        merge->applied = merge->inputs.items[0]->applied;
    return TSDB_OK;
}

/* Whether the snapshot still has all the inputs. */
static bool inputs_find(const struct merge *merge, const struct segment_set *set, size_t *places)
{
    for (size_t i = 0, place = 0; i < merge->inputs.count; places[i++] = place) {
        const struct segment *input = merge->inputs.items[i];
        while (place < set->segments.count && set->segments.items[place]->last_sequence < input->last_sequence)
            place++;
        if (place == set->segments.count || set->segments.items[place]->digest != input->digest)
            return false;
    }
    return true;
}

/* Does the part of a step that needs a snapshot: it goes on with the triage, and after that decodes the next partition.
 */
static tsdb_status step_read(struct merge *merge, int64_t *budget, struct merge_memory *memory, bool *gathered)
{
    struct snapshot snapshot;
    size_t *places = array_new(merge->inputs.count, sizeof *places);
    tsdb_status status = snapshot_open(merge->snapshots, &snapshot);

    if (status == TSDB_OK && !places)
        status = FAIL_NO_MEMORY();
    if (status == TSDB_OK &&
        (!inputs_find(merge, snapshot.set, places) ||
         merge_must_wait(snapshot.set, places[0], places[merge->inputs.count - 1] + 1) ||
         (!merge->compacting && store_claimed(merge->core->store) > merge->inputs.items[0]->first_sequence)))
        merge->state = MERGE_ABANDONED;
    while (status == TSDB_OK && merge->state == MERGE_RUNNING && !merge->triaged && *budget > 0)
        status = merge_triage(merge, &snapshot, places, budget);
    *gathered = status == TSDB_OK && merge->state == MERGE_RUNNING && merge->triaged && *budget > 0;
    if (*gathered && merge->next_partition < merge->partitioner.partitions.count)
        status = merge_gather(merge, &snapshot, places, &merge->partitioner.partitions.items[merge->next_partition++],
                              memory);
    snapshot_close(&snapshot);
    free(places);
    return status;
}

static tsdb_status step_write(struct merge *merge, struct merge_memory *memory)
{
    const struct columns *rows = &memory->rows;
    struct core *core = merge->core;
    struct chunk_list chunks;
    enum backend backend;
    tsdb_status status =
        device_encode(&core->devices, &memory->scratch, rows, merge_rows_left(merge) + rows->count, &chunks, &backend);

    struct timing timing = timing_start();
    if (status == TSDB_OK)
        status = merge->next_partition < merge->partitioner.partitions.count ? staging_add(&merge->staging, &chunks)
                                                                             : merge_publish(merge, &chunks);
    timing_charge(&timing, PHASE_STORE);
    device_account(&core->devices, &timing);
    chunk_list_free(&chunks);
    if (status == TSDB_OK) {
        pthread_mutex_lock(&core->devices.lock);
        core->devices.counters.merged_points += rows->count;
        core->devices.counters.gpu_merge_jobs += backend == BACKEND_GPU;
        core->devices.counters.merges += merge->state == MERGE_PUBLISHED;
        pthread_mutex_unlock(&core->devices.lock);
    }
    return status;
}

tsdb_status merge_step(struct merge *merge, struct merge_memory *memory, int64_t *rows)
{
    bool ready = false;

    memory->rows.count = 0;
    tsdb_status status = step_read(merge, rows, memory, &ready);
    if (status == TSDB_OK && ready) {
        *rows -= (int64_t)memory->rows.count + TRANSACTION_ROWS;
        status = step_write(merge, memory);
    }
    free(memory->rows.remainders);
    memory->rows.remainders = NULL;
    return status;
}

void merge_memory_free(struct merge_memory *memory)
{
    columns_free(&memory->rows);
    encode_scratch_free(&memory->scratch);
    memory->capacity = 0;
}

void merge_free(struct merge *merge)
{
    staging_free(&merge->staging);
    partitioner_free(&merge->partitioner);
    free(merge->kept.items);
    free(merge->rewritten.items);
    for (size_t i = 0; i < merge->inputs.count; i++)
        segment_release(merge->inputs.items[i]);
    free(merge->inputs.items);
}

double merge_progress(const struct merge *merge)
{
    if (!merge->triaged)
        return TRIAGE_SHARE * merge->next.input / (double)merge->inputs.count;
    return TRIAGE_SHARE +
           (1 - TRIAGE_SHARE) * (double)merge->next_partition / (double)MAX(merge->partitioner.partitions.count, 1);
}

uint64_t merge_rows_left(const struct merge *merge)
{
    uint64_t rows = merge->partitioner.rows;

    if (merge->triaged)
        return rows - rows / MAX(merge->partitioner.partitions.count, 1) * merge->next_partition;
    for (size_t i = merge->next.input; i < merge->inputs.count; i++)
        rows += merge->inputs.items[i]->rows;
    return rows;
}
