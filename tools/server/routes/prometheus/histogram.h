/* Stores a native histogram as NAME_count, NAME_sum and a NAME_bucket for each range. A bucket counts only its own
 * range, so a missing one stands for 0, and the buckets of any histograms can be summed by their ranges. */
#ifndef TOOLS_SERVER_ROUTES_PROMETHEUS_HISTOGRAM_H
#define TOOLS_SERVER_ROUTES_PROMETHEUS_HISTOGRAM_H

#include "tools/import/formats/lines/memo.h"
#include "tools/import/parsed_batch.h"
#include "tools/server/http/memory_budget.h"

#include <wire.pb-c.h>

/* Set the first two fields and zero the rest. */
struct histogram_writer {
    struct memory_budget *budget;
    struct parsed_batch *batch;

    /* Of the histogram at hand. */
    uint32_t own_tag, count_metric, sum_metric, bucket_metric;
    struct buffer tag; /* of a bucket, with one byte where its range goes */
    size_t range_at;

    struct buffer name, labels, texts, buckets, ranges, earlier;
    size_t most_sent; /* buckets of one histogram, so far */
};

/* Adds the points of one sample. `key` identifies the histogram, and `names` has the batch's numbers for its tag and
 * metric. For an invalid sample it adds nothing, and sets `fault` to what is wrong. */
bool histogram_write(struct histogram_writer *writer, struct slice key, const struct memo_entry *names,
                     const Wire__Histogram *histogram, int64_t time, const char **fault);

void histogram_writer_free(struct histogram_writer *writer);

#endif
