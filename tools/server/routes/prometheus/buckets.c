/* Spreads a histogram's spans, finds each bucket's range, and spells ranges. */
#include "tools/server/routes/prometheus/buckets.h"

#include "tools/text/number.h"

#include <float.h>
#include <math.h>

/* With schema n, bucket i ends at 2^(i / 2^n). Prometheus makes those from -4 to 8, and reserves these. */
#define SCHEMA_LEAST (-9)
#define SCHEMA_MOST 52
/* The histogram lists its bounds, and has only positive spans. */
#define SCHEMA_CUSTOM (-53)

#define RANGE_DIVIDER "..."
/* Counts that are floats add up only to about this share of their total. */
#define COUNT_TOLERANCE 1e-9

/* The negative buckets, or the positive ones. */
struct side {
    Wire__Span *const *spans;
    const int64_t *deltas;
    const double *counts;
    size_t span_count, delta_count, count_count;
};

struct sparse_bucket {
    int64_t index;
    double count;
};

/* Adds a struct sparse_bucket for each, by ascending index. */
static const char *side_spread(struct side side, struct buffer *out)
{
    size_t total = 0, at = 0;
    int64_t index = 0, whole = 0;

    for (size_t i = 0; i < side.span_count; i++)
        total += side.spans[i]->length;
    if (total != side.delta_count + side.count_count || (side.delta_count > 0 && side.count_count > 0))
        return "spans that do not match its buckets";
    for (size_t i = 0; i < side.span_count; i++) {
        if (i > 0 && side.spans[i]->offset < 0)
            return "spans that overlap";
        index += side.spans[i]->offset;
        for (size_t end = at + side.spans[i]->length; at < end; at++) {
            bool overflows = side.delta_count > 0 && __builtin_add_overflow(whole, side.deltas[at], &whole);
            struct sparse_bucket bucket = {index++, side.delta_count > 0 ? (double)whole : side.counts[at]};
            if (overflows || bucket.count < 0)
                return "a bucket whose count is negative";
            buffer_add(out, &bucket, sizeof bucket);
        }
    }
    return NULL;
}

/* A bucket that ends within the last one joins it. The zero bucket may cover its neighbours, and the bounds of very
 * small or large buckets round to the same double. */
static void bucket_add(struct buffer *buckets, double lower, double upper, double count)
{
    struct bucket *last = buckets->length > 0 ? (struct bucket *)(buckets->bytes + buckets->length) - 1 : NULL;
    const struct bucket bucket = {{lower == 0 ? 0 : lower, upper == 0 ? 0 : upper}, count};

    if (last && upper <= last->range.upper)
        last->count += count;
    else
        buffer_add(buckets, &bucket, sizeof bucket);
}

/* The last bucket of finite numbers would end just beyond the greatest, and the one after it counts infinities. */
static double exponential_bound(int64_t index, int32_t schema)
{
    double exponent = ldexp((double)index, -schema);

    return exponent == DBL_MAX_EXP ? DBL_MAX : exp2(exponent);
}

/* The first `negatives` of the sparse buckets are the negative ones. */
static const char *exponential_list(const Wire__Histogram *histogram, const struct sparse_bucket *sparse,
                                    size_t negatives, size_t count, struct buffer *buckets)
{
    double zero = histogram->zero_threshold;
    double zero_count = histogram->has_zero_count ? histogram->zero_count : (double)histogram->whole_zero_count;
    int32_t schema = histogram->schema;

    if (schema < SCHEMA_LEAST || schema > SCHEMA_MOST)
        return "an unknown schema";
    if (!(zero >= 0) || zero_count < 0)
        return "a zero bucket whose width or count is negative";
    for (size_t i = negatives; i-- > 0;)
        bucket_add(buckets, -fmax(exponential_bound(sparse[i].index, schema), zero),
                   -fmax(exponential_bound(sparse[i].index - 1, schema), zero), sparse[i].count);
    bucket_add(buckets, negatives > 0 ? -zero : 0, zero, zero_count);
    for (size_t i = negatives; i < count; i++)
        bucket_add(buckets, fmax(exponential_bound(sparse[i].index - 1, schema), zero),
                   exponential_bound(sparse[i].index, schema), sparse[i].count);
    return NULL;
}

