/* Writes to a tsdb_load, which it begins only when the first points are ready. */
#include "tools/import/pipeline/db_sink.h"

#include "tools/text/clock.h"

#include <stdlib.h>

/* Enough that the calls to the library cost nothing beside parsing, in 2 MiB. */
#define BATCH_RECORDS 65536

/* Hands a batch over early if its names are many and long, which bounds their memory. */
#define BATCH_NAME_BYTES ((size_t)16 * 1024 * 1024)

/* A load remembers every name that it is given, so after this many bytes of them a commit starts a new load. The
 * names of a steady stream are then looked up again only now and then. */
#define LOAD_NAME_BYTES ((size_t)4 * 1024 * 1024)

struct db_sink {
    struct sink base;
    db_sink_opener open;
    void *context;
    tsdb_db *db;
    tsdb_load *load;
    size_t load_name_bytes;
    uint64_t expired_before; /* the database's count of expired points when the load began or last committed */
    double seconds;

    struct parsed_batch batch; /* the records from db_sink_add */

    struct name_index ruled; /* the metrics whose retention was looked up for this load */
    struct buffer cutoffs;   /* an int64_t for each: the earliest time that is kept */
};

static import_status from_library(tsdb_status status, struct problem *problem)
{
    return status == TSDB_OK ? IMPORT_OK : PROBLEM(problem, IMPORT_FAILED, "%s", tsdb_last_error());
}

/* Gives the points that have expired since the last call. */
static tsdb_status take_expired(struct db_sink *sink, uint64_t *expired)
{
    tsdb_counters counters = {.size = sizeof counters};

    tsdb_status status = tsdb_get_counters(sink->db, &counters);
    if (status == TSDB_OK) {
        *expired = counters.expired_points - sink->expired_before;
        sink->expired_before = counters.expired_points;
    }
    return status;
}

static tsdb_status load_require(struct db_sink *sink)
{
    uint64_t of_discarded_loads = 0;

    if (sink->load)
        return TSDB_OK;

    tsdb_status status = sink->open(sink->context, &sink->db);
    if (status == TSDB_OK)
        status = take_expired(sink, &of_discarded_loads);
    return status == TSDB_OK ? tsdb_load_begin_checked(sink->db, &sink->load) : status;
}

static import_status load_name(struct sink *base, tsdb_kind kind, struct slice name, uint32_t *id,
                               struct problem *problem)
{
    struct db_sink *sink = (struct db_sink *)base;
    tsdb_status status = load_require(sink);

    sink->load_name_bytes += name.length;
    return from_library(status == TSDB_OK ? tsdb_load_intern(sink->load, kind, name.bytes, id) : status, problem);
}

static import_status load_put(struct sink *base, uint64_t turn, const struct parsed_batch *points,
                              struct problem *problem)
{
    tsdb_records records = parsed_batch_records(points);

    return from_library(tsdb_load_append_in_turn(((struct db_sink *)base)->load, turn, &records), problem);
}

static void batch_clear(struct db_sink *sink)
{
    name_index_free(&sink->batch.names[TSDB_TAG]);
    name_index_free(&sink->batch.names[TSDB_METRIC]);
    sink->batch.count = 0;
}

/* Forgets what was added since the last commit. */
static void db_sink_discard(struct db_sink *sink)
{
    batch_clear(sink);
    name_index_free(&sink->ruled);
    buffer_free(&sink->cutoffs);
    tsdb_load_close(sink->load);
    sink->load = NULL;
    sink->load_name_bytes = 0;
    sink->base.next_turn = 0;
}

static void load_discard(struct sink *base)
{
    db_sink_discard((struct db_sink *)base);
}

struct db_sink *db_sink_create(db_sink_opener open, void *context)
{
    struct db_sink *sink = malloc(sizeof *sink);

    if (sink)
        *sink = (struct db_sink){
            .base = {load_name, load_put, load_discard, .concurrent = true}, .open = open, .context = context};
    return sink;
}

struct sink *db_sink_base(struct db_sink *sink)
{
    return &sink->base;
}

static import_status batch_hand_over(struct db_sink *sink, struct problem *problem)
{
    double start = clock_seconds();
    import_status status = sink_take(&sink->base, &sink->batch, problem);

    batch_clear(sink);
    sink->seconds += clock_seconds() - start;
    return status;
}

