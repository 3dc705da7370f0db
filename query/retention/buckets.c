/* The arithmetic of rollups. It skips NaNs, as aggregates do. */
#include "query/retention/buckets.h"

#include <float.h>

#include "engine/core/integers.h"
#include "engine/util/civil.h"
#include "engine/write/retention_clock.h"

/* As a share of the greatest magnitude: far more than the rounding of a mean that was merged many times. */
#define MEAN_TOLERANCE 1e-12L

_Static_assert(LDBL_MANT_DIG >= 64, "a long double holds a 64-bit integer");

static long double value_at(const tsdb_column *values, size_t row)
{
    const int128 large = values->large ? integer_of_public(values->large[row]) : 0;

    return large ? (long double)large : values->doubles[row];
}

/* Puts -0 before +0. Nothing comes before a NaN or after it. */
static bool comes_before(long double a, long double b)
{
    return a < b || (a == b && signbit(a) && !signbit(b));
}

/* Of points with one time, the last is that of `later`, which was written later. */
static void bucket_merge(long double *parts, const long double *later)
{
    if (!(later[ROLLUP_COUNT] > 0))
        return;
    if (isnan(parts[ROLLUP_MIN]) || comes_before(later[ROLLUP_MIN], parts[ROLLUP_MIN]))
        parts[ROLLUP_MIN] = later[ROLLUP_MIN];
    if (isnan(parts[ROLLUP_MAX]) || comes_before(parts[ROLLUP_MAX], later[ROLLUP_MAX]))
        parts[ROLLUP_MAX] = later[ROLLUP_MAX];
    if (!(parts[ROLLUP_LAST_AT] > later[ROLLUP_LAST_AT])) {
        parts[ROLLUP_LAST] = later[ROLLUP_LAST];
        parts[ROLLUP_LAST_AT] = later[ROLLUP_LAST_AT];
    }
    parts[ROLLUP_MEAN] = later[ROLLUP_MEAN] + (parts[ROLLUP_COUNT] > 0 ? parts[ROLLUP_MEAN] : -0.0L);
    parts[ROLLUP_COUNT] += later[ROLLUP_COUNT];
}

static struct rollup_bucket bucket_empty(int64_t start)
{
    return (struct rollup_bucket){start, {0, NAN, NAN, NAN, NAN, NAN}};
}

tsdb_status rollup_series_add(struct rollup_series *series, const tsdb_cursor *cursor, size_t first, size_t end)
{
    const int64_t *times = tsdb_column_at(cursor, READ_TIME)->integers;
    const tsdb_column *values = tsdb_column_at(cursor, READ_VALUE);
    tsdb_status status = TSDB_OK;

    for (size_t row = first; status == TSDB_OK && row < end;) {
        /* A bucket that would start before the earliest time starts there. */
        const uint64_t within = (uint64_t)floor_remainder(times[row], series->every);
        const int64_t start = within > time_offset(INT64_MIN, times[row]) ? INT64_MIN : times[row] - (int64_t)within;
        const int64_t last_time = times[row] + (series->every - 1 - (int64_t)within);

        if (series->count == 0 || series->buckets[series->count - 1].start != start) {
            status = series->count == BLOCK_BUCKETS ? rollup_series_flush(series) : TSDB_OK;
            series->buckets[series->count++] = bucket_empty(start);
        }
        long double least = INFINITY, most = -INFINITY, sum = -0.0L;
        size_t count = 0, last = row;
        for (; row < end && times[row] <= last_time; row++) {
            if (isnan(values->doubles[row]))
                continue;
            const long double value = value_at(values, last = row);
            least = comes_before(value, least) ? value : least;
            most = comes_before(most, value) ? value : most;
            sum += value;
            count++;
        }
        const double seconds = (double)time_offset(start, times[last]) / NANOSECONDS_PER_SECOND;
        bucket_merge(series->buckets[series->count - 1].parts,
                     (long double[]){(long double)count, least, most, sum, value_at(values, last), seconds});
    }
    return status;
}

static int start_order(const void *left, const void *right)
{
    const int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;

    return (a > b) - (a < b);
}

