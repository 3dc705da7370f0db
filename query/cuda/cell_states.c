/* Joins lists of states, sorts them by cell and reduces them by key. */
#include "query/cuda/cell_states.h"

#include "codec_gpu/cuda/primitives.h"

static struct gpu_states parts_join(struct gpu_job *job, const struct gpu_cell_states *cell_states)
{
    if (cell_states->parts.count == 1)
        return cell_states->parts.items[0];

    struct gpu_states all = gpu_states_new(job, (uint32_t)cell_states->count, cell_states->parts.items[0].details);
    size_t bytes = state_bytes(all.details), done = 0;
    for (size_t i = 0; gpu_ok(job) && i < cell_states->parts.count; i++) {
        const struct gpu_states *part = &cell_states->parts.items[i];
        gpu_copy(job, all.cells + done, part->cells, part->count * sizeof *all.cells);
        gpu_copy(job, (char *)all.states + done * bytes, part->states, part->count * bytes);
        done += part->count;
        gpu_states_free(job, part);
    }
    return all;
}

/* Gives the order of the states by time. */
static uint32_t *times_sort(struct gpu_job *job, const struct gpu_states *states)
{
    const void *times = &((const struct full_state *)states->states)->first.time;
    uint64_t *keys =
        gpu_pick(job, times, sizeof(struct full_state) / sizeof *keys, NULL, states->count, UINT64_C(1) << 63);
    uint32_t *order = gpu_sequence(job, states->count);

    gpu_sort_pairs(job, &keys, &order, states->count, 64);
    gpu_free(job, keys);
    return order;
}

/* Gives the order of the states by cell and time, and rearranges their cells in that order. Points are mostly stored in
 * the order of time, and then a sort by cell is enough. */
static uint32_t *deltas_sort(struct gpu_job *job, struct gpu_states *states, uint32_t cell_bits)
{
    const uint64_t *unsorted = states->cells;
    uint32_t *order = NULL;

    for (bool by_time = false; gpu_ok(job); by_time = true) {
        order = by_time ? times_sort(job, states) : gpu_sequence(job, states->count);
        states->cells = gpu_pick(job, unsorted, 1, order, states->count, 0);
        gpu_sort_pairs(job, &states->cells, &order, states->count, cell_bits);
        if (by_time || gpu_states_in_time_order(job, states, order)) {
            gpu_free(job, unsorted);
            break;
        }
        gpu_free(job, states->cells);
        gpu_free(job, order);
    }
    return order;
}

struct gpu_states gpu_cell_states_merge(struct gpu_job *job, struct gpu_cell_states *cell_states)
{
    if (cell_states->count == 0)
        return (struct gpu_states){0};
    if (cell_states->count == cell_states->merged)
        return cell_states->parts.items[0];

    struct gpu_states all = parts_join(job, cell_states);
    uint32_t *order = all.details & DETAIL_DELTAS ? deltas_sort(job, &all, cell_states->cell_bits) : NULL;
    if (!order && cell_states->cell_bits) {
        order = gpu_sequence(job, all.count);
        gpu_sort_pairs(job, &all.cells, &order, all.count, cell_states->cell_bits);
    }
    struct gpu_states merged = gpu_reduce_states(job, &all, order);
    gpu_free(job, order);
    gpu_states_free(job, &all);

    cell_states->parts.items[0] = merged;
    cell_states->parts.count = 1;
    cell_states->merged = cell_states->count = merged.count;
    return merged;
}

void gpu_cell_states_add(struct gpu_job *job, struct gpu_cell_states *cell_states, struct gpu_states states)
{
    if (states.count == 0 || !gpu_ok(job) || !gpu_note(job, LIST_PUSH(&cell_states->parts, states))) {
        gpu_states_free(job, &states);
        return;
    }
    cell_states->count += states.count;
    if (!(states.details & DETAIL_DELTAS) && cell_states->count > MAX(cell_states->budget, 2 * cell_states->merged))
        gpu_cell_states_merge(job, cell_states);
}

void gpu_cell_states_truncate(struct gpu_job *job, struct gpu_cell_states *cell_states, size_t count,
                              uint64_t *last_cell)
{
    if (cell_states->count <= count || gpu_cell_states_merge(job, cell_states).count <= count)
        return;
    cell_states->merged = cell_states->count = cell_states->parts.items[0].count = (uint32_t)count;
    gpu_download(job, last_cell, cell_states->parts.items[0].cells + count - 1, sizeof *last_cell);
}
