/* The message of a failure, on its way to DuckDB. */
#ifndef TOOLS_DUCKDB_FAILURE_H
#define TOOLS_DUCKDB_FAILURE_H

#include "tools/request/options.h"

#include <stdio.h>
#include <tsdb.h>

struct failure {
    char text[1024];
};

static inline void failure_take(void *context, enum message_kind kind, const char *line)
{
    struct failure *failure = context;
    struct buffer text = {0};

    if (kind != MESSAGE_ERROR)
        return;
    keywords_respell(line, &text);
    (void)snprintf(failure->text, sizeof failure->text, "%s", text.failed ? "out of memory" : buffer_text(&text));
    buffer_free(&text);
}

static inline struct channel failure_channel(struct failure *failure)
{
    return (struct channel){.message = failure_take, .context = failure};
}

/* The next two take a message only for a failure, and return false for that. */

static inline bool library_succeeded(struct failure *failure, tsdb_status status)
{
    if (status != TSDB_OK)
        (void)snprintf(failure->text, sizeof failure->text, "%s", tsdb_last_error());
    return status == TSDB_OK;
}

static inline bool memory_sufficed(struct failure *failure, const void *memory)
{
    if (!memory)
        (void)snprintf(failure->text, sizeof failure->text, "out of memory");
    return memory != NULL;
}

#endif
