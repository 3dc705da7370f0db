/* Runs Thrust's sort and its reduction by key. */
#include "tools/bench/peer_thrust.h"

#include <exception>
#include <map>
#include <thrust/execution_policy.h>
#include <thrust/iterator/constant_iterator.h>
#include <thrust/iterator/zip_iterator.h>
#include <thrust/reduce.h>
#include <thrust/sort.h>

#include "tools/bench/peer_gpu.cuh"

/* Keeps what Thrust frees for its next call, so that only the first run allocates. The memory is the job's. */
struct caching_allocator {
    using value_type = char;

    gpu_job *job;
    std::multimap<size_t, char *> spare;

    char *allocate(size_t bytes)
    {
        auto found = spare.find(bytes);

        if (found == spare.end()) {
            char *block = gpu_array<char>(job, bytes);
            must(job->status);
            return block;
        }
        char *block = found->second;
        spare.erase(found);
        return block;
    }

    void deallocate(char *block, size_t bytes)
    {
        spare.emplace(bytes, block);
    }
};

/* Runs `call` with a policy, checks its result, and then times it. */
template <class Call, class Check>
static double checked_seconds(gpu_job *job, Call call, Check check)
{
    caching_allocator allocator{job, {}};
    auto run = [&] {
        must(job->status);
        try {
            call(thrust::cuda::par_nosync(allocator).on(job->stream));
        } catch (const std::exception &failure) {
            die("Thrust failed: %s", failure.what());
        }
        gpu_wait(job);
    };

    run();
    check();
    double seconds = median_seconds_of(run);
    must(job->status);
    return seconds;
}

static __global__ void keys_fold(keyed_columns rows, uint32_t bins, double lo, double scale, uint16_t *keys)
{
    uint32_t row = thread_index(), key = 0;

    if (row >= rows.count)
        return;
#pragma unroll
    for (int axis = 0; axis < THRUST_COLUMNS; axis++)
        key = key * bins + min((uint32_t)((rows.columns[axis][row] - lo) * scale), bins - 1);
    keys[row] = (uint16_t)key;
}

double thrust_joint_seconds(double *const columns[THRUST_COLUMNS], size_t rows, uint32_t bins, double lo, double hi,
                            const struct cell *expected, size_t expected_count)
{
    size_t most_cells = (size_t)bins * bins * bins, found = 0;
    struct timing timing = timing_start();
    keyed_columns raw = {nullptr, {}, rows};
    gpu_job job;

    if (rows > INT32_MAX || most_cells > UINT16_MAX)
        die("Thrust is run on up to 2^31 rows and 2^16 cells; ask for fewer --points");
    gpu_job_begin(&job, settings.threads, &timing);
    for (int axis = 0; axis < THRUST_COLUMNS; axis++)
        raw.columns[axis] = uploaded(&job, columns[axis], rows);
    uint16_t *keys = gpu_array<uint16_t>(&job, rows), *cell_keys = gpu_array<uint16_t>(&job, most_cells);
    uint32_t *counts = gpu_array<uint32_t>(&job, most_cells);

    auto count = [&](auto policy) {
        launch(&job, keys_fold, thread_each(rows), raw, bins, lo, bins / (hi - lo), keys);
        thrust::sort(policy, keys, keys + rows);
        found = thrust::reduce_by_key(policy, keys, keys + rows, thrust::make_constant_iterator(1U), cell_keys, counts)
                    .first -
                cell_keys;
    };
    double seconds = checked_seconds(&job, count, [&] {
        std::vector<uint16_t> found_keys = downloaded(&job, cell_keys, found);
        std::vector<uint32_t> found_counts = downloaded(&job, counts, found);
        bool right = found == expected_count;

        for (size_t i = 0; right && i < found; i++)
            right = found_keys[i] == expected[i].key && found_counts[i] == expected[i].count;
        if (!right)
            die("Thrust's joint histogram is wrong");
    });
    must(gpu_job_end(&job));
    return seconds;
}

using triple = thrust::tuple<double, double, double>;

struct triple_plus {
    __host__ __device__ triple operator()(const triple &a, const triple &b) const
    {
        return triple(thrust::get<0>(a) + thrust::get<0>(b), thrust::get<1>(a) + thrust::get<1>(b),
                      thrust::get<2>(a) + thrust::get<2>(b));
    }
};

struct keys_equal {
    __host__ __device__ bool operator()(uint64_t a, uint64_t b) const
    {
        return a == b;
    }
};

static auto zipped(const keyed_columns *rows)
{
    return thrust::make_zip_iterator(thrust::make_tuple(rows->columns[0], rows->columns[1], rows->columns[2]));
}

double thrust_runs_seconds(gpu_job *job, const keyed_columns *rows, keyed_columns *sums, void (*check)(void *context),
                           void *context)
{
    auto reduce = [&](auto policy) {
        auto ends = thrust::reduce_by_key(policy, rows->keys, rows->keys + rows->count, zipped(rows), sums->keys,
                                          zipped(sums), keys_equal(), triple_plus());
        sums->count = ends.first - sums->keys;
    };

    return checked_seconds(job, reduce, [&] { check(context); });
}
