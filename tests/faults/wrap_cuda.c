/* Stands between the library and CUDA's runtime, by the linker's --wrap, and fails the calls that the countdown picks.
 * As with the runtime's own errors, a failure also waits in the thread for cudaGetLastError. */
#include "tests/faults/wrap_cuda.h"

#include <cuda_runtime_api.h>
#include <pthread.h>
#include <stdatomic.h>

#include "codec_gpu/runtime/memory.h"
#include "tests/faults/countdown.h"

static _Thread_local cudaError_t last_error;
static atomic_long events, launches;

struct allocation {
    void *memory;
    size_t bytes;
};

static pthread_mutex_t memory_lock = PTHREAD_MUTEX_INITIALIZER; /* over the next three */
static LIST(struct allocation) allocations;
static size_t held_bytes, capacity = SIZE_MAX;

long gpu_allocations_held(void)
{
    return (long)allocations.count;
}

size_t gpu_bytes_held(void)
{
    return held_bytes;
}

void gpu_capacity_set(size_t bytes)
{
    capacity = bytes;
}

long gpu_events_held(void)
{
    return events;
}

long gpu_launches(void)
{
    return launches;
}

static cudaError_t error_for(const char *call, cudaError_t error)
{
    return countdown_strikes(CALL_CUDA, call) ? (last_error = error) : cudaSuccess;
}

static cudaError_t counted(cudaError_t error, atomic_long *count, long change)
{
    if (count && error == cudaSuccess)
        *count += change;
    return error;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the linker's names
 */

/* A call that fails does nothing. */
#define WRAP_COUNTED(name, parameters, arguments, failure, count)                                                      \
    cudaError_t __real_##name parameters;                                                                              \
    cudaError_t __wrap_##name parameters                                                                               \
    {                                                                                                                  \
        cudaError_t error = error_for(#name, failure);                                                                 \
        return error ? error : counted(__real_##name arguments, count, 1);                                             \
    }
#define WRAP(name, parameters, arguments) WRAP_COUNTED(name, parameters, arguments, cudaErrorUnknown, NULL)

/* A wait or a release that fails has still happened: a GPU does not report a failure and then run on. */
#define WRAP_AFTER(name, parameters, arguments, count)                                                                 \
    cudaError_t __real_##name parameters;                                                                              \
    cudaError_t __wrap_##name parameters                                                                               \
    {                                                                                                                  \
        cudaError_t error = counted(__real_##name arguments, count, -1);                                               \
        return error ? error : error_for(#name, cudaErrorUnknown);                                                     \
    }

/* clang-format off */
WRAP_COUNTED(cudaMallocHost, (void **memory, size_t size), (memory, size), cudaErrorMemoryAllocation, NULL)
WRAP_COUNTED(cudaEventCreateWithFlags, (cudaEvent_t *event, unsigned flags), (event, flags), cudaErrorUnknown, &events)

/* What nvcc makes of <<<>>>: the first before CUDA 13, and the second since. */
WRAP_COUNTED(cudaLaunchKernel,
             (const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared, cudaStream_t stream),
             (kernel, grid, block, arguments, shared, stream), cudaErrorLaunchOutOfResources, &launches)
#if CUDART_VERSION >= 13000
WRAP_COUNTED(__cudaLaunchKernel,
             (cudaKernel_t kernel, dim3 grid, dim3 block, void **arguments, size_t shared, cudaStream_t stream),
             (kernel, grid, block, arguments, shared, stream), cudaErrorLaunchOutOfResources, &launches)
#endif

WRAP(cudaGetDevice, (int *device), (device))
WRAP(cudaSetDevice, (int device), (device))
WRAP(cudaDeviceGetAttribute, (int *value, enum cudaDeviceAttr attribute, int device), (value, attribute, device))
WRAP(cudaFuncSetAttribute, (const void *kernel, enum cudaFuncAttribute attribute, int value),
     (kernel, attribute, value))
WRAP(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags,
     (int *blocks, const void *kernel, int threads, size_t shared, unsigned flags),
     (blocks, kernel, threads, shared, flags))
WRAP(cudaMemcpyAsync, (void *to, const void *from, size_t size, enum cudaMemcpyKind kind, cudaStream_t stream),
     (to, from, size, kind, stream))
WRAP(cudaMemsetAsync, (void *to, int value, size_t size, cudaStream_t stream), (to, value, size, stream))
WRAP(cudaStreamCreateWithFlags, (cudaStream_t *stream, unsigned flags), (stream, flags))
WRAP(cudaStreamWaitEvent, (cudaStream_t stream, cudaEvent_t event, unsigned flags), (stream, event, flags))
WRAP(cudaEventRecord, (cudaEvent_t event, cudaStream_t stream), (event, stream))

WRAP_AFTER(cudaStreamSynchronize, (cudaStream_t stream), (stream), NULL)
WRAP_AFTER(cudaEventSynchronize, (cudaEvent_t event), (event), NULL)
WRAP_AFTER(cudaEventDestroy, (cudaEvent_t event), (event), &events)
/* clang-format on */

cudaError_t __real_cudaMallocFromPoolAsync(void **memory, size_t size, cudaMemPool_t pool, cudaStream_t stream);
cudaError_t __real_cudaFreeAsync(void *memory, cudaStream_t stream);

cudaError_t __wrap_cudaMallocFromPoolAsync(void **memory, size_t size, cudaMemPool_t pool, cudaStream_t stream)
{
    cudaError_t error = error_for("cudaMallocFromPoolAsync", cudaErrorMemoryAllocation);

    pthread_mutex_lock(&memory_lock);
    if (!error && (held_bytes + size > capacity || LIST_RESERVE(&allocations, 1) != CODEC_OK))
        error = last_error = cudaErrorMemoryAllocation;
    if (!error && !(error = __real_cudaMallocFromPoolAsync(memory, size, pool, stream))) {
        allocations.items[allocations.count++] = (struct allocation){*memory, size};
        held_bytes += size;
    }
    pthread_mutex_unlock(&memory_lock);
    return error;
}

cudaError_t __wrap_cudaFreeAsync(void *memory, cudaStream_t stream)
{
    pthread_mutex_lock(&memory_lock);
    cudaError_t error = __real_cudaFreeAsync(memory, stream);
    for (size_t i = 0; !error && i < allocations.count; i++) {
        if (allocations.items[i].memory == memory) {
            held_bytes -= allocations.items[i].bytes;
            allocations.items[i] = allocations.items[--allocations.count];
            break;
        }
    }
    pthread_mutex_unlock(&memory_lock);
    return error ? error : error_for("cudaFreeAsync", cudaErrorUnknown);
}

cudaError_t __real_cudaPeekAtLastError(void);
cudaError_t __real_cudaGetLastError(void);

cudaError_t __wrap_cudaPeekAtLastError(void)
{
    return last_error ? last_error : __real_cudaPeekAtLastError();
}

cudaError_t __wrap_cudaGetLastError(void)
{
    cudaError_t real = __real_cudaGetLastError(), injected = last_error;

    last_error = cudaSuccess;
    return injected ? injected : real;
}

/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */
