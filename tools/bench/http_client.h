/* One kept connection to a port on loopback. */
#ifndef TOOLS_BENCH_HTTP_CLIENT_H
#define TOOLS_BENCH_HTTP_CLIENT_H

#include <curl/curl.h>

#include "tools/text/buffer.h"

/* Set the port, and zero the rest. */
struct client {
    unsigned port;
    CURL *curl;
    struct buffer answer; /* the last one's body */
};

/* Posts the body, or without one gets the target. Returns the status, or 0 if no whole answer came. */
int client_send(struct client *client, const char *target, const struct buffer *body, bool gzipped);

/* Returns the answer's body, and dies unless the status is 200. */
const char *client_get(struct client *client, const char *target);

void client_close(struct client *client);

#endif
