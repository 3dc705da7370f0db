/* Works out each aggregate straight from its definition. */
#include "tests/support/oracle_aggregates.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* Of the sum of the terms' magnitudes, as tsdb.h promises. */
#define SUM_TOLERANCE 1e-12L
#define STDDEV_TOLERANCE 1e-9L
#define AREA_TOLERANCE 1e-11L
/* A mean direction is rounded to this, and undefined if its vector is shorter. */
#define ANGLE_TOLERANCE 1e-9L
#define DEGREE (3.14159265358979323846264338327950288L / 180)

static const struct expected undefined = {.kind = EXPECT_UNDEFINED};

static struct expected exactly(double value)
{
    return (struct expected){.value = value, .kind = EXPECT_SAME_BITS};
}

static struct expected near(long double value, long double tolerance, bool overflows)
{
    return (struct expected){value, tolerance + DBL_TRUE_MIN, overflows ? EXPECT_NEAR_OR_OVERFLOW : EXPECT_NEAR};
}

bool expected_allows(struct expected expected, double actual)
{
    if (expected.kind == EXPECT_ANYTHING)
        return true;
    if (expected.kind == EXPECT_UNDEFINED || tsdb_is_undefined(actual))
        return expected.kind == EXPECT_UNDEFINED && tsdb_is_undefined(actual);
    if (expected.kind == EXPECT_NEAR_OR_OVERFLOW && !isfinite(actual))
        return true;
    if (isnan(expected.value))
        return isnan(actual);
    if (expected.kind == EXPECT_NEAR_ANGLE)
        return !signbit(actual) && actual < 360 &&
               fabsl(remainderl(actual - expected.value, 360)) <= expected.tolerance;
    if (expected.kind == EXPECT_SAME_BITS || isinf(expected.value))
        return actual == expected.value && !signbit(actual) == !signbit(expected.value);
    if (isinf(actual))
        return (actual > 0 ? expected.value : -expected.value) + expected.tolerance > DBL_MAX;
    return fabsl(actual - expected.value) <= expected.tolerance;
}

static int by_value(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return a == b ? !signbit(a) - !signbit(b) : COMPARE(a, b);
}

void values_sort(double *values, size_t count)
{
    qsort(values, count, sizeof *values, by_value);
}

static struct expected sum_over(const double *values, size_t count, size_t divisor)
{
    long double sum = 0, magnitudes = 0;

    for (size_t i = 0; i < count; i++) {
        sum += values[i];
        magnitudes += fabs(values[i]);
    }
    return near(sum / divisor, SUM_TOLERANCE * magnitudes / divisor, false);
}

static struct expected stddev_of(const double *values, size_t count)
{
    long double origin = values[count / 2], mean = 0, squares = 0;

    if (count < 2)
        return undefined;
    for (size_t i = 0; i < count; i++)
        mean += (values[i] - origin) / count;
    for (size_t i = 0; i < count; i++)
        squares += (values[i] - origin - mean) * (values[i] - origin - mean);

    long double stddev = sqrtl(squares / (count - 1));
    return near(stddev, STDDEV_TOLERANCE * stddev, false);
}

struct expected expected_between(double a, double b, long double fraction)
{
    return near(a * (1 - fraction) + b * fraction, SUM_TOLERANCE * (fabsl(a) + fabsl(b)), !isfinite(b - a));
}

static struct expected quantile_of(const double *sorted, size_t count, double percent)
{
    double position = percent / 100 * (double)(count - 1), fraction = position - floor(position);
    const double *pair = sorted + (size_t)position;

    if (fraction == 0)
        return exactly(pair[0]);
    if (isfinite(pair[1] - pair[0]))
        return (struct expected){.value = pair[0] + (pair[1] - pair[0]) * fraction, .kind = EXPECT_NEAR};

    /* The line to an infinity is infinite, and that between two finite values finite. */
    struct expected between = expected_between(pair[0], pair[1], fraction);
    between.kind = EXPECT_NEAR;
    return between;
}

/* `direction` is -1 for the first and 1 for the last. */
static struct expected end_of(const struct member *members, size_t count, int direction)
{
    const struct member *best = members;

    for (const struct member *member = members; member < members + count; member++) {
        if (direction ==
            (member->time == best->time ? by_value(&member->value, &best->value) : COMPARE(member->time, best->time)))
            best = member;
    }
    return exactly(best->value);
}

static long double delta_of(double from, double to)
{
    return to >= 0 && to < from && to <= from * 0.875L ? to : (long double)to - from;
}

/* What one series has in a bucket. Times are in nanoseconds. */
struct counter {
    long double increase, magnitudes, levels, spanned, begin, end;
    size_t deltas;
};

static struct counter counter_of(const struct member *members, size_t count)
{
    struct counter counter = {.begin = members[0].live_from, .end = members[count - 1].live_until};

    for (const struct member *to = members; to < members + count; to++) {
        if (isnan(to->earlier_value))
            continue;
        long double delta = delta_of(to->earlier_value, to->value);
        counter.increase += delta;
        counter.magnitudes += isfinite(delta) ? fabsl(delta) : 0;
        counter.levels += isfinite(to->value) ? fabs(to->value) : 0;
        counter.spanned += (long double)to->time - to->earlier_time;
        counter.deltas++;
    }
    return counter;
}

