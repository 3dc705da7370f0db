/* Runs VictoriaMetrics with its defaults, but for its address, its folder and a retention that covers the fleet. */
#include "tools/bench/peer_victoria.h"

#include <arpa/inet.h>
#include <stdlib.h>
#include <unistd.h>

#include "tools/bench/daemon.h"
#include "tools/bench/http_client.h"

/* VictoriaMetrics shows new series to queries only some time after a flush. The check waits at most this long. */
#define VISIBLE_SECONDS 30

/* VictoriaMetrics cannot report a port that the system chose, so this socket reserves one. The server can bind the same
 * port, because this socket does not listen. */
static int port_reserve(unsigned *port)
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int holder = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    if (holder < 0 || bind(holder, (struct sockaddr *)&address, sizeof address) != 0 ||
        setsockopt(holder, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        getsockname(holder, (struct sockaddr *)&address, &(socklen_t){sizeof address}) != 0)
        die("cannot find a free port");
    *port = ntohs(address.sin_port);
    return holder;
}

/* The sum over all series of a function of all their points; 0 if there are none. */
static double total_ask(struct client *client, const struct workload *fleet, const char *function)
{
    size_t scrapes = fleet_scrapes(fleet);

    const char *target =
        spelled("/api/v1/query?nocache=1&time=%lld&query=sum(%s(%%7Bdb=%%22fleet%%22%%7D%%5B%zus%%5D))",
                (long long)(fleet_time(scrapes) / 1000000000), function, (scrapes + 1) * SCRAPE_SECONDS);
    const char *pair = strstr(client_get(client, target), "\"value\":["), *value = pair ? strstr(pair, ",\"") : NULL;
    return value ? strtod(value + 2, NULL) : 0;
}

static void contents_verify(const struct workload *fleet, unsigned port)
{
    struct client client = {.port = port};
    struct truth truth = workload_total(fleet);

    for (unsigned waited = 0;; waited++) {
        client_get(&client, "/internal/force_flush");
        double count = total_ask(&client, fleet, "count_over_time");
        if (count == (double)truth.count)
            break;
        if (waited == VISIBLE_SECONDS)
            die("VictoriaMetrics holds %.0f points, not %llu", count, (unsigned long long)truth.count);
        (void)sleep(1);
    }
    if (!sum_agrees(total_ask(&client, fleet, "sum_over_time"), &truth, PEER_TOLERANCE))
        die("VictoriaMetrics has the wrong sum");
    client_close(&client);
}

struct delivery victoria_delivery(const struct workload *fleet, const struct bodies *bodies, unsigned connections)
{
    struct delivery delivery = {0};
    unsigned port;
    int holder = port_reserve(&port);

    if (daemon_start((const char *[]){"victoria-metrics", spelled("-httpListenAddr=127.0.0.1:%u", port),
                                      spelled("-storageDataPath=%s", scratch_make()), "-retentionPeriod=50y",
                                      "-loggerLevel=ERROR", "-search.maxQueryDuration=5m", NULL})) {
        struct client client = {.port = port};
        while (client_send(&client, "/health", NULL, false) == 0)
            daemon_await();
        client_close(&client);
        delivery = bodies_send(bodies, port, connections);
        contents_verify(fleet, port);
        daemon_stop();
    }
    (void)close(holder);
    scratch_remove();
    return delivery;
}
