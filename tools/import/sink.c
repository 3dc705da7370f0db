/* Gathers records into batches for a load, which it begins only when the first batch is ready. */
#include "tools/import/sink.h"

#include "tools/import/clock.h"
#include "tools/import/name_index.h"

#include <stdlib.h>

/* Enough that the calls to the library cost nothing beside parsing, in 2 MiB. */
#define BATCH_RECORDS 65536

/* Hands a batch over early if its names are many and long, which bounds their memory. */
#define BATCH_NAME_BYTES ((size_t)16 * 1024 * 1024)

/* A load remembers every name that it is given, so after this many bytes of them a commit starts a new load. The
 * names of a steady stream are then looked up again only now and then. */
#define LOAD_NAME_BYTES ((size_t)4 * 1024 * 1024)

#define KINDS 2

struct sink {
    sink_opener open;
    void *context;
    tsdb_db *db;
    tsdb_load *load;
    size_t load_name_bytes;
    uint64_t expired_before; /* the handle's count when the load began or last committed */
    double seconds;

    size_t count;
    struct name_index names[KINDS];     /* of this batch, by tsdb_kind */
    uint32_t ids[KINDS][BATCH_RECORDS]; /* numbers in `names`, until the batch is handed over */
    uint32_t load_ids[BATCH_RECORDS];   /* the load's id for each number */
    int64_t times[BATCH_RECORDS];
    double values[BATCH_RECORDS];
};

struct sink *sink_create(sink_opener open, void *context)
{
    struct sink *sink = calloc(1, sizeof *sink);

    if (sink) {
        sink->open = open;
        sink->context = context;
    }
    return sink;
}

static void batch_clear(struct sink *sink)
{
    name_index_free(&sink->names[TSDB_TAG]);
    name_index_free(&sink->names[TSDB_METRIC]);
    sink->count = 0;
}

static tsdb_status batch_intern(struct sink *sink, tsdb_kind kind)
{
    const struct name_index *names = &sink->names[kind];
    tsdb_status status = TSDB_OK;

    sink->load_name_bytes += names->text.length;
    for (uint32_t number = 0; status == TSDB_OK && number < names->count; number++)
        status = tsdb_load_intern(sink->load, kind, name_index_at(names, number).bytes, &sink->load_ids[number]);
    for (size_t i = 0; status == TSDB_OK && i < sink->count; i++)
        sink->ids[kind][i] = sink->load_ids[sink->ids[kind][i]];
    return status;
}

/* Gives the points that have expired since the last call. */
static tsdb_status take_expired(struct sink *sink, uint64_t *expired)
{
    tsdb_counters counters = {.size = sizeof counters};

    tsdb_status status = tsdb_get_counters(sink->db, &counters);
    if (status == TSDB_OK) {
        *expired = counters.expired_points - sink->expired_before;
        sink->expired_before = counters.expired_points;
    }
    return status;
}

static tsdb_status load_begin(struct sink *sink)
{
    uint64_t of_discarded_loads = 0;

    tsdb_status status = sink->open(sink->context, &sink->db);
    if (status == TSDB_OK)
        status = take_expired(sink, &of_discarded_loads);
    sink->load_name_bytes = 0;
    return status == TSDB_OK ? tsdb_load_begin(sink->db, &sink->load) : status;
}

static tsdb_status batch_append(struct sink *sink)
{
    tsdb_records records = {.size = sizeof records,
                            .count = sink->count,
                            .tags = sink->ids[TSDB_TAG],
                            .metrics = sink->ids[TSDB_METRIC],
                            .times = sink->times,
                            .values = sink->values};

    tsdb_status status = sink->load ? TSDB_OK : load_begin(sink);
    if (status == TSDB_OK)
        status = batch_intern(sink, TSDB_TAG);
    if (status == TSDB_OK)
        status = batch_intern(sink, TSDB_METRIC);
    if (status == TSDB_OK)
        status = tsdb_load_append(sink->load, &records);

    batch_clear(sink);
    return status;
}

static import_status hand_over(struct sink *sink, bool commit, struct problem *problem)
{
    double start = clock_seconds();

    tsdb_status status = sink->count > 0 ? batch_append(sink) : TSDB_OK;
    if (status == TSDB_OK && commit && sink->load)
        status = tsdb_load_commit(sink->load);

    sink->seconds += clock_seconds() - start;
    return status == TSDB_OK ? IMPORT_OK : PROBLEM(problem, IMPORT_FAILED, "%s", tsdb_last_error());
}

import_status sink_add(struct sink *sink, const struct record *record, struct problem *problem)
{
    struct name_index *tags = &sink->names[TSDB_TAG], *metrics = &sink->names[TSDB_METRIC];

    if (!name_index_add(tags, record->tag, &sink->ids[TSDB_TAG][sink->count]) ||
        !name_index_add(metrics, record->metric, &sink->ids[TSDB_METRIC][sink->count]))
        return PROBLEM_NO_MEMORY(problem);
    sink->times[sink->count] = record->time;
    sink->values[sink->count++] = record->value;

    bool full = sink->count == BATCH_RECORDS || tags->text.length + metrics->text.length >= BATCH_NAME_BYTES;
    return full ? hand_over(sink, false, problem) : IMPORT_OK;
}

import_status sink_commit(struct sink *sink, uint64_t *expired, struct problem *problem)
{
    import_status status = hand_over(sink, true, problem);

    *expired = 0;
    if (status == IMPORT_OK && sink->load && take_expired(sink, expired) != TSDB_OK)
        status = PROBLEM(problem, IMPORT_FAILED, "%s", tsdb_last_error());
    if (status == IMPORT_OK && sink->load_name_bytes >= LOAD_NAME_BYTES)
        sink_discard(sink);
    return status;
}

void sink_discard(struct sink *sink)
{
    batch_clear(sink);
    tsdb_load_close(sink->load);
    sink->load = NULL;
}

double sink_seconds(const struct sink *sink)
{
    return sink->seconds;
}

void sink_free(struct sink *sink)
{
    if (sink)
        sink_discard(sink);
    free(sink);
}
