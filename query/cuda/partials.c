/* Joins partial states, sorts them by cell and reduces them by key. */
#include "query/cuda/partials.h"

#include "codec_gpu/cuda/primitives.h"

static struct gpu_states parts_join(struct gpu_job *job, const struct gpu_partials *partials)
{
    if (partials->parts.count == 1)
        return partials->parts.items[0];

    struct gpu_states all = gpu_states_new(job, (uint32_t)partials->count, partials->parts.items[0].details);
    size_t bytes = state_bytes(all.details), done = 0;
    for (size_t i = 0; gpu_ok(job) && i < partials->parts.count; i++) {
        const struct gpu_states *part = &partials->parts.items[i];
        gpu_copy(job, all.cells + done, part->cells, part->count * sizeof *all.cells);
        gpu_copy(job, (char *)all.states + done * bytes, part->states, part->count * bytes);
        done += part->count;
        gpu_states_free(job, part);
    }
    return all;
}

/* Gives the states' order in time, and puts their cells in it. */
static uint32_t *times_sort(struct gpu_job *job, struct gpu_states *states)
{
    const void *times = &((const struct full_state *)states->states)->first.time;
    uint64_t *keys =
        gpu_pick(job, times, sizeof(struct full_state) / sizeof *keys, NULL, states->count, UINT64_C(1) << 63);
    uint32_t *order = gpu_sequence(job, states->count);

    gpu_sort_pairs(job, &keys, &order, states->count, 64);
    gpu_free(job, keys);
    keys = gpu_pick(job, states->cells, 1, order, states->count, 0);
    gpu_free(job, states->cells);
    states->cells = keys;
    return order;
}

struct gpu_states gpu_partials_merge(struct gpu_job *job, struct gpu_partials *partials)
{
    if (partials->count == 0)
        return (struct gpu_states){0};
    if (partials->count == partials->merged)
        return partials->parts.items[0];

    struct gpu_states all = parts_join(job, partials);
    uint32_t *order = NULL;
    if (gpu_ok(job) && (all.details & DETAIL_STEPS))
        order = times_sort(job, &all);
    else if (partials->cell_bits)
        order = gpu_sequence(job, all.count);
    gpu_sort_pairs(job, &all.cells, &order, all.count, partials->cell_bits);
    struct gpu_states merged = gpu_reduce_states(job, &all, order);
    gpu_free(job, order);
    gpu_states_free(job, &all);

    partials->parts.items[0] = merged;
    partials->parts.count = 1;
    partials->merged = partials->count = merged.count;
    return merged;
}

void gpu_partials_add(struct gpu_job *job, struct gpu_partials *partials, struct gpu_states states)
{
    if (states.count == 0 || !gpu_ok(job) || !gpu_note(job, LIST_PUSH(&partials->parts, states))) {
        gpu_states_free(job, &states);
        return;
    }
    partials->count += states.count;
    if (!(states.details & DETAIL_STEPS) && partials->count > MAX(partials->budget, 2 * partials->merged))
        gpu_partials_merge(job, partials);
}

void gpu_partials_truncate(struct gpu_job *job, struct gpu_partials *partials, size_t count, uint64_t *last_cell)
{
    if (partials->count <= count || gpu_partials_merge(job, partials).count <= count)
        return;
    partials->merged = partials->count = partials->parts.items[0].count = (uint32_t)count;
    gpu_download(job, last_cell, partials->parts.items[0].cells + count - 1, sizeof *last_cell);
}
