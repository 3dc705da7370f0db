/* The kinds of compression that export offers. Each packs a piece by itself, and pieces in a row make a valid file. */
#ifndef TOOLS_CLI_PACKING_H
#define TOOLS_CLI_PACKING_H

#include "tools/text/buffer.h"

struct packing {
    const char *ending;

    /* Adds the piece to `out`, or fails for want of memory. `state` is a thread's own, and NULL at first. */
    bool (*pack)(void **state, struct slice piece, struct buffer *out);

    /* Optional. The state may be NULL. */
    void (*free)(void *state);
};

/* The last has no ending. */
extern const struct packing packings[];

#endif
