/* Counts the oracle's points in the bins of one axis or of several, and compares the counts with a query's. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "tests/support/oracle.h"

#define DEFAULT_BINS 20
/* A power of two changes no digit, and this one keeps any range times TSDB_BINS_MAX finite. */
#define SHRINK 0x1p-32

/* In the order in which they win over each other. */
enum place { PLACE_INSIDE, PLACE_ABOVE, PLACE_BELOW, PLACE_NAN, PLACES };

struct axis {
    struct point *points; /* by tag, metric and time */
    size_t count, bins;
    double lo, hi;
    bool is_empty; /* with neither a given range nor a finite value */
};

struct cell {
    uint32_t bins[TSDB_AXES_MAX];
};

/* A mean's last bits decide its bin and the range. So the means are the library's, once they have passed as means. */
static struct point *means_select(tsdb_db *db, struct oracle *oracle, const tsdb_selection *selection,
                                  const char *every, const char *zone, size_t *count)
{
    const tsdb_grouping grouping = {.size = sizeof grouping, .aggregates = "mean", .every = every, .zone = zone};
    struct reader reader = {.db = db};
    struct point *means = oracle_select(oracle, selection, count);

    assert_grouping_matches(db, oracle, selection, grouping);
    assert_ok(tsdb_aggregate(db, selection, &grouping, &reader.cursor));
    for (*count = 0; reader_next(&reader); ++*count)
        means[*count] = (struct point){reader_name(&reader, 0), reader_name(&reader, 1), reader_integer(&reader, 2),
                                       reader_double(&reader, 3), 0};
    return means;
}

static struct axis axis_select(tsdb_db *db, struct oracle *oracle, const tsdb_selection *selection,
                               tsdb_binning binning)
{
    struct axis axis = {.bins = binning.bins ? binning.bins : DEFAULT_BINS, .lo = INFINITY, .hi = -INFINITY};

    axis.points = binning.every ? means_select(db, oracle, selection, binning.every, binning.zone, &axis.count)
                                : oracle_select(oracle, selection, &axis.count);
    for (size_t i = 0; i < axis.count; i++) {
        axis.lo = isfinite(axis.points[i].value) ? fmin(axis.lo, axis.points[i].value) : axis.lo;
        axis.hi = isfinite(axis.points[i].value) ? fmax(axis.hi, axis.points[i].value) : axis.hi;
    }
    if (binning.range && !isnan(binning.range[0])) {
        axis.lo = binning.range[0];
        axis.hi = binning.range[1];
    }
    axis.is_empty = axis.lo > axis.hi;
    return axis;
}

/* Where the values leave the range open, the library's choice is taken. */
static void axis_check(const tsdb_cursor *cursor, size_t index, struct axis *axis)
{
    size_t bins;
    double range[2];

    assert_ok(tsdb_histogram_axis(cursor, index, &bins, range));
    assert_int_equal(bins, axis->bins);
    if (axis->is_empty) {
        axis->lo = axis->hi = 0;
    } else if (axis->lo == axis->hi) {
        assert_true(range[0] <= axis->lo && axis->hi <= range[1] && range[0] < range[1]);
        axis->lo = range[0];
        axis->hi = range[1];
    } else if (range[0] != axis->lo || range[1] != axis->hi) {
        fail_msg("axis %zu is %.17g:%.17g, not %.17g:%.17g", index, range[0], range[1], axis->lo, axis->hi);
    }
}

static double edge_of(const struct axis *axis, size_t edge)
{
    double scale = isfinite((axis->hi - axis->lo) * (double)axis->bins) ? 1 : SHRINK;
    double lo = axis->lo * scale, hi = axis->hi * scale;

    if (edge == 0 || edge == axis->bins)
        return edge == 0 ? axis->lo : axis->hi;
    return fmin((lo + (hi - lo) * (double)edge / (double)axis->bins) / scale, axis->hi);
}

static enum place place_of(const struct axis *axis, double value)
{
    return isnan(value) ? PLACE_NAN : value < axis->lo ? PLACE_BELOW : value > axis->hi ? PLACE_ABOVE : PLACE_INSIDE;
}

/* The last bin that starts at or below the value. */
static uint32_t bin_of(const struct axis *axis, double value)
{
    size_t low = 0, high = axis->bins;

    while (high - low > 1)
        *(edge_of(axis, (low + high) / 2) <= value ? &low : &high) = (low + high) / 2;
    return (uint32_t)low;
}

static void edges_check(const struct reader *reader, size_t index, const struct axis *axis, size_t bin)
{
    double lo = reader_double(reader, 2 * index), hi = reader_double(reader, 2 * index + 1);

    if (lo != edge_of(axis, bin) || hi != edge_of(axis, bin + 1))
        fail_msg("bin %zu of axis %zu is %.17g:%.17g, not %.17g:%.17g", bin, index, lo, hi, edge_of(axis, bin),
                 edge_of(axis, bin + 1));
}

static void outside_check(const tsdb_cursor *cursor, const uint64_t *expected)
{
    uint64_t below, above, nans;

    tsdb_histogram_outside(cursor, &below, &above, &nans);
    assert_int_equal(nans, expected[PLACE_NAN]);
    assert_int_equal(below, expected[PLACE_BELOW]);
    assert_int_equal(above, expected[PLACE_ABOVE]);
}

