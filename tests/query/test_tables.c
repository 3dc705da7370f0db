/* A wide table has just the cells of the long one, and gaps are those that a loop over the points finds. */
#include <math.h>
#include <stdio.h>

#include "codec_gpu/format/large_integer.h"
#include "tests/support/fixture.h"

#define NAME_BYTES 64
#define START (1711584000 * SECOND) /* three days before Berlin's clocks go forward */

static const char *const tags[] = {"a", "b", "c", "d", "e"}, *const metrics[] = {"m", "n"};

/* Series with their own steps, beginnings and pauses, some of them corrected or partly deleted. */
static void loggers_write(void)
{
    for (int commit = 0; commit < 3; commit++) {
        for (int run = 0; run < 7; run++) {
            const char *tag = RANDOM_OF(tags), *metric = RANDOM_OF(metrics);
            const int64_t step = RANDOM_OF(((int64_t[]){MINUTE, 10 * MINUTE, 7 * MINUTE + 1, 3 * HOUR}));
            int64_t time = START + (int64_t)random_below(700) * 10 * MINUTE;
            const bool has_nan = random_below(4) == 0;

            for (size_t rows = random_below(step > HOUR ? 20 : 1200); rows > 0; rows--) {
                both_append(db, &oracle, tag, metric, time,
                            has_nan && random_below(3) == 0 ? NAN : (double)random_below(100));
                time += step * (random_below(100) ? 1 : (int64_t)random_below(40) + 1);
            }
        }
        assert_ok(tsdb_commit(db));
    }
    const int64_t from = START + 2 * DAY, to = from + 9 * HOUR;
    both_delete(db, &oracle, (tsdb_selection){.tags = tags, .tag_count = 2, .from = &from, .to = &to});
}

static tsdb_selection selection_draw(int64_t times[2])
{
    times[0] = START + (int64_t)random_below(4 * DAY) - DAY;
    times[1] = times[0] + (int64_t)random_below(12 * DAY);
    return (tsdb_selection){.size = sizeof(tsdb_selection),
                            .from = random_below(2) ? &times[0] : NULL,
                            .to = random_below(2) ? &times[1] : NULL,
                            .value = random_below(4) ? NULL : ">=5,<90"};
}

/* ---- Wide tables ------------------------------------------------------------------------------------------------- */

struct cell {
    int64_t headings[2];
    size_t order;
    char column[NAME_BYTES];
    double value;
};

typedef LIST(struct cell) cell_list;

static int by_row(const void *left, const void *right)
{
    const struct cell *a = left, *b = right;

    for (size_t i = 0; i < COUNT_OF(a->headings); i++) {
        if (a->headings[i] != b->headings[i])
            return COMPARE(a->headings[i], b->headings[i]);
    }
    return COMPARE(a->order, b->order);
}

static double number_of(const struct reader *reader, size_t column)
{
    return tsdb_column_at(reader->cursor, column)->integers ? (double)reader_integer(reader, column)
                                                            : reader_double(reader, column);
}

/* The long table has so many keys, and then so many columns that name a row. */
static cell_list cells_of(tsdb_cursor *cursor, size_t keys, size_t headings)
{
    const size_t columns = tsdb_column_count(cursor);
    cell_list cells = {0};

    for (struct reader reader = {.db = db, .cursor = cursor}; reader_next(&reader);) {
        for (size_t column = keys + headings; column < columns; column++) {
            struct cell cell = {.order = cells.count, .value = number_of(&reader, column)};
            const bool is_named = keys == 0 || columns > keys + headings + 1;

            for (size_t i = 0; i < headings; i++)
                cell.headings[i] = reader_integer(&reader, keys + i);
            (void)snprintf(cell.column, NAME_BYTES, "%s%s%s%s%s", keys > 0 ? reader_name(&reader, 0) : "",
                           keys > 1 ? "::" : "", keys > 1 ? reader_name(&reader, 1) : "",
                           keys > 0 && is_named ? " " : "", is_named ? tsdb_column_at(cursor, column)->name : "");
            assert_int_equal(LIST_PUSH(&cells, cell), CODEC_OK);
        }
    }
    if (cells.count > 0)
        qsort(cells.items, cells.count, sizeof *cells.items, by_row);
    return cells;
}

