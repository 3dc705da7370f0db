/* The time and the device that a query took, which its answer gives as the header Server-Timing. */
#ifndef TOOLS_SERVER_ROUTES_QUERY_EFFORT_H
#define TOOLS_SERVER_ROUTES_QUERY_EFFORT_H

#include "tools/server/http/context.h"
#include "tools/text/clock.h"

#include <stdio.h>
#include <tsdb.h>

struct effort {
    double seconds;
    uint64_t cpu_jobs, gpu_jobs;
};

/* The thread that runs the query calls these two, before and after it. */
static inline struct effort effort_so_far(void)
{
    struct effort effort = {.seconds = clock_seconds()};

    tsdb_get_thread_jobs(&effort.cpu_jobs, &effort.gpu_jobs);
    return effort;
}

static inline struct effort effort_since(struct effort start)
{
    const struct effort now = effort_so_far();

    return (struct effort){now.seconds - start.seconds, now.cpu_jobs - start.cpu_jobs, now.gpu_jobs - start.gpu_jobs};
}

static inline void effort_header_add(struct http_context *http, struct effort effort)
{
    const char *device = effort.gpu_jobs == 0 ? "CPU" : effort.cpu_jobs == 0 ? "GPU" : "GPU and CPU";
    char value[sizeof "query;dur=;desc=\"GPU and CPU\"" + sizeof "18446744073709551615.999"];

    (void)snprintf(value, sizeof value, "query;dur=%.3f;desc=\"%s\"", effort.seconds * UNIT_S / UNIT_MS, device);
    http_add_header(http, "Server-Timing", value);
}

#endif
