/* Shares a loop among threads, none of which outlives the call. */
#ifndef CODEC_RUNTIME_THREADS_H
#define CODEC_RUNTIME_THREADS_H

#include <pthread.h>
#include <stddef.h>

#include "codec_gpu/runtime/status.h"

#define MAX_THREADS 64U

/* The processors that this process may use, up to MAX_THREADS. */
unsigned threads_available(void);

/* How many threads, of at most `threads`, are worth starting for `work` when each should get at least `grain`. */
unsigned threads_for(unsigned threads, size_t work, size_t grain);

/* As pthread_create, for a thread that takes none of the host program's signals. */
int thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

/* `worker` is below the number of threads, and no two tasks that run at once have the same. */
typedef codec_status (*parallel_task)(void *context, size_t index, unsigned worker);

/* Runs the task for each index below `count`, on the caller and up to `threads` - 1 others. Stops early at a failure,
 * and returns it with its message. */
codec_status parallel_for(unsigned threads, size_t count, parallel_task task, void *context);

/* Where part `part` begins when `count` items are cut into `parts` even parts. */
static inline size_t part_begin(size_t count, size_t parts, size_t part)
{
    return count / parts * part + (part < count % parts ? part : count % parts);
}

#endif
