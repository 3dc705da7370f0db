/* An HTTP daemon on libmicrohttpd, which checks each request and hands it to a route from a table. */
#ifndef TOOLS_SERVER_HTTP_DAEMON_H
#define TOOLS_SERVER_HTTP_DAEMON_H

#include "tools/server/http/context.h"

struct http_settings {
    int listener; /* the daemon takes it over once it has started */
    struct limits limits;
    const char *token;        /* NULL if none is asked for */
    const char *const *hosts; /* further names that the server goes by */
    size_t host_count;
};

/* The last route has no path. Returns NULL if memory or threads run out. */
struct http_daemon *http_daemon_start(const struct http_settings *settings, const struct route *routes,
                                      struct services *services, struct service_hooks hooks);

/* Takes no new request, answers those that it has taken, and frees the daemon. */
void http_daemon_stop(struct http_daemon *daemon);

#endif
