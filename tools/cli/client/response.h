/* Handles a server's response: its hints go to stderr, and its result to stdout or a chart's file. */
#ifndef TOOLS_CLI_CLIENT_RESPONSE_H
#define TOOLS_CLI_CLIENT_RESPONSE_H

#include "tools/cli/client/terminal_filter.h"
#include "tools/cli/invocation/command.h"

struct response {
    const struct invocation *invocation;
    tool_status status; /* of a failure on this side, which is reported */

    double start_time, response_time; /* by clock_seconds */
    uint64_t code;                    /* 0 until the status line */
    bool is_delimited;                /* by a length or by chunks, so that a cut shows */
    double time_limit;                /* 0 unless it comes from one of the commands' routes */
    uint64_t given_bytes;             /* of the result */

    bool is_binary, is_filtered;
    struct terminal_filter filter;
    struct buffer kept; /* the body of an error, or an SVG */
};

void response_begin(struct response *response, const struct invocation *invocation, bool is_binary);

void response_take_header(struct response *response, struct slice line);

/* False to end the transfer. */
bool response_take_body(struct response *response, struct slice bytes);

/* Frees the response and gives the command's status. `fault` is why the transfer failed, or NULL. */
tool_status response_end(struct response *response, const char *fault);

#endif
