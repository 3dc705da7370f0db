/* The linker's --wrap sends allocations and readings of the clock here. */
#include "tests/faults/wrap_heap.h"

#include <malloc.h>
#include <stdatomic.h>
#include <time.h>

_Atomic int64_t heap_bytes, heap_peak, seconds_skipped;

static void *weighed(void *memory, size_t freed)
{
    int64_t change = (int64_t)malloc_usable_size(memory) - (int64_t)freed;
    int64_t now = atomic_fetch_add(&heap_bytes, change) + change, peak = atomic_load(&heap_peak);

    while (now > peak && !atomic_compare_exchange_weak(&heap_peak, &peak, now))
        continue;
    return memory;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *memory, size_t size);
void __real_free(void *memory);
int __real_posix_memalign(void **memory, size_t alignment, size_t size);
char *__real_strdup(const char *text);
int __real_clock_gettime(clockid_t clock, struct timespec *now);

void *__wrap_malloc(size_t size)
{
    return weighed(__real_malloc(size), 0);
}

void *__wrap_calloc(size_t count, size_t size)
{
    return weighed(__real_calloc(count, size), 0);
}

void *__wrap_realloc(void *memory, size_t size)
{
    size_t before = malloc_usable_size(memory);
    void *moved = __real_realloc(memory, size);

    return moved ? weighed(moved, before) : NULL;
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t size)
{
    int code = __real_posix_memalign(memory, alignment, size);

    weighed(code == 0 ? *memory : NULL, 0);
    return code;
}

char *__wrap_strdup(const char *text)
{
    return weighed(__real_strdup(text), 0);
}

void __wrap_free(void *memory)
{
    weighed(NULL, malloc_usable_size(memory));
    __real_free(memory);
}

int __wrap_clock_gettime(clockid_t clock, struct timespec *now)
{
    int result = __real_clock_gettime(clock, now);

    now->tv_sec += seconds_skipped;
    return result;
}

double true_seconds(void)
{
    struct timespec now;

    __real_clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
/* NOLINTEND(bugprone-reserved-identifier) */
