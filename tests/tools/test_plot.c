/* Axes, traces and colour scales, over the whole range of values and times. */
#include "tools/plot/chart.h"
#include "tools/plot/terminal.h"
#include "tools/text/width.h"

#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>

#include <cmocka.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define SECOND INT64_C(1000000000)
#define HOUR (3600 * SECOND)
#define DAY (24 * HOUR)
#define ROUNDS 5000

static uint64_t next_random(uint64_t *seed)
{
    *seed = *seed * UINT64_C(6364136223846793005) + 1;
    return *seed ^ *seed >> 32;
}

/* Of any magnitude, each as likely as another. */
static uint64_t random_size(uint64_t *seed)
{
    uint64_t bits = next_random(seed);

    return bits >> next_random(seed) % 64;
}

static double finite_from_bits(uint64_t bits)
{
    double value = 0;

    memcpy(&value, &bits, sizeof value);
    return isfinite(value) ? value : DBL_MAX;
}

static void assert_labels(const struct axis *axis, const char *expected)
{
    struct buffer labels = {0};

    for (const struct tick *tick = axis->ticks; tick < axis->ticks + axis->count; tick++) {
        buffer_add_format(&labels, "%s%s", tick == axis->ticks ? "" : "|", tick->label);
        if (*tick->context)
            buffer_add_format(&labels, " (%s)", tick->context);
    }
    assert_string_equal(buffer_text(&labels), expected);
    buffer_free(&labels);
}

static void value_ticks_are_round(void **state)
{
    static const struct {
        double lo, hi;
        unsigned flags;
        const char *labels;
    } cases[] = {{0.1, 0.3, AXIS_WIDEN, "0.10|0.15|0.20|0.25|0.30"},
                 {-3, 12, AXIS_WIDEN, "-5|0|5|10|15"},
                 {-3, 12, 0, "0|5|10"},
                 {0, 2, AXIS_WIDEN | AXIS_WHOLE, "0|1|2"},
                 {0, 0, AXIS_WIDEN, "-1.0|-0.5|0|0.5|1.0"},
                 {0, 1.9e6, AXIS_WIDEN, "0|0.5M|1.0M|1.5M|2.0M"},
                 {1000000001, 1000000003, AXIS_WIDEN | AXIS_WHOLE, "1000000001|1000000002|1000000003"},
                 {0, 3e-7, AXIS_WIDEN, "0|1e-7|2e-7|3e-7"},
                 {-DBL_MAX, DBL_MAX, AXIS_WIDEN, "-2e308|-1e308|0|1e308|2e308"}};
    struct axis axis;

    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        axis_of_values(&axis, cases[i].lo, cases[i].hi, 4, cases[i].flags);
        assert_labels(&axis, cases[i].labels);
    }
}

static long double read_label(const char *label)
{
    static const char suffixes[] = "kMGT";
    char *end = NULL;
    long double value = strtold(label, &end);

    return *end ? value * powl(1000, strchr(suffixes, *end) - suffixes + 1) : value;
}

static void any_range_is_covered_and_each_label_is_where_it_says(void **state)
{
    uint64_t seed = 1;
    struct axis axis;

    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t bits = next_random(&seed);
        double one = finite_from_bits(bits), other = finite_from_bits(bits + random_size(&seed) - 1);
        if (round % 2) {
            one = ldexp((double)(int64_t)bits, -(int)(bits % 80));
            other = one + ldexp(fabs(one), -(int)(next_random(&seed) % 54));
        }
        axis_of_values(&axis, fmin(one, other), fmax(one, other), 8, AXIS_WIDEN);

        /* Between neighbouring doubles, even a long double has only about a thousand places. */
        long double slack = (axis.hi - axis.lo) / 100;
        assert_in_range(axis.count, 2, 9);
        assert_true(axis.lo - slack <= fmin(one, other) && fmax(one, other) <= axis.hi + slack);
        for (const struct tick *tick = axis.ticks; tick < axis.ticks + axis.count; tick++)
            assert_true(fabsl(read_label(tick->label) - axis.lo - tick->share * (axis.hi - axis.lo)) <= slack);
    }
}

/* Two hours ahead, until the clocks go back by one at the epoch. */
static int32_t autumn_offset(const void *rules, int64_t seconds)
{
    (void)rules;
    return seconds < 0 ? 7200 : 3600;
}

static int64_t autumn_instant(const void *rules, int64_t reading)
{
    return reading - autumn_offset(rules, reading - 7200);
}

static const struct zone autumn = {"autumn", NULL, autumn_offset, autumn_instant};

static void time_ticks_follow_the_clock_and_the_calendar(void **state)
{
    static const struct {
        int64_t from, to;
        const struct zone *zone;
        const char *labels;
    } cases[] = {{0, 2, NULL, "00:00:00.000000000 (Jan 1, 1970)|00:00:00.000000002"},
                 {0, SECOND, NULL, "00:00:00.0 (Jan 1, 1970)|00:00:00.5|00:00:01.0"},
                 {0, 0, NULL, "23:59 (Dec 31, 1969)|00:00 (Jan 1, 1970)|00:01"},
                 {-2 * HOUR, 2 * HOUR, &autumn, "00:00 (Jan 1, 1970)|01:00|01:00|02:00|03:00"},
                 {-14 * HOUR, 11 * HOUR, &autumn, "12:00 (Dec 31, 1969)|18:00|00:00 (Jan 1, 1970)|06:00|12:00"},
                 {0, 20 * DAY, NULL, "Jan 5 (1970)|Jan 12|Jan 19"},
                 {-100 * DAY, 200 * DAY, NULL, "Nov (1969)|Jan (1970)|Mar|May|Jul"},
                 {INT64_MIN, INT64_MAX, &autumn, "1800|2000|2200"}};
    struct axis axis;

    (void)state;
    for (size_t i = 0; i < COUNT(cases); i++) {
        axis_of_times(&axis, cases[i].from, cases[i].to, 40, cases[i].zone);
        assert_labels(&axis, cases[i].labels);
    }
}

