/* Writes the answer to a read. protobuf-c would need a struct for each sample, three times the sample's size here.
 *
 *     answer  1: result, repeated
 *     result  1: series, repeated
 *     series  1: label, repeated   2: sample, repeated
 *     label   1: name              2: value
 *     sample  1: double            2: milliseconds, as a varint
 */
#include "tools/server/prometheus/answer.h"

#include "tools/server/prometheus/envelope.h"

#include <endian.h>
#include <stdlib.h>

/* A field's key is its number times 8, plus its wire type. */
enum key { FIRST_DOUBLE = 1 * 8 + 1, FIRST_BYTES = 1 * 8 + 2, SECOND_VARINT = 2 * 8, SECOND_BYTES = 2 * 8 + 2 };

#define VARINT_BYTES_MAX 10
/* Three keys, a length, the value and the time. */
#define SAMPLE_BYTES_MAX (4 + sizeof(double) + VARINT_BYTES_MAX)
/* What is gathered is copied into the message, and is freed before that is compressed. */
#define COPIES 2

struct series {
    const char *tag, *metric;
    size_t labels, label_bytes; /* each name and value with a NUL, so that bytewise order is Prometheus's order */
    size_t samples, sample_bytes;
};

static size_t varint_put(char *out, uint64_t number)
{
    size_t length = 0;

    for (; number >= 0x80; number >>= 7)
        out[length++] = (char)(number | 0x80);
    out[length] = (char)number;
    return length + 1;
}

/* With its key and its length. */
static size_t field_size(size_t content)
{
    char digits[VARINT_BYTES_MAX];

    return 1 + varint_put(digits, content) + content;
}

static void field_begin(struct buffer *out, enum key key, size_t content)
{
    char head[1 + VARINT_BYTES_MAX] = {(char)key};

    buffer_add(out, head, 1 + varint_put(head + 1, content));
}

static struct series *series_list(const struct answer *answer, size_t *count)
{
    *count = answer->series.length / sizeof(struct series);
    return (struct series *)answer->series.bytes;
}

/* ---- Gathering --------------------------------------------------------------------------------------------------- */

static bool labels_keep(struct answer *answer, struct series *series, bool with_origin)
{
    size_t count;

    if (!naming_show(answer->naming, series->tag, series->metric, with_origin))
        return allowance_fail(answer->allowance);

    const struct label *labels = naming_labels(answer->naming, &count);
    series->labels = answer->labels.length;
    for (size_t i = 0; i < count; i++) {
        buffer_add(&answer->labels, labels[i].name.bytes, labels[i].name.length);
        buffer_add_byte(&answer->labels, '\0');
        buffer_add(&answer->labels, labels[i].value.bytes, labels[i].value.length);
        buffer_add_byte(&answer->labels, '\0');
    }
    series->label_bytes = answer->labels.length - series->labels;
    return answer->labels.failed ? allowance_fail(answer->allowance)
                                 : allowance_take(answer->allowance, COPIES * (sizeof *series + series->label_bytes));
}

bool answer_begin_series(struct answer *answer, const char *tag, const char *metric)
{
    struct series series = {.tag = tag, .metric = metric, .samples = answer->samples.length};

    if (!labels_keep(answer, &series, false))
        return false;
    buffer_add(&answer->series, &series, sizeof series);
    answer->last_millisecond = INT64_MIN; /* which no time falls in */
    return !answer->series.failed || allowance_fail(answer->allowance);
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

bool answer_add_points(struct answer *answer, const int64_t *times, const double *values, size_t count)
{
    struct buffer *out = &answer->samples;
    size_t before = out->length, series_count;

    if (!buffer_reserve(out, count * SAMPLE_BYTES_MAX))
        return allowance_fail(answer->allowance);
    for (size_t i = 0; i < count; i++) {
        int64_t millisecond = times[i] / NANOSECONDS_PER_MILLISECOND - (times[i] % NANOSECONDS_PER_MILLISECOND < 0);
        if (millisecond != answer->last_millisecond)
            answer->last_sample = out->length;
        answer->last_millisecond = millisecond;
        out->length = answer->last_sample + sample_put(out->bytes + answer->last_sample, millisecond, &values[i]);
    }

    struct series *series = series_list(answer, &series_count);
    series[series_count - 1].sample_bytes += out->length - before;
    return allowance_take(answer->allowance, COPIES * (out->length - before));
}

/* ---- Packing ----------------------------------------------------------------------------------------------------- */

static int series_order(const void *left, const void *right, void *labels)
{
    const struct series *a = left, *b = right;
    int order = memcmp((char *)labels + a->labels, (char *)labels + b->labels,
                       a->label_bytes < b->label_bytes ? a->label_bytes : b->label_bytes);

    return order != 0 ? order : (a->label_bytes > b->label_bytes) - (a->label_bytes < b->label_bytes);
}

/* Prometheus would blend series with the same labels into one, so those get their origins. */
static bool series_sort(struct answer *answer, struct series *series, size_t count)
{
    bool going = true, relabelled = false;

    qsort_r(series, count, sizeof *series, series_order, answer->labels.bytes);
    for (size_t first = 0, end = 1; going && first < count; first = end++) {
        while (end < count && series_order(&series[first], &series[end], answer->labels.bytes) == 0)
            end++;
        for (size_t i = first; going && end - first > 1 && i < end; i++) {
            going = labels_keep(answer, &series[i], true);
            relabelled = true;
        }
    }
    if (going && relabelled)
        qsort_r(series, count, sizeof *series, series_order, answer->labels.bytes);
    return going;
}

/* Gives the size of a series' content. With `out`, it adds that content. */
static size_t series_pack(const struct answer *answer, const struct series *series, struct buffer *out)
{
    const char *at = answer->labels.bytes + series->labels, *end = at + series->label_bytes;
    size_t size = series->sample_bytes;

    while (at < end) {
        struct slice name = slice_of(at), value = slice_of(at + name.length + 1);
        size_t label = field_size(name.length) + field_size(value.length);

        at = value.bytes + value.length + 1;
        size += field_size(label);
        if (out) {
            field_begin(out, FIRST_BYTES, label);
            field_begin(out, FIRST_BYTES, name.length);
            buffer_add(out, name.bytes, name.length);
            field_begin(out, SECOND_BYTES, value.length);
            buffer_add(out, value.bytes, value.length);
        }
    }
    if (out)
        buffer_add(out, answer->samples.bytes + series->samples, series->sample_bytes);
    return size;
}

static void query_free(struct answer *answer)
{
    buffer_free(&answer->series);
    buffer_free(&answer->labels);
    buffer_free(&answer->samples);
}

bool answer_end_query(struct answer *answer)
{
    size_t count, size = 0;
    struct series *series = series_list(answer, &count);

    if (count > 1 && !series_sort(answer, series, count))
        return false;
    for (size_t i = 0; i < count; i++)
        size += field_size(series_pack(answer, &series[i], NULL));
    if (!buffer_reserve(&answer->message, field_size(size)))
        return allowance_fail(answer->allowance);
    field_begin(&answer->message, FIRST_BYTES, size);
    for (size_t i = 0; i < count; i++) {
        field_begin(&answer->message, FIRST_BYTES, series_pack(answer, &series[i], NULL));
        series_pack(answer, &series[i], &answer->message);
    }
    query_free(answer);
    return true;
}

void answer_send(struct answer *answer)
{
    envelope_send(answer->allowance, (struct slice){buffer_text(&answer->message), answer->message.length});
}

void answer_free(struct answer *answer)
{
    query_free(answer);
    buffer_free(&answer->message);
}
