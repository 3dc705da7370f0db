/* Makes a server's text safe for a terminal. A table or chart that tsdb wrote passes unchanged. */
#ifndef TOOLS_CLI_REMOTE_SCREENING_H
#define TOOLS_CLI_REMOTE_SCREENING_H

#include "tools/text/buffer.h"

/* Set `allows_colour` and zero the rest. */
struct screening {
    bool allows_colour; /* the sequences that charts use, and no others */
    bool is_coloured;
    struct buffer pending; /* a line that has not ended, which may stop within a character */
    struct buffer safe;    /* the caller's to write and to empty */
};

/* Spells out every control character but the line feed. A want of memory is noted in `safe`. */
void screening_add(struct screening *screening, struct slice text);

/* Passes what is pending, and leaves no colour on. */
void screening_end(struct screening *screening);

void screening_free(struct screening *screening);

#endif
