/* Remembers when each kind of line was last written, and counts those that are left out meanwhile. */
#include "tools/server/http/log.h"

#include "tools/import/status.h"
#include "tools/text/clock.h"

#include <stdio.h>

/* A collector that is refused at every write then costs 1,440 lines a day. */
#define QUIET_SECONDS 60

static struct log_entry *entry_find(struct log *log, struct log_kind kind)
{
    for (struct log_entry *entry = log->entries; entry < log->entries + log->count; entry++)
        if (entry->kind.route == kind.route && entry->kind.status == kind.status && entry->kind.format == kind.format)
            return entry;
    if (log->count < LOG_KINDS_MAX)
        log->entries[log->count++].kind = kind;
    return &log->entries[log->count - 1];
}

void log_add(struct log *log, struct log_kind kind, const char *subject, const char *message)
{
    struct problem line;

    pthread_mutex_lock(&log->lock);
    struct log_entry *entry = entry_find(log, kind);
    uint64_t left_out = entry->left_out++;
    bool is_due = clock_seconds() >= entry->next_time;
    if (is_due)
        *entry = (struct log_entry){entry->kind, clock_seconds() + QUIET_SECONDS, 0};
    pthread_mutex_unlock(&log->lock);

    if (!is_due)
        return;
    /* The message may quote what a client sent, so it comes last. */
    if (left_out > 0)
        problem_describe(&line, "%s, and %" PRIu64 " more since the last such line: %s", subject, left_out, message);
    else
        problem_describe(&line, "%s: %s", subject, message);
    log->write(line.text);
}

void log_add_libmicrohttpd(void *log, const char *format, va_list arguments)
{
    char message[PROBLEM_BYTES] = "";

    (void)vsnprintf(message, sizeof message, format, arguments);
    for (size_t length = strlen(message); length > 0 && message[length - 1] == '\n';)
        message[--length] = '\0';
    log_add(log, (struct log_kind){.format = format}, "HTTP", message);
}