/* Reads what is stored for the buckets, into others with the same starts. */
static tsdb_status stored_read(const struct rollup_series *series, struct rollup_bucket *stored)
{
    uint32_t metrics[ROLLUP_PARTS], count = 0;
    tsdb_cursor *cursor = NULL;

    for (int part = 0; part < ROLLUP_PARTS; part++) {
        if (series->metrics.stored[part] != NO_ID)
            metrics[count++] = series->metrics.stored[part];
    }
    qsort(metrics, count, sizeof *metrics, id_order);
    const struct tombstone points =
        points_of((struct id_choice[]){{&series->stored_tag, 1, false}, {metrics, count, false}}, stored[0].start,
                  stored[series->count - 1].start + 1);
    tsdb_status status = scoped_read(series->db, series->snapshot, &points, &cursor);
    for (size_t rows = 0; status == TSDB_OK && (status = tsdb_next(cursor, &rows)) == TSDB_OK && rows > 0;) {
        for (size_t row = 0; row < rows; row++) {
            struct rollup_bucket *bucket = bsearch(&tsdb_column_at(cursor, READ_TIME)->integers[row], stored,
                                                   series->count, sizeof *stored, start_order);
            for (int part = 0; bucket && part < ROLLUP_PARTS; part++) {
                if (series->metrics.stored[part] == tsdb_column_at(cursor, TSDB_METRIC)->ids[row])
                    bucket->parts[part] = value_at(tsdb_column_at(cursor, READ_VALUE), row);
            }
        }
    }
    tsdb_cursor_close(cursor);
    return status;
}

/* Adds late points to a stored bucket, which has its mean. Points that sum up to the very same are the same points
 * again, as when a file is imported twice. Otherwise the only repeat that can be known is one of the last point. */
static void late_merge(long double *stored, const long double *late)
{
    const long double mean = late[ROLLUP_MEAN] / late[ROLLUP_COUNT],
                      tolerance = MEAN_TOLERANCE * fmaxl(fabsl(late[ROLLUP_MIN]), fabsl(late[ROLLUP_MAX]));
    bool is_same = !(fabsl(mean - stored[ROLLUP_MEAN]) > tolerance);

    for (int part = 0; part < ROLLUP_PARTS; part++)
        is_same &= part == ROLLUP_MEAN || stored[part] == late[part];
    stored[ROLLUP_MEAN] *= stored[ROLLUP_COUNT];
    if (is_same)
        return;
    if (stored[ROLLUP_LAST_AT] == late[ROLLUP_LAST_AT]) {
        stored[ROLLUP_MEAN] -= isfinite(stored[ROLLUP_LAST]) ? stored[ROLLUP_LAST] : 0;
        if (--stored[ROLLUP_COUNT] == 0)
            stored[ROLLUP_MIN] = stored[ROLLUP_MAX] = NAN;
    }
    bucket_merge(stored, late);
}

static tsdb_status stored_merge(struct rollup_series *series)
{
    struct rollup_bucket *stored = array_new(series->count, sizeof *stored);

    if (!stored)
        return FAIL_NO_MEMORY();
    for (size_t i = 0; i < series->count; i++)
        stored[i] = bucket_empty(series->buckets[i].start);
    tsdb_status status = stored_read(series, stored);
    for (size_t i = 0; status == TSDB_OK && i < series->count; i++) {
        late_merge(stored[i].parts, series->buckets[i].parts);
        series->buckets[i] = stored[i];
    }
    free(stored);
    return status;
}

/* A bucket with nothing but NaNs has only its count. */
static tsdb_status part_append(const struct rollup_series *series, enum rollup_part part)
{
    uint32_t tags[BLOCK_BUCKETS], metrics[BLOCK_BUCKETS];
    int64_t times[BLOCK_BUCKETS];
    double values[BLOCK_BUCKETS];
    tsdb_integer integers[BLOCK_BUCKETS];
    tsdb_records records = {sizeof records, 0, tags, metrics, times, values, NULL};

    for (const struct rollup_bucket *bucket = series->buckets; bucket < series->buckets + series->count; bucket++) {
        const long double count = bucket->parts[ROLLUP_COUNT],
                          value = bucket->parts[part] / (part == ROLLUP_MEAN ? count : 1);
        if (part != ROLLUP_COUNT && !(count > 0))
            continue;
        const size_t row = records.count++;
        const bool is_large = part != ROLLUP_MEAN && isfinite(value) && value != (double)value;
        const int128 large = is_large ? (int128)value : 0;
        tags[row] = series->own_tag;
        metrics[row] = series->metrics.own[part];
        times[row] = bucket->start;
        values[row] = (double)value;
        integers[row] = (tsdb_integer){(uint64_t)large, (int64_t)(large >> 64)};
        records.integers = is_large ? integers : records.integers;
    }
    return records.count > 0 ? writer_append(series->load, &records, true) : TSDB_OK;
}

tsdb_status rollup_series_flush(struct rollup_series *series)
{
    tsdb_status status =
        series->count > 0 && series->buckets[0].start < series->horizon ? stored_merge(series) : TSDB_OK;

    for (int part = 0; status == TSDB_OK && part < ROLLUP_PARTS; part++)
        status = part_append(series, part);
    series->count = 0;
    return status;
}
