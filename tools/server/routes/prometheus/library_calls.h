/* Ties a route's calls to the library to its request: an interruption cancels them, and a failure is answered. */
#ifndef TOOLS_SERVER_ROUTES_PROMETHEUS_LIBRARY_CALLS_H
#define TOOLS_SERVER_ROUTES_PROMETHEUS_LIBRARY_CALLS_H

#include "tools/server/http/context.h"

#include <tsdb.h>

/* A progress function, whose context is the struct http_context. */
bool call_keeps_going(void *http, double done);

/* These answer with the cause before they return false. */
bool call_is_wanted(struct http_context *http);
bool call_succeeded(struct http_context *http, tsdb_status status);

/* The same for a call that failed on another thread, with that thread's message. */
void call_fail(struct http_context *http, tsdb_status status, const char *message);

#endif
