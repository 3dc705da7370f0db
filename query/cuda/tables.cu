/* Writes results in GPU memory, laid out as the host takes them. */
#include "codec_gpu/cuda/launch.cuh"
#include "codec_gpu/cuda/primitives.h"
#include "query/cuda/kernels.h"

struct output_list {
    uint32_t count;
    uint8_t items[OUTPUTS];
};

DEVICE_INLINE const state *state_at(const gpu_states &states, uint32_t index)
{
    return reinterpret_cast<const state *>(reinterpret_cast<const char *>(states.states) +
                                           index * state_bytes(states.details));
}

static __global__ void occupied_mark(gpu_states states, uint32_t *occupied)
{
    if (thread_index() < states.count)
        occupied[thread_index()] = state_at(states, thread_index())->rows > 0;
}

static __global__ void outputs_write(gpu_states states, const uint32_t *places,
                                     const __grid_constant__ output_list outputs, uint64_t *table)
{
    uint32_t index = thread_index(), count = places[states.count];

    if (index >= states.count || places[index] == places[index + 1])
        return;
    const state *own = state_at(states, index);
    uint64_t *cell = table + places[index];
    *cell = states.cells[index];
    for (uint32_t column = 0; column < outputs.count; column++)
        *(cell += count) = state_output(own, states.details, (output)outputs.items[column]);
    if (outputs.count == 0)
        reinterpret_cast<full_state *>(table + result_states_at(count))[places[index]] =
            *reinterpret_cast<const full_state *>(own);
}

uint64_t *gpu_states_table(gpu_job *job, const gpu_states *states, const scan_spec *spec, uint32_t *count)
{
    uint32_t *places = gpu_array<uint32_t>(job, states->count + 1);
    output_list outputs = {spec->output_count, {}};

    memcpy(outputs.items, spec->outputs, sizeof outputs.items);
    launch(job, occupied_mark, thread_each(states->count), *states, places);
    *count = gpu_scan_total(job, places, states->count);
    uint64_t *table = gpu_array<uint64_t>(job, result_words_filled(spec, *count));
    launch(job, outputs_write, thread_each(states->count), *states, places, outputs, table);
    gpu_free(job, places);
    return table;
}

static __global__ void sort_keys_make(const uint64_t *values, uint32_t count, uint64_t *sort_keys)
{
    if (thread_index() < count)
        sort_keys[thread_index()] = sort_key_of(values[thread_index()]);
}

/* Runs a thread for each cell. A cell's sort keys ascend when they are taken in `order`. */
static __global__ void quantiles_write(gpu_runs cells, const uint64_t *sort_keys, const uint32_t *order,
                                       const double *shares, uint32_t share_count, uint64_t *table)
{
    uint32_t cell = thread_index(), count = 0;

    if (cell >= cells.count)
        return;
    order += cells.starts[cell];
    for (uint32_t left = cells.starts[cell + 1] - cells.starts[cell] + 1; left > 1; left -= left / 2)
        count += sort_keys[order[count + left / 2 - 1]] != SORT_KEY_OF_NAN ? left / 2 : 0;
    table[cell] = cells.keys[cell];
    for (uint32_t i = 0; i < share_count; i++) {
        uint64_t bits = UNDEFINED_BITS;
        if (count > 0) {
            quantile_place place = quantile_place_of(shares[i], count);
            bits = interpolated(sort_key_bits(sort_keys[order[place.below]]),
                                sort_key_bits(sort_keys[order[place.above]]), place.fraction);
        }
        table[(size_t)(i + 1) * cells.count + cell] = bits;
    }
}

/* Sorts by value, and then stably by cell. */
uint64_t *gpu_quantiles_table(gpu_job *job, const uint64_t *cells, const uint64_t *values, uint32_t rows,
                              const scan_spec *spec, uint32_t *count)
{
    uint64_t *sort_keys = gpu_array<uint64_t>(job, rows);
    uint32_t *by_value = gpu_sequence(job, rows);

    launch(job, sort_keys_make, thread_each(rows), values, rows, sort_keys);
    gpu_sort_pairs(job, &sort_keys, &by_value, rows, 64);
    uint64_t *sorted_cells = gpu_pick(job, cells, 1, by_value, rows, 0);
    gpu_free(job, by_value);
    uint32_t *by_cell = gpu_sequence(job, rows);
    gpu_sort_pairs(job, &sorted_cells, &by_cell, rows, spec->grid.bits);

    gpu_runs runs = gpu_runs_find_whole(job, sorted_cells, rows);
    uint64_t *table = gpu_array<uint64_t>(job, result_words_filled(spec, runs.count));
    auto *shares = static_cast<double *>(gpu_upload_new(job, spec->shares, spec->share_count, sizeof *spec->shares));
    launch(job, quantiles_write, thread_each(runs.count), runs, sort_keys, by_cell, shares, spec->share_count, table);
    *count = runs.count;
    return table;
}
