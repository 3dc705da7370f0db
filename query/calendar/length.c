/* Parses lengths of time. */
#include "query/calendar/length.h"

#include <string.h>

#include "codec_gpu/runtime/inline.h"
#include "engine/core/status.h"
#include "query/select/quoted.h"

#define SECOND SECOND_NANOSECONDS
#define DAY DAY_NANOSECONDS
#define DIGITS "0123456789"
#define UNIT_NAMES "ns, us, ms, s, m, h, d, w, mo and y"

static const int64_t mean_nanoseconds[] = {
    [SPAN_NANOSECONDS] = 1, [SPAN_DAYS] = DAY, [SPAN_MONTHS] = CYCLE_DAYS * DAY_SECONDS / CYCLE_MONTHS * SECOND};
/* What an int64_t of nanoseconds holds. */
static const int64_t longest[] = {
    [SPAN_NANOSECONDS] = INT64_MAX, [SPAN_DAYS] = INT64_MAX / DAY, [SPAN_MONTHS] = INT64_C(292) * YEAR_MONTHS};

/* Takes a duration off the start of a text, if one is there. One that is too long gets a negative length. */
static bool duration_take(const char **text, struct duration *duration)
{
    static const struct {
        const char *name;
        struct duration duration;
    } units[] = {
        {"ns", {SPAN_NANOSECONDS, 1, 0}},
        {"us", {SPAN_NANOSECONDS, 1000, 0}},
        {"ms", {SPAN_NANOSECONDS, 1000000, 0}},
        {"s", {SPAN_NANOSECONDS, SECOND, 0}},
        {"m", {SPAN_NANOSECONDS, 60 * SECOND, 0}},
        {"h", {SPAN_NANOSECONDS, 3600 * SECOND, 0}},
        {"d", {SPAN_DAYS, 1, 0}},
        {"w", {SPAN_DAYS, WEEK_DAYS, FIRST_MONDAY}},
        {"mo", {SPAN_MONTHS, 1, 0}},
        {"y", {SPAN_MONTHS, YEAR_MONTHS, 0}},
    };
    const size_t digits = strspn(*text, DIGITS), letters = strcspn(*text + digits, DIGITS);

    for (size_t unit = 0; digits > 0 && unit < sizeof units / sizeof *units; unit++) {
        if (strlen(units[unit].name) != letters || memcmp(*text + digits, units[unit].name, letters) != 0)
            continue;
        int64_t count = 0;
        bool overflows = false;
        for (size_t i = 0; i < digits && !overflows; i++)
            overflows =
                __builtin_mul_overflow(count, 10, &count) || __builtin_add_overflow(count, (*text)[i] - '0', &count);
        *duration = units[unit].duration;
        duration->length =
            overflows || count > longest[duration->unit] / duration->length ? -1 : count * duration->length;
        *text += digits + letters;
        return true;
    }
    return false;
}

tsdb_status bucket_length_parse(const char *text, struct duration *duration)
{
    const char *rest = text;

    if (!duration_take(&rest, duration) || *rest)
        return FAIL(TSDB_INVALID, "\"%.*s\" is not a bucket length; use a whole number and one of " UNIT_NAMES,
                    QUOTED_BYTES, text);
    if (duration->length <= 0)
        return FAIL(TSDB_INVALID, "a bucket lasts from 1 ns to 292 years, which %.*s does not", QUOTED_BYTES, text);
    return TSDB_OK;
}

tsdb_status length_parse(const char *text, const char *what, struct length *length)
{
    const char *rest = text + (*text == '-' || *text == '+');

    *length = (struct length){0};
    do {
        struct duration duration;
        if (!duration_take(&rest, &duration))
            return FAIL(TSDB_INVALID,
                        "\"%.*s\" is not %s; use whole numbers with the units " UNIT_NAMES ", as in 6h or 5h30m",
                        QUOTED_BYTES, text, what);
        bool in_months = duration.unit == SPAN_MONTHS;
        int64_t *sum = in_months ? &length->months : &length->nanoseconds;
        if (duration.length < 0 ||
            __builtin_add_overflow(*sum, duration.length * (duration.unit == SPAN_DAYS ? DAY : 1), sum) ||
            length->months > longest[SPAN_MONTHS])
            return FAIL(TSDB_INVALID, "%s may be up to 292 years, which %.*s is not", what, QUOTED_BYTES, text);
    } while (*rest);
    if (*text == '-')
        *length = (struct length){-length->months, -length->nanoseconds};
    return TSDB_OK;
}

uint64_t length_in_durations(struct length length, struct duration duration)
{
    return ((uint64_t)(length.months * mean_nanoseconds[SPAN_MONTHS]) + (uint64_t)length.nanoseconds) /
           (uint64_t)(duration.length * mean_nanoseconds[duration.unit]);
}
