/* Draws random records and random queries. */
#include "tests/support/history.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tests/support/shapes.h"

#define LONGEST_RUN 3000

const char *const history_metrics[HISTORY_METRICS] = {"wind", "PM2.5", "\xc3\xa9t\xc3\xa9", "a", "Z"};
char history_tags[HISTORY_TAGS][32];

unsigned history_seed(unsigned round)
{
    const char *first = getenv("TSDB_TEST_SEED");
    unsigned seed = round + (first ? (unsigned)strtoul(first, NULL, 10) : 0);

    print_message("seed %u\n", seed);
    return seed;
}

struct history history_begin(unsigned seed)
{
    static const int64_t steps[] = {1, 1000, 10 * SECOND, HOUR};
    struct history history = {0};

    for (unsigned i = 0; i < HISTORY_TAGS; i++)
        (void)snprintf(history_tags[i], sizeof history_tags[i], i % 5 == 4 ? "t%u.%u" : "{dc=\"%u\",host=\"%u\"}",
                       i / 2 % 3, (100 - i) * 37 % 101);
    random_seed(seed);
    history.step = RANDOM_OF(steps);
    const int64_t origins[] = {0, -5000 * history.step, 1700000000 * SECOND, INT64_MIN,
                               INT64_MAX - 20000 * history.step};
    history.origin = RANDOM_OF(origins);
    history.tags = random_below(2) ? 2 : HISTORY_TAGS;
    return history;
}

/* Small budgets make every scan take many partitions and batches. */
tsdb_options history_options(void)
{
    static const uint64_t memory[] = {0, 0, 1 << 16, 1 << 19}, cache[] = {0, 0, 1 << 14, 1 << 18};
    tsdb_options options = {0};

    options.memory_bytes = RANDOM_OF(memory);
    options.gpu_cache_bytes = RANDOM_OF(cache);
    options.threads = 1 + (unsigned)random_below(4);
    options.device = random_below(4) ? test_device : TSDB_DEVICE_CPU; /* Each device reads the other's chunks. */
    return options;
}

int64_t history_time(const struct history *history)
{
    return history->origin + history->step * (int64_t)random_below((uint64_t)4 * LONGEST_RUN);
}

/* Writes one metric, or as a logger does several at the same times, of which some may be shifted or missing. */
static void run_draw(const struct history *history, struct oracle *records, size_t rows, size_t columns)
{
    static int64_t times[LONGEST_RUN];
    static double values[LONGEST_RUN];
    const char *tag = history_tags[random_below(history->tags)];
    int64_t first = history_time(history);
    bool backwards = random_below(5) == 0;

    times_fill(random_below(TIME_SHAPES), first, history->step, times, rows);
    for (size_t column = 0; column < columns; column++) {
        const char *metric = columns > 1 ? history_metrics[column] : RANDOM_OF(history_metrics);
        int64_t shift = columns > 1 && random_below(5) == 0 ? history->step : 0;
        bool patchy = columns > 1 && random_below(5) == 0;

        values_fill(random_below(VALUE_SHAPES), values, rows);
        for (size_t i = 0; i < rows; i++) {
            if (!patchy || random_below(100))
                oracle_add(records, tag, metric, times[backwards ? rows - 1 - i : i] + shift, values[i]);
        }
    }
}

void history_draw(const struct history *history, struct oracle *records)
{
    enum { LONG_RUNS, SHORT_RUNS, LOGGER, CORRECTIONS, NEIGHBOURS, KINDS };
    static const uint64_t most[KINDS] = {4, 100, 2, 30, 30};
    uint64_t kind = random_below(KINDS);

    for (uint64_t count = 1 + random_below(most[kind]); count > 0; count--) {
        if (kind <= LOGGER || history->oracle.points.count == 0) {
            size_t rows = 1 + random_below(kind == LONG_RUNS || kind == LOGGER ? LONGEST_RUN : 40);
            bool several = kind == LOGGER || (kind == SHORT_RUNS && random_below(8) == 0);
            run_draw(history, records, rows, several ? 2 + random_below(2) : 1);
        } else {
            struct point old = history->oracle.points.items[random_below(history->oracle.points.count)];
            oracle_add(records, old.tag, old.metric, old.time + (kind == NEIGHBOURS && count % 2),
                       count % 7 ? (double)count : NAN);
        }
    }
}

const char *history_comparisons(const struct history *history)
{
    static const char *const operators[] = {"!=", "=", "!=", "<", "<=", ">", ">=", "<", "<=", ">", ">="};
    static const double special[] = {0, -0.0, 0.5, 20, -1e300, INFINITY, -INFINITY, NAN, NAN, 0x1p53, 5e-324};
    static char text[128];
    const size_t stored = history->oracle.points.count;

    *text = '\0';
    for (uint64_t left = random_below(3) ? 1 : 2 + random_below(2); left > 0; left--) {
        const double value =
            stored && random_below(5) ? history->oracle.points.items[random_below(stored)].value : RANDOM_OF(special);
        (void)snprintf(text + strlen(text), sizeof text - strlen(text), ",%s%.16e",
                       operators[random_below(isnan(value) ? 2 : COUNT_OF(operators))], value);
    }
    return text + 1;
}

