/* Lists the series from the series index, on a thread that sleeps until a scrape wakes it. */
#include "tools/server/routes/operations/active_series.h"

#include "tools/text/clock.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

#define ACTIVE_NANOSECONDS (INT64_C(3600) * UNIT_S)
/* The rest after a count is so many times as long as the count. */
#define REST_FACTOR 100
/* Far below a scrape's usual timeout of 10 s. */
#define WAIT_SECONDS 1

struct active_series {
    tsdb_db *db;
    pthread_t thread;
    atomic_bool is_ending;

    pthread_mutex_t lock; /* over the rest */
    pthread_cond_t changed;
    bool is_counting;
    double count, next_time;
};

static bool is_wanted(void *active, double done)
{
    (void)done;
    return !atomic_load(&((struct active_series *)active)->is_ending);
}

static double count_now(struct active_series *active)
{
    const int64_t from = clock_now() - ACTIVE_NANOSECONDS;
    const tsdb_selection selection = {
        .size = sizeof selection, .from = &from, .progress = is_wanted, .progress_context = active};
    uint64_t period = tsdb_hold_names(active->db);
    tsdb_cursor *cursor = NULL;
    size_t rows = 0, count = 0;

    tsdb_status status = tsdb_list_series(active->db, &selection, &cursor);
    while (status == TSDB_OK && (status = tsdb_next(cursor, &rows)) == TSDB_OK && rows > 0)
        count += rows;
    tsdb_cursor_close(cursor);
    tsdb_release_names(active->db, period);
    return status == TSDB_OK ? (double)count : NAN;
}

static void *counter_run(void *argument)
{
    struct active_series *active = argument;

    pthread_mutex_lock(&active->lock);
    while (!atomic_load(&active->is_ending)) {
        if (!active->is_counting) {
            pthread_cond_wait(&active->changed, &active->lock);
            continue;
        }
        pthread_mutex_unlock(&active->lock);
        double start = clock_seconds(), count = count_now(active), end = clock_seconds();

        pthread_mutex_lock(&active->lock);
        active->count = count;
        active->next_time = end + REST_FACTOR * (end - start);
        active->is_counting = false;
        pthread_cond_broadcast(&active->changed);
    }
    pthread_mutex_unlock(&active->lock);
    return NULL;
}

struct active_series *active_series_create(tsdb_db *db)
{
    struct active_series *active = malloc(sizeof *active);

    if (!active)
        return NULL;
    *active = (struct active_series){
        .db = db, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER, .count = NAN};
    if (pthread_create(&active->thread, NULL, counter_run, active) == 0)
        return active;
    free(active);
    return NULL;
}

double active_series_count(struct active_series *active)
{
    struct timespec deadline;

    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += WAIT_SECONDS;
    pthread_mutex_lock(&active->lock);
    if (!active->is_counting && clock_seconds() >= active->next_time) {
        active->is_counting = true;
        pthread_cond_broadcast(&active->changed);
        while (active->is_counting &&
               pthread_cond_clockwait(&active->changed, &active->lock, CLOCK_MONOTONIC, &deadline) == 0)
            continue;
    }

    double count = active->count;
    pthread_mutex_unlock(&active->lock);
    return count;
}

void active_series_free(struct active_series *active)
{
    if (!active)
        return;
    pthread_mutex_lock(&active->lock);
    atomic_store(&active->is_ending, true);
    pthread_cond_broadcast(&active->changed);
    pthread_mutex_unlock(&active->lock);
    pthread_join(active->thread, NULL);
    free(active);
}
