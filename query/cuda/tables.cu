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
