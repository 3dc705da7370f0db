/* Histograms: finds the range, lays out the edges and counts, all in one snapshot. */
#include <float.h>

#include "engine/arguments.h"
#include "query/cursor.h"

#define DEFAULT_BINS 20

enum { COLUMN_COUNTS, COLUMN_LO, COLUMN_HI };

static tsdb_status binning_read(const tsdb_binning *given, tsdb_binning *binning)
{
    tsdb_status status = sized_read(binning, sizeof *binning, given, "tsdb_binning");
    const double *range = binning->range;

    if (status == TSDB_OK && binning->bins > TSDB_BINS_MAX)
        return FAIL(TSDB_INVALID, "a histogram may have up to %d bins", TSDB_BINS_MAX);
    if (status == TSDB_OK && range && !(isfinite(range[0]) && isfinite(range[1]) && range[0] < range[1]))
        return FAIL(TSDB_INVALID, "a histogram's range needs two finite numbers, the lower first");
    binning->bins = binning->bins ? binning->bins : DEFAULT_BINS;
    return status;
}

/* Runs a goal that has one window at most. */
static tsdb_status goal_run(struct query *query, const struct goal *goal, struct result *result)
{
    tsdb_status status = query_start(query, goal);
    return status == TSDB_OK && !query_done(query) ? query_step(query, result) : status;
}

/* Finds the range of the finite values. Without any, it gives one that will do for counting the others. */
static tsdb_status range_find(struct query *query, struct bins *bins, bool *found)
{
    const struct goal goal = {
        .sink = SINK_STATES, .measure = MEASURE_FINITE, .outputs = {OUTPUT_MIN, OUTPUT_MAX}, .output_count = 2};
    struct result result = {0};
    tsdb_status status = goal_run(query, &goal, &result);

    *found = status == TSDB_OK && result.count > 0 && result.columns[0][0] != UNDEFINED_BITS;
    bins->lo = *found ? bits_double(result.columns[0][0]) : 0;
    bins->hi = *found ? bits_double(result.columns[1][0]) : 0;
    if (bins->lo == bins->hi) {
        /* Half a unit each way, or for large values enough to leave every bin many ULPs wide. */
        double margin = fmax(0.5, fabs(bins->lo) * 0x1p-24);
        bins->lo = fmax(bins->lo - margin, -DBL_MAX);
        bins->hi = fmin(bins->hi + margin, DBL_MAX);
    }
    result_free(&result);
    return status;
}

static void edges_fill(struct bins *bins, double *edges)
{
    /* A power of two changes no digit, and keeps the widest range times the most bins finite. */
    double shrink = isfinite((bins->hi - bins->lo) * bins->count) ? 1 : 0x1p-24;
    double lo = bins->lo * shrink, span = bins->hi * shrink - lo;

    edges[0] = bins->lo;
    for (uint32_t i = 1; i < bins->count; i++)
        edges[i] = fmin((lo + span * i / bins->count) / shrink, bins->hi);
    edges[bins->count] = bins->hi;
    bins->edges = edges;
    bins->scale = bins->count / span * shrink;
}

/* Turns the result's counters into rows. */
static tsdb_status rows_make(tsdb_cursor *cursor, const struct bins *bins)
{
    struct result *result = &cursor->result;

    if (!result->columns[COLUMN_COUNTS])
        result->columns[COLUMN_COUNTS] = calloc(bins->count + EXTRA_COUNTERS, sizeof(uint64_t));
    result->columns[COLUMN_LO] = array_new(bins->count, sizeof(double));
    result->columns[COLUMN_HI] = array_new(bins->count, sizeof(double));
    if (!result->columns[COLUMN_COUNTS] || !result->columns[COLUMN_LO] || !result->columns[COLUMN_HI])
        return FAIL_NO_MEMORY();

    memcpy(result->columns[COLUMN_LO], bins->edges, bins->count * sizeof(double));
    memcpy(result->columns[COLUMN_HI], bins->edges + 1, bins->count * sizeof(double));
    memcpy(cursor->outside, result->columns[COLUMN_COUNTS] + bins->count, sizeof cursor->outside);
    cursor_add_column(cursor, "lo", TSDB_TYPE_RESULT, COLUMN_LO);
    cursor_add_column(cursor, "hi", TSDB_TYPE_RESULT, COLUMN_HI);
    cursor_add_column(cursor, "count", TSDB_TYPE_INTEGER, COLUMN_COUNTS);
    return TSDB_OK;
}

static tsdb_status histogram_run(tsdb_cursor *cursor, const tsdb_binning *binning)
{
    struct goal goal = {.sink = SINK_HISTOGRAM, .bins.count = (uint32_t)binning->bins};
    double *edges = array_new(binning->bins + 1, sizeof *edges);
    tsdb_status status = edges ? TSDB_OK : FAIL_NO_MEMORY();
    bool has_range = true;

    if (binning->range) {
        goal.bins.lo = binning->range[0];
        goal.bins.hi = binning->range[1];
    } else if (status == TSDB_OK) {
        status = range_find(&cursor->query, &goal.bins, &has_range);
    }
    if (status == TSDB_OK) {
        edges_fill(&goal.bins, edges);
        status = goal_run(&cursor->query, &goal, &cursor->result);
    }
    if (status == TSDB_OK)
        status = rows_make(cursor, &goal.bins);
    cursor->result.count = has_range ? binning->bins : 0;
    free(edges);
    return status;
}

tsdb_status tsdb_histogram(tsdb_db *db, const tsdb_selection *selection, const tsdb_binning *binning,
                           tsdb_cursor **cursor)
{
    REQUIRE(db && cursor);
    tsdb_binning wanted;
    tsdb_status status = binning_read(binning, &wanted);

    *cursor = NULL;
    if (status == TSDB_OK)
        status = cursor_open(db, selection, "none", cursor);
    if (status == TSDB_OK)
        status = histogram_run(*cursor, &wanted);
    return cursor_deliver(status, cursor);
}

void tsdb_histogram_outside(const tsdb_cursor *cursor, uint64_t *below, uint64_t *above, uint64_t *nan)
{
    uint64_t *const outputs[EXTRA_COUNTERS] = {[COUNTER_BELOW] = below, [COUNTER_ABOVE] = above, [COUNTER_NAN] = nan};

    for (int i = 0; i < EXTRA_COUNTERS; i++) {
        if (outputs[i])
            *outputs[i] = cursor ? cursor->outside[i] : 0;
    }
}
