/* Reduces runs to states, in an order that is the same every time, which CUB's single-pass version does not promise.
 *
 * A team of lanes takes each run, as many as suit the runs' mean length. The pieces of runs that were split are states
 * with equal keys, and are reduced again in the same way. */
#include "codec_gpu/cuda/launch.cuh"
#include "query/cuda/doubles.cuh"

constexpr unsigned TEAM_THREADS = 128;
/* The least values that a lane should get. Merging the lane with its team costs about as much as reducing these. */
constexpr uint32_t VALUES_PER_LANE = 12;
constexpr uint32_t STATES_PER_LANE = 4;

DEVICE_INLINE void merge(state &into, const state &other, uint32_t)
{
    state_merge(&into, &other);
}

DEVICE_INLINE void merge(full_state &into, const full_state &other, uint32_t details)
{
    full_state_merge(&into, &other, details);
}

DEVICE_INLINE void merge(group_state &into, const group_state &other, uint32_t details)
{
    group_state_merge(&into, &other, details);
}

/* Each reducer gives one member's share of the items from `begin` up to `end`. This one's lanes take turns, so that
 * their loads coalesce. */
struct values_reducer {
    using result = state;
    const uint64_t *values;
    enum measure measure;

    __device__ __forceinline__ uint64_t operator[](uint32_t item) const
    {
        return __ldg(values + item);
    }

    __device__ __forceinline__ state share(uint32_t begin, uint32_t end, uint32_t member, uint32_t team_bits,
                                           uint32_t) const
    {
        return values_reduce(
            [&](auto visit) { strided_for_each<4>(*this, begin + member, end, 1U << team_bits, visit); }, measure,
            false);
    }
};

/* Each lane takes consecutive items, so that states merge in the order that they lie in. */
template <class Source>
struct ordered_reducer {
    using result = typename Source::item;
    Source source;

    __device__ __forceinline__ result share(uint32_t begin, uint32_t end, uint32_t member, uint32_t team_bits,
                                            uint32_t details) const
    {
        uint32_t item = begin + ((end - begin) * member >> team_bits),
                 stop = begin + ((end - begin) * (member + 1) >> team_bits);
        result own = {};

        reinterpret_cast<state &>(own) = state_empty();
        if (item < stop)
            own = source[item++];
        for (; item < stop; item++)
            merge(own, source[item], details);
        return own;
    }
};

template <class State>
struct state_source {
    using item = State;
    const State *states;
    const uint32_t *order;

    __device__ __forceinline__ State operator[](uint32_t index) const
    {
        return states[order ? order[index] : index];
    }
};

struct time_source {
    using item = state;
    const uint64_t *times;

    __device__ __forceinline__ state operator[](uint32_t index) const
    {
        return state_of_point(MEASURE_TIMES, times ? (int64_t)times[index] : 0, 0);
    }
};

struct point_source {
    using item = full_state;
    columns rows;
    uint32_t details;

    __device__ __forceinline__ full_state operator[](uint32_t index) const
    {
        return full_state_of_point(details, rows.times[index], rows.values[index],
                                   rows.remainders ? (int32_t)rows.remainders[index] : 0);
    }
};

template <class State>
DEVICE_INLINE State state_from_above(const State &own, uint32_t distance)
{
    uint64_t words[sizeof(State) / sizeof(uint64_t)];
    State other;

    memcpy(words, &own, sizeof words);
#pragma unroll
    for (uint64_t &word : words)
        word = __shfl_down_sync(WARP_ALL, word, distance);
    memcpy(&other, words, sizeof words);
    return other;
}

template <class Reducer>
static __global__ void __launch_bounds__(TEAM_THREADS)
    teams_reduce(gpu_runs runs, Reducer reducer, uint32_t team_bits, gpu_states out)
{
    uint32_t run = thread_index() >> team_bits, member = thread_index() & ((1U << team_bits) - 1);
    uint32_t begin = min(run, runs.count), end = min(run + 1, runs.count);
    auto own = reducer.share(runs.starts ? runs.starts[begin] : begin, runs.starts ? runs.starts[end] : end, member,
                             team_bits, out.details);

#pragma unroll 1
    for (uint32_t distance = 1; distance < 1U << team_bits; distance *= 2)
        merge(own, state_from_above(own, distance), out.details);
    if (member == 0 && run < runs.count) {
        out.cells[run] = runs.keys[run];
        reinterpret_cast<typename Reducer::result *>(out.states)[run] = own;
    }
}

template <class Reducer>
static gpu_states runs_reduce(gpu_job *job, const gpu_runs &runs, Reducer reducer, uint32_t per_lane, uint32_t details)
{
    if (runs.count == 0)
        return {};
    uint32_t team_bits = MIN(bit_length(runs.items / runs.count / per_lane / 2), 5U);
    gpu_states pieces = gpu_states_new(job, runs.count, details);

    launch(job, teams_reduce<Reducer>, {blocks_for((size_t)runs.count << team_bits, TEAM_THREADS), TEAM_THREADS}, runs,
           reducer, team_bits, pieces);
    if (!runs.split)
        return pieces;
    gpu_states whole = gpu_reduce_states(job, &pieces, nullptr);
    gpu_states_free(job, &pieces);
    return whole;
}

template <class Source>
static gpu_states ordered_reduce(gpu_job *job, const gpu_runs &runs, Source source, uint32_t details)
{
    return runs_reduce(job, runs, ordered_reducer<Source>{source}, STATES_PER_LANE, details);
}

gpu_states gpu_runs_reduce(gpu_job *job, const gpu_runs *runs, const uint64_t *values, enum measure measure)
{
    if (measure == MEASURE_TIMES)
        return ordered_reduce(job, *runs, time_source{values}, 0);
    return runs_reduce(job, *runs, values_reducer{values, measure}, VALUES_PER_LANE, 0);
}

gpu_states gpu_runs_reduce_points(gpu_job *job, const gpu_runs *runs, const columns *rows, uint32_t details)
{
    return ordered_reduce(job, *runs, point_source{*rows, details}, details);
}

template <class State>
static gpu_states states_reduce(gpu_job *job, const gpu_runs &runs, const gpu_states *states, const uint32_t *order)
{
    return ordered_reduce(job, runs, state_source<State>{reinterpret_cast<const State *>(states->states), order},
                          states->details);
}

gpu_states gpu_reduce_states(gpu_job *job, const gpu_states *states, const uint32_t *order)
{
    gpu_runs runs = gpu_runs_find(job, states->cells, states->count);
    auto *reduce = states->details & DETAIL_RATES ? states_reduce<group_state>
                   : states->details              ? states_reduce<full_state>
                                                  : states_reduce<state>;
    gpu_states merged = reduce(job, runs, states, order);

    gpu_runs_free(job, &runs);
    return merged;
}

static __global__ void disorder_find(gpu_states states, const uint32_t *order, uint32_t *found)
{
    const auto *full = reinterpret_cast<const full_state *>(states.states);
    const uint32_t index = thread_index();

    if (index + 1 < states.count && states.cells[index] == states.cells[index + 1] &&
        full[order[index]].first.time > full[order[index + 1]].first.time)
        *found = 1;
}

bool gpu_states_in_time_order(gpu_job *job, const gpu_states *states, const uint32_t *order)
{
    uint32_t *flag = static_cast<uint32_t *>(gpu_alloc_zeros(job, 1, sizeof *flag)), found = 0;

    launch(job, disorder_find, thread_each(states->count), *states, order, flag);
    gpu_download(job, &found, flag, sizeof found);
    gpu_free(job, flag);
    return !found;
}