/* Gives the nanoseconds that the counters' rates are averaged over, or 0 if each counts in full. */
static long double turnover_time(const struct counter *counters, size_t count)
{
    long double begin = INFINITY, end = -INFINITY, live = 0;
    bool steady = true;

    for (size_t i = 0; i < count; i++) {
        begin = fminl(begin, counters[i].begin);
        end = fmaxl(end, counters[i].end);
        live += counters[i].end - counters[i].begin + 1;
    }
    for (size_t i = 0; i < count; i++) {
        uint64_t interval = (uint64_t)counters[i].spanned / counters[i].deltas, lateness = interval / 10;
        steady &= counters[i].begin - begin < interval && end - counters[i].end <= (long double)interval + lateness;
    }
    return steady ? 0 : fminl(live, end - begin + 1);
}

static struct expected increase_of(const struct member *members, size_t count, bool per_second)
{
    struct counter *counters = array_new(count, sizeof *counters);
    long double total = 0, tolerance = 0, largest = 0;
    size_t found = 0;

    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && members[end].series == members[begin].series)
            end++;
        counters[found] = counter_of(members + begin, end - begin);
        found += counters[found].deltas > 0;
    }
    long double shared = per_second ? turnover_time(counters, found) : 0;
    for (const struct counter *one = counters; one < counters + found; one++) {
        long double divisor = per_second ? one->spanned / SECOND : 1;
        total += one->increase / divisor * (shared > 0 ? (one->end - one->begin + 1) / shared : 1);
        /* Deltas may be taken between the decimals that the doubles stand for. */
        tolerance += (SUM_TOLERANCE * one->magnitudes + 2 * DBL_EPSILON * one->levels + DBL_TRUE_MIN) / divisor +
                     (long double)found * DBL_TRUE_MIN;
        largest += fmaxl(one->magnitudes, one->magnitudes / divisor);
    }
    free(counters);
    return found > 0 ? near(total, tolerance, largest > DBL_MAX) : undefined;
}

static struct expected change_of(const struct member *members, size_t count)
{
    long double total = 0, magnitudes = 0;

    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && !members[last + 1].opens)
            last++;
        long double change = (long double)members[last].value - members[first].value;
        total += change;
        magnitudes += isfinite(change) ? fabsl(change) : 0;
    }
    return near(total, SUM_TOLERANCE * magnitudes, magnitudes > DBL_MAX);
}

void area_add(struct area *area, const struct point *earlier, const struct point *later, long double begin,
              long double end)
{
    const long double length = (long double)later->time - earlier->time, seconds = (end - begin) / SECOND;
    /* The area is that of a rectangle as high as the line is halfway. */
    const long double one = earlier->value * (((later->time - begin) + (later->time - end)) / 2 / length);
    const long double other = later->value * (((begin - earlier->time) + (end - earlier->time)) / 2 / length);

    if (begin == end)
        return;
    area->value += (one + other) * seconds;
    area->magnitude += isfinite(one + other) ? (fabsl(one) + fabsl(other)) * seconds : 0;
    area->seconds += seconds;
    area->overflows |= isfinite(one + other) && fabsl(one) + fabsl(other) > DBL_MAX / 2;
}

static struct expected integral_of(const struct member *members, size_t count)
{
    struct area all = {0};

    for (const struct member *member = members; member < members + count; member++) {
        all.value += member->area.value;
        all.magnitude += member->area.magnitude;
        all.seconds += member->area.seconds + 2;
        all.overflows |= member->area.overflows;
    }
    return near(all.value, AREA_TOLERANCE * all.magnitude + all.seconds * DBL_TRUE_MIN,
                all.overflows || all.magnitude > DBL_MAX);
}

static struct expected circular_mean_of(const double *values, size_t count)
{
    long double sine = 0, cosine = 0;

    for (size_t i = 0; i < count; i++) {
        double radians = (double)(fmod(values[i], 360) * DEGREE);
        sine += sin(radians);
        cosine += cos(radians);
    }
    long double length = hypotl(sine, cosine) / count;
    if (length < 2 * ANGLE_TOLERANCE)
        return length < ANGLE_TOLERANCE / 2 ? undefined : (struct expected){.kind = EXPECT_ANYTHING};
    return (struct expected){atan2l(sine, cosine) / DEGREE, ANGLE_TOLERANCE + SUM_TOLERANCE / length,
                             EXPECT_NEAR_ANGLE};
}

struct expected expected_angle_between(double a, double b, long double fraction)
{
    return (struct expected){a + remainder(b - a, 360) * fraction, ANGLE_TOLERANCE, EXPECT_NEAR_ANGLE};
}

struct expected aggregate_expected(const char *name, const struct member *members, const double *sorted, size_t count)
{
    if (strcmp(name, "count") == 0)
        return exactly((double)count);
    if (count == 0)
        return undefined;
    if (strcmp(name, "sum") == 0 || strcmp(name, "mean") == 0)
        return sum_over(sorted, count, name[0] == 's' ? 1 : count);
    if (strcmp(name, "min") == 0 || strcmp(name, "max") == 0)
        return exactly(sorted[name[1] == 'i' ? 0 : count - 1]);
    if (strcmp(name, "first") == 0 || strcmp(name, "last") == 0)
        return end_of(members, count, name[0] == 'f' ? -1 : 1);
    if (strcmp(name, "increase") == 0 || strcmp(name, "rate") == 0)
        return increase_of(members, count, name[0] == 'r');
    if (strcmp(name, "delta") == 0 || strcmp(name, "integral") == 0)
        return (name[0] == 'd' ? change_of : integral_of)(members, count);
    if (strcmp(name, "circular_mean") == 0)
        return circular_mean_of(sorted, count);
    if (strcmp(name, "stddev") == 0)
        return stddev_of(sorted, count);
    return quantile_of(sorted, count, strcmp(name, "median") == 0 ? 50 : strtod(name + 1, NULL));
}
