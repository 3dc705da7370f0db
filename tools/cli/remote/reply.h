/* What a server answers: its remarks go to stderr, and its result to stdout or a chart's file. */
#ifndef TOOLS_CLI_REMOTE_REPLY_H
#define TOOLS_CLI_REMOTE_REPLY_H

#include "tools/cli/command.h"
#include "tools/cli/remote/screening.h"

struct reply {
    const struct invocation *invocation;
    cli_status status; /* of a failure on this side, which is reported */

    double start_time, answer_time; /* by clock_seconds */
    uint64_t code;                  /* 0 until the status line */
    bool is_delimited;              /* by a length or by chunks, so that a cut shows */
    double time_limit;              /* 0 unless it comes from one of the commands' routes */
    uint64_t given_bytes;           /* of the result */

    bool is_screened;
    struct screening screening;
    struct buffer kept; /* a refusal, or an SVG */
};

void reply_begin(struct reply *reply, const struct invocation *invocation);

void reply_take_header(struct reply *reply, struct slice line);

/* False to end the transfer. */
bool reply_take_body(struct reply *reply, struct slice bytes);

/* Frees the reply and gives the command's outcome. `fault` is why the transfer failed, or NULL. */
cli_status reply_end(struct reply *reply, const char *fault);

#endif
