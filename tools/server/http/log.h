/* The log of what the server refuses. Each kind of line is limited in rate, so that no client can flood it. */
#ifndef TOOLS_SERVER_HTTP_LOG_H
#define TOOLS_SERVER_HTTP_LOG_H

#include "tools/server/http/context.h"

#include <pthread.h>
#include <stdarg.h>

/* More than a server meets in practice. Any further kinds share the last. */
#define LOG_KINDS_MAX 512

/* Lines are of one kind if they differ only in what is filled into their format. */
struct log_kind {
    const struct route *route;
    enum http_status status;
    const char *format;
};

/* Set the first two fields and zero the rest. */
struct log {
    void (*write)(const char *message); /* must escape control characters */
    pthread_mutex_t lock;

    size_t count;
    struct log_entry {
        struct log_kind kind;
        double next_time; /* by clock_seconds */
        uint64_t left_out;
    } entries[LOG_KINDS_MAX];
};

/* Writes the subject and the message, unless a line of this kind was written just before. */
void log_add(struct log *log, struct log_kind kind, const char *subject, const char *message);

/* A logger for libmicrohttpd, which itself refuses malformed HTTP and surplus connections. */
void log_add_libmicrohttpd(void *log, const char *format, va_list arguments) __attribute__((format(printf, 2, 0)));

#endif
