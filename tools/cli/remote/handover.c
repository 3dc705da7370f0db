/* Two buffers that a writer and a reader swap. */
#include "tools/cli/remote/handover.h"

#include <time.h>

/* The writer runs this far ahead. Most results are shorter, and so get a length and a status that covers all of them;
 * and both buffers stay in a core's cache. */
#define AHEAD_BYTES ((size_t)256 << 10)

/* An interruption wakes nobody, so a writer that waits looks for one this often. */
#define LOOK_NANOSECONDS 50000000
#define SECOND_NANOSECONDS 1000000000

void handover_begin(struct handover *handover, const struct exchange *exchange)
{
    *handover =
        (struct handover){.exchange = exchange, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
}

void handover_free(struct handover *handover)
{
    pthread_mutex_destroy(&handover->lock);
    pthread_cond_destroy(&handover->changed);
    buffer_free(&handover->filling);
    buffer_free(&handover->draining);
}

static void unlock_and_wake(struct handover *handover)
{
    pthread_mutex_unlock(&handover->lock);
    pthread_cond_broadcast(&handover->changed);
}

/* ---- The writer -------------------------------------------------------------------------------------------------- */

/* With the lock. */
static bool is_wanted(const struct handover *handover)
{
    return !handover->is_abandoned && !exchange_interruption(handover->exchange);
}

bool handover_is_wanted(struct handover *handover)
{
    pthread_mutex_lock(&handover->lock);
    bool wanted = is_wanted(handover);
    pthread_mutex_unlock(&handover->lock);
    return wanted;
}

static void wait_a_while(struct handover *handover)
{
    struct timespec until;

    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_nsec += LOOK_NANOSECONDS;
    until.tv_sec += until.tv_nsec / SECOND_NANOSECONDS;
    until.tv_nsec %= SECOND_NANOSECONDS;
    pthread_cond_clockwait(&handover->changed, &handover->lock, CLOCK_MONOTONIC, &until);
}

bool handover_write(struct handover *handover, struct slice text)
{
    bool wanted = false;

    pthread_mutex_lock(&handover->lock);
    while ((wanted = is_wanted(handover)) && handover->filling.length >= AHEAD_BYTES)
        wait_a_while(handover);
    if (wanted)
        buffer_add(&handover->filling, text.bytes, text.length);
    handover->has_overflowed |= handover->filling.length >= AHEAD_BYTES;

    bool written = wanted && !handover->filling.failed;
    unlock_and_wake(handover);
    return written;
}

void handover_end(struct handover *handover, bool is_whole)
{
    pthread_mutex_lock(&handover->lock);
    handover->has_ended = true;
    handover->is_whole = is_whole;
    unlock_and_wake(handover);
}

/* ---- The reader -------------------------------------------------------------------------------------------------- */

bool handover_must_stream(struct handover *handover)
{
    pthread_mutex_lock(&handover->lock);
    while (!handover->has_overflowed && !handover->has_ended)
        pthread_cond_wait(&handover->changed, &handover->lock);

    bool has_overflowed = handover->has_overflowed;
    pthread_mutex_unlock(&handover->lock);
    return has_overflowed;
}

/* Returns whether the text may still turn out whole. */
static bool swap_buffers(struct handover *handover)
{
    struct buffer spent = handover->draining;

    spent.length = handover->drained = 0;
    pthread_mutex_lock(&handover->lock);
    while (handover->filling.length == 0 && !handover->has_ended)
        pthread_cond_wait(&handover->changed, &handover->lock);
    handover->draining = handover->filling;
    handover->filling = spent;

    bool is_sound = !handover->has_ended || handover->is_whole;
    unlock_and_wake(handover);
    return is_sound;
}

ssize_t handover_read(struct handover *handover, char *bytes, size_t room)
{
    if (handover->drained == handover->draining.length && !swap_buffers(handover))
        return STREAM_BROKEN;
    if (handover->draining.length == 0)
        return STREAM_END;

    size_t left = handover->draining.length - handover->drained, length = left < room ? left : room;
    memcpy(bytes, handover->draining.bytes + handover->drained, length);
    handover->drained += length;
    return (ssize_t)length;
}

void handover_abandon(struct handover *handover)
{
    pthread_mutex_lock(&handover->lock);
    handover->is_abandoned = true;
    unlock_and_wake(handover);
}
