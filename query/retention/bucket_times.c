/* Reads, fits and writes runs of times. The times of a bucket are close enough together to be subtracted. */
#include "query/retention/bucket_times.h"

#include "engine/write/retention_clock.h"

/* Exact times with jitter would take more room than the points did. A run may have jitter only if its points clearly
 * follow a period, so that another point that near to one of them is the same reading. */
#define JITTERY_RUN_LEAST 8
#define JITTERS_PER_STEP 1024
#define JITTER_MOST (NANOSECONDS_PER_SECOND / 2)

static int64_t run_place(const struct time_run *run, int64_t number)
{
    const int64_t span = run->end - run->after;

    return run->after + number * (span / run->count) + number * (span % run->count) / run->count;
}

void bucket_times_begin(struct bucket_times *times, int64_t start, int64_t last)
{
    times->bucket = (struct times_progress){.start = start, .last = last};
}

static tsdb_status run_write(struct bucket_times *times, int64_t end, int64_t count, int64_t jitter)
{
    times->bucket.has_written = true;
    return rollup_rows_add(times->out, times->metric, end,
                           (double)(count * NANOSECONDS_PER_SECOND + jitter) / NANOSECONDS_PER_SECOND);
}

/* ---- New times --------------------------------------------------------------------------------------------------- */

/* Gives the run of the held times after one up to another, and the one that is furthest from its place. */
static struct time_run run_fit(const int64_t *held, int64_t after, int64_t end, int64_t *furthest)
{
    struct time_run run = {held[after], held[end], end - after, 0};

    for (int64_t i = after + 1; i < end; i++) {
        const int64_t distance = llabs(held[i] - run_place(&run, i - after));
        *furthest = distance > run.jitter ? i : *furthest;
        run.jitter = MAX(run.jitter, distance);
    }
    return run;
}

/* Cuts the held times into runs by the method of Douglas and Peucker: what does not fit is cut where it fits worst. */
static tsdb_status held_write(struct bucket_times *times)
{
    const int64_t count = times->bucket.held;
    int64_t ends[RUN_TIMES_MAX], depth = 0;
    tsdb_status status = TSDB_OK;

    ends[0] = count;
    for (int64_t done = 0, furthest = 0; status == TSDB_OK && done < count;) {
        const struct time_run run = run_fit(times->held, done, ends[depth], &furthest);
        const int64_t step = (run.end - run.after) / run.count;
        if (run.jitter > (run.count < JITTERY_RUN_LEAST ? 0 : MIN(step / JITTERS_PER_STEP, JITTER_MOST))) {
            ends[++depth] = furthest;
        } else {
            status = run_write(times, run.end, run.count, run.jitter);
            done = ends[depth--];
        }
    }
    times->held[0] = times->held[count];
    times->bucket.held = 0;
    return status;
}

static tsdb_status time_hold(struct bucket_times *times, int64_t time)
{
    struct times_progress *bucket = &times->bucket;

    bucket->follows_new = true;
    if (!bucket->has_written)
        return run_write(times, times->held[0] = time, 1, 0);
    times->held[++bucket->held] = time;
    return bucket->held == RUN_TIMES_MAX ? held_write(times) : TSDB_OK;
}

/* ---- Stored times ------------------------------------------------------------------------------------------------ */

/* Reads the bucket's next stored run, unless there is none. These are ordinary points, which people can delete or
 * write, so one that makes no run with the point before stands only for its own time. */
static tsdb_status run_read(struct bucket_times *times)
{
    struct times_progress *bucket = &times->bucket;
    tsdb_status status = TSDB_OK;

    while (times->cursor && bucket->passed == bucket->stored.count) {
        if (times->row == times->rows) {
            times->row = 0;
            if ((status = tsdb_next(times->cursor, &times->rows)) != TSDB_OK || times->rows == 0)
                break;
        }
        const int64_t end = tsdb_column_at(times->cursor, READ_TIME)->integers[times->row];
        const double value = tsdb_column_at(times->cursor, READ_VALUE)->doubles[times->row];
        if (end > bucket->last)
            break;
        times->row++;
        if (end < bucket->start)
            continue;
        const int64_t after = bucket->stored.count > 0 ? bucket->stored.end : end;
        const int64_t both = llround(fmin(fmax(value, 1), RUN_TIMES_MAX + 1) * NANOSECONDS_PER_SECOND);
        bucket->stored = (struct time_run){after, end, MAX(MIN(both / NANOSECONDS_PER_SECOND, end - after), 1),
                                           both % NANOSECONDS_PER_SECOND};
        bucket->passed = bucket->written = 0;
    }
    return status;
}

/* Writes the places that have been passed. Those of a part of a run may round to the next nanosecond. */
static tsdb_status passed_write(struct bucket_times *times)
{
    struct times_progress *bucket = &times->bucket;
    const struct time_run *run = &bucket->stored;
    const int64_t count = bucket->passed - bucket->written;

    if (count == 0)
        return TSDB_OK;
    bucket->written = bucket->passed;
    return run_write(times, times->held[0] = bucket->place, count,
                     run->jitter + (count < run->count && (run->end - run->after) % run->count != 0));
}

/* Passes the places of the stored times that can be at or before a limit. */
static tsdb_status stored_pass(struct bucket_times *times, int64_t limit)
{
    struct times_progress *bucket = &times->bucket;
    tsdb_status status = TSDB_OK;

    while (status == TSDB_OK && (status = run_read(times)) == TSDB_OK && bucket->passed < bucket->stored.count) {
        const int64_t place = run_place(&bucket->stored, bucket->passed + 1);
        if (place - limit > bucket->stored.jitter)
            break;
        status = held_write(times);
        bucket->passed++;
        bucket->place = place;
        bucket->jitter = bucket->stored.jitter;
        bucket->has_place = bucket->is_unmatched = true;
        /* A run is cut after new times. Its own end is written again, since the stored point there stays. */
        if (status == TSDB_OK && (bucket->follows_new || bucket->passed == bucket->stored.count))
            status = passed_write(times);
        bucket->follows_new = false;
    }
    return status;
}

tsdb_status bucket_times_add(struct bucket_times *times, int64_t time, bool *is_repeat)
{
    struct times_progress *bucket = &times->bucket;
    tsdb_status status = times->cursor ? stored_pass(times, time) : TSDB_OK;

    *is_repeat = bucket->has_place && time - bucket->place <= bucket->jitter;
    bucket->matches += *is_repeat && bucket->is_unmatched;
    bucket->is_unmatched = false;
    if (status == TSDB_OK && !*is_repeat && (status = passed_write(times)) == TSDB_OK)
        status = time_hold(times, time);
    return status;
}

tsdb_status bucket_times_end(struct bucket_times *times)
{
    tsdb_status status = stored_pass(times, times->bucket.last);

    return status == TSDB_OK ? held_write(times) : status;
}
