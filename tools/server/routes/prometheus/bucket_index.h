/* Remembers the ranges that each native histogram last had. A sample lists only the buckets that it has, and a stale
 * marker none, so this is what tells which series of buckets have ended. Any thread may use it. */
#ifndef TOOLS_SERVER_ROUTES_PROMETHEUS_BUCKET_INDEX_H
#define TOOLS_SERVER_ROUTES_PROMETHEUS_BUCKET_INDEX_H

#include "tools/text/buffer.h"

#include <stdint.h>

struct bucket_index;

/* NULL if memory runs out. */
struct bucket_index *bucket_index_create(void);

/* Whether the histogram is remembered, and has not ended. */
bool bucket_index_has(struct bucket_index *index, struct slice key);

/* Notes a histogram's ranges, an array of struct bucket_range. If it remembers those of an earlier time, it adds them
 * to `earlier` and returns true. */
bool bucket_index_swap(struct bucket_index *index, struct slice key, int64_t time, struct slice ranges,
                       struct buffer *earlier);

/* NULL is allowed. */
void bucket_index_free(struct bucket_index *index);

#endif
