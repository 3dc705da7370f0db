/* Creates the state that routes share, and starts the HTTP daemon with the route table. */
#include "tools/server/server.h"

#include "tools/server/ingest/ingest.h"
#include "tools/server/routes/operations/active_series.h"
#include "tools/server/routes/prometheus/bucket_index.h"
#include "tools/server/routes/routes.h"

#include <stdlib.h>
#include <unistd.h>

struct server {
    struct services services;
    struct http_daemon *daemon;
};

/* Ids and names last only as long as the request that was given them, so the names that upkeep removes leave memory. */
static uint64_t names_hold(struct services *services)
{
    return tsdb_hold_names(services->db);
}

static void names_release(struct services *services, uint64_t period)
{
    tsdb_release_names(services->db, period);
}

struct server *server_start(const struct server_settings *settings)
{
    struct server *server = calloc(1, sizeof *server);

    if (server)
        server->services =
            (struct services){.db = settings->db,
                              .path = settings->path,
                              .gpu = settings->gpu,
                              .ingest = ingest_create(settings->db, settings->threads, settings->http.log),
                              .active_series = active_series_create(settings->db),
                              .buckets = bucket_index_create(),
                              .lookback = settings->lookback,
                              .threads = settings->threads};
    if (server && server->services.ingest && server->services.active_series && server->services.buckets)
        server->daemon = http_daemon_start(&settings->http, route_table, &server->services,
                                           (struct service_hooks){names_hold, names_release});
    if (server && server->daemon)
        return server;
    close(settings->http.listener);
    if (server)
        server_stop(server);
    return NULL;
}

void server_set_tokens(struct server *server, const struct tokens *tokens)
{
    http_daemon_set_tokens(server->daemon, tokens);
}

void server_stop(struct server *server)
{
    if (server->daemon)
        http_daemon_stop(server->daemon);
    ingest_free(server->services.ingest);
    active_series_free(server->services.active_series);
    bucket_index_free(server->services.buckets);
    free(server);
}
