/* Formats each step's time once, and the values as Go does. */
#include "tools/server/routes/prometheus/api/points_json.h"

#include "tools/text/clock.h"
#include "tools/text/escape.h"
#include "tools/text/number.h"

#include <math.h>
#include <stdlib.h>

/* Prometheus writes an exponent only from here, and tsdb already beyond 2^53. */
#define EXPONENT_LEAST 1e21

/* The start of a point, up to its value: [1700000000.500," */
struct stamp {
    int64_t time;
    uint8_t length;
    char text[sizeof "[-9223372036.854775808,\""];
};

#define POINT_BYTES_MAX (sizeof(struct stamp) + NUMBER_TEXT_BYTES + sizeof ",\"]")

struct stamps {
    int64_t start, step;
    size_t count;
    struct stamp items[];
};

static void stamp_format(struct stamp *stamp, int64_t time)
{
    uint64_t magnitude = time < 0 ? -(uint64_t)time : (uint64_t)time;
    unsigned fraction = (unsigned)(magnitude % UNIT_S);
    char seconds[NUMBER_TEXT_BYTES], *at = stpcpy(stamp->text, time < 0 ? "[-" : "[");

    at = mempcpy(at, seconds, integer_format((int64_t)(magnitude / UNIT_S), seconds));
    if (fraction != 0)
        *at++ = '.';

    /* Milliseconds always have their three digits, as in Prometheus. */
    for (unsigned weight = UNIT_S / 10, rest = fraction; rest != 0 || (fraction != 0 && weight >= UNIT_MS);
         rest %= weight, weight /= 10)
        *at++ = (char)('0' + rest / weight);
    stamp->length = (uint8_t)(stpcpy(at, ",\"") - stamp->text);
    stamp->time = time;
}

struct stamps *stamps_make(const tsdb_promql_request *request)
{
    size_t count =
        request->step > 0 ? ((uint64_t)request->end - (uint64_t)request->start) / (uint64_t)request->step + 1 : 1;
    struct stamps *stamps = calloc(1, sizeof *stamps + count * sizeof *stamps->items);

    if (!stamps)
        return NULL;
    *stamps = (struct stamps){request->start, request->step, count};
    for (size_t i = 0; i < count; i++)
        stamp_format(&stamps->items[i], (int64_t)((uint64_t)request->start + i * (uint64_t)request->step));
    return stamps;
}

/* `guess` is the step that follows the last point's, which spares most points a division. A time that is no step's is
 * formatted into `spare`. */
static const struct stamp *stamp_find(const struct stamps *stamps, int64_t time, size_t *guess, struct stamp *spare)
{
    size_t index = *guess;

    if (index >= stamps->count || stamps->items[index].time != time)
        index = stamps->step > 0 ? ((uint64_t)time - (uint64_t)stamps->start) / (uint64_t)stamps->step : 0;
    *guess = index + 1;
    if (index < stamps->count && stamps->items[index].time == time)
        return &stamps->items[index];
    stamp_format(spare, time);
    return spare;
}

/* Rewrites a whole number such as 1.25e+17 in place, with zeros after its digits. */
static char *exponent_expand(char *text)
{
    char *first = text + (*text == '-'), *mark = strchr(first, 'e'), *at = first + 1;
    char *end = at + strtol(mark + 1, NULL, 10);

    for (const char *digit = first + 2; digit < mark; digit++)
        *at++ = *digit;
    memset(at, '0', (size_t)(end - at));
    return end;
}

static char *value_put(char *at, double value)
{
    if (!isfinite(value))
        return stpcpy(at, isnan(value) ? "NaN" : value > 0 ? "+Inf" : "-Inf");

    size_t length = number_format(value, at);
    return fabs(value) > (double)TSDB_DOUBLE_INTEGER_MAX && fabs(value) < EXPONENT_LEAST ? exponent_expand(at)
                                                                                         : at + length;
}

void points_add(const struct stamps *stamps, const int64_t *times, const double *values, size_t count,
                struct buffer *out)
{
    struct stamp spare = {0};
    size_t guess = 0;

    if (!buffer_reserve(out, count * POINT_BYTES_MAX))
        return;

    char *at = out->bytes + out->length;
    for (size_t i = 0; i < count; i++) {
        const struct stamp *stamp = stamp_find(stamps, times[i], &guess, &spare);
        *at = ',';
        at += i > 0;
        memcpy(at, stamp->text, sizeof stamp->text);
        at = value_put(at + stamp->length, values[i]);
        *at++ = '"';
        *at++ = ']';
    }
    out->length = (size_t)(at - out->bytes);
}

void string_point_add(int64_t time, const char *text, struct buffer *out)
{
    struct stamp stamp;

    stamp_format(&stamp, time);
    buffer_add(out, stamp.text, stamp.length - strlen("\""));
    escape_json(out, slice_of(text));
    buffer_add_byte(out, ']');
}
