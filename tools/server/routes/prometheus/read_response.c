/* Writes the answer to a read. protobuf-c would need a struct for each sample, three times the sample's size here.
 *
 *     answer  1: result, repeated
 *     result  1: series, repeated
 *     series  1: label, repeated   2: sample, repeated
 *     label   1: name              2: value
 *     sample  1: double            2: milliseconds, as a varint
 */
#include "tools/server/routes/prometheus/read_response.h"

#include "tools/server/routes/prometheus/protobuf_writer.h"
#include "tools/server/routes/prometheus/snappy_body.h"
#include "tools/text/number.h"

#include <endian.h>
#include <stdlib.h>

/* Three keys, a length, the value and the time. */
#define SAMPLE_BYTES_MAX (4 + sizeof(double) + VARINT_BYTES_MAX)
/* What is gathered is copied into the message, and is freed before that is compressed. */
#define COPIES 2

/* ---- Gathering --------------------------------------------------------------------------------------------------- */

static bool labels_keep(struct read_response *response, struct read_series *series, bool with_origin)
{
    if (!naming_show(response->naming, series->tag, series->metric, with_origin))
        return budget_fail(response->budget);
    series->labels = response->labels.length;
    naming_add_key(response->naming, &response->labels);
    series->label_bytes = response->labels.length - series->labels;
    return response->labels.failed ? budget_fail(response->budget)
                                   : budget_take(response->budget, COPIES * (sizeof *series + series->label_bytes));
}

bool read_response_begin_series(struct read_response *response, const char *tag, const char *metric)
{
    struct read_series series = {.tag = tag, .metric = metric, .samples = response->samples.length};

    if (!labels_keep(response, &series, false))
        return false;
    buffer_add(&response->series, &series, sizeof series);
    response->last_millisecond = INT64_MIN; /* which no time falls in */
    return !response->series.failed || budget_fail(response->budget);
}

static size_t sample_put(char *out, int64_t millisecond, const double *value)
{
    uint64_t bits;
    size_t length = 2;

    memcpy(&bits, value, sizeof bits);
    bits = htole64(bits);
    out[length++] = FIRST_DOUBLE;
    memcpy(out + length, &bits, sizeof bits);
    length += sizeof bits;
    out[length++] = SECOND_VARINT;
    length += varint_put(out + length, (uint64_t)millisecond);
    out[0] = SECOND_BYTES;
    out[1] = (char)(length - 2);
    return length;
}

bool read_response_add_points(struct read_response *response, const int64_t *times, const double *values, size_t count)
{
    struct buffer *out = &response->samples;
    size_t before = out->length, series_count;

    if (!buffer_reserve(out, count * SAMPLE_BYTES_MAX))
        return budget_fail(response->budget);
    for (size_t i = 0; i < count; i++) {
        int64_t millisecond = millisecond_of(times[i]);
        if (millisecond != response->last_millisecond)
            response->last_sample = out->length;
        response->last_millisecond = millisecond;
        out->length = response->last_sample + sample_put(out->bytes + response->last_sample, millisecond, &values[i]);
    }

    struct read_series *series = read_response_series(response, &series_count);
    series[series_count - 1].sample_bytes += out->length - before;
    return budget_take(response->budget, COPIES * (out->length - before));
}

/* ---- Packing ----------------------------------------------------------------------------------------------------- */

static int series_order(const void *left, const void *right, void *labels)
{
    const struct read_series *a = left, *b = right;
    int order = memcmp((char *)labels + a->labels, (char *)labels + b->labels,
                       a->label_bytes < b->label_bytes ? a->label_bytes : b->label_bytes);

    return order != 0 ? order : (a->label_bytes > b->label_bytes) - (a->label_bytes < b->label_bytes);
}

static int series_order_fully(const void *left, const void *right, void *labels)
{
    const struct read_series *a = left, *b = right;
    int order = series_order(a, b, labels);

    order = order != 0 ? order : strcmp(a->metric, b->metric);
    return order != 0 ? order : strcmp(a->tag, b->tag);
}

size_t read_response_get_sample(const char *sample, int64_t *millisecond, uint64_t *bits)
{
    const char *byte = sample + 4 + sizeof(double), *end = sample + 2 + sample[1];
    uint64_t time = 0;

    memcpy(bits, sample + 3, sizeof *bits);
    *bits = le64toh(*bits);
    for (unsigned shift = 0; byte < end; shift += 7)
        time |= (uint64_t)(*byte++ & 0x7f) << shift;
    *millisecond = (int64_t)time;
    return (size_t)(end - sample);
}