/* Gives the number of rows. With a limit, the table may end before the cells do. */
static size_t assert_has_cells(tsdb_cursor *wide, cell_list cells, size_t headings, bool fills, size_t limit)
{
    const struct cell *cell = cells.items, *end = cells.count ? cell + cells.count : cell;
    size_t rows = 0;

    for (struct reader reader = {.db = db, .cursor = wide}; reader_next(&reader); rows++) {
        const struct cell *before = cell;
        int64_t row[2] = {0, 0};

        for (size_t i = 0; i < headings; i++)
            row[i] = reader_integer(&reader, i);
        for (size_t i = headings; i < tsdb_column_count(wide); i++) {
            const tsdb_column *column = tsdb_column_at(wide, i);
            const double value = number_of(&reader, i);
            /* A tag that all columns share is left out of their names. */
            const char *name = cell == end ? NULL
                               : strstr(cell->column, "::") && !strstr(column->name, "::")
                                   ? strrchr(cell->column, ':') + 1
                                   : cell->column;

            if (!name || memcmp(cell->headings, row, sizeof row) != 0 || strcmp(name, column->name) != 0) {
                assert_true(column->integers ? value == 0 : tsdb_is_undefined(value));
                continue;
            }
            if (double_bits(value) != double_bits(cell->value) && !(fabs(value - cell->value) <= 1e-9 * fabs(value)))
                fail_msg("%s in row %zu is %g, not %g", name, rows, value, cell->value);
            cell++;
        }
        assert_true(cell > before || (fills && rows > 0 && cell < end));
    }
    assert_true(cell == end || (limit > 0 && rows == limit));
    assert_true(limit == 0 || rows <= limit);
    return rows;
}

static void reads_check(void)
{
    for (unsigned round = 0; round < test_rounds(4); round++) {
        int64_t times[2];
        const tsdb_selection selection = selection_draw(times);
        const tsdb_reading reading = {sizeof reading, round % 2 ? 1 + random_below(900) : 0, .flags = TSDB_READ_WIDE};
        tsdb_cursor *cursor;

        assert_ok(tsdb_read(db, &selection, NULL, &cursor));
        cell_list cells = cells_of(cursor, 2, 1);
        assert_ok(tsdb_read(db, &selection, &reading, &cursor));
        assert_has_cells(cursor, cells, 1, false, reading.limit);
        free(cells.items);
    }
}

static void aggregates_check(void)
{
    static const char *const fills[] = {NULL, "linear", "previous", "zero", "null", "linear"};
    static const char *const keys[] = {"none", "tag", "tag,metric", "tag,metric"};

    for (unsigned round = 0; round < test_rounds(14); round++) {
        int64_t times[2];
        const tsdb_selection selection = selection_draw(times);
        const size_t key = random_below(COUNT_OF(keys));
        const bool cycles = round % 7 == 6;
        tsdb_grouping grouping = {
            .size = sizeof grouping,
            .aggregates = RANDOM_OF(((const char *[]){"mean", "count,max,median", "increase,last", "integral,delta"})),
            .by = keys[key],
            .zone = "Europe/Berlin",
            .cycle = cycles ? "weekday,hour" : NULL,
            .every = cycles ? NULL : RANDOM_OF(((const char *[]){"5m", "20m", "2h", "1d"})),
            .closed = cycles || random_below(2) ? NULL : "right",
            .fill = cycles ? NULL : fills[round % 7]};
        tsdb_partial partial;
        tsdb_cursor *cursor;

        grouping.fill_limit = grouping.fill && round % 7 != 4 && random_below(2) ? "3h" : NULL;
        assert_ok(tsdb_aggregate(db, &selection, &grouping, &cursor));
        cell_list cells = cells_of(cursor, MIN(key, 2U), 1U + cycles);
        grouping.flags = TSDB_GROUP_WIDE;
        assert_ok(tsdb_aggregate(db, &selection, &grouping, &cursor));
        const size_t rows = assert_has_cells(cursor, cells, 1U + cycles, grouping.fill, 0);

        assert_ok(tsdb_partial_aggregate(db, &selection, &grouping, &partial));
        assert_ok(tsdb_partial_answer(&partial, &cursor));
        assert_int_equal(assert_has_cells(cursor, cells, 1U + cycles, grouping.fill, 0), rows);
        tsdb_partial_free(&partial);
        free(cells.items);
    }
}

static void wide_reads_have_the_points(void **state)
{
    (void)state;
    random_seed(test_rounds(100));
    loggers_write();
    at_each_budget(reads_check);
}

static void wide_aggregates_have_the_rows_of_the_long_table(void **state)
{
    (void)state;
    random_seed(test_rounds(100) + 1);
    loggers_write();
    at_each_budget(aggregates_check);
}

static tsdb_cursor *wide_read(const tsdb_selection *selection)
{
    tsdb_cursor *cursor;

    assert_ok(tsdb_read(db, selection, &(tsdb_reading){sizeof(tsdb_reading), .flags = TSDB_READ_WIDE}, &cursor));
    return cursor;
}

