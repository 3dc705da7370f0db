/* Answers each query by filtering, sorting and looping, with none of the library's arithmetic. */
#include "tests/support/oracle.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define assert_same_bits(a, b) assert_memory_equal(&(double){a}, &(double){b}, sizeof(double))

bool reader_next(struct reader *reader)
{
    if (++reader->row >= reader->rows) {
        reader->row = 0;
        assert_ok(tsdb_next(reader->cursor, &reader->rows));
    }
    if (reader->rows == 0)
        tsdb_cursor_close(reader->cursor);
    return reader->rows > 0;
}

const char *reader_name(const struct reader *reader, size_t column)
{
    const tsdb_column *names = tsdb_column_at(reader->cursor, column);
    const char *name;

    assert_ok(
        tsdb_name(reader->db, names->type == TSDB_TYPE_TAG ? TSDB_TAG : TSDB_METRIC, names->ids[reader->row], &name));
    return name;
}

int64_t reader_integer(const struct reader *reader, size_t column)
{
    return tsdb_column_at(reader->cursor, column)->integers[reader->row];
}

double reader_double(const struct reader *reader, size_t column)
{
    return tsdb_column_at(reader->cursor, column)->doubles[reader->row];
}

void oracle_add(struct oracle *oracle, const char *tag, const char *metric, int64_t time, double value)
{
    struct point point = {tag, metric, time, value, oracle->arrivals++};

    assert_ok(LIST_PUSH(&oracle->points, point));
}

void oracle_free(struct oracle *oracle)
{
    free(oracle->points.items);
    *oracle = (struct oracle){0};
}

void both_append(tsdb_db *db, struct oracle *oracle, const char *tag, const char *metric, int64_t time, double value)
{
    assert_ok(tsdb_append(db, tag, metric, time, value));
    oracle_add(oracle, tag, metric, time, value);
}

static int series_compare(const struct point *a, const struct point *b)
{
    int order = a->tag == b->tag ? 0 : strcmp(a->tag, b->tag);
    return order || a->metric == b->metric ? order : strcmp(a->metric, b->metric);
}

static int place_compare(const struct point *a, const struct point *b)
{
    int order = series_compare(a, b);
    return order ? order : COMPARE(a->time, b->time);
}

static int by_place_and_arrival(const void *left, const void *right)
{
    const struct point *a = left, *b = right;
    int order = place_compare(a, b);
    return order ? order : COMPARE(a->arrival, b->arrival);
}

/* Sorts, and keeps the last to arrive at each place. */
static void oracle_settle(struct oracle *oracle)
{
    struct point *points = oracle->points.items;
    size_t kept = 0, count = oracle->points.count;

    if (oracle->settled == oracle->arrivals)
        return;
    qsort(points, count, sizeof *points, by_place_and_arrival);
    for (size_t i = 0; i < count; i++) {
        if (i + 1 == count || place_compare(&points[i], &points[i + 1]) != 0)
            points[kept++] = points[i];
    }
    oracle->points.count = kept;
    oracle->settled = oracle->arrivals;
}

static bool name_listed(const char *name, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (strcmp(name, names[i]) == 0)
            return true;
    }
    return count == 0;
}

/* The caller frees the points. */
static struct point *oracle_select(struct oracle *oracle, const tsdb_selection *selection, size_t *count)
{
    const tsdb_selection wanted = selection ? *selection : (tsdb_selection){0};

    oracle_settle(oracle);
    struct point *selected = array_new(oracle->points.count, sizeof *selected);
    *count = 0;
    for (size_t i = 0; i < oracle->points.count; i++) {
        struct point point = oracle->points.items[i];
        if (name_listed(point.tag, wanted.tags, wanted.tag_count) &&
            name_listed(point.metric, wanted.metrics, wanted.metric_count) &&
            (!wanted.from || point.time >= *wanted.from) && (!wanted.to || point.time < *wanted.to))
            selected[(*count)++] = point;
    }
    return selected;
}

