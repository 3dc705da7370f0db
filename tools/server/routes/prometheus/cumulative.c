/* Gathers the points of stored buckets, finds the bounds that suit them all, and sums each sample up to each bound. */
#include "tools/server/routes/prometheus/cumulative.h"

#include "tools/server/routes/prometheus/snappy_body.h"
#include "tools/text/number.h"

#include <math.h>
#include <stdlib.h>

struct point {
    struct stored_bucket bucket;
    int64_t time;
    double count;
};

struct bound {
    double value;
    int64_t change; /* 1 if a bucket with observations begins here, and -1 if one ends */
};

/* The points of one histogram at one time, of which those before `next` are summed. */
struct sample {
    const struct point *next, *end;
    double sum; /* the stale marker, if the histogram has ended */
};

/* A point takes this much memory at most, with its bounds and its sample, as buffers grow by doubling. */
#define GATHERED_POINT_BYTES (2 * (sizeof(struct point) + 2 * sizeof(struct bound) + sizeof(struct sample)))

/* Reads a tag into the labels, and gives its range. It is NULL unless the tag has a range and no bound. */
static struct label *range_label_find(struct cumulative *cumulative, const char *tag)
{
    struct label *range = NULL;

    cumulative->tag.failed |= !label_set_read(slice_of(tag), &cumulative->labels, &cumulative->texts);
    for (size_t i = 0; i < cumulative->labels.length / sizeof *range; i++) {
        struct label *label = (struct label *)cumulative->labels.bytes + i;
        if (slices_are_equal(label->name, slice_of(BOUND_LABEL)))
            return NULL;
        range = slices_are_equal(label->name, slice_of(RANGE_LABEL)) ? label : range;
    }
    return range;
}

/* Numbers a bucket's tag with a bound in place of its range, or with neither if the bound is empty. */
static bool tag_number(struct cumulative *cumulative, const char *stored, struct slice bound, uint32_t *number)
{
    struct label *range = range_label_find(cumulative, stored);
    struct buffer *tag = &cumulative->tag;
    size_t before = cumulative->tags.bytes;

    tag->length = 0;
    if (range) {
        *range = (struct label){slice_of(BOUND_LABEL), bound};
        label_set_write(tag, (struct label *)cumulative->labels.bytes, cumulative->labels.length / sizeof *range);
    }
    if (tag->failed || !name_index_add(&cumulative->tags, (struct slice){tag->bytes, tag->length}, number))
        return budget_fail(cumulative->response->budget);
    return budget_take(cumulative->response->budget, cumulative->tags.bytes - before);
}

/* The library may give a name at another address later. */
static bool metrics_are_equal(const struct stored_bucket *a, const struct stored_bucket *b)
{
    return a->metric == b->metric || strcmp(a->metric, b->metric) == 0;
}

bool cumulative_recognise(struct cumulative *cumulative, const char *tag, const char *metric,
                          struct stored_bucket *bucket)
{
    const struct label *range = strstr(tag, RANGE_LABEL "=") ? range_label_find(cumulative, tag) : NULL;

    *bucket = (struct stored_bucket){.metric = metric};
    if (!range || !bucket_range_parse(range->value, &bucket->range))
        return !cumulative->tag.failed || budget_fail(cumulative->response->budget);
    bucket->tag = tag;
    return tag_number(cumulative, tag, slice_of(""), &bucket->histogram);
}

bool cumulative_add_points(struct cumulative *cumulative, const struct stored_bucket *bucket, const int64_t *times,
                           const double *values, size_t count)
{
    if (!budget_take(cumulative->response->budget, count * GATHERED_POINT_BYTES))
        return false;
    /* The 0 that begins a bucket, a nanosecond early, belongs to no sample. */
    for (size_t i = 0; i < count; i++)
        if (times[i] % NANOSECONDS_PER_MILLISECOND == 0)
            buffer_add(&cumulative->points, &(struct point){*bucket, times[i], values[i]}, sizeof(struct point));
    return !cumulative->points.failed || budget_fail(cumulative->response->budget);
}

#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static int points_compare(const void *left, const void *right)
{
    const struct point *a = left, *b = right;

    if (!metrics_are_equal(&a->bucket, &b->bucket))
        return strcmp(a->bucket.metric, b->bucket.metric);
    if (a->bucket.histogram != b->bucket.histogram)
        return ORDER(a->bucket.histogram, b->bucket.histogram);
    return a->time != b->time ? ORDER(a->time, b->time) : bucket_ranges_compare(a, b);
}

static int bounds_compare(const void *left, const void *right)
{
    return ORDER(((const struct bound *)left)->value, ((const struct bound *)right)->value);
}

/* Lists the bounds of a metric's points, but none that lies inside a bucket with observations, whose count up to there
 * is not known. Histograms of several schemas thus get the coarsest, as they do in Prometheus. */
