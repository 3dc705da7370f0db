/* The arithmetic of rollups. It skips NaNs, as aggregates do. */
#include "query/retention/buckets.h"

#include "engine/util/civil.h"
#include "engine/write/retention_clock.h"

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

static const struct rollup_bucket empty_bucket = {{0, NAN, NAN, -0.0L, NAN, NAN, 0}};

static double seconds_between(int64_t start, int64_t time)
{
    return (double)time_offset(start, time) / NANOSECONDS_PER_SECOND;
}

/* Adds rows of a cursor's batch to a bucket. Repeats stay out of its count and its sum. */
static void bucket_add(struct rollup_bucket *bucket, int64_t start, const tsdb_cursor *cursor, size_t first, size_t end,
                       bool are_repeats)
{
    const tsdb_column *values = tsdb_column_at(cursor, READ_VALUE);
    long double *parts = bucket->parts, least = parts[ROLLUP_MIN], most = parts[ROLLUP_MAX], sum = -0.0L;
    size_t count = 0, last = first;

    for (size_t row = first; row < end; row++) {
        if (isnan(values->doubles[row]))
            continue;
        const long double value = value_at(values, last = row);
        least = isnan(least) || comes_before(value, least) ? value : least;
        most = isnan(most) || comes_before(most, value) ? value : most;
        sum += value;
        count++;
    }
    const double seconds = seconds_between(start, tsdb_column_at(cursor, READ_TIME)->integers[last]);
    if (count > 0 && !(parts[ROLLUP_LAST_AT] > seconds)) {
        parts[ROLLUP_LAST] = value_at(values, last);
        parts[ROLLUP_LAST_AT] = seconds;
    }
    parts[ROLLUP_MIN] = least;
    parts[ROLLUP_MAX] = most;
    if (!are_repeats) {
        parts[ROLLUP_COUNT] += (long double)count;
        parts[ROLLUP_MEAN] += sum;
    }
}

/* ---- Stored buckets ---------------------------------------------------------------------------------------------- */

/* Opens a cursor on the stored parts from one on. */
static tsdb_status stored_open(const struct rollup_series *series, enum rollup_part part, int64_t from, int64_t to,
                               tsdb_cursor **cursor)
{
    uint32_t metrics[ROLLUP_PARTS], count = 0;

    for (; part < ROLLUP_PARTS; part++) {
        if (series->metrics.stored[part] != NO_ID)
            metrics[count++] = series->metrics.stored[part];
    }
    qsort(metrics, count, sizeof *metrics, id_order);
    const struct tombstone points =
        points_of((struct id_choice[]){{&series->stored_tag, 1, false}, {metrics, count, false}}, from, to);
    return scoped_read(series->db, series->snapshot, &points, cursor);
}

static void window_close(struct rollup_series *series)
{
    tsdb_cursor_close(series->times.cursor);
    series->times.cursor = NULL;
    series->times.row = series->times.rows = 0;
    series->window_count = 0;
}

/* Reads the stored buckets from the one that starts at a time, and if there is room up to the one with a later time. */
static tsdb_status window_read(struct rollup_series *series, int64_t start, int64_t latest)
{
    const int64_t first = floor_divide(start, series->every);
    const int64_t count = MIN(floor_divide(latest, series->every) - first + 1, WINDOW_BUCKETS);
    const int64_t to = (first + count) * series->every;
    tsdb_cursor *cursor = NULL;
    bool has_times = false;

    window_close(series);
    series->window_first = first;
    series->window_count = count;
    for (int64_t i = 0; i < count; i++)
        series->window[i] = empty_bucket;
    tsdb_status status = stored_open(series, ROLLUP_COUNT, start, to, &cursor);
    for (size_t rows = 0; status == TSDB_OK && (status = tsdb_next(cursor, &rows)) == TSDB_OK && rows > 0;) {
        for (size_t row = 0; row < rows; row++) {
            const int64_t time = tsdb_column_at(cursor, READ_TIME)->integers[row];
            long double *parts = series->window[floor_divide(time, series->every) - first].parts;
            int part = 0;
            while (series->metrics.stored[part] != tsdb_column_at(cursor, TSDB_METRIC)->ids[row])
                part++;
            const long double value = value_at(tsdb_column_at(cursor, READ_VALUE), row);
            parts[part] = part == ROLLUP_TIMES ? parts[part] + floorl(value) : value;
            has_times |= part == ROLLUP_TIMES;
        }
    }
    tsdb_cursor_close(cursor);
    return status == TSDB_OK && has_times ? stored_open(series, ROLLUP_TIMES, start, to, &series->times.cursor)
                                          : status;
}