void assert_read_matches(tsdb_db *db, struct oracle *oracle, const tsdb_selection *selection)
{
    struct reader reader = {.db = db};
    size_t count;
    struct point *points = oracle_select(oracle, selection, &count);

    assert_ok(tsdb_read(db, selection, NULL, &reader.cursor));
    for (size_t i = 0; i < count; i++) {
        assert_true(reader_next(&reader));
        assert_string_equal(reader_name(&reader, 0), points[i].tag);
        assert_string_equal(reader_name(&reader, 1), points[i].metric);
        assert_int_equal(reader_integer(&reader, 2), points[i].time);
        assert_same_bits(reader_double(&reader, 3), points[i].value);
    }
    assert_false(reader_next(&reader));
    free(points);
}

void assert_series_match(tsdb_db *db, struct oracle *oracle, const tsdb_selection *selection)
{
    struct reader reader = {.db = db};
    size_t count;
    struct point *points = oracle_select(oracle, selection, &count);

    assert_ok(tsdb_series(db, selection, &reader.cursor));
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && series_compare(&points[begin], &points[end]) == 0)
            end++;
        assert_true(reader_next(&reader));
        assert_string_equal(reader_name(&reader, 0), points[begin].tag);
        assert_string_equal(reader_name(&reader, 1), points[begin].metric);
        assert_int_equal(reader_integer(&reader, 2), end - begin);
        assert_int_equal(reader_integer(&reader, 3), points[begin].time);
        assert_int_equal(reader_integer(&reader, 4), points[end - 1].time);
    }
    assert_false(reader_next(&reader));
    free(points);
}

static bool is_less(double a, double b)
{
    return a < b || (a == b && signbit(a) && !signbit(b));
}

/* A long double has the range to hold any sum of doubles, and errs far less than the tolerance. */
static void assert_near(double actual, long double exact, long double magnitudes)
{
    long double tolerance = 1e-12L * magnitudes + DBL_TRUE_MIN;
    bool agrees = isnan(exact)    ? isnan(actual) && !tsdb_is_undefined(actual)
                  : isinf(exact)  ? actual == exact
                  : isinf(actual) ? (actual > 0 ? exact : -exact) + tolerance > DBL_MAX
                                  : fabsl(actual - exact) <= tolerance;

    if (!agrees)
        fail_msg("%.17g is not %.20Lg", actual, exact);
}

static void assert_group_matches(const struct reader *reader, size_t column, const struct point *points, size_t size)
{
    long double sum = 0, magnitudes = 0;
    double least = INFINITY, most = -INFINITY;
    int64_t count = 0;

    for (const struct point *point = points; point < points + size; point++) {
        if (isnan(point->value))
            continue;
        count++;
        sum += point->value;
        magnitudes += fabs(point->value);
        least = is_less(point->value, least) ? point->value : least;
        most = is_less(most, point->value) ? point->value : most;
    }
    assert_int_equal(reader_integer(reader, column), count);
    for (size_t i = 1; i < 5; i++)
        assert_int_equal(tsdb_is_undefined(reader_double(reader, column + i)), count == 0);
    if (count == 0)
        return;
    assert_near(reader_double(reader, column + 1), sum, magnitudes);
    assert_same_bits(reader_double(reader, column + 2), least);
    assert_same_bits(reader_double(reader, column + 3), most);
    assert_near(reader_double(reader, column + 4), sum / count, magnitudes / count);
}

static int64_t bucket_floor(int64_t time, int64_t width)
{
    __extension__ __int128 start = (__int128)time - ((__int128)(time % width) + width) % width;
    return start < INT64_MIN ? INT64_MIN : (int64_t)start;
}

