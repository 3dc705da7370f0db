/* CUB over the same points, uncompressed in GPU memory: doubles, and 32-bit series numbers. */
#ifndef TOOLS_BENCH_PEER_CUB_H
#define TOOLS_BENCH_PEER_CUB_H

#ifdef __cplusplus
extern "C" {
#endif

#include "tools/bench/workload.h"

struct peer;

struct peer *peer_new(const struct workload *workload);
void peer_free(struct peer *peer);

/* Adds the workload's current batch, with each series' rows together. */
void peer_add(struct peer *peer);

/* Each checks CUB's result against the workload, and then gives its median time with the result left on the GPU. */
double peer_sum_seconds(struct peer *peer);
double peer_sum_by_series_seconds(struct peer *peer);
double peer_histogram_seconds(struct peer *peer, uint32_t bins, const double range[2]);

#ifdef __cplusplus
}
#endif

#endif