/* Sets the buckets, if any, and returns whether they are few enough to fill. */
static bool random_buckets(const struct history *history, tsdb_grouping *grouping)
{
    static const char *const calendars[] = {"1d", "5d", "1w", "1mo", "1y"};
    static const char *const zones[] = {NULL, "Europe/Berlin", "America/Havana", "Australia/Lord_Howe", "-03:30"};
    static char every[32];
    const int64_t widths[] = {1,        history->step, 7 * history->step + 1, 60 * history->step, 360 * history->step,
                              INT64_MAX};
    int64_t width = RANDOM_OF(widths);
    bool on_calendar = random_below(history->step == HOUR ? 2 : 8) == 0;

    (void)snprintf(every, sizeof every, "%lldns", (long long)width);
    grouping->every = random_below(4) == 0 ? NULL : on_calendar ? RANDOM_OF(calendars) : every;
    grouping->zone = RANDOM_OF(zones);
    grouping->closed = random_below(3) ? NULL : "right";
    return grouping->every && (on_calendar || width >= 60 * history->step);
}

static void aggregate_check(struct history *history, const tsdb_selection *selection)
{
    static const char *const keys[] = {"tag,metric", "metric,tag", "tag", "metric", "none", "dc", "metric,host,dc"};
    static const char *const fills[] = {"null", "zero", "previous", "linear"};
    static const char *const names[] = {"count",    "sum",  "min",    "max",      "mean",         "stddev",
                                        "first",    "last", "median", "p0",       "p12.5",        "p99",
                                        "increase", "rate", "delta",  "integral", "circular_mean"};
    static const char *const cycles[] = {"hour", "weekday", "month", "month,hour", "hour,weekday"};
    static const char *const offsets[] = {NULL, NULL, "20m", "-45m"};
    static const char *const limits[] = {NULL, NULL, "10m", "3d"};
    char list[160] = "";
    tsdb_grouping grouping = {.aggregates = list + 1, .by = RANDOM_OF(keys)};
    size_t first = random_below(COUNT_OF(names));
    uint64_t rarity = 1 + random_below(8);

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (i == 0 || random_below(rarity) == 0)
            (void)snprintf(list + strlen(list), sizeof list - strlen(list), ",%s",
                           names[(first + i) % COUNT_OF(names)]);
    }
    if (random_buckets(history, &grouping) && random_below(2)) {
        grouping.fill = RANDOM_OF(fills);
        grouping.fill_limit = RANDOM_OF(limits);
    }
    if (!grouping.every && random_below(2) && (!strstr(list, "rate") || strcmp(grouping.by, *keys) == 0))
        grouping.cycle = RANDOM_OF(cycles);
    grouping.offset = grouping.every || grouping.cycle ? RANDOM_OF(offsets) : NULL;
    assert_grouping_matches(history->db, &history->oracle, selection, grouping);
}

/* With one axis it is an ordinary histogram. */
static void histogram_check(struct history *history, tsdb_selection selection, size_t axes)
{
    static const size_t bin_counts[] = {1, 7, 256, 5000};
    static const double some_ranges[][2] = {{-1000, 1000}, {0, 256},         {-1e308, 1e308}, {NAN, NAN},
                                            {NAN, NAN},    {1e15, 1e15 + 1}, {0, 1e-320}};
    size_t bins[TSDB_AXES_MAX];
    double ranges[2 * TSDB_AXES_MAX];
    tsdb_grouping buckets = {0};

    for (size_t axis = 0; axis < axes; axis++) {
        bins[axis] = RANDOM_OF(bin_counts);
        /* The last two ranges would leave a joint histogram empty. */
        memcpy(ranges + 2 * axis, some_ranges[random_below(COUNT_OF(some_ranges) - (axes > 1 ? 2 : 0))],
               sizeof *some_ranges);
    }
    if (random_below(3) == 0)
        random_buckets(history, &buckets);
    if (axes == 1) {
        assert_binning_matches(
            history->db, &history->oracle, &selection,
            (tsdb_binning){
                .bins = *bins, .range = isnan(*ranges) ? NULL : ranges, .every = buckets.every, .zone = buckets.zone});
        return;
    }
    selection.metrics = history_metrics;
    selection.metric_count = axes;
    assert_joint_matches(
        history->db, &history->oracle, &selection,
        (tsdb_joint_binning){.bins = bins, .ranges = ranges, .every = buckets.every, .zone = buckets.zone});
}

void history_query(struct history *history)
{
    const char *some_tags[] = {history_tags[random_below(history->tags)], history_tags[random_below(history->tags)],
                               "absent"};
    const char *some_metrics[] = {RANDOM_OF(history_metrics), RANDOM_OF(history_metrics)};
    int64_t from = history_time(history), to = from + (int64_t)random_below((uint64_t)history->step * 2 * LONGEST_RUN);
    tsdb_selection selection = {.size = sizeof selection, .tags = some_tags, .metrics = some_metrics};
    tsdb_reading reading = {0};

    selection.tag_count = random_below(2) * random_below(4);
    selection.metric_count = random_below(2) * random_below(3);
    selection.from = random_below(3) ? NULL : &from;
    selection.to = random_below(3) ? NULL : &to;
    selection.value = random_below(5) < 2 ? history_comparisons(history) : NULL;
    switch (random_below(11)) {
    case 5:
        assert_parts_match(history->db, &history->oracle, &selection, 1 + random_below(4));
        break;
    case 0:
    case 1:
        reading.limit = random_below(2) ? 0 : random_below(UINT64_C(2) << random_below(14));
        reading.flags = random_below(3) ? 0 : TSDB_READ_LATEST;
        assert_reading_matches(history->db, &history->oracle, &selection, reading);
        break;
    case 2:
        assert_series_match(history->db, &history->oracle, &selection);
        break;
    case 3:
        histogram_check(history, selection, 1);
        break;
    case 4:
        histogram_check(history, selection, 2 + random_below(2));
        break;
    default:
        aggregate_check(history, &selection);
    }
}
