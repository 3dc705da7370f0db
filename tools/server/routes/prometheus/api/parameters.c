/* Parses the times, durations, limits and escaped names of Prometheus's API. */
#include "tools/server/routes/prometheus/api/parameters.h"

#include "tools/import/status.h"
#include "tools/text/number.h"
#include "tools/text/scan.h"
#include "tools/text/utf8.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#define MILLISECONDS_PER_SECOND 1000

/* Prometheus's own client sends these for a bound that is open. They are not RFC 3339, whose years have four digits. */
#define EARLIEST_TIME "-292273086-05-16T16:47:06Z"
#define LATEST_TIME "292277025-08-18T07:12:54.999999999Z"

#define ESCAPED_PREFIX "U__"
/* Of a code point in an escaped name. */
#define HEX_DIGITS_MAX 6

static const char *text_of(const struct http_context *http, const char *name)
{
    const char *text = http_parameter(http, name);

    return text && *text != '\0' ? text : NULL;
}

static bool refuse(struct http_context *http, const char *name, const char *fault)
{
    http_error(http, HTTP_BAD_REQUEST, "invalid parameter \"%s\": '%.*s%s' %s", name,
               EXCERPT(slice_of(http_parameter(http, name))), fault);
    return false;
}

bool api_require(struct http_context *http, const char *name)
{
    if (!text_of(http, name))
        http_error(http, HTTP_BAD_REQUEST, "the parameter \"%s\" is missing", name);
    return text_of(http, name) != NULL;
}

/* A time that is out of range comes with the nearest one. */
static enum time_reading time_parse(const char *text, int64_t *time)
{
    double seconds = 0;

    if (number_parse(slice_of(text), &seconds) == NUMBER_OK && !isnan(seconds)) {
        double milliseconds = round(seconds * MILLISECONDS_PER_SECOND);
        bool fits = fabs(milliseconds) <= (double)(int64_t)(INT64_MAX / UNIT_MS);
        *time = fits ? (int64_t)milliseconds * UNIT_MS : seconds < 0 ? INT64_MIN : INT64_MAX;
        return fits ? TIME_OK : TIME_OUT_OF_RANGE;
    }

    enum time_reading reading = TIME_MALFORMED;
    int64_t rest = 0;
    if (strcmp(text, EARLIEST_TIME) == 0 || strcmp(text, LATEST_TIME) == 0)
        reading = TIME_OUT_OF_RANGE;
    else if (count_digits(slice_of(text)) == strlen("1970") && strchr(text, 'T'))
        reading = time_parse_in_zone(slice_of(text), UNIT_S, 0, NULL, time);
    if ((reading == TIME_OK || reading == TIME_TOO_FINE) &&
        !__builtin_mul_overflow(floor_split(*time, UNIT_MS, &rest), (int64_t)UNIT_MS, time))
        return TIME_OK;
    *time = strcmp(text, "1970") < 0 ? INT64_MIN : INT64_MAX;
    return reading == TIME_OK || reading == TIME_TOO_FINE ? TIME_OUT_OF_RANGE : reading;
}

bool api_read_time(struct http_context *http, const char *name, bool clamps, int64_t *time)
{
    const char *text = text_of(http, name);
    enum time_reading reading = text ? time_parse(text, time) : TIME_OK;

    return reading == TIME_OK || (clamps && reading == TIME_OUT_OF_RANGE) ||
           refuse(http, name,
                  reading == TIME_MALFORMED ? "is not a time; write Unix seconds, or 2024-03-01T12:00:00Z"
                                            : time_fault(reading));
}

bool api_read_duration(struct http_context *http, const char *name, int64_t *duration)
{
    const char *text = text_of(http, name);

    return !text || duration_parse(slice_of(text), duration) ||
           refuse(http, name, "is not a duration; write seconds, or one such as 1h30m");
}

bool api_read_limits(struct http_context *http, uint64_t *limit)
{
    const char *text = text_of(http, "limit");
    int64_t timeout = -1;

    if (text && !parse_count(slice_of(text), limit))
        return refuse(http, "limit", "is not a whole number");
    if (!text || *limit == 0)
        *limit = UINT64_MAX;
    if (!api_read_duration(http, "timeout", &timeout))
        return false;
    if (timeout >= 0)
        http_limit_time(http, (double)timeout / UNIT_S);
    return true;
}

/* After the prefix, __ stands for an underscore, and hex digits between two underscores for a character. */
static bool name_unescape(struct slice text, struct buffer *name)
{
    while (text.length > 0) {
        if (!take(&text, '_') || slice_starts_with(text, "_")) {
            buffer_add_byte(name, text.bytes[0]);
            text = slice_from(text, 1);
            continue;
        }

        char digits[HEX_DIGITS_MAX + 1] = "", encoded[UTF8_BYTES_MAX];
        for (size_t i = 0; i < HEX_DIGITS_MAX && text.length > 0 && isxdigit((unsigned char)text.bytes[0]); i++) {
            digits[i] = text.bytes[0];
            text = slice_from(text, 1);
        }
        uint32_t character = (uint32_t)strtoul(digits, NULL, 16);
        if (!take(&text, '_') || character == 0 || !utf8_is_character(character))
            return false;
        buffer_add(name, encoded, utf8_put(character, encoded));
    }
    return true;
}

bool api_read_label_name(struct http_context *http, struct buffer *name)
{
    struct slice given = http->wildcard, escaped = given;

    /* As in Prometheus, a name whose escapes are malformed stands for itself. */
    if (!take_text(&escaped, ESCAPED_PREFIX) || !name_unescape(escaped, name) || name->length == 0) {
        name->length = 0;
        buffer_add(name, given.bytes, given.length);
    }
    if (!utf8_is_valid(given))
        http_error(http, HTTP_BAD_REQUEST, "the label's name is not UTF-8");
    return utf8_is_valid(given);
}
