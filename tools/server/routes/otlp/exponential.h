/* Turns OpenTelemetry's exponential histograms into Prometheus's native ones. */
#ifndef TOOLS_SERVER_ROUTES_OTLP_EXPONENTIAL_H
#define TOOLS_SERVER_ROUTES_OTLP_EXPONENTIAL_H

#include "tools/server/routes/prometheus/arena.h"

#include <otlp.pb-c.h>
#include <wire.pb-c.h>

/* Fills in all but the sum and the time, with arrays from the arena. Or it answers, and returns false. */
bool exponential_convert(struct arena *arena, const Otlp__ExponentialPoint *point, Wire__Histogram *histogram);

#endif
