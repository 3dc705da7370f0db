/* Carries text from a thread that writes it as it is made to one that reads it as a client takes it. */
#ifndef TOOLS_CLI_REMOTE_HANDOVER_H
#define TOOLS_CLI_REMOTE_HANDOVER_H

#include "tools/server/exchange.h"

#include <pthread.h>

struct handover {
    const struct exchange *exchange;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct buffer filling;
    bool has_overflowed; /* the text is too long to go in one piece; the writer may read this without the lock */
    bool has_ended, is_whole, is_abandoned;

    struct buffer draining; /* this and the next are the reader's own */
    size_t drained;
};

void handover_begin(struct handover *handover, const struct exchange *exchange);
void handover_free(struct handover *handover);

/* ---- The writer -------------------------------------------------------------------------------------------------- */

/* False if the reader has gone or the exchange is interrupted. */
bool handover_is_wanted(struct handover *handover);

/* Waits for room while the text is wanted. False if it is not, or if memory has run out. */
bool handover_write(struct handover *handover, struct slice text);

void handover_end(struct handover *handover, bool is_whole);

/* ---- The reader -------------------------------------------------------------------------------------------------- */

/* Waits until the text overflows, and returns true, or until the writer ends and leaves all of it in `filling`. */
bool handover_must_stream(struct handover *handover);

/* As in struct stream. */
ssize_t handover_read(struct handover *handover, char *bytes, size_t room);

void handover_abandon(struct handover *handover);

#endif
