/* Reduces states by key, in an order that is the same on every run, which CUB's single-pass version does not promise.
 *
 * A thread merges a tile of consecutive items. A run that starts in the tile goes to the output. The part of a run that
 * started earlier is the tile's carry, and the carries are reduced in the same way, level by level. */
#include "codec_gpu/cuda/launch.cuh"
#include "codec_gpu/cuda/primitives.h"
#include "query/cuda/kernels.h"

/* Longer tiles make fewer levels, and shorter ones more threads. */
constexpr uint32_t TILE = 16;
constexpr unsigned TILE_THREADS = 128;

struct state_source {
    const state *states;
    const uint32_t *order;

    __device__ __forceinline__ state operator[](uint32_t item) const
    {
        return states[order ? order[item] : item];
    }
};

struct row_source {
    columns rows;
    enum measure measure;

    __device__ __forceinline__ state operator[](uint32_t item) const
    {
        return state_of_point(measure, measure == MEASURE_TIMES ? rows.times[item] : 0, rows.values[item]);
    }
};

/* Counts the runs that start in each tile. */
static __global__ void runs_count(const uint64_t *keys, uint32_t count, uint32_t *tile_runs)
{
    uint32_t item = thread_index();
    uint32_t starts = __ballot_sync(WARP_ALL, item < count && (item == 0 || keys[item] != keys[item - 1]));

    if (item < count && item % TILE == 0)
        tile_runs[item / TILE] = __popc(starts >> warp_lane() & ((1U << TILE) - 1));
}

/* The first level has `runs_before` each tile, and writes the output. Later ones have run numbers for keys, and add to
 * it. */
template <class Source>
static __global__ void tiles_reduce(const uint64_t *keys, Source source, uint32_t count, const uint32_t *runs_before,
                                    gpu_states out, gpu_states carries)
{
    uint32_t tile = thread_index(), item = tile * TILE, end = min(item + TILE, count);

    if (item >= count)
        return;
    uint64_t key = keys[item];
    bool carried = item > 0 && keys[item - 1] == key;
    uint64_t run = runs_before ? runs_before[tile] - carried : key;
    state merged = source[item];

    carries.cells[tile] = run;
    if (!carried)
        carries.states[tile] = state_empty();
    while (item++ < end) {
        uint64_t next_key = item < end ? keys[item] : ~key;
        state next = source[min(item, end - 1)];
        if (next_key == key) {
            state_merge(&merged, &next);
            continue;
        }
        if (carried) {
            carries.states[tile] = merged;
        } else if (runs_before) {
            out.cells[run] = key;
            out.states[run] = merged;
        } else {
            state_merge(&out.states[run], &merged);
        }
        carried = false;
        run = runs_before ? run + 1 : next_key;
        key = next_key;
        merged = next;
    }
}

static gpu_states states_allocate(gpu_job *job, uint32_t count)
{
    return {gpu_array<uint64_t>(job, count), gpu_array<state>(job, count), count};
}

template <class Source>
static gpu_states reduce_by_key(gpu_job *job, const uint64_t *keys, Source source, uint32_t count)
{
    uint32_t tiles = blocks_for(count, TILE), *runs_before = gpu_array<uint32_t>(job, tiles + 1);

    launch(job, runs_count, thread_each(count), keys, count, runs_before);
    gpu_states out = states_allocate(job, gpu_scan_total(job, runs_before, tiles));
    /* All levels' carries, one after another: a geometric series, and one for each level's rounding. */
    gpu_states all = states_allocate(job, tiles + tiles / (TILE - 1) + 32), level = {all.cells, all.states, tiles};

    launch(job, tiles_reduce<Source>, {blocks_for(tiles, TILE_THREADS), TILE_THREADS}, keys, source, count, runs_before,
           out, level);
    while (gpu_ok(job) && level.count > 1 && out.count < count) {
        gpu_states next = {level.cells + level.count, level.states + level.count, blocks_for(level.count, TILE)};
        launch(job, tiles_reduce<state_source>, {blocks_for(next.count, TILE_THREADS), TILE_THREADS}, level.cells,
               state_source{level.states, nullptr}, level.count, nullptr, out, next);
        level = next;
    }
    gpu_free(job, all.states);
    gpu_free(job, all.cells);
    gpu_free(job, runs_before);
    return out;
}

gpu_states gpu_reduce_states(gpu_job *job, const gpu_states *states, const uint32_t *order)
{
    return reduce_by_key(job, states->cells, state_source{states->states, order}, states->count);
}

gpu_states gpu_reduce_rows(gpu_job *job, const columns *rows_by_cell, enum measure measure)
{
    return reduce_by_key(job, rows_by_cell->series, row_source{*rows_by_cell, measure}, (uint32_t)rows_by_cell->count);
}

static __global__ void occupied_mark(gpu_states states, uint32_t *occupied)
{
    if (thread_index() < states.count)
        occupied[thread_index()] = states.states[thread_index()].rows > 0;
}

static __global__ void outputs_write(gpu_states states, const uint32_t *places, const __grid_constant__ goal goal,
                                     uint64_t *table)
{
    uint32_t index = thread_index();

    if (index >= states.count || places[index] == places[index + 1])
        return;
    const state state = states.states[index];
    uint64_t *cell = table + places[index];
    *cell = states.cells[index];
    for (uint32_t column = 0; column < goal.output_count; column++)
        *(cell += places[states.count]) = state_output(&state, goal.outputs[column]);
}

uint64_t *gpu_states_output(gpu_job *job, const gpu_states *states, const goal *goal, uint32_t *count)
{
    uint32_t *places = gpu_array<uint32_t>(job, states->count + 1);

    launch(job, occupied_mark, thread_each(states->count), *states, places);
    *count = gpu_scan_total(job, places, states->count);
    uint64_t *table = gpu_array<uint64_t>(job, (size_t)*count * (1 + goal->output_count));
    launch(job, outputs_write, thread_each(states->count), *states, places, *goal, table);
    gpu_free(job, places);
    return table;
}
