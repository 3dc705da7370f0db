/* Turns the data points of a request into the series that Prometheus would store for them. */
#ifndef TOOLS_SERVER_ROUTES_OTLP_POINTS_H
#define TOOLS_SERVER_ROUTES_OTLP_POINTS_H

#include "tools/server/http/memory_budget.h"
#include "tools/server/ingest/parser_context.h"

#include <otlp.pb-c.h>

/* Of a request's data points. The first point that each adds to the batch is a ROLE_SAMPLE. */
struct otlp_tally {
    uint64_t taken, rejected, exemplars;
    struct problem first_fault; /* may be of something that is no data point; empty if there is none */
};

/* Adds the valid ones to the batch. Or it answers, and returns false. */
bool otlp_points_add(struct memory_budget *budget, struct parser_context *parser, const Otlp__Export *request,
                     struct otlp_tally *tally);

#endif