import_status db_sink_add(struct db_sink *sink, const struct record *record, struct problem *problem)
{
    struct name_index *tags = &sink->batch.names[TSDB_TAG], *metrics = &sink->batch.names[TSDB_METRIC];
    uint32_t tag = 0, metric = 0;

    if (!name_index_add(tags, record->tag, &tag) || !name_index_add(metrics, record->metric, &metric) ||
        !parsed_batch_reserve(&sink->batch, 1))
        return PROBLEM_NO_MEMORY(problem);
    parsed_batch_put_number(&sink->batch, tag, metric, record->time, record->value);
    if (sink->batch.failed)
        return PROBLEM_NO_MEMORY(problem);

    bool full = sink->batch.count == BATCH_RECORDS || tags->bytes + metrics->bytes >= BATCH_NAME_BYTES;
    return full ? batch_hand_over(sink, problem) : IMPORT_OK;
}

static import_status cutoff_find(struct db_sink *sink, struct slice metric, int64_t *cutoff, struct problem *problem)
{
    int64_t span = TSDB_RETAIN_FOREVER;
    uint32_t number = 0;

    if (name_index_find(&sink->ruled, metric, &number)) {
        memcpy(cutoff, sink->cutoffs.bytes + number * sizeof *cutoff, sizeof *cutoff);
        return IMPORT_OK;
    }
    tsdb_status status = load_require(sink);
    if (status == TSDB_OK)
        status = tsdb_get_age_limit(sink->db, metric.bytes, &span);
    if (status != TSDB_OK)
        return from_library(status, problem);

    *cutoff = span == TSDB_RETAIN_FOREVER ? INT64_MIN : clock_now() - span;
    buffer_add(&sink->cutoffs, cutoff, sizeof *cutoff);
    return !sink->cutoffs.failed && name_index_add(&sink->ruled, metric, &number) ? IMPORT_OK
                                                                                  : PROBLEM_NO_MEMORY(problem);
}

import_status db_sink_count_expired(struct db_sink *sink, const struct parsed_batch *batch, uint64_t *expired,
                                    struct problem *problem)
{
    const struct name_index *metrics = &batch->names[TSDB_METRIC];
    int64_t *cutoffs = calloc(metrics->count + 1, sizeof *cutoffs);
    import_status status = cutoffs ? IMPORT_OK : PROBLEM_NO_MEMORY(problem);
    bool limited = false;

    for (uint32_t number = 0; status == IMPORT_OK && number < metrics->count; number++) {
        status = cutoff_find(sink, name_index_at(metrics, number), &cutoffs[number], problem);
        limited |= cutoffs[number] != INT64_MIN;
    }
    *expired = 0;
    for (size_t i = 0; limited && i < batch->count; i++)
        *expired += batch->times[i] < cutoffs[batch->metrics[i]];
    free(cutoffs);
    return status;
}

import_status db_sink_commit(struct db_sink *sink, uint64_t *expired, tsdb_clashes *clashes, struct problem *problem)
{
    import_status status = batch_hand_over(sink, problem);
    double start = clock_seconds();

    *expired = 0;
    if (status != IMPORT_OK || !sink->load)
        return status;

    tsdb_status result = clashes ? tsdb_load_commit_checked(sink->load, clashes) : tsdb_load_commit(sink->load);
    if (result == TSDB_OK)
        result = take_expired(sink, expired);
    status = from_library(result, problem);
    if (clashes && (result == TSDB_CLASH || result == TSDB_DAMAGED))
        status = IMPORT_CLASH;
    if (status == IMPORT_OK && sink->load_name_bytes >= LOAD_NAME_BYTES)
        db_sink_discard(sink);
    sink->seconds += clock_seconds() - start;
    return status;
}

tsdb_db *db_sink_database(const struct db_sink *sink)
{
    return sink->db;
}

double db_sink_seconds(const struct db_sink *sink)
{
    return sink->seconds;
}

void db_sink_free(struct db_sink *sink)
{
    if (sink) {
        db_sink_discard(sink);
        parsed_batch_free(&sink->batch);
    }
    free(sink);
}
