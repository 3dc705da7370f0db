/* Writes points as Prometheus's API has them, such as [1700000000.500,"1.5"]. */
#ifndef TOOLS_SERVER_ROUTES_PROMETHEUS_API_POINTS_JSON_H
#define TOOLS_SERVER_ROUTES_PROMETHEUS_API_POINTS_JSON_H

#include "tools/text/buffer.h"

#include <tsdb.h>

/* The times of a query's steps as text. They never change, so threads share them. */
struct stamps;

/* Returns NULL if memory runs out. The caller frees them. */
struct stamps *stamps_make(const tsdb_promql_request *request);

/* Adds points with commas between them. */
void points_add(const struct stamps *stamps, const int64_t *times, const double *values, size_t count,
                struct buffer *out);

/* Adds a point whose value is a string. */
void string_point_add(int64_t time, const char *text, struct buffer *out);

#endif
