/* Keeps the oracle's points, and answers the queries that only filter them. */
#include "tests/support/oracle.h"

#include <math.h>
#include <string.h>

#include "codec_gpu/format/mapping.h"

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

void oracle_take(struct oracle *oracle, struct oracle *records)
{
    for (size_t i = 0; i < records->points.count; i++) {
        struct point point = records->points.items[i];
        oracle_add(oracle, point.tag, point.metric, point.time, point.value);
    }
    oracle_free(records);
}

void oracle_append_to(const struct oracle *records, tsdb_db *db)
{
    for (size_t i = 0; i < records->points.count; i++) {
        struct point point = records->points.items[i];
        assert_ok(tsdb_append(db, point.tag, point.metric, point.time, point.value));
    }
}

void both_append(tsdb_db *db, struct oracle *oracle, const char *tag, const char *metric, int64_t time, double value)
{
    assert_ok(tsdb_append(db, tag, metric, time, value));
    oracle_add(oracle, tag, metric, time, value);
}

int series_compare(const struct point *a, const struct point *b)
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

/* The comparisons have no spaces, and their numbers are doubles. */
static bool value_selected(double value, const char *text)
{
    bool passes = true;

    for (char *end; text; text = *end ? end + 1 : NULL) {
        const double number = strtod(text + strspn(text, "<>=!"), &end);
        const bool equal = isnan(number) ? isnan(value) : value == number;
        passes &= *text == '!' ? !equal
                               : (*text == '<' && value < number) || (*text == '>' && value > number) ||
                                     ((text[0] == '=' || text[1] == '=') && equal);
    }
    return passes;
}

static bool point_selected(const struct point *point, const tsdb_selection *wanted)
{
    return !wanted || (name_listed(point->tag, wanted->tags, wanted->tag_count) &&
                       name_listed(point->metric, wanted->metrics, wanted->metric_count) &&
                       (!wanted->from || point->time >= *wanted->from) && (!wanted->to || point->time < *wanted->to) &&
                       value_selected(point->value, wanted->value));
}

struct point *oracle_select(struct oracle *oracle, const tsdb_selection *selection, size_t *count)
{
    oracle_settle(oracle);
    struct point *selected = array_new(oracle->points.count, sizeof *selected);
    *count = 0;
    for (size_t i = 0; i < oracle->points.count; i++) {
        if (point_selected(&oracle->points.items[i], selection))
            selected[(*count)++] = oracle->points.items[i];
    }
    return selected;
}

size_t oracle_delete(struct oracle *oracle, const tsdb_selection *selection)
{
    oracle_settle(oracle);
    size_t before = oracle->points.count;

    oracle->points.count = 0;
    for (size_t i = 0; i < before; i++) {
        if (!point_selected(&oracle->points.items[i], selection))
            oracle->points.items[oracle->points.count++] = oracle->points.items[i];
    }
    return before - oracle->points.count;
}

void both_delete(tsdb_db *db, struct oracle *oracle, tsdb_selection selection)
{
    selection.size = sizeof selection;
    assert_ok(tsdb_delete(db, &selection));
    oracle_delete(oracle, &selection);
}

void assert_next_point_is(struct reader *reader, const struct point *point)
{
    assert_true(reader_next(reader));
    assert_string_equal(reader_name(reader, 0), point->tag);
    assert_string_equal(reader_name(reader, 1), point->metric);
    assert_int_equal(reader_integer(reader, 2), point->time);
    assert_memory_equal(&(double){reader_double(reader, 3)}, &point->value, sizeof(double));
}

void assert_reading_matches(tsdb_db *db, struct oracle *oracle, const tsdb_selection *selection, tsdb_reading reading)
{
    struct reader reader = {.db = db};
    size_t count;
    struct point *points = oracle_select(oracle, selection, &count);
    uint64_t left = reading.limit ? reading.limit : UINT64_MAX;

    reading.size = sizeof reading;
    assert_ok(tsdb_read(db, selection, reading.limit || reading.flags ? &reading : NULL, &reader.cursor));
    for (size_t i = 0; i < count && left > 0; i++) {
        if (reading.flags & TSDB_READ_LATEST && i + 1 < count && series_compare(&points[i], &points[i + 1]) == 0)
            continue;
        if (reading.flags & TSDB_READ_LATEST && double_bits(points[i].value) == STALE_BITS)
            continue;
        assert_next_point_is(&reader, &points[i]);
        left--;
    }
    assert_false(reader_next(&reader));
    free(points);
}

