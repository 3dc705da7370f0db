/* Parses lists of aggregates and keys, and lengths of time. */
#include "query/grouping.h"

#include "engine/arguments.h"

#define SECOND INT64_C(1000000000)
#define DAY (86400 * SECOND)
/* How much of a wrong word a message repeats. */
#define QUOTED_BYTES 60

static const char *const output_names[OUTPUTS] = {"count", "sum", "min", "max", "mean", "first", "last"};
#define AGGREGATES (OUTPUT_MEAN + 1)

const char *output_name(enum output output)
{
    return output_names[output];
}

/* Reads a comma-separated list of distinct words, giving each one's place among the `choices`. */
static tsdb_status words_parse(const char *list, const char *const *choices, unsigned choice_count, const char *what,
                               const char *remedy, unsigned *places, unsigned *count)
{
    unsigned seen = 0;

    for (*count = 0;; list++) {
        list += strspn(list, " ");
        size_t length = strcspn(list, ",");
        const char *word = list;
        unsigned place = 0;

        list += length;
        while (length > 0 && word[length - 1] == ' ')
            length--;
        while (place < choice_count && (strlen(choices[place]) != length || memcmp(choices[place], word, length) != 0))
            place++;
        if (place == choice_count)
            return FAIL(TSDB_INVALID, "unknown %s \"%.*s\"; use %s", what, (int)MIN(length, QUOTED_BYTES), word,
                        remedy);
        if (seen >> place & 1)
            return FAIL(TSDB_INVALID, "the %s %s is listed twice", what, choices[place]);
        seen |= 1U << place;
        places[(*count)++] = place;
        if (*list == '\0')
            return TSDB_OK;
    }
}

static tsdb_status buckets_parse(const char *every, struct buckets *buckets)
{
    static const struct {
        const char *name;
        struct buckets one;
    } units[] = {
        {"ns", {.width = 1, .phase = 0}},
        {"us", {.width = 1000, .phase = 0}},
        {"ms", {.width = 1000000, .phase = 0}},
        {"s", {.width = SECOND, .phase = 0}},
        {"m", {.width = 60 * SECOND, .phase = 0}},
        {"h", {.width = 3600 * SECOND, .phase = 0}},
        {"d", {.width = DAY, .phase = 0}},
        {"w", {.width = 7 * DAY, .phase = 4 * DAY}}, /* The epoch was a Thursday. */
    };
    size_t digits = strspn(every, "0123456789");

    for (size_t unit = 0; digits > 0 && unit < sizeof units / sizeof *units; unit++) {
        if (strcmp(every + digits, units[unit].name) != 0)
            continue;
        int64_t count = 0;
        bool overflows = false;
        for (size_t i = 0; i < digits && !overflows; i++)
            overflows =
                __builtin_mul_overflow(count, 10, &count) || __builtin_add_overflow(count, every[i] - '0', &count);
        buckets->phase = units[unit].one.phase;
        if (overflows || count == 0 || __builtin_mul_overflow(count, units[unit].one.width, &buckets->width))
            return FAIL(TSDB_INVALID, "a bucket lasts from 1 ns to 292 years, which %.*s does not", QUOTED_BYTES,
                        every);
        return TSDB_OK;
    }
    return FAIL(TSDB_INVALID,
                "\"%.*s\" is not a bucket length; use a whole number and one of ns, us, ms, s, m, h, d and w",
                QUOTED_BYTES, every);
}

tsdb_status grouping_parse(const tsdb_grouping *given, const char **by, struct goal *goal)
{
    tsdb_grouping grouping;
    unsigned places[AGGREGATES] = {0};
    tsdb_status status = sized_read(&grouping, sizeof grouping, given, "tsdb_grouping");

    *goal = (struct goal){.sink = SINK_STATES, .measure = MEASURE_VALUES};
    if (status == TSDB_OK)
        status = words_parse(grouping.aggregates ? grouping.aggregates : "", output_names, AGGREGATES, "aggregate",
                             "count, sum, min, max or mean", places, &goal->output_count);
    for (uint32_t i = 0; i < goal->output_count; i++)
        goal->outputs[i] = places[i];
    *by = grouping.by;
    if (status == TSDB_OK && grouping.every)
        status = buckets_parse(grouping.every, &goal->grid.buckets);
    return status;
}
