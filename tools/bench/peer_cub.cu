/* Runs and checks CUB's reductions. */
#include "tools/bench/peer_cub.h"

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_reduce.cuh>
#include <map>
#include <vector>

#include "tools/bench/peer_gpu.cuh"

struct peer {
    const struct workload *workload;
    struct timing timing;
    gpu_job job;
    uint32_t *series;
    double *values;
    size_t count, batches;
};

peer *peer_new(const struct workload *workload)
{
    if (workload->points > INT32_MAX || (uint64_t)workload->tag_count * workload->metric_count > UINT32_MAX)
        die("CUB is run on up to 2^31 points; ask for fewer --points");
    peer *made = new peer{workload, timing_start(), {}, nullptr, nullptr, 0, 0};

    gpu_job_begin(&made->job, settings.threads, &made->timing);
    made->series = gpu_array<uint32_t>(&made->job, workload->points);
    made->values = gpu_array<double>(&made->job, workload->points);
    must(made->job.status);
    return made;
}

void peer_free(peer *peer)
{
    must(gpu_job_end(&peer->job));
    delete peer;
}

static __global__ void rows_place(workload_batch batch, uint32_t metric_count, uint32_t *series, double *values)
{
    size_t row = thread_index(),
           place = row % batch.interleaved * (batch.count / batch.interleaved) + row / batch.interleaved;

    if (row < batch.count) {
        series[place] = batch.tags[row] * metric_count + batch.metrics[row];
        values[place] = batch.values[row];
    }
}

void peer_add(peer *peer)
{
    gpu_job *job = &peer->job;
    workload_batch batch = peer->workload->batch;

    batch.tags = uploaded(job, batch.tags, batch.count);
    batch.metrics = uploaded(job, batch.metrics, batch.count);
    batch.values = uploaded(job, batch.values, batch.count);
    launch(job, rows_place, thread_each(batch.count), batch, peer->workload->metric_count, peer->series + peer->count,
           peer->values + peer->count);
    gpu_free(job, batch.values);
    gpu_free(job, batch.metrics);
    gpu_free(job, batch.tags);
    gpu_wait(job);
    must(job->status);
    peer->count += batch.count;
    peer->batches++;
}

/* Runs a CUB call, checks its result, and then times it with its scratch already allocated. */
template <class Call, class Check>
static double checked_seconds(gpu_job *job, Call call, Check check)
{
    size_t bytes = 0;

    gpu_check(job, call(nullptr, bytes), "run CUB");
    void *scratch = gpu_alloc(job, bytes, 1);
    auto run = [&] {
        must(job->status);
        gpu_check(job, call(scratch, bytes), "run CUB");
        gpu_wait(job);
    };
    run();
    if (!check())
        die("CUB's result is wrong");
    return median_seconds_of(run);
}

double peer_sum_seconds(peer *peer)
{
    gpu_job *job = &peer->job;
    double *sum = gpu_array<double>(job, 1);
    truth total = workload_total(peer->workload);

    return checked_seconds(
        job,
        [&](void *scratch, size_t &bytes) {
            return cub::DeviceReduce::Sum(scratch, bytes, peer->values, sum, (int)peer->count, job->stream);
        },
        [&] { return sum_agrees(downloaded(job, sum, 1)[0], &total, PEER_TOLERANCE); });
}

struct plus {
    __host__ __device__ double operator()(double a, double b) const
    {
        return a + b;
    }
};

/* A series has one run in each batch that holds it, and joining those is left out of CUB's time. */
double peer_sum_by_series_seconds(peer *peer)
{
    gpu_job *job = &peer->job;
    const struct workload *workload = peer->workload;
    size_t most_runs = workload->series_count * peer->batches;
    uint32_t *keys = gpu_array<uint32_t>(job, most_runs), *runs = gpu_array<uint32_t>(job, 1);
    double *sums = gpu_array<double>(job, most_runs);

    auto reduce = [&](void *scratch, size_t &bytes) {
        return cub::DeviceReduce::ReduceByKey(scratch, bytes, peer->series, keys, peer->values, sums, runs, plus(),
                                              (int)peer->count, job->stream);
    };
    return checked_seconds(job, reduce, [&] {
        uint32_t count = downloaded(job, runs, 1)[0];
        std::vector<uint32_t> run_keys = downloaded(job, keys, count);
        std::vector<double> run_sums = downloaded(job, sums, count);
        std::map<uint32_t, long double> totals;
        bool right = true;

        for (uint32_t run = 0; run < count; run++)
            totals[run_keys[run]] += run_sums[run];
        for (auto [key, sum] : totals) {
            truth truth = workload->truth(workload, key / workload->metric_count, key % workload->metric_count);
            right &= sum_agrees(sum, &truth, PEER_TOLERANCE);
        }
        return right && totals.size() == workload->series_count;
    });
}

/* CUB rounds at the edges in its own way, so only its total is checked. */
double peer_histogram_seconds(peer *peer, uint32_t bins, const double range[2])
{
    gpu_job *job = &peer->job;
    uint32_t *counts = gpu_array<uint32_t>(job, bins);
    double beyond = range[1] + (range[1] - range[0]) * 1e-9; /* Its last bin is open on the right. */

    auto count = [&](void *scratch, size_t &bytes) {
        return cub::DeviceHistogram::HistogramEven(scratch, bytes, peer->values, counts, (int)bins + 1, range[0],
                                                   beyond, (int64_t)peer->count, job->stream);
    };
    return checked_seconds(job, count, [&] {
        uint64_t total = 0;
        for (uint32_t one : downloaded(job, counts, bins))
            total += one;
        return total == peer->count;
    });
}
