/* Stands in for the GPU executor in a build without CUDA. */
#include "codec_gpu/runtime/gpu.h"
#include "query/scan/pass.h"

static tsdb_status absent_begin(const struct pass *pass, struct timing *timing, void **work,
                                struct batch_limits *limits)
{
    (void)pass, (void)timing, (void)work, (void)limits;
    return gpu_start();
}

const struct executor gpu_executor = {.begin = absent_begin};

double gpu_uncached_share(const struct plan *plan, const chunk_places *places)
{
    (void)plan, (void)places;
    return 1;
}