/* `expected` has each name, followed by a bar. */
static void assert_columns_are(tsdb_cursor *cursor, const char *expected)
{
    char found[256] = "";

    for (size_t i = 0; i < tsdb_column_count(cursor); i++)
        (void)snprintf(found + strlen(found), sizeof found - strlen(found), "%s|", tsdb_column_at(cursor, i)->name);
    assert_string_equal(found, expected);
    tsdb_cursor_close(cursor);
}

static void columns_have_distinct_names(void **state)
{
    static const char *const series[][2] = {{"a", "b::c"}, {"a", "time"}, {"a", "\"time\""}, {"a", "x y"},
                                            {"a::b", "c"}, {"a:", "b"},   {"{k='v'}", ":b"}};
    const tsdb_selection of_a = {.size = sizeof of_a, .tags = tags, .tag_count = 1};
    tsdb_grouping grouping = {.size = sizeof grouping, .aggregates = "min,p50", .by = "k", .every = "1s"};
    tsdb_cursor *cursor;

    (void)state;
    assert_columns_are(wide_read(NULL), "time|");
    for (size_t i = 0; i < COUNT_OF(series); i++)
        assert_ok(tsdb_append(db, series[i][0], series[i][1], 1, 2));
    assert_ok(tsdb_commit(db));
    assert_columns_are(wide_read(&of_a), "time|\"\"\"time\"\"\"|\"b::c\"|\"time\"|x y|");
    assert_columns_are(wide_read(NULL), "time|a::\"\"\"time\"\"\"|a::\"b::c\"|a::time|a::x y|\"a:\"::b|\"a::b\"::c|"
                                        "{k=\"v\"}::\":b\"|");
    grouping.flags = TSDB_GROUP_WIDE;
    assert_ok(tsdb_aggregate(db, NULL, &grouping, &cursor));
    assert_columns_are(cursor, "time|\"\" min|\"\" p50|v min|v p50|");
    grouping.every = NULL;
    assert_status(tsdb_aggregate(db, NULL, &grouping, &cursor), TSDB_INVALID);
    assert_status(
        tsdb_read(db, NULL, &(tsdb_reading){sizeof(tsdb_reading), .flags = TSDB_READ_WIDE | TSDB_READ_LATEST}, &cursor),
        TSDB_INVALID);
}

static void cells_keep_integers_and_tell_nan_from_no_point(void **state)
{
    struct reader reader = {.db = db};

    (void)state;
    assert_ok(tsdb_append_uint64(db, "a", "m", INT64_MIN, UINT64_MAX));
    assert_ok(tsdb_append(db, "a", "n", 0, bits_double(STALE_BITS)));
    assert_ok(tsdb_commit(db));
    reader.cursor = wide_read(NULL);
    assert_true(reader_next(&reader));
    assert_column(&reader, 1, "m", TSDB_TYPE_NULLABLE);
    assert_int_equal(reader_integer(&reader, 0), INT64_MIN);
    assert_int_equal(tsdb_column_at(reader.cursor, 1)->large[0].low, UINT64_MAX);

    const double undefined = reader_double(&reader, 2);
    assert_true(tsdb_is_undefined(undefined));
    assert_true(reader_next(&reader));
    assert_int_equal(tsdb_column_at(reader.cursor, 1)->large[1].low, 0);
    assert_int_equal(double_bits(reader_double(&reader, 2)), STALE_BITS);
    assert_false(reader_next(&reader));

    assert_ok(tsdb_append(db, "a", "m", INT64_MIN, undefined));
    assert_ok(tsdb_commit(db));
    reader = (struct reader){.db = db, .cursor = wide_read(NULL)};
    assert_true(reader_next(&reader));
    assert_true(isnan(reader_double(&reader, 1)) && !tsdb_is_undefined(reader_double(&reader, 1)));
    tsdb_cursor_close(reader.cursor);
}

/* The first and the last time of all make the first guess at a stripe as wrong as it can be. */
static void a_long_table_streams_from_one_snapshot(void **state)
{
    enum { ROWS = 3000 };
    size_t rows = 0, all = 0;

    (void)state;
    for (int64_t row = 0; row < ROWS; row++)
        for (size_t tag = 0; tag < COUNT_OF(tags); tag++)
            assert_ok(tsdb_append(db, tags[tag], "m", row == 0 ? INT64_MIN : row == 1 ? INT64_MAX : row, (double)row));
    database_reopen((tsdb_options){.memory_bytes = LEAST_MEMORY});

    tsdb_cursor *cursor = wide_read(NULL);
    assert_ok(tsdb_delete(db, NULL));
    assert_ok(tsdb_compact(db, NULL, NULL));
    do {
        assert_ok(tsdb_next(cursor, &rows));
        assert_true((rows + tsdb_rows_ready(cursor)) * COUNT_OF(tags) * sizeof(double) < LEAST_MEMORY / 4);
        for (size_t row = 0; row < rows; row++, all++)
            assert_true(tsdb_column_at(cursor, COUNT_OF(tags))->doubles[row] == (all == 0          ? 0
                                                                                 : all == ROWS - 1 ? 1
                                                                                                   : (double)all + 1));
    } while (rows > 0);
    assert_int_equal(all, ROWS);
    tsdb_cursor_close(cursor);
}

