/* Gives each item of an operation a thread. Neighbouring threads have neighbouring steps of one row. */
#include "codec_gpu/cuda/launch.cuh"
#include "query/promql/cuda/kernels.h"
#include "query/promql/ops/items.h"

/* Small blocks spread an operation of few, long items over more multiprocessors. Many items start sooner in large ones.
 */
constexpr unsigned SMALL_BLOCK = 64;
constexpr size_t MANY_THREADS = 1 << 20;
/* A warp ranks a group of this many rows sooner than a thread does. */
constexpr uint32_t WARP_GROUP_ROWS = 64;

constexpr __host__ __device__ bool kind_ranks(operation_kind kind)
{
    return kind == OPERATION_QUANTILE || kind == OPERATION_TOP;
}

#define OPERATION_KERNEL(kind, item)                                                                                   \
    static __global__ void __launch_bounds__(ELEMENT_THREADS)                                                          \
        item##_kernel(const __grid_constant__ operation operation)                                                     \
    {                                                                                                                  \
        const uint32_t index = kind_ranks(kind) && operation.by_warps ? warp_index() : thread_index();                 \
        if (index / operation.columns < operation.rows)                                                                \
            item(&operation, index / operation.columns, index % operation.columns);                                    \
    }
OPERATIONS(OPERATION_KERNEL)

#define KERNEL_NAME(kind, item) item##_kernel,

void gpu_operation_run(gpu_job *job, const operation *given)
{
    static void (*const kernels[])(operation) = {OPERATIONS(KERNEL_NAME)};
    operation operation = *given;

    operation.by_warps = kind_ranks(operation.kind) && operation.largest >= WARP_GROUP_ROWS;
    const size_t threads = (size_t)operation.rows * operation.columns * (operation.by_warps ? 32 : 1);
    const unsigned block = threads < MANY_THREADS ? SMALL_BLOCK : ELEMENT_THREADS;
    launch(job, kernels[operation.kind], {blocks_for(threads, block), block}, operation);
}
