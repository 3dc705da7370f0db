/* An HTTP daemon on libmicrohttpd, which checks each request and hands it to a route from a table. */
#ifndef TOOLS_SERVER_HTTP_DAEMON_H
#define TOOLS_SERVER_HTTP_DAEMON_H

#include "tools/server/http/context.h"

/* Of a file's tokens, with the terminator. Far above any generated secret, and within what proxies pass on. */
#define TOKEN_BYTES 4096

/* Each list has its tokens with a line feed between. If both are empty, none is asked for. */
struct tokens {
    char writers[TOKEN_BYTES]; /* these can read too */
    char readers[TOKEN_BYTES];
};

struct http_settings {
    int listener; /* the daemon takes it over once it has started */
    struct limits limits;
    struct tokens tokens;
    void (*log)(const char *message); /* is called from any thread, and must escape control characters */
    const char *const *hosts;         /* further names that the server goes by */
    size_t host_count;
};

/* The last route has no path. Returns NULL if memory or threads run out. */
struct http_daemon *http_daemon_start(const struct http_settings *settings, const struct route *routes,
                                      struct services *services, struct service_hooks hooks);

/* Requests that have been let in go on. */
void http_daemon_set_tokens(struct http_daemon *daemon, const struct tokens *tokens);

/* Takes no new request, answers those that it has taken, and frees the daemon. */
void http_daemon_stop(struct http_daemon *daemon);

#endif