void assert_aggregates_match(tsdb_db *db, struct oracle *oracle, const tsdb_selection *selection, const char *by,
                             int64_t width)
{
    char every[32];
    const tsdb_grouping grouping = {
        .size = sizeof grouping, .aggregates = "count,sum,min,max,mean", .by = by, .every = width ? every : NULL};
    struct reader reader = {.db = db};
    size_t count, keys = strcmp(by, "none") == 0 ? 0 : strchr(by, ',') ? 2 : 1;
    struct point *points = oracle_select(oracle, selection, &count);

    /* Each point is moved to its group's place: the first key as its tag, the second as its metric. */
    for (struct point *point = points; point < points + count; point++) {
        const char *first = by[0] == 't' ? point->tag : point->metric,
                   *second = by[0] == 't' ? point->metric : point->tag;
        point->tag = keys > 0 ? first : "";
        point->metric = keys > 1 ? second : "";
        point->time = width ? bucket_floor(point->time, width) : 0;
    }
    qsort(points, count, sizeof *points, by_place_and_arrival);

    (void)snprintf(every, sizeof every, "%lldns", (long long)width);
    assert_ok(tsdb_aggregate(db, selection, &grouping, &reader.cursor));
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && place_compare(&points[begin], &points[end]) == 0)
            end++;
        assert_true(reader_next(&reader));
        for (size_t key = 0; key < keys; key++)
            assert_string_equal(reader_name(&reader, key), key ? points[begin].metric : points[begin].tag);
        if (width)
            assert_int_equal(reader_integer(&reader, keys), points[begin].time);
        assert_group_matches(&reader, keys + (width != 0), points + begin, end - begin);
    }
    assert_false(reader_next(&reader));
    free(points);
}

static int by_value(const void *left, const void *right)
{
    double a = ((const struct point *)left)->value, b = ((const struct point *)right)->value;
    return isnan(a) || isnan(b) ? !!isnan(a) - !!isnan(b) : COMPARE(a, b);
}

/* Steps over the sorted values that are below the limit, or equal to it too, and returns how many. */
static uint64_t values_pass(const struct point *points, size_t count, size_t *at, double limit, bool closed)
{
    size_t start = *at;

    while (*at < count && (points[*at].value < limit || (closed && points[*at].value == limit)))
        ++*at;
    return *at - start;
}

void assert_histogram_matches(tsdb_db *db, struct oracle *oracle, const tsdb_selection *selection, size_t bins,
                              const double *range)
{
    const tsdb_binning binning = {.size = sizeof binning, .bins = bins, .range = range};
    struct reader reader = {.db = db};
    uint64_t below, above, nans;
    size_t count, at = 0;
    struct point *points = oracle_select(oracle, selection, &count);
    double lo = range ? range[0] : INFINITY, hi = range ? range[1] : -INFINITY;

    qsort(points, count, sizeof *points, by_value);
    for (size_t i = 0; !range && i < count; i++) {
        lo = isfinite(points[i].value) ? fmin(lo, points[i].value) : lo;
        hi = isfinite(points[i].value) ? fmax(hi, points[i].value) : hi;
    }
    assert_ok(tsdb_histogram(db, selection, &binning, &reader.cursor));
    tsdb_histogram_outside(reader.cursor, &below, &above, &nans);

    assert_int_equal(below, values_pass(points, count, &at, lo, false));
    for (size_t bin = 0; lo <= hi && bin < bins; bin++) {
        assert_true(reader_next(&reader));
        if (lo < hi && isfinite((hi - lo) * (double)bins))
            assert_true(reader_double(&reader, 0) == fmin(lo + (hi - lo) * (double)bin / (double)bins, hi));
        if (lo < hi && bin + 1 == bins)
            assert_true(reader_double(&reader, 1) == hi);
        assert_int_equal(values_pass(points, count, &at, reader_double(&reader, 0), false), 0);
        assert_int_equal(reader_integer(&reader, 2),
                         values_pass(points, count, &at, reader_double(&reader, 1), bin + 1 == bins));
    }
    assert_false(reader_next(&reader));
    assert_int_equal(above, values_pass(points, count, &at, INFINITY, true));
    assert_int_equal(nans, count - at);
    free(points);
}
