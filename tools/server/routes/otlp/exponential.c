/* Gives each bucket that has observations a span of its own. */
#include "tools/server/routes/otlp/exponential.h"

#include <sys/param.h>

/* Prometheus's finest, whose bounds are 0.27% apart. An SDK starts at 20 and lowers its scale as observations spread,
 * which would replace all the buckets' series a dozen times more. */
#define SCALE_MOST 8

/* An index has 33 bits at most. */
#define SHIFT_MOST 33

struct side {
    Wire__Span **spans;
    double *counts;
    size_t count;
};

/* OpenTelemetry numbers a bucket by its lower bound, and Prometheus by its upper. An index is cut to the 32 bits that a
 * span has, since at this scale all buckets beyond 19 bits have the same bounds. */
static int32_t index_of(int64_t sent, int shift)
{
    return (int32_t)MIN(MAX((sent >> shift) + 1, INT32_MIN / 2), INT32_MAX / 2);
}

static bool side_convert(struct arena *arena, const Otlp__Buckets *buckets, int shift, struct side *side)
{
    size_t sent = buckets ? buckets->n_bucket_counts : 0;
    Wire__Span *spans = arena_allocate(arena, sent * sizeof *spans);
    int32_t end = 0;

    *side = (struct side){.spans = (Wire__Span **)arena_allocate(arena, sent * sizeof(Wire__Span *)),
                          .counts = arena_allocate(arena, sent * sizeof *side->counts)};
    if (!spans || !side->spans || !side->counts)
        return false;
    for (size_t i = 0; i < sent; i++) {
        int32_t index = index_of(buckets->offset + (int64_t)i, shift);

        if (buckets->bucket_counts[i] == 0)
            continue;
        if (side->count == 0 || index >= end) {
            spans[side->count] = (Wire__Span){.offset = index - end, .length = 1};
            side->spans[side->count] = &spans[side->count];
            side->counts[side->count++] = 0;
            end = index + 1;
        }
        side->counts[side->count - 1] += (double)buckets->bucket_counts[i];
    }
    return true;
}

bool exponential_convert(struct arena *arena, const Otlp__ExponentialPoint *point, Wire__Histogram *histogram)
{
    int32_t schema = MIN(point->scale, SCALE_MOST);
    int shift = MIN(point->scale - schema, SHIFT_MOST);
    struct side negative, positive;

    if (!side_convert(arena, point->negative, shift, &negative) ||
        !side_convert(arena, point->positive, shift, &positive))
        return false;
    *histogram = (Wire__Histogram){.whole_count = point->count,
                                   .schema = schema,
                                   .zero_threshold = point->zero_threshold,
                                   .whole_zero_count = point->zero_count,
                                   .n_negative_spans = negative.count,
                                   .negative_spans = negative.spans,
                                   .n_negative_counts = negative.count,
                                   .negative_counts = negative.counts,
                                   .n_positive_spans = positive.count,
                                   .positive_spans = positive.spans,
                                   .n_positive_counts = positive.count,
                                   .positive_counts = positive.counts};
    return true;
}
