/* Runs, times and compares queries. */
#include "tools/bench/request.h"

#include <math.h>

#include "codec_gpu/format/mapping.h"
#include "codec_gpu/runtime/timing.h"

const tsdb_grouping series_totals = {.size = sizeof series_totals, .aggregates = "count,sum,min,max"};

tsdb_cursor *request_start(const struct request *request)
{
    tsdb_cursor *cursor;

    if (request->grouping)
        must(tsdb_aggregate(request->db, request->selection, request->grouping, &cursor));
    else if (request->binning)
        must(tsdb_histogram(request->db, request->selection, request->binning, &cursor));
    else if (request->joint_binning)
        must(tsdb_joint_histogram(request->db, request->selection, request->joint_binning, &cursor));
    else
        must(tsdb_read(request->db, request->selection, request->reading, &cursor));
    return cursor;
}

size_t rows_next(tsdb_cursor *cursor)
{
    size_t rows;

    must(tsdb_next(cursor, &rows));
    return rows;
}

size_t request_run(const struct request *request)
{
    tsdb_cursor *cursor = request_start(request);
    size_t total = 0;

    for (size_t rows; (rows = rows_next(cursor)) > 0;)
        total += rows;
    tsdb_cursor_close(cursor);
    return total;
}

double request_trial(void *request)
{
    double start = clock_seconds();

    request_run(request);
    return clock_seconds() - start;
}

double request_seconds(struct request *request)
{
    return median_within(INFINITY, request_trial, request);
}

/* No benchmark groups by a label, so every cell is a number. */
static inline uint64_t cell_bits(const tsdb_column *column, size_t row)
{
    if (column->ids)
        return column->ids[row];
    return column->integers ? (uint64_t)column->integers[row] : double_bits(column->doubles[row]);
}

bool rows_step(struct rows *rows)
{
    if (rows->next == rows->count)
        *rows = (struct rows){rows->cursor, 0, rows_next(rows->cursor)};
    if (rows->count == 0)
        tsdb_cursor_close(rows->cursor);
    return rows->next++ < rows->count;
}

uint64_t rows_bits(const struct rows *rows, size_t column)
{
    return cell_bits(tsdb_column_at(rows->cursor, column), rows->next - 1);
}

double rows_number(const struct rows *rows, size_t column)
{
    uint64_t bits = rows_bits(rows, column);

    return tsdb_column_at(rows->cursor, column)->doubles ? bits_double(bits) : (double)(int64_t)bits;
}

size_t request_compare(const struct request *request, tsdb_db *other, double tolerance, const char *what)
{
    struct request twin = *request;

    twin.db = other;
    struct rows ours = {.cursor = request_start(request)}, theirs = {.cursor = request_start(&twin)};
    for (size_t total = 0;; total++) {
        bool more = rows_step(&ours);
        if (more != rows_step(&theirs))
            die("%s: only one of two results ends after %zu rows", what, total);
        if (!more)
            return total;
        for (size_t i = 0; i < tsdb_column_count(ours.cursor); i++) {
            const tsdb_column *column = tsdb_column_at(ours.cursor, i);
            double value = rows_number(&ours, i), expected = rows_number(&theirs, i);
            if (rows_bits(&ours, i) != rows_bits(&theirs, i) &&
                !(column->type == TSDB_TYPE_RESULT && fabs(value - expected) < tolerance * fmax(fabs(expected), 1)))
                die("%s: %s in row %zu is %.17g, not %.17g", what, column->name, total, value, expected);
        }
    }
}

uint64_t request_digest(const struct request *request)
{
    tsdb_cursor *cursor = request_start(request);
    size_t columns = tsdb_column_count(cursor);
    uint64_t digest = 0;

    for (size_t rows, done = 0; (rows = rows_next(cursor)) > 0; done += rows) {
        for (size_t i = 0; i < columns; i++) {
            const tsdb_column column = *tsdb_column_at(cursor, i);
            /* Each cell has an odd weight of its own, so that any one change shows. */
            for (size_t row = 0; row < rows; row++)
                digest += (cell_bits(&column, row) + 1) * (2 * ((done + row) * columns + i) + 1);
        }
    }
    tsdb_cursor_close(cursor);
    return digest;
}
