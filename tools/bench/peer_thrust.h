/* Thrust over three raw columns of doubles in GPU memory. Its scratch is allocated before it is timed, and its result
 * stays on the GPU. */
#ifndef TOOLS_BENCH_PEER_THRUST_H
#define TOOLS_BENCH_PEER_THRUST_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define THRUST_COLUMNS 3

/* Of a joint histogram. The key's digits are the bins, with the first axis highest. */
struct cell {
    uint64_t key, count;
};

/* Uploads the columns, whose values lie from `lo` to `hi`. Folds each row's bins into a 16-bit key, sorts the keys and
 * counts them. Dies unless that gives the expected cells, and then gives its median time. */
double thrust_joint_seconds(double *const columns[THRUST_COLUMNS], size_t rows, uint32_t bins, double lo, double hi,
                            const struct cell *expected, size_t expected_count);

/* Keys and columns in GPU memory. */
struct keyed_columns {
    uint64_t *keys;
    double *columns[THRUST_COLUMNS];
    size_t count;
};

struct gpu_job;

/* Sums the runs of equal keys into `sums`, which has room for them, sets their count, and gives the median time.
 * `check` is called before the timing. */
double thrust_runs_seconds(struct gpu_job *job, const struct keyed_columns *rows, struct keyed_columns *sums,
                           void (*check)(void *context), void *context);

#ifdef __cplusplus
}
#endif

#endif
