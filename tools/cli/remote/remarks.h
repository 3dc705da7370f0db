/* How a command's remarks travel from a server to its client: as headers of the answer. */
#ifndef TOOLS_CLI_REMOTE_REMARKS_H
#define TOOLS_CLI_REMOTE_REMARKS_H

#include "tools/text/buffer.h"

/* Each is a line of stderr, percent-encoded. */
#define HEADER_NOTE "Tsdb-Note"
#define HEADER_CLOSING_NOTE "Tsdb-Closing-Note"

/* In seconds. Every result has it, so it also tells one from the page of some other server. */
#define HEADER_TIME_LIMIT "Tsdb-Time-Limit"

/* The values for one of those headers. It starts zeroed. */
struct remarks {
    struct buffer values; /* each with a NUL */
    size_t left_out;
};

/* A long line is cut, and those that find no room are counted. */
void remarks_add(struct remarks *remarks, const char *line);

/* Adds a line on those that were left out, if any were. */
void remarks_end(struct remarks *remarks);

/* Adds the line that a header's value stands for. */
void remark_decode(struct buffer *line, struct slice value);

#endif