/* Every bound gets its bucket, as in the classic histogram that this one stands for. */
static const char *custom_list(const Wire__Histogram *histogram, const struct sparse_bucket *sparse, size_t negatives,
                               size_t count, struct buffer *buckets)
{
    const double *bounds = histogram->custom_bounds;
    int64_t bound_count = (int64_t)histogram->n_custom_bounds;
    size_t at = 0;

    if (negatives > 0 || (count > 0 && (sparse[0].index < 0 || sparse[count - 1].index > bound_count)))
        return "buckets beyond its custom bounds";
    for (int64_t i = 0; i <= bound_count; i++) {
        double lower = i > 0 ? bounds[i - 1] : -INFINITY, upper = i < bound_count ? bounds[i] : INFINITY;
        if (isnan(upper) || (i > 0 && i < bound_count && upper <= lower))
            return "custom bounds that do not ascend";
        bucket_add(buckets, lower, upper, at < count && sparse[at].index == i ? sparse[at++].count : 0);
    }
    return NULL;
}

/* Observations of NaN are in the count, but in no bucket. A classic histogram has them in its last. */
static void remainder_add(struct buffer *buckets, double count)
{
    double rest = count;

    for (size_t i = 0; i < buckets->length / sizeof(struct bucket); i++)
        rest -= ((const struct bucket *)buckets->bytes)[i].count;
    if (rest > COUNT_TOLERANCE * fabs(count))
        bucket_add(buckets, INFINITY, INFINITY, rest);
}

const char *buckets_list(const Wire__Histogram *histogram, struct buffer *buckets)
{
    const Wire__Histogram *h = histogram;
    const struct side negative = {h->negative_spans,   h->negative_deltas,   h->negative_counts,
                                  h->n_negative_spans, h->n_negative_deltas, h->n_negative_counts};
    const struct side positive = {h->positive_spans,   h->positive_deltas,   h->positive_counts,
                                  h->n_positive_spans, h->n_positive_deltas, h->n_positive_counts};
    struct buffer sparse = {0};

    buckets->length = 0;

    const char *fault = side_spread(negative, &sparse);
    size_t negatives = sparse.length / sizeof(struct sparse_bucket);
    if (!fault)
        fault = side_spread(positive, &sparse);
    buckets->failed |= sparse.failed;
    if (!fault && !buckets->failed)
        fault = (h->schema == SCHEMA_CUSTOM ? custom_list : exponential_list)(
            h, (const struct sparse_bucket *)sparse.bytes, negatives, sparse.length / sizeof(struct sparse_bucket),
            buckets);
    remainder_add(buckets, histogram_count(h));
    buffer_free(&sparse);
    return fault;
}

void bound_format(struct buffer *out, double bound)
{
    char text[NUMBER_TEXT_BYTES];

    if (isinf(bound))
        buffer_add_text(out, bound > 0 ? "+Inf" : "-Inf");
    else
        buffer_add(out, text, number_format(bound, text));
}

void bucket_range_format(struct buffer *out, struct bucket_range range)
{
    bound_format(out, range.lower);
    buffer_add_text(out, RANGE_DIVIDER);
    bound_format(out, range.upper);
}

bool bucket_range_parse(struct slice text, struct bucket_range *range)
{
    const char *divider = memmem(text.bytes, text.length, RANGE_DIVIDER, strlen(RANGE_DIVIDER));
    struct slice lower = {text.bytes, divider ? (size_t)(divider - text.bytes) : 0};

    return divider && !number_fault(number_parse(lower, &range->lower)) &&
           !number_fault(number_parse(slice_from(text, lower.length + strlen(RANGE_DIVIDER)), &range->upper)) &&
           range->lower <= range->upper;
}

int bucket_ranges_compare(const void *left, const void *right)
{
    const struct bucket_range *a = left, *b = right;

    return a->upper != b->upper ? (a->upper > b->upper) - (a->upper < b->upper)
                                : (a->lower > b->lower) - (a->lower < b->lower);
}
