/* Turns the states of series into those of their groups, as query/requests/deltas.c does on the host. */
#include "codec_gpu/cuda/launch.cuh"
#include "query/cuda/kernels.h"

struct series_states {
    const uint64_t *cells; /* ascending */
    const full_state *states;
    uint32_t count;
    cell_grid grid;

    /* The nearest state of the same series, on one side, that has a point which is not a NaN. */
    __device__ __forceinline__ const full_state *nearest(uint32_t index, int step) const
    {
        const uint64_t series = cell_group(&grid, cells[index]);

        while ((index += step) < count && cell_group(&grid, cells[index]) == series) {
            if (states[index].first.present)
                return &states[index];
        }
        return nullptr;
    }
};

DEVICE_INLINE neighbours neighbours_of(const series_grouping &grouping, uint64_t series)
{
    uint32_t index = 0;

    for (uint32_t left = grouping.neighbour_count; left > 1; left -= left / 2)
        index += grouping.neighbours[index + left / 2].series <= series ? left / 2 : 0;
    return grouping.neighbour_count > 0 && grouping.neighbours[index].series == series ? grouping.neighbours[index]
                                                                                       : neighbours{};
}

static __global__ void series_group(series_states from, const __grid_constant__ series_grouping grouping, gpu_states to)
{
    const uint32_t index = thread_index();

    if (index >= from.count)
        return;
    const uint64_t series = cell_group(&from.grid, from.cells[index]);
    const int64_t bucket = cell_bucket(&from.grid, from.cells[index]);
    group_state state = {from.states[index], 0, 0, 0, {}};
    uint64_t group_id = grouping.filter.first_group;

    if (state.full.first.present) {
        const full_state *before = from.nearest(index, -1), *after = from.nearest(index, 1);
        const neighbours outside = before && after ? neighbours{} : neighbours_of(grouping, series);
        const end around[SIDES] = {before ? before->last : outside.points[SIDE_BEFORE],
                                   after ? after->first : outside.points[SIDE_AFTER]};

        group_state_complete(&state, to.details, around, from.grid.buckets, bucket, grouping.selected);
    }
    filter_group(&grouping.filter, series, &group_id);
    to.cells[index] = point_cell(&grouping.grid, series, group_id, bucket);
    reinterpret_cast<group_state *>(to.states)[index] = state;
}

gpu_states gpu_series_group(gpu_job *job, const gpu_states *states, const cell_grid *grid,
                            const series_grouping *grouping)
{
    const gpu_states groups = gpu_states_new(job, states->count, details_of_groups(states->details));
    const series_states from = {states->cells, reinterpret_cast<const full_state *>(states->states), states->count,
                                *grid};

    launch(job, series_group, thread_each(states->count), from, *grouping, groups);
    return groups;
}
