/* An HTTP server in front of an open database. */
#ifndef TOOLS_SERVER_SERVER_H
#define TOOLS_SERVER_SERVER_H

#include "tools/import/status.h"
#include "tools/server/exchange.h"

/* Whatever it points to outlasts the server. */
struct server_settings {
    tsdb_db *db;
    int listener;               /* becomes the server's, even if that fails to start */
    const struct route *routes; /* the last has no path */
    struct limits limits;
    unsigned threads; /* that parse at once */

    const char *token;        /* NULL if none is asked for */
    const char *const *hosts; /* further names that the server goes by */
    size_t host_count;

    void (*log)(const char *message); /* from any thread */
};

struct server;

/* NULL on failure. */
struct server *server_start(const struct server_settings *settings, struct problem *problem);

/* Takes no new request, answers those that it has taken, and frees the server. */
void server_stop(struct server *server);

/* The server's own routes. */
void influx_write_v1(struct exchange *exchange);
void influx_write_v2(struct exchange *exchange);
void influx_ping(struct exchange *exchange);
void influx_health(struct exchange *exchange);
void influx_query(struct exchange *exchange);
void metrics_answer(struct exchange *exchange);

#endif