void assert_binning_matches(tsdb_db *db, struct oracle *oracle, const tsdb_selection *selection, tsdb_binning binning)
{
    struct reader reader = {.db = db};
    struct axis axis = axis_select(db, oracle, selection, binning);
    uint64_t places[PLACES] = {0}, *counts = array_new(axis.bins, sizeof *counts);

    binning.size = sizeof binning;
    assert_ok(tsdb_histogram(db, selection, &binning, &reader.cursor));
    axis_check(reader.cursor, 0, &axis);
    memset(counts, 0, axis.bins * sizeof *counts);
    for (size_t i = 0; i < axis.count; i++) {
        enum place place = place_of(&axis, axis.points[i].value);
        places[place]++;
        counts[bin_of(&axis, axis.points[i].value)] += place == PLACE_INSIDE;
    }
    outside_check(reader.cursor, places);
    for (size_t bin = 0; !axis.is_empty && bin < axis.bins; bin++) {
        assert_true(reader_next(&reader));
        edges_check(&reader, 0, &axis, bin);
        assert_int_equal(reader_integer(&reader, 2), counts[bin]);
    }
    assert_false(reader_next(&reader));
    free(counts);
    free(axis.points);
}

void assert_histogram_matches(tsdb_db *db, struct oracle *oracle, const tsdb_selection *selection, size_t bins,
                              const double *range)
{
    assert_binning_matches(db, oracle, selection, (tsdb_binning){.bins = bins, .range = range});
}

static int by_tag_and_time(const void *left, const void *right)
{
    const struct point *a = left, *b = right;
    int order = a->tag == b->tag ? 0 : strcmp(a->tag, b->tag);
    return order ? order : COMPARE(a->time, b->time);
}

static int by_bins(const void *left, const void *right)
{
    const struct cell *a = left, *b = right;
    size_t axis = 0;

    while (axis + 1 < TSDB_AXES_MAX && a->bins[axis] == b->bins[axis])
        axis++;
    return COMPARE(a->bins[axis], b->bins[axis]);
}

/* Counts the joined points by place, and gives the sorted cells of those inside, for the caller to free. */
static struct cell *cells_join(const struct axis *axes, size_t axis_count, uint64_t *places)
{
    struct cell *cells = array_new(axes->count, sizeof *cells);

    for (size_t i = 0; i < axes->count; i++) {
        struct cell cell = {{0}};
        enum place place = PLACE_INSIDE;
        size_t joined = 0;

        for (const struct axis *axis = axes; joined < axis_count; axis++, joined++) {
            const struct point *partner =
                bsearch(&axes->points[i], axis->points, axis->count, sizeof *partner, by_tag_and_time);
            if (!partner)
                break;
            place = place_of(axis, partner->value) > place ? place_of(axis, partner->value) : place;
            cell.bins[joined] = bin_of(axis, partner->value);
        }
        cells[places[PLACE_INSIDE]] = cell;
        places[place] += joined == axis_count;
    }
    qsort(cells, places[PLACE_INSIDE], sizeof *cells, by_bins);
    return cells;
}

static void joint_columns_check(const struct reader *reader, const tsdb_selection *selection)
{
    char name[64];

    for (size_t column = 0; column < 2 * selection->metric_count; column++) {
        (void)snprintf(name, sizeof name, "%s_%s", selection->metrics[column / 2], column % 2 ? "hi" : "lo");
        assert_column(reader, column, name, TSDB_TYPE_RESULT);
    }
    assert_column(reader, 2 * selection->metric_count, "count", TSDB_TYPE_INTEGER);
}

size_t assert_joint_matches(tsdb_db *db, struct oracle *oracle, const tsdb_selection *selection,
                            tsdb_joint_binning binning)
{
    struct reader reader = {.db = db};
    struct axis axes[TSDB_AXES_MAX] = {{0}};
    size_t axis_count = selection->metric_count, occupied = 0;
    uint64_t places[PLACES] = {0};

    binning.size = sizeof binning;
    assert_ok(tsdb_joint_histogram(db, selection, &binning, &reader.cursor));
    joint_columns_check(&reader, selection);
    for (size_t i = 0; i < axis_count; i++) {
        tsdb_selection one = *selection;
        one.metrics += i;
        one.metric_count = 1;
        axes[i] = axis_select(db, oracle, &one,
                              (tsdb_binning){.bins = binning.bins ? binning.bins[i] : 0,
                                             .range = binning.ranges ? binning.ranges + 2 * i : NULL,
                                             .every = binning.every,
                                             .zone = binning.zone});
        axis_check(reader.cursor, i, &axes[i]);
    }

    struct cell *cells = cells_join(axes, axis_count, places);
    outside_check(reader.cursor, places);
    for (size_t begin = 0, end = 0; begin < places[PLACE_INSIDE]; begin = end, occupied++) {
        while (end < places[PLACE_INSIDE] && by_bins(&cells[begin], &cells[end]) == 0)
            end++;
        assert_true(reader_next(&reader));
        for (size_t i = 0; i < axis_count; i++)
            edges_check(&reader, i, &axes[i], cells[begin].bins[i]);
        assert_int_equal(reader_integer(&reader, 2 * axis_count), end - begin);
        outside_check(reader.cursor, places); /* Later passes must not count them again. */
    }
    assert_false(reader_next(&reader));
    free(cells);
    for (size_t i = 0; i < axis_count; i++)
        free(axes[i].points);
    return occupied;
}
