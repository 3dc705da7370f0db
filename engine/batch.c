/* Copies callers' records into columns. */
#include "engine/batch.h"

#include "codec_gpu/format/series.h"
#include "codec_gpu/runtime/threads.h"
#include "engine/catalog.h"

/* One thread cannot saturate memory, but is done with this many records in under a millisecond. */
#define RECORDS_PER_THREAD ((size_t)1 << 18)

struct copying {
    const tsdb_records *records;
    struct columns to;
    size_t parts;
    struct id_bounds bounds[MAX_THREADS];
};

static void ids_bound(const uint32_t *ids, size_t count, uint32_t *stored, uint32_t *provisional)
{
    /* As signed numbers, the other class's ids are negative. */
    int32_t most_stored = -1, most_provisional = -1;

    for (size_t i = 0; i < count; i++) {
        most_stored = MAX(most_stored, (int32_t)ids[i]);
        most_provisional = MAX(most_provisional, (int32_t)(ids[i] ^ PROVISIONAL_ID));
    }
    *stored = MAX(*stored, (uint32_t)most_stored + 1);
    *provisional = MAX(*provisional, (uint32_t)most_provisional + 1);
}

static codec_status part_copy(void *context, size_t part, unsigned worker)
{
    enum { CACHED_RECORDS = 2048 }; /* the ids are read twice, the second time from cache */
    struct copying *copying = context;
    const tsdb_records records = *copying->records;
    struct id_bounds bounds = {{0}, {0}};
    size_t begin = part_begin(records.count, copying->parts, part),
           end = part_begin(records.count, copying->parts, part + 1);

    (void)worker;
    for (size_t at = begin; at < end; at += CACHED_RECORDS) {
        size_t count = MIN(end - at, (size_t)CACHED_RECORDS);
        uint64_t *series = copying->to.series;
        for (size_t i = at; i < at + count; i++)
            series[i] = series_key(records.tags[i], records.metrics[i]);
        ids_bound(records.tags + at, count, &bounds.stored[TSDB_TAG], &bounds.provisional[TSDB_TAG]);
        ids_bound(records.metrics + at, count, &bounds.stored[TSDB_METRIC], &bounds.provisional[TSDB_METRIC]);
    }
    memcpy(copying->to.times + begin, records.times + begin, (end - begin) * sizeof *records.times);
    memcpy(copying->to.values + begin, records.values + begin, (end - begin) * sizeof *records.values);
    copying->bounds[part] = bounds;
    return CODEC_OK;
}

tsdb_status batch_copy(struct batch *batch, const tsdb_records *records, unsigned threads, struct id_bounds *bounds)
{
    struct copying copying;
    struct columns *rows = &batch->rows;
    tsdb_status status = columns_reserve(rows, &batch->capacity, rows->count + records->count);

    *bounds = (struct id_bounds){{0}, {0}};
    if (status != TSDB_OK)
        return status;
    copying.records = records;
    copying.to = (struct columns){rows->series + rows->count, rows->times + rows->count, rows->values + rows->count, 0};
    copying.parts = threads_for(threads, records->count, RECORDS_PER_THREAD);
    status = copying.parts > 1 ? parallel_for(threads, copying.parts, part_copy, &copying) : part_copy(&copying, 0, 0);

    for (size_t part = 0; part < copying.parts; part++) {
        for (int kind = 0; kind < KINDS; kind++) {
            bounds->stored[kind] = MAX(bounds->stored[kind], copying.bounds[part].stored[kind]);
            bounds->provisional[kind] = MAX(bounds->provisional[kind], copying.bounds[part].provisional[kind]);
        }
    }
    return status;
}

void batch_accept(struct batch *batch, size_t count, const struct id_bounds *bounds)
{
    batch->rows.count += count;
    batch->provisional |= bounds->provisional[TSDB_TAG] > 0 || bounds->provisional[TSDB_METRIC] > 0;
}

static uint32_t id_resolve(uint32_t id, const uint32_t *stored_ids)
{
    return id < PROVISIONAL_ID ? id : stored_ids[id - PROVISIONAL_ID];
}

void batch_resolve(struct batch *batch, const uint32_t *const stored_ids[KINDS])
{
    uint64_t *series = batch->rows.series;

    for (size_t i = 0, count = batch->provisional ? batch->rows.count : 0; i < count; i++)
        series[i] = series_key(id_resolve(series_tag(series[i]), stored_ids[TSDB_TAG]),
                               id_resolve(series_metric(series[i]), stored_ids[TSDB_METRIC]));
    batch->provisional = false;
}
