/* Joins partial states, sorts them by cell and reduces them by key. */
#include "query/cuda/partials.h"

#include "codec_gpu/cuda/primitives.h"

static void states_free(struct gpu_job *job, const struct gpu_states *states)
{
    gpu_free(job, states->states);
    gpu_free(job, states->cells);
}

static struct gpu_states parts_join(struct gpu_job *job, const struct gpu_partials *partials)
{
    if (partials->parts.count == 1)
        return partials->parts.items[0];

    struct gpu_states all = {gpu_alloc(job, partials->count, sizeof *all.cells),
                             gpu_alloc(job, partials->count, sizeof *all.states), 0};
    for (size_t i = 0; gpu_ok(job) && i < partials->parts.count; i++) {
        const struct gpu_states *part = &partials->parts.items[i];
        gpu_copy(job, all.cells + all.count, part->cells, part->count * sizeof *all.cells);
        gpu_copy(job, all.states + all.count, part->states, part->count * sizeof *all.states);
        all.count += part->count;
        states_free(job, part);
    }
    return all;
}

struct gpu_states gpu_partials_merge(struct gpu_job *job, struct gpu_partials *partials)
{
    if (partials->count == 0)
        return (struct gpu_states){0};
    if (partials->count == partials->merged)
        return partials->parts.items[0];

    struct gpu_states all = parts_join(job, partials);
    uint32_t *order = partials->cell_bits ? gpu_sequence(job, all.count) : NULL;
    gpu_sort_pairs(job, &all.cells, &order, all.count, partials->cell_bits);
    struct gpu_states merged = gpu_reduce_states(job, &all, order);
    gpu_free(job, order);
    states_free(job, &all);

    partials->parts.items[0] = merged;
    partials->parts.count = 1;
    partials->merged = partials->count = merged.count;
    return merged;
}

void gpu_partials_add(struct gpu_job *job, struct gpu_partials *partials, struct gpu_states states)
{
    if (states.count == 0 || !gpu_ok(job) || !gpu_note(job, LIST_PUSH(&partials->parts, states))) {
        states_free(job, &states);
        return;
    }
    partials->count += states.count;
    if (partials->count > MAX(partials->budget, 2 * partials->merged))
        gpu_partials_merge(job, partials);
}
