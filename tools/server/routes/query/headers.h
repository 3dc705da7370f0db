/* The headers of a command's response, which carry its type, the time limit and a query's hints to the client. */
#ifndef TOOLS_SERVER_ROUTES_QUERY_HEADERS_H
#define TOOLS_SERVER_ROUTES_QUERY_HEADERS_H

#include "tools/server/http/context.h"

/* Each is a line of stderr, percent-encoded. */
#define HEADER_NOTE "Tsdb-Note"
#define HEADER_CLOSING_NOTE "Tsdb-Closing-Note"

/* In seconds. Every result has it, so it also tells one from the page of some other server. */
#define HEADER_TIME_LIMIT "Tsdb-Time-Limit"

void time_limit_header_add(struct http_context *http);

/* The Content-Type of each enum format. */
extern const char *const format_types[];

/* The values for one of those headers. It starts zeroed. */
struct hint_headers {
    struct buffer values; /* each with a NUL */
    size_t left_out;
};

/* A long line is cut, and those that find no room are counted. */
void hint_headers_add(struct hint_headers *hints, const char *line);

/* Adds a line on those that were left out, if any were. */
void hint_headers_end(struct hint_headers *hints);

#endif
