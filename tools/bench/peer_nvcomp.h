/* nvCOMP's codecs, over raw doubles in GPU memory. */
#ifndef TOOLS_BENCH_PEER_NVCOMP_H
#define TOOLS_BENCH_PEER_NVCOMP_H

#include "codec_gpu/runtime/gpu_job.h"

struct nvcomp_result {
    const char *name;
    double bits; /* a value */
    double encode_seconds, decode_seconds;
};

enum { NVCOMP_CASCADED, NVCOMP_BITCOMP, NVCOMP_ANS, NVCOMP_SNAPPY, NVCOMP_ZSTD, NVCOMP_CODECS };

/* Encodes `values` and decodes them to `decoded`, where the caller checks them. */
struct nvcomp_result nvcomp_measure(int codec, const uint64_t *values, size_t count, uint64_t *decoded);

#endif
