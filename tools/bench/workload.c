/* Loads workloads, and checks databases against them. */
#include "tools/bench/workload.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "codec_gpu/format/series.h"
#include "tools/bench/request.h"

void workload_allocate_batch(struct workload *workload)
{
    struct workload_batch *batch = &workload->batch;

    batch->tags = must_allocate(workload->batch_points, sizeof *batch->tags);
    batch->metrics = must_allocate(workload->batch_points, sizeof *batch->metrics);
    batch->times = must_allocate(workload->batch_points, sizeof *batch->times);
    batch->values = must_allocate(workload->batch_points, sizeof *batch->values);
}

void workload_batch_fill(const struct workload_batch *batch, size_t start, const struct columns *rows,
                         uint32_t first_tag)
{
    for (size_t row = 0; row < rows->count; row++) {
        batch->tags[start + row] = first_tag + series_tag(rows->series[row]);
        batch->metrics[start + row] = series_metric(rows->series[row]);
    }
    memcpy(batch->times + start, rows->times, rows->count * sizeof *rows->times);
    memcpy(batch->values + start, rows->values, rows->count * sizeof *rows->values);
}

void workload_free(struct workload *workload)
{
    free(workload->batch.tags);
    free(workload->batch.metrics);
    free(workload->batch.times);
    free(workload->batch.values);
    if (workload->destroy)
        workload->destroy(workload);
}

void workload_name(tsdb_kind kind, uint32_t id, char name[WORKLOAD_NAME_BYTES])
{
    (void)snprintf(name, WORKLOAD_NAME_BYTES, "%s-%u", kind == TSDB_TAG ? "host" : "metric", id);
}

static void names_intern(tsdb_db *db, tsdb_kind kind, uint32_t count)
{
    char(*texts)[WORKLOAD_NAME_BYTES] = must_allocate(count, sizeof *texts);
    const char **names = must_allocate(count, sizeof *names);
    uint32_t *ids = must_allocate(count, sizeof *ids);

    for (uint32_t i = 0; i < count; i++) {
        workload_name(kind, i, texts[i]);
        names[i] = texts[i];
    }
    must(tsdb_intern(db, kind, names, count, ids));
    free(ids);
    free(names);
    free(texts);
}

void workload_intern(const struct workload *workload, tsdb_db *db)
{
    names_intern(db, TSDB_TAG, workload->tag_count);
    names_intern(db, TSDB_METRIC, workload->metric_count);
}

void workload_append(const struct workload *workload, tsdb_db *db)
{
    const struct workload_batch *batch = &workload->batch;
    const tsdb_records records = {sizeof records, batch->count,  batch->tags, batch->metrics,
                                  batch->times,   batch->values, NULL};

    must(tsdb_append_records(db, &records));
}

void workload_commit(const struct workload *workload, tsdb_db *db)
{
    workload_append(workload, db);
    must(tsdb_commit(db));
}

tsdb_db *workload_load(struct workload *workload, void (*stored)(void *context), void *context)
{
    tsdb_db *db = scratch_open_to_load();

    workload_intern(workload, db);
    while (workload->next(workload)) {
        workload_commit(workload, db);
        if (stored)
            stored(context);
    }
    return scratch_reopen(db);
}

struct truth truth_empty(void)
{
    return (struct truth){.min = INFINITY, .max = -INFINITY};
}

struct truth truth_of(const double *values, size_t count)
{
    struct truth truth = truth_empty();

    for (; truth.count < count; truth.count++) {
        double value = values[truth.count];
        truth.sum += value;
        truth.magnitudes += fabs(value);
        truth.min = MIN(truth.min, value);
        truth.max = MAX(truth.max, value);
    }
    return truth;
}

void truth_merge(struct truth *into, struct truth other)
{
    into->count += other.count;
    into->sum += other.sum;
    into->magnitudes += other.magnitudes;
    into->min = fmin(into->min, other.min);
    into->max = fmax(into->max, other.max);
}

struct truth workload_total(const struct workload *workload)
{
    struct truth total = truth_empty();

    for (size_t i = 0; i < workload->occurrence_count; i++) {
        struct occurrence one = workload->occurrence(workload, i);
        long double sum = (long double)one.value * one.count;
        if (one.count > 0)
            truth_merge(&total, (struct truth){one.count, sum, fabsl(sum), one.value, one.value});
    }
    return total;
}

bool sum_agrees(long double sum, const struct truth *truth, double tolerance)
{
    return fabsl(sum - truth->sum) <= tolerance * truth->magnitudes;
}

bool truth_agrees(const struct truth *truth, uint64_t count, double sum, double min, double max, double tolerance)
{
    return count == truth->count && min == truth->min && max == truth->max && sum_agrees(sum, truth, tolerance);
}

struct series_check series_check_begin(const struct workload *workload, const char *whose, double tolerance)
{
    size_t places = (size_t)workload->tag_count * workload->metric_count;

    return (struct series_check){workload, whose, tolerance,
                                 .seen = memset(must_allocate(places, sizeof(bool)), 0, places * sizeof(bool))};
}

void series_check_row(struct series_check *check, const double row[SERIES_COLUMNS])
{
    enum { TAG, METRIC, COUNT, SUM, MIN, MAX };
    const struct workload *workload = check->workload;
    bool known =
        row[TAG] >= 0 && row[TAG] < workload->tag_count && row[METRIC] >= 0 && row[METRIC] < workload->metric_count;
    bool *seen = known ? &check->seen[(size_t)(row[TAG] * workload->metric_count + row[METRIC])] : NULL;

    if (!seen || *seen)
        die("%s gave tag %g, metric %g of %s, which is unknown or repeated", check->whose, row[TAG], row[METRIC],
            workload->name);
    struct truth truth = workload->truth(workload, (uint32_t)row[TAG], (uint32_t)row[METRIC]);
    if (!truth_agrees(&truth, (uint64_t)row[COUNT], row[SUM], row[MIN], row[MAX], check->tolerance))
        die("%s gave wrong aggregates for tag %g, metric %g of %s", check->whose, row[TAG], row[METRIC],
            workload->name);
    *seen = true;
    check->count++;
}

void series_check_end(struct series_check *check)
{
    free(check->seen);
    if (check->count != check->workload->series_count)
        die("%s gave %zu series of %s, not %zu", check->whose, check->count, check->workload->name,
            check->workload->series_count);
}

void workload_verify(const struct workload *workload, tsdb_db *db)
{
    struct series_check check = series_check_begin(workload, "tsdb", SUM_TOLERANCE);
    struct rows rows = {.cursor = request_start(&(struct request){.db = db, .grouping = &series_totals})};

    while (rows_step(&rows)) {
        double row[SERIES_COLUMNS];
        for (size_t i = 0; i < SERIES_COLUMNS; i++)
            row[i] = rows_number(&rows, i);
        series_check_row(&check, row);
    }
    series_check_end(&check);
}

tsdb_stats workload_stats(const struct workload *workload, tsdb_db *db)
{
    tsdb_stats stats = {.size = sizeof stats};

    must(tsdb_get_stats(db, &stats));
    if (stats.points != workload->points || stats.series != workload->series_count)
        die("%s has %llu points in %llu series, not %llu in %zu", workload->name, (unsigned long long)stats.points,
            (unsigned long long)stats.series, (unsigned long long)workload->points, workload->series_count);
    return stats;
}
