/* The server that `tsdb-cli serve` runs. It joins three parts:
 *
 *     http/    connections, limits, tokens and bodies; it knows no route and no database
 *     ingest/  parser contexts, and the group commit that all write protocols share
 *     routes/  a folder or a file for each protocol, and the table of paths
 */
#ifndef TOOLS_SERVER_SERVER_H
#define TOOLS_SERVER_SERVER_H

#include "tools/server/http/daemon.h"

#include <tsdb.h>

/* Whatever the settings point to must outlast the server. */
struct server_settings {
    struct http_settings http;
    tsdb_db *db;
    const char *path; /* of its folder */
    const char *gpu;  /* the name of the one in use, or NULL */
    unsigned threads; /* that parse at once, or format one answer */
    int64_t lookback; /* of a PromQL query that names none; 0 for the library's */
};

/* Returns NULL if memory or threads run out. */
struct server *server_start(const struct server_settings *settings);

/* Replaces those of the settings. Requests that have been let in go on. */
void server_set_tokens(struct server *server, const struct tokens *tokens);

/* Takes no new request, answers those that it has taken, and frees the server. */
void server_stop(struct server *server);

#endif