static void too_many_columns_are_refused(void **state)
{
    char aggregates[TSDB_AGGREGATES_MAX * sizeof "p99.9,"] = "count", tag[NAME_BYTES];
    const tsdb_grouping grouping = {
        .size = sizeof grouping, .aggregates = aggregates, .every = "1s", .flags = TSDB_GROUP_WIDE};
    tsdb_cursor *cursor;

    (void)state;
    for (int i = 1; i < 100; i++)
        (void)snprintf(aggregates + strlen(aggregates), sizeof aggregates - strlen(aggregates), ",p%d", i);
    for (int i = 0; i < TSDB_WIDE_COLUMNS_MAX / 100; i++) {
        (void)snprintf(tag, sizeof tag, "%d", i);
        assert_ok(tsdb_append(db, tag, "m", 0, i));
    }
    assert_ok(tsdb_commit(db));
    assert_ok(tsdb_aggregate(db, NULL, &grouping, &cursor));
    assert_int_equal(tsdb_column_count(cursor), 1 + TSDB_WIDE_COLUMNS_MAX);
    tsdb_cursor_close(cursor);
    assert_ok(tsdb_append(db, "one more", "m", 0, 0));
    assert_ok(tsdb_commit(db));
    assert_status(tsdb_aggregate(db, NULL, &grouping, &cursor), TSDB_INVALID);
    assert_error_says("16000 columns");
}

/* ---- Gaps -------------------------------------------------------------------------------------------------------- */

static void assert_gaps_match(const tsdb_selection *selection, int64_t longest)
{
    size_t count = 0;
    struct point *points = oracle_select(&oracle, selection, &count);
    const struct point *before = NULL;
    struct reader reader = {.db = db};

    assert_ok(tsdb_gaps(db, selection, longest, &reader.cursor));
    for (const struct point *point = points; count > 0; point++, count--) {
        if (isnan(point->value))
            continue;
        const uint64_t step = before ? (uint64_t)point->time - (uint64_t)before->time : 0;
        if (before && series_compare(before, point) == 0 && step > (uint64_t)longest) {
            assert_true(reader_next(&reader));
            assert_string_equal(reader_name(&reader, 0), point->tag);
            assert_string_equal(reader_name(&reader, 1), point->metric);
            assert_int_equal(reader_integer(&reader, 2), before->time);
            assert_int_equal(reader_integer(&reader, 3), point->time);
            assert_true(reader_double(&reader, 4) == (double)step / 1e9);
        }
        before = point;
    }
    assert_false(reader_next(&reader));
    free(points);
}

static void gaps_check(void)
{
    static const int64_t longest[] = {0, MINUTE - 1, MINUTE, 10 * MINUTE, 3 * HOUR, 9 * HOUR, DAY, INT64_MAX};

    for (unsigned round = 0; round < test_rounds(COUNT_OF(longest)); round++) {
        int64_t times[2];
        tsdb_selection selection = selection_draw(times);

        selection.tags = &RANDOM_OF(tags);
        selection.tag_count = random_below(2);
        assert_gaps_match(&selection, longest[round % COUNT_OF(longest)]);
    }
    assert_gaps_match(NULL, HOUR);
    assert_gaps_match(NULL, INT64_MAX);
}

static void gaps_are_the_long_steps_between_numbers(void **state)
{
    tsdb_cursor *cursor;

    (void)state;
    assert_gaps_match(NULL, 1);
    assert_status(tsdb_gaps(db, NULL, -1, &cursor), TSDB_INVALID);
    random_seed(test_rounds(100) + 2);
    loggers_write();
    both_append(db, &oracle, "ends", "m", INT64_MIN, 1);
    both_append(db, &oracle, "ends", "m", INT64_MAX, 1);
    assert_ok(tsdb_commit(db));
    at_each_budget(gaps_check);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        database_test(wide_reads_have_the_points),
        database_test(wide_aggregates_have_the_rows_of_the_long_table),
        database_test(columns_have_distinct_names),
        database_test(cells_keep_integers_and_tell_nan_from_no_point),
        database_test(a_long_table_streams_from_one_snapshot),
        database_test(too_many_columns_are_refused),
        database_test(gaps_are_the_long_steps_between_numbers),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
