/* Gives each item of an operation a thread. Neighbouring threads have neighbouring steps of one row. */
#include "codec_gpu/cuda/launch.cuh"
#include "query/promql/cuda/kernels.h"
#include "query/promql/ops/items.h"

/* Small blocks spread an operation of few, long items over more multiprocessors. */
constexpr unsigned ITEM_THREADS = 64;

#define OPERATION_KERNEL(kind, item)                                                                                   \
    static __global__ void __launch_bounds__(ITEM_THREADS) item##_kernel(const __grid_constant__ operation operation)  \
    {                                                                                                                  \
        if (thread_index() / operation.columns < operation.rows)                                                       \
            item(&operation, thread_index() / operation.columns, thread_index() % operation.columns);                  \
    }
OPERATIONS(OPERATION_KERNEL)

#define KERNEL_NAME(kind, item) item##_kernel,

void gpu_operation_run(gpu_job *job, const operation *operation)
{
    static void (*const kernels[])(struct operation) = {OPERATIONS(KERNEL_NAME)};

    launch(job, kernels[operation->kind],
           {blocks_for((size_t)operation->rows * operation->columns, ITEM_THREADS), ITEM_THREADS}, *operation);
}
