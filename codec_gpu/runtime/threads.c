/* Starts and joins the threads of a parallel loop. */
#include "codec_gpu/runtime/threads.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

/* A task needs a few hundred KiB. The C library keeps 40 MiB of stacks for reuse, so with its usual 8 MiB each, most
 * threads would map a new one. */
#define WORKER_STACK_BYTES ((size_t)2 << 20)
/* Each worker starts up to so many others, so that the last does not wait for all the rest to be started in turn. */
#define FANOUT 3U

struct loop {
    parallel_task task;
    void *context;
    size_t count;
    atomic_size_t next_index;
    unsigned threads;
    pthread_attr_t attributes;
    atomic_int status;
    char message[FAILURE_MESSAGE_BYTES];
};

struct worker {
    struct loop *loop;
    unsigned number;
    pthread_t thread;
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

static void loop_run(struct loop *loop, unsigned worker)
{
    while (atomic_load(&loop->status) == CODEC_OK) {
        size_t index = atomic_fetch_add(&loop->next_index, 1);
        if (index >= loop->count)
            break;
        codec_status status = loop->task(loop->context, index, worker), none = CODEC_OK;
        if (status != CODEC_OK && atomic_compare_exchange_strong(&loop->status, &none, status))
            (void)snprintf(loop->message, sizeof loop->message, "%s", failure_message());
    }
}

static int thread_start_with(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *), void *argument)
{
    sigset_t all, saved;

    /* The thread inherits this mask, so the host program's signals keep going to its own threads. */
    sigfillset(&all);
    sigdelset(&all, SIGBUS);
    sigdelset(&all, SIGSEGV);
    pthread_sigmask(SIG_BLOCK, &all, &saved);
    int code = pthread_create(thread, attributes, run, argument);
    pthread_sigmask(SIG_SETMASK, &saved, NULL);
    return code;
}

int thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    return thread_start_with(thread, NULL, run, argument);
}

static void *worker_run(void *argument)
{
    const struct worker *worker = argument;
    struct loop *loop = worker->loop;
    struct worker others[FANOUT];
    unsigned started = 0;

    /* Fewer threads only make the loop slower, and none is started once the others have taken all of it. */
    for (unsigned number = FANOUT * worker->number + 1;
         started < FANOUT && number < loop->threads && atomic_load(&loop->next_index) < loop->count; number++) {
        others[started] = (struct worker){.loop = loop, .number = number};
        if (thread_start_with(&others[started].thread, &loop->attributes, worker_run, &others[started]) != 0)
            break;
        started++;
    }
    loop_run(loop, worker->number);
    while (started > 0)
        pthread_join(others[--started].thread, NULL);
    return NULL;
}

codec_status parallel_for(unsigned threads, size_t count, parallel_task task, void *context)
{
    struct loop loop = {.task = task,
                        .context = context,
                        .count = count,
                        .threads = threads_for(threads < MAX_THREADS ? threads : MAX_THREADS, count, 1)};

    pthread_attr_init(&loop.attributes);
    pthread_attr_setstacksize(&loop.attributes, WORKER_STACK_BYTES);
    worker_run(&(struct worker){.loop = &loop});
    pthread_attr_destroy(&loop.attributes);

    codec_status status = atomic_load(&loop.status);
    return status == CODEC_OK ? CODEC_OK : FAIL(status, "%s", loop.message);
}
