/* Runs a thread for each connection, and times each body. */
#include "tools/bench/senders.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "codec_gpu/runtime/timing.h"
#include "tools/bench/daemon.h"
#include "tools/bench/http_client.h"

#define STATUS_STORED 204
#define STATUS_BUSY 503
/* A body that a busy server refuses is sent again after a second, so many times. */
#define MOST_RETRIES 30

struct sending {
    const struct bodies *bodies;
    unsigned port;
    double *seconds; /* for each body */
    atomic_size_t next;
    atomic_uint retries;
};

static void *sender_run(void *context)
{
    struct sending *sending = context;
    const struct bodies *bodies = sending->bodies;
    struct client client = {.port = sending->port};

    for (size_t index; (index = sending->next++) < bodies->count;) {
        double start = clock_seconds();
        for (int status, tries = 0; (status = client_send(&client, "/write?db=fleet", &bodies->items[index],
                                                          bodies->gzipped)) != STATUS_STORED;
             tries++) {
            if (status != STATUS_BUSY || tries == MOST_RETRIES)
                die("a write gave %d: %s", status, buffer_text(&client.answer));
            sending->retries++;
            (void)sleep(1);
        }
        sending->seconds[index] = clock_seconds() - start;
    }
    client_close(&client);
    return NULL;
}

struct delivery bodies_send(const struct bodies *bodies, unsigned port, unsigned connections)
{
    struct sending sending = {.bodies = bodies, .port = port, .seconds = must_allocate(bodies->count, sizeof(double))};
    pthread_t threads[CONNECTIONS_MAX];

    /* Before version 7.84, libcurl must not be started by several threads at once. */
    if (curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        die("cannot start libcurl");

    double cpu_start = daemon_cpu_seconds(), start = clock_seconds();

    for (unsigned i = 0; i < connections; i++) {
        if (pthread_create(&threads[i], NULL, sender_run, &sending) != 0)
            die("cannot start a thread");
    }
    for (unsigned i = 0; i < connections; i++)
        pthread_join(threads[i], NULL);

    struct delivery delivery = {.seconds = clock_seconds() - start, .retries = sending.retries};
    delivery.cpu_seconds = daemon_cpu_seconds() - cpu_start;
    (void)median_of(sending.seconds, bodies->count); /* which sorts them */
    delivery.p99_seconds = sending.seconds[bodies->count * 99 / 100];
    delivery.most_seconds = sending.seconds[bodies->count - 1];
    free(sending.seconds);
    return delivery;
}
