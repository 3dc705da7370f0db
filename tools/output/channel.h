/* The callbacks through which output/ and request/ hand a result, its progress and messages to their caller. The CLI's
 * channel leads to stdout and stderr, the server's to an HTTP response, and Python's to an exception. */
#ifndef TOOLS_OUTPUT_CHANNEL_H
#define TOOLS_OUTPUT_CHANNEL_H

#include "tools/text/slice.h"

#include <stdint.h>

/* The numbers are the CLI's exit codes. Whoever returns a failure has sent its message, unless the result is merely no
 * longer wanted. */
typedef enum tool_status { TOOL_OK = 0, TOOL_FAILED = 1, TOOL_USAGE = 2 } tool_status;

enum message_kind {
    MESSAGE_HINT,
    MESSAGE_CLOSING_HINT, /* is shown after the result, though it is known before */
    MESSAGE_ERROR
};

/* Passed to `progress` when the share of the work that is done is not known. */
#define PROGRESS_UNKNOWN (-1.0)

struct channel {
    /* Takes the next bytes of the result, and may wait for their reader. */
    tool_status (*write)(void *context, struct slice text);

    /* As in tsdb_selection. Returns false once the result is no longer wanted. */
    bool (*progress)(void *context, double done);

    /* Takes one line, already escaped for a terminal. An error has no "tsdb-cli: " in front. */
    void (*message)(void *context, enum message_kind kind, const char *line);
    void *context;
};

static inline tool_status channel_write(const struct channel *channel, struct slice text)
{
    return channel->write(channel->context, text);
}

void channel_message(const struct channel *channel, enum message_kind kind, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Sends an error message and yields the status. */
#define CHANNEL_FAIL(channel, status, ...) (channel_message(channel, MESSAGE_ERROR, __VA_ARGS__), (status))
#define CHANNEL_NO_MEMORY(channel) CHANNEL_FAIL(channel, TOOL_FAILED, "out of memory")

#endif