static size_t bounds_list(struct buffer *list, const struct point *first, const struct point *end)
{
    list->length = 0;
    buffer_add(list, &(struct bound){INFINITY, 0}, sizeof(struct bound));
    for (const struct point *point = first; point < end; point++) {
        const struct bucket_range range = point->bucket.range;
        int64_t reaches = point->count > 0 && range.lower < range.upper;
        /* A lower bound is needed too, or a quantile would be interpolated across the empty buckets below it. */
        if (!is_stale_marker(point->count))
            buffer_add(list, (struct bound[]){{range.lower, reaches}, {range.upper, -reaches}},
                       2 * sizeof(struct bound));
    }

    struct bound *bounds = (struct bound *)list->bytes;
    size_t count = list->failed ? 0 : list->length / sizeof *bounds, kept = 0;
    int64_t across = 0;
    if (count > 0)
        qsort(bounds, count, sizeof *bounds, bounds_compare);
    for (size_t i = 0; i < count;) {
        double value = bounds[i].value;
        int64_t beginning = 0;
        for (; i < count && bounds[i].value == value; i++)
            *(bounds[i].change > 0 ? &beginning : &across) += bounds[i].change;
        if (across == 0 && value > -INFINITY)
            bounds[kept++].value = value;
        across += beginning;
    }
    return kept;
}

/* Lists the samples of the histogram that begins at `first`, and returns where it ends. */
static const struct point *samples_list(struct buffer *list, const struct point *first, const struct point *end)
{
    const struct point *point = first;

    list->length = 0;
    while (point < end && point->bucket.histogram == first->bucket.histogram) {
        struct sample sample = {point, point, number_of_bits(STALE_MARKER_BITS)};
        for (; point < end && point->bucket.histogram == first->bucket.histogram && point->time == sample.next->time;
             point++)
            sample.sum = is_stale_marker(point->count) ? sample.sum : 0;
        sample.end = point;
        buffer_add(list, &sample, sizeof sample);
    }
    return point;
}

/* Bounds must come in ascending order. */
static bool series_add(struct cumulative *cumulative, struct matchers *matchers, const struct stored_bucket *bucket,
                       double bound)
{
    struct read_response *response = cumulative->response;
    struct sample *samples = (struct sample *)cumulative->samples.bytes;
    uint32_t number = 0;
    bool wanted = false;

    cumulative->bound.length = 0;
    bound_format(&cumulative->bound, bound);
    if (!tag_number(cumulative, bucket->tag, slice_of(buffer_text(&cumulative->bound)), &number))
        return false;

    const char *tag = name_index_at(&cumulative->tags, number).bytes;
    if (cumulative->bound.failed || cumulative->samples.failed ||
        !naming_show(response->naming, tag, bucket->metric, true))
        return budget_fail(response->budget);
    bool going = matchers_try(matchers, response->naming, ON_LABELS, &wanted) &&
                 (!wanted || read_response_begin_series(response, tag, bucket->metric));
    for (size_t i = 0; going && wanted && i < cumulative->samples.length / sizeof *samples; i++) {
        struct sample *sample = &samples[i];
        for (; sample->next < sample->end && sample->next->bucket.range.upper <= bound; sample->next++)
            if (!is_stale_marker(sample->next->count))
                sample->sum += sample->next->count;
        going = read_response_add_points(response, &sample->end[-1].time, &sample->sum, 1);
    }
    return going;
}

bool cumulative_end_query(struct cumulative *cumulative, struct matchers *matchers)
{
    size_t count = cumulative->points.length / sizeof(struct point);
    bool going = true;

    if (count == 0)
        return true;
    qsort(cumulative->points.bytes, count, sizeof(struct point), points_compare);

    const struct point *point = (const struct point *)cumulative->points.bytes, *end = point + count;
    while (going && point < end) {
        const struct point *metric_end = point;
        while (metric_end < end && metrics_are_equal(&metric_end->bucket, &point->bucket))
            metric_end++;

        size_t bound_count = bounds_list(&cumulative->bounds, point, metric_end);
        going = !cumulative->bounds.failed || budget_fail(cumulative->response->budget);
        while (going && point < metric_end) {
            const struct stored_bucket *bucket = &point->bucket;
            point = samples_list(&cumulative->samples, point, metric_end);
            for (size_t i = 0; going && i < bound_count; i++)
                going =
                    series_add(cumulative, matchers, bucket, ((const struct bound *)cumulative->bounds.bytes)[i].value);
        }
    }
    cumulative->points.length = 0;
    return going;
}

void cumulative_free(struct cumulative *cumulative)
{
    struct buffer *buffers[] = {&cumulative->points, &cumulative->bounds, &cumulative->samples, &cumulative->labels,
                                &cumulative->texts,  &cumulative->tag,    &cumulative->bound};

    for (size_t i = 0; i < sizeof buffers / sizeof(struct buffer *); i++)
        buffer_free(buffers[i]);
    name_index_free(&cumulative->tags);
}
