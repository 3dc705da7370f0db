/* One lock guards a few counters. A thread that has work in sight takes it without a system call. */
#include "tools/import/pipeline/relay.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

struct relay {
    struct relay_plan plan;
    pthread_t threads[RELAY_THREADS_MAX];
    unsigned thread_count;

    pthread_mutex_t lock;
    pthread_cond_t work_waits, result_waits;
    bool fetching, ending;

    /* Counts of jobs, each at most the one before. The last is of those whose finish has begun. */
    uint64_t jobs, begun, released, finishing;

    size_t slot_of[RELAY_SLOTS_MAX]; /* by job, in a ring */
    bool done[RELAY_SLOTS_MAX];      /* by slot */
    size_t free_slots[RELAY_SLOTS_MAX], free_count;
};

static bool job_can_begin(const struct relay *relay)
{
    return relay->begun < relay->jobs && relay->free_count > 0 && !relay->fetching;
}

/* Each thread that takes something wakes the next, so that the thread that releases wakes only one. */
static void unlock_and_wake(struct relay *relay)
{
    bool more = relay->finishing < relay->released || job_can_begin(relay);

    pthread_mutex_unlock(&relay->lock);
    if (more)
        pthread_cond_signal(&relay->work_waits);
}

/* This and the next are entered and left with the lock. */
static void job_run(struct relay *relay)
{
    const struct relay_plan *plan = &relay->plan;
    uint64_t job = relay->begun++;
    size_t slot = relay->slot_of[job % plan->slots] = relay->free_slots[--relay->free_count];

    relay->done[slot] = false;
    if (plan->fetch) {
        relay->fetching = true;
        unlock_and_wake(relay);
        bool more = plan->fetch(plan->context, slot);
        pthread_mutex_lock(&relay->lock);
        relay->fetching = false;
        relay->jobs = more ? relay->jobs : relay->begun;
    }
    unlock_and_wake(relay);
    plan->work(plan->context, slot, job);

    pthread_mutex_lock(&relay->lock);
    relay->done[slot] = true;
    if (job == relay->released) {
        pthread_mutex_unlock(&relay->lock);
        pthread_cond_signal(&relay->result_waits);
        pthread_mutex_lock(&relay->lock);
    }
}

static void job_finish(struct relay *relay)
{
    size_t slot = relay->slot_of[relay->finishing++ % relay->plan.slots];

    if (relay->plan.finish) {
        unlock_and_wake(relay);
        relay->plan.finish(relay->plan.context, slot);
        pthread_mutex_lock(&relay->lock);
    }
    relay->free_slots[relay->free_count++] = slot;
}

static void *thread_run(void *context)
{
    struct relay *relay = context;

    pthread_mutex_lock(&relay->lock);
    for (;;) {
        if (relay->finishing < relay->released)
            job_finish(relay);
        else if (job_can_begin(relay))
            job_run(relay);
        else if (relay->ending)
            break;
        else
            pthread_cond_wait(&relay->work_waits, &relay->lock);
    }
    pthread_mutex_unlock(&relay->lock);
    return NULL;
}

struct relay *relay_start(const struct relay_plan *plan)
{
    struct relay *relay = malloc(sizeof *relay);
    sigset_t all, before;

    if (!relay)
        return NULL;
    *relay = (struct relay){.plan = *plan, .jobs = plan->jobs, .free_count = plan->slots};
    for (size_t i = 0; i < plan->slots; i++)
        relay->free_slots[i] = plan->slots - 1 - i;
    pthread_mutex_init(&relay->lock, NULL);
    pthread_cond_init(&relay->work_waits, NULL);
    pthread_cond_init(&relay->result_waits, NULL);

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    while (relay->thread_count < plan->threads && relay->thread_count < plan->jobs &&
           pthread_create(&relay->threads[relay->thread_count], NULL, thread_run, relay) == 0)
        relay->thread_count++;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (relay->thread_count > 0)
        return relay;
    relay_end(relay);
    return NULL;
}

bool relay_next(struct relay *relay, size_t *slot)
{
    size_t *next = &relay->slot_of[relay->released % relay->plan.slots];

    pthread_mutex_lock(&relay->lock);
    while (relay->released < relay->jobs && !(relay->released < relay->begun && relay->done[*next]))
        pthread_cond_wait(&relay->result_waits, &relay->lock);
    bool found = relay->released < relay->jobs;
    *slot = *next;
    pthread_mutex_unlock(&relay->lock);
    return found;
}

void relay_release(struct relay *relay)
{
    pthread_mutex_lock(&relay->lock);
    relay->released++;
    unlock_and_wake(relay);
}

void relay_halt(struct relay *relay)
{
    pthread_mutex_lock(&relay->lock);
    relay->jobs = relay->begun;
    pthread_mutex_unlock(&relay->lock);
}

void relay_end(struct relay *relay)
{
    pthread_mutex_lock(&relay->lock);
    relay->jobs = relay->begun;
    relay->ending = true;
    pthread_cond_broadcast(&relay->work_waits);
    pthread_mutex_unlock(&relay->lock);
    for (unsigned i = 0; i < relay->thread_count; i++)
        pthread_join(relay->threads[i], NULL);
    pthread_cond_destroy(&relay->result_waits);
    pthread_cond_destroy(&relay->work_waits);
    pthread_mutex_destroy(&relay->lock);
    free(relay);
}