/* ---- The bucket in hand ------------------------------------------------------------------------------------------ */

/* Begins the bucket that holds a time. `latest` is that of the last row at hand. */
static tsdb_status bucket_begin(struct rollup_series *series, int64_t time, int64_t latest)
{
    /* A bucket that would start before the earliest time starts there. */
    const uint64_t within = (uint64_t)floor_remainder(time, series->every);
    const int64_t start = within > time_offset(INT64_MIN, time) ? INT64_MIN : time - (int64_t)within;
    const int64_t number = floor_divide(time, series->every);
    tsdb_status status = TSDB_OK;

    if (start >= series->horizon)
        window_close(series);
    else if (series->window_count == 0 || number >= series->window_first + series->window_count)
        status = window_read(series, start, latest);
    bucket_times_begin(&series->times, start, time + (series->every - 1 - (int64_t)within));
    series->stored = series->window_count > 0 ? &series->window[number - series->window_first] : &empty_bucket;
    series->merged = *series->stored;
    series->merged.parts[ROLLUP_MEAN] *= series->merged.parts[ROLLUP_COUNT];
    series->read = empty_bucket;
    series->repeats = 0;
    return status;
}

/* Whether someone has deleted stored times of the bucket. Only a point after its last is then known to be new. */
static bool lacks_times(const struct rollup_bucket *stored)
{
    return stored->parts[ROLLUP_TIMES] < stored->parts[ROLLUP_COUNT];
}

static tsdb_status rows_add(struct rollup_series *series, const tsdb_cursor *cursor, size_t first, size_t end)
{
    const int64_t *times = tsdb_column_at(cursor, READ_TIME)->integers, start = series->times.bucket.start;
    const bool is_stored = series->stored->parts[ROLLUP_COUNT] > 0, is_unknown = lacks_times(series->stored);
    tsdb_status status = TSDB_OK;

    bucket_add(&series->read, start, cursor, first, end, false);
    for (size_t row = first; status == TSDB_OK && row < end; row++) {
        bool is_repeat = is_unknown && seconds_between(start, times[row]) <= series->stored->parts[ROLLUP_LAST_AT];
        if (!is_unknown)
            status = bucket_times_add(&series->times, times[row], &is_repeat);
        series->repeats += is_repeat;
        if (is_stored)
            bucket_add(&series->merged, start, cursor, row, row + 1, is_repeat);
    }
    return status;
}

/* A stored value cannot be taken out of a sum, so points replace those with their times only if they replace all of
 * the bucket's. A bucket with nothing but NaNs has only its count and its times. */
static tsdb_status bucket_write(struct rollup_series *series)
{
    const struct rollup_bucket *stored = series->stored;

    if (!stored)
        return TSDB_OK;
    const bool is_stored = stored->parts[ROLLUP_COUNT] > 0;
    const bool stays = is_stored && (lacks_times(stored) || series->times.bucket.matches < stored->parts[ROLLUP_TIMES]);
    long double *parts = stays ? series->merged.parts : series->read.parts;
    tsdb_status status = lacks_times(stored) ? TSDB_OK : bucket_times_end(&series->times);

    series->stored = NULL;
    series->left_out += stays ? series->repeats : 0;
    parts[ROLLUP_MEAN] = parts[ROLLUP_COUNT] > 0 ? (double)(parts[ROLLUP_MEAN] / parts[ROLLUP_COUNT]) : NAN;
    for (int part = 0; status == TSDB_OK && part < ROLLUP_TIMES; part++) {
        if (part == ROLLUP_COUNT || parts[ROLLUP_COUNT] > 0 || is_stored)
            status =
                rollup_rows_add(series->times.out, series->metrics.own[part], series->times.bucket.start, parts[part]);
    }
    return status;
}

tsdb_status rollup_series_add(struct rollup_series *series, const tsdb_cursor *cursor, size_t first, size_t end)
{
    const int64_t *times = tsdb_column_at(cursor, READ_TIME)->integers;
    tsdb_status status = TSDB_OK;

    series->times.metric = series->metrics.own[ROLLUP_TIMES];
    for (size_t row = first; status == TSDB_OK && first < end; first = row) {
        if (series->stored && times[first] > series->times.bucket.last)
            status = bucket_write(series);
        if (status == TSDB_OK && !series->stored)
            status = bucket_begin(series, times[first], times[end - 1]);
        while (row < end && times[row] <= series->times.bucket.last)
            row++;
        if (status == TSDB_OK)
            status = rows_add(series, cursor, first, row);
    }
    return status;
}

tsdb_status rollup_series_end(struct rollup_series *series)
{
    tsdb_status status = bucket_write(series);

    window_close(series);
    return status;
}