void assert_read_matches(tsdb_db *db, struct oracle *oracle, const tsdb_selection *selection)
{
    assert_reading_matches(db, oracle, selection, (tsdb_reading){0});
}

/* Gives the parts' points, in any order, to a second oracle, which must then hold the selected ones and have dropped
 * none. */
void assert_parts_match(tsdb_db *db, struct oracle *oracle, const tsdb_selection *selection, uint64_t parts)
{
    tsdb_selection shared = selection ? *selection : (tsdb_selection){.size = sizeof shared};
    struct oracle found = {0};
    size_t count, found_count;

    assert_ok(tsdb_snapshot_open(db, &shared.snapshot));
    for (tsdb_reading reading = {.size = sizeof reading, .parts = parts}; reading.part < parts; reading.part++) {
        struct reader reader = {.db = db};
        assert_ok(tsdb_read(db, &shared, &reading, &reader.cursor));
        while (reader_next(&reader))
            oracle_add(&found, reader_name(&reader, 0), reader_name(&reader, 1), reader_integer(&reader, 2),
                       reader_double(&reader, 3));
    }
    tsdb_snapshot_close(shared.snapshot);

    struct point *points = oracle_select(oracle, selection, &count);
    assert_int_equal(found.points.count, count);
    struct point *found_points = oracle_select(&found, NULL, &found_count);
    assert_int_equal(found_count, count);
    for (size_t i = 0; i < count; i++) {
        assert_true(series_compare(&found_points[i], &points[i]) == 0 && found_points[i].time == points[i].time);
        assert_memory_equal(&found_points[i].value, &points[i].value, sizeof(double));
    }
    free(found_points);
    free(points);
    oracle_free(&found);
}

void assert_series_match(tsdb_db *db, struct oracle *oracle, const tsdb_selection *selection)
{
    struct reader reader = {.db = db}, listed = {.db = db};
    size_t count;
    struct point *points = oracle_select(oracle, selection, &count);

    assert_ok(tsdb_series(db, selection, &reader.cursor));
    assert_ok(tsdb_list_series(db, selection, &listed.cursor));
    for (size_t begin = 0, end = 0; begin < count; begin = end) {
        while (end < count && series_compare(&points[begin], &points[end]) == 0)
            end++;
        assert_true(reader_next(&reader));
        assert_string_equal(reader_name(&reader, 0), points[begin].tag);
        assert_string_equal(reader_name(&reader, 1), points[begin].metric);
        assert_int_equal(reader_integer(&reader, 2), end - begin);
        assert_int_equal(reader_integer(&reader, 3), points[begin].time);
        assert_int_equal(reader_integer(&reader, 4), points[end - 1].time);
        assert_true(reader_next(&listed));
        assert_string_equal(reader_name(&listed, 0), points[begin].tag);
        assert_string_equal(reader_name(&listed, 1), points[begin].metric);
    }
    assert_false(reader_next(&listed));
    assert_false(reader_next(&reader));
    free(points);
}

void assert_stats_match(tsdb_db *db, struct oracle *oracle)
{
    tsdb_stats stats = {.size = sizeof stats};
    size_t series = 0;

    oracle_settle(oracle);
    for (size_t i = 0; i < oracle->points.count; i++)
        series += i == 0 || series_compare(&oracle->points.items[i - 1], &oracle->points.items[i]) != 0;
    assert_ok(tsdb_get_stats(db, &stats));
    assert_int_equal(stats.points, oracle->points.count);
    assert_int_equal(stats.series, series);
    assert_int_equal(stats.chunk_bytes + stats.name_bytes + stats.index_bytes + stats.free_bytes + stats.other_bytes,
                     stats.file_bytes);
}