/* A time that is taken by a stale marker counts as just after the same time with a value. */
static int64_t sample_rank(const char *sample)
{
    int64_t millisecond;
    uint64_t bits;

    read_response_get_sample(sample, &millisecond, &bits);
    return 2 * millisecond + (bits == STALE_MARKER_BITS);
}

/* A histogram that was sent both as classic and as native gives some series twice. This joins their samples. */
static bool series_join(struct read_response *response, struct read_series *one, const struct read_series *other)
{
    struct buffer *out = &response->samples;
    size_t bytes = one->sample_bytes + other->sample_bytes, start = out->length;

    if (!budget_take(response->budget, bytes) || !buffer_reserve(out, bytes))
        return budget_fail(response->budget);

    const char *a = out->bytes + one->samples, *a_end = a + one->sample_bytes;
    const char *b = out->bytes + other->samples, *b_end = b + other->sample_bytes;
    for (int64_t last = INT64_MIN; a < a_end || b < b_end;) {
        const char **next = b == b_end || (a < a_end && sample_rank(a) <= sample_rank(b)) ? &a : &b;
        size_t size = 2 + (size_t)(*next)[1];
        if (sample_rank(*next) >> 1 != last)
            buffer_add(out, *next, size);
        last = sample_rank(*next) >> 1;
        *next += size;
    }
    one->samples = start;
    one->sample_bytes = out->length - start;
    return true;
}

/* Prometheus would blend series with the same labels into one, so those get their origins. */
bool read_response_sort(struct read_response *response)
{
    bool going = true, relabelled = false;
    size_t listed, count = 1;
    struct read_series *series = read_response_series(response, &listed);

    if (listed <= 1)
        return true;
    qsort_r(series, listed, sizeof *series, series_order_fully, response->labels.bytes);
    for (size_t i = 1; going && i < listed; i++) {
        if (series_order_fully(&series[count - 1], &series[i], response->labels.bytes) == 0)
            going = series_join(response, &series[count - 1], &series[i]);
        else
            series[count++] = series[i];
    }
    response->series.length = count * sizeof *series;
    for (size_t first = 0, end = 1; going && first < count; first = end++) {
        while (end < count && series_order(&series[first], &series[end], response->labels.bytes) == 0)
            end++;
        for (size_t i = first; going && end - first > 1 && i < end; i++) {
            going = labels_keep(response, &series[i], true);
            relabelled = true;
        }
    }
    if (going && relabelled)
        qsort_r(series, count, sizeof *series, series_order, response->labels.bytes);
    return going;
}

size_t read_response_pack_labels(const struct read_response *response, const struct read_series *series,
                                 struct buffer *out)
{
    const char *at = response->labels.bytes + series->labels, *end = at + series->label_bytes;
    size_t size = 0;

    while (at < end) {
        struct slice name = slice_of(at), value = slice_of(at + name.length + 1);
        size_t label = field_size(name.length) + field_size(value.length);

        at = value.bytes + value.length + 1;
        size += field_size(label);
        if (out) {
            field_begin(out, FIRST_BYTES, label);
            field_add(out, FIRST_BYTES, name);
            field_add(out, SECOND_BYTES, value);
        }
    }
    return size;
}

void read_response_forget_query(struct read_response *response)
{
    buffer_free(&response->series);
    buffer_free(&response->labels);
    buffer_free(&response->samples);
}

bool read_response_end_query(struct read_response *response)
{
    if (!read_response_sort(response))
        return false;

    size_t count, size = 0;
    const struct read_series *series = read_response_series(response, &count);
    for (size_t i = 0; i < count; i++)
        size += field_size(read_response_pack_labels(response, &series[i], NULL) + series[i].sample_bytes);
    if (!buffer_reserve(&response->message, field_size(size)))
        return budget_fail(response->budget);
    field_begin(&response->message, FIRST_BYTES, size);
    for (size_t i = 0; i < count; i++) {
        field_begin(&response->message, FIRST_BYTES,
                    read_response_pack_labels(response, &series[i], NULL) + series[i].sample_bytes);
        read_response_pack_labels(response, &series[i], &response->message);
        buffer_add(&response->message, response->samples.bytes + series[i].samples, series[i].sample_bytes);
    }
    read_response_forget_query(response);
    return true;
}

void read_response_send(struct read_response *response)
{
    snappy_body_send(response->budget, (struct slice){buffer_text(&response->message), response->message.length});
}

void read_response_free(struct read_response *response)
{
    read_response_forget_query(response);
    buffer_free(&response->message);
}
