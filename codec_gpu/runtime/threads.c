/* Starts and joins the threads of a parallel loop. */
#include "codec_gpu/runtime/threads.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

struct loop {
    parallel_task task;
    void *context;
    size_t count;
    atomic_size_t next_index;
    atomic_uint next_worker;
    atomic_int status;
    char message[FAILURE_MESSAGE_BYTES];
};

unsigned threads_available(void)
{
    cpu_set_t allowed;

    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return 1;
    unsigned count = (unsigned)CPU_COUNT(&allowed);
    return count < MAX_THREADS ? count : MAX_THREADS;
}

unsigned threads_for(unsigned threads, size_t work, size_t grain)
{
    size_t worthwhile = work / grain < threads ? work / grain : threads;
    return worthwhile > 1 ? (unsigned)worthwhile : 1;
}

static void *loop_run(void *argument)
{
    struct loop *loop = argument;
    unsigned worker = atomic_fetch_add(&loop->next_worker, 1);

    while (atomic_load(&loop->status) == CODEC_OK) {
        size_t index = atomic_fetch_add(&loop->next_index, 1);
        if (index >= loop->count)
            break;
        codec_status status = loop->task(loop->context, index, worker), none = CODEC_OK;
        if (status != CODEC_OK && atomic_compare_exchange_strong(&loop->status, &none, status))
            (void)snprintf(loop->message, sizeof loop->message, "%s", failure_message());
    }
    return NULL;
}

int thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t all, saved;

    /* The thread inherits this mask, so the host program's signals keep going to its own threads. */
    sigfillset(&all);
    sigdelset(&all, SIGBUS);
    sigdelset(&all, SIGSEGV);
    pthread_sigmask(SIG_BLOCK, &all, &saved);
    int code = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    return code;
}

codec_status parallel_for(unsigned threads, size_t count, parallel_task task, void *context)
{
    struct loop loop = {.task = task, .context = context, .count = count};
    pthread_t helpers[MAX_THREADS];
    unsigned wanted = threads_for(threads < MAX_THREADS ? threads : MAX_THREADS, count, 1) - 1;
    unsigned started = 0;

    /* Fewer threads only make the loop slower, and none is started once the others have taken all of it. */
    while (started < wanted && atomic_load(&loop.next_index) < count &&
           thread_start(&helpers[started], loop_run, &loop) == 0)
        started++;

    loop_run(&loop);
    while (started > 0)
        pthread_join(helpers[--started], NULL);

    codec_status status = atomic_load(&loop.status);
    return status == CODEC_OK ? CODEC_OK : FAIL(status, "%s", loop.message);
}
