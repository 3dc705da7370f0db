/* Runs numbered jobs on many threads, and gives their results to one thread in order. A job has a slot, which is an
 * index into the caller's own array. The slot that was freed last is used first, while its memory is in a cache. */
#ifndef TOOLS_IMPORT_PIPELINE_RELAY_H
#define TOOLS_IMPORT_PIPELINE_RELAY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Parsing on this many threads is faster than memory. */
#define RELAY_THREADS_MAX 48
#define RELAY_SLOTS_MAX 80

struct relay_plan {
    unsigned threads;
    size_t slots;
    uint64_t jobs;
    void *context;

    /* Optional. Begins each job, one at a time and in order. False makes that job the last. */
    bool (*fetch)(void *context, size_t slot);
    void (*work)(void *context, size_t slot, uint64_t job);

    /* Optional. Follows each release. These calls begin in order, and before any further job. */
    void (*finish)(void *context, size_t slot);
};

struct relay;

/* NULL if there is no memory or not one thread. The threads take no signals. */
struct relay *relay_start(const struct relay_plan *plan);

/* Waits for the next job's result. False after the last. */
bool relay_next(struct relay *relay, size_t *slot);

/* Gives back the slot from the latest relay_next. */
void relay_release(struct relay *relay);

/* Lets no further job begin. relay_next still gives those that have. */
void relay_halt(struct relay *relay);

/* Halts, waits until all that was released is finished, and frees the relay. */
void relay_end(struct relay *relay);

#endif