static void any_span_of_time_has_rising_ticks(void **state)
{
    uint64_t seed = 2;
    struct axis axis;

    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t bits = next_random(&seed);
        int64_t one = (int64_t)bits, other = (int64_t)(bits + random_size(&seed));
        axis_of_times(&axis, one < other ? one : other, one < other ? other : one, 90, round % 2 ? &autumn : NULL);
        assert_in_range(axis.count, 2, TICKS_MAX - 1);
        for (size_t i = 1; i < axis.count; i++)
            assert_true(axis.ticks[i - 1].share < axis.ticks[i].share);
    }
}

static void stretches_hold_the_extremes_of_their_points(void **state)
{
    enum { POINTS = 100000 };
    static int64_t times[POINTS];
    static double values[POINTS];
    struct trace trace = {0};
    uint64_t seed = 3;
    size_t point = 0;

    (void)state;
    for (size_t i = 0; i < POINTS; i++) {
        times[i] = i == 0 ? INT64_MIN : times[i - 1] + 1 + (int64_t)(random_size(&seed) >> 13);
        values[i] = (double)(next_random(&seed) % 1000);
        assert_true(trace_add(&trace, times[i], values[i]));
    }
    assert_in_range(trace.count, TRACE_STRETCHES / 2, TRACE_STRETCHES);
    for (const struct stretch *stretch = trace.stretches; stretch < trace.stretches + trace.count; stretch++) {
        double min = INFINITY, max = -INFINITY;
        assert_true(stretch->from == times[point] && stretch->first == values[point]);
        for (; point < POINTS && times[point] <= stretch->to; point++) {
            min = fmin(min, values[point]);
            max = fmax(max, values[point]);
        }
        assert_true(stretch->min == min && stretch->max == max && stretch->last == values[point - 1]);
    }
    assert_int_equal(point, POINTS);
    trace_free(&trace);
}

static void levels_cover_any_counts(void **state)
{
    const struct density_axis axis = {"", 0, 2, 2, 0};
    uint64_t seed = 4;

    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        uint64_t least = (random_size(&seed) >> 4) + 1, peak = least + (random_size(&seed) >> 4);
        size_t most = round % 2 ? 5 : LEVELS_MAX;
        struct density density;
        struct levels levels;

        assert_true(density_begin(&density, &axis, &axis));
        density_add(&density, (double[]){0, 1, 1, 2}, least);
        density_add(&density, (double[]){1, 2, 0, 1}, peak);
        assert_int_equal(density_at(&density, 0, 2, 1, 2), least);
        assert_int_equal(density_at(&density, 0, 1, 0, 1), peak);

        levels_choose(&levels, &density, most);
        assert_in_range(levels.count, 1, most);
        assert_true(levels.bounds[0] <= least && peak < levels.bounds[levels.count]);
        for (size_t i = 1; i < levels.count; i++)
            assert_true(levels_shade(&levels, levels.bounds[i] - 1, most) <
                        levels_shade(&levels, levels.bounds[i], most));
        density_free(&density);
    }
}

static void random_charts_fit_any_width(void **state)
{
    uint64_t seed = 5;

    (void)state;
    for (int round = 0; round < ROUNDS / 10; round++) {
        struct chart chart = {.kind = round % 2 ? CHART_LINES : CHART_BARS};
        struct line *line =
            round % 2 ? chart_add_line(&chart, "panel", "a name that is longer than a narrow screen") : NULL;
        int width = TERMINAL_WIDTH_LEAST + (int)(random_size(&seed) % (TERMINAL_WIDTH_MOST - TERMINAL_WIDTH_LEAST + 1));
        int64_t time = (int64_t)next_random(&seed) / 2;
        uint64_t bits = next_random(&seed);
        struct buffer out = {0};

        for (int i = 0; i < 3; i++, time += 1 + (int64_t)(random_size(&seed) >> 4), bits += random_size(&seed))
            if (line)
                chart_add_point(&chart, line, time, finite_from_bits(bits));
            else
                chart_add_bar(&chart, "panel", "a name that is longer than a narrow screen", finite_from_bits(bits),
                              true);
        terminal_draw(&chart, width, false, &out);
        assert_true(out.length > 0 && !out.failed);
        for (const char *text = buffer_text(&out); *text; text += strcspn(text, "\n") + 1)
            assert_in_range(text_width((struct slice){text, strcspn(text, "\n")}), 0, width);
        buffer_free(&out);
        chart_free(&chart);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(value_ticks_are_round),
        cmocka_unit_test(any_range_is_covered_and_each_label_is_where_it_says),
        cmocka_unit_test(time_ticks_follow_the_clock_and_the_calendar),
        cmocka_unit_test(any_span_of_time_has_rising_ticks),
        cmocka_unit_test(stretches_hold_the_extremes_of_their_points),
        cmocka_unit_test(levels_cover_any_counts),
        cmocka_unit_test(random_charts_fit_any_width),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
