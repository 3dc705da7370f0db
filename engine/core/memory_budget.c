/* Counts the memory that running queries have taken. */
#include "engine/core/memory_budget.h"

#include "codec_gpu/runtime/inline.h"
#include "codec_gpu/runtime/timing.h"

/* Large queries together leave the first part of the budget to those that take up to the second, so that small ones do
 * not queue behind them. */
#define SPARED_PART 4
#define SMALL_PART 16
/* Less than this is not worth a lock. */
#define LEAST_COUNTED_BYTES ((uint64_t)1 << 20)
/* Between two chances to cancel a query that waits. */
#define WAIT_SECONDS 0.05

/* A query's progress function may run another query, which must not wait for the first. */
static _Thread_local bool thread_has_taken;

void memory_budget_init(struct memory_budget *memory, uint64_t budget)
{
    pthread_condattr_t monotonic;

    *memory = (struct memory_budget){.budget = budget};
    pthread_mutex_init(&memory->lock, NULL);
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_cond_init(&memory->released, &monotonic);
    pthread_condattr_destroy(&monotonic);
}

void memory_budget_free(struct memory_budget *memory)
{
    pthread_cond_destroy(&memory->released);
    pthread_mutex_destroy(&memory->lock);
}

static uint64_t large_bytes(const struct memory_budget *memory, uint64_t bytes)
{
    return bytes > memory->budget / SMALL_PART ? bytes : 0;
}

static bool bytes_fit(const struct memory_budget *memory, uint64_t bytes)
{
    return memory->taken + bytes <= memory->budget &&
           memory->taken_by_large + large_bytes(memory, bytes) <= memory->budget - memory->budget / SPARED_PART;
}

bool memory_budget_take(struct memory_budget *memory, uint64_t *bytes)
{
    *bytes = MIN(*bytes, memory->budget - memory->budget / SPARED_PART);
    if (*bytes < LEAST_COUNTED_BYTES || thread_has_taken) {
        *bytes = 0;
        return true;
    }
    double until = clock_seconds() + WAIT_SECONDS;
    const struct timespec deadline = {(time_t)until, (long)((until - (double)(time_t)until) * 1e9)};

    pthread_mutex_lock(&memory->lock);
    while (!bytes_fit(memory, *bytes) && clock_seconds() < until)
        pthread_cond_timedwait(&memory->released, &memory->lock, &deadline);
    thread_has_taken = bytes_fit(memory, *bytes);
    memory->taken += thread_has_taken ? *bytes : 0;
    memory->taken_by_large += thread_has_taken ? large_bytes(memory, *bytes) : 0;
    pthread_mutex_unlock(&memory->lock);
    return thread_has_taken;
}

void memory_budget_release(struct memory_budget *memory, uint64_t bytes)
{
    if (bytes == 0)
        return;
    thread_has_taken = false;
    pthread_mutex_lock(&memory->lock);
    memory->taken -= bytes;
    memory->taken_by_large -= large_bytes(memory, bytes);
    pthread_cond_broadcast(&memory->released);
    pthread_mutex_unlock(&memory->lock);
}
