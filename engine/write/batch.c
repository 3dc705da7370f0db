/* Copies callers' records into columns, and compares the rows there. */
#include "engine/write/batch.h"

#include "codec_gpu/cpu/sort.h"
#include "codec_gpu/cpu/vector_codec.h"
#include "codec_gpu/format/series.h"
#include "codec_gpu/runtime/threads.h"
#include "engine/core/integers.h"

/* The least records for each thread of a copy. One thread cannot saturate memory, but copies this many in under a
 * millisecond. */
#define RECORDS_PER_THREAD ((size_t)1 << 18)

struct copying {
    const tsdb_records *records;
    struct id_tables tables;
    struct columns to;
    size_t parts;
    struct id_bounds bounds[MAX_THREADS];
};

static void ids_bound(const uint32_t *ids, size_t count, uint32_t *stored, uint32_t *provisional)
{
    uint32_t most;
    int32_t most_signed; /* Provisional ids are negative as signed numbers. */

    cpu_codec()->ids_greatest(ids, count, &most, &most_signed);
    *stored = most_signed < 0 ? 0 : (uint32_t)most_signed + 1;
    *provisional = most < PROVISIONAL_ID ? 0 : most - PROVISIONAL_ID + 1;
}

struct id_bounds records_bound(const tsdb_records *records)
{
    struct id_bounds bounds = {{0}, {0}};

    ids_bound(records->tags, records->count, &bounds.stored[TSDB_TAG], &bounds.provisional[TSDB_TAG]);
    ids_bound(records->metrics, records->count, &bounds.stored[TSDB_METRIC], &bounds.provisional[TSDB_METRIC]);
    return bounds;
}

tsdb_records records_slice(const tsdb_records *records, size_t first, size_t count)
{
    return (tsdb_records){.size = sizeof *records,
                          .count = MIN(records->count - first, count),
                          .tags = records->tags + first,
                          .metrics = records->metrics + first,
                          .times = records->times + first,
                          .values = records->values ? records->values + first : NULL,
                          .integers = records->integers ? records->integers + first : NULL};
}

bool records_are_large(const tsdb_records *records)
{
    uint64_t bits;

    for (size_t i = 0; records->integers && i < records->count; i++) {
        if (integer_split(integer_of_public(records->integers[i]), &bits))
            return true;
    }
    return false;
}

static void values_copy(const tsdb_records *records, struct columns to)
{
    if (records->values)
        memcpy(to.values, records->values, records->count * sizeof *to.values);
    else
        memset(to.values, 0, records->count * sizeof *to.values);
    if (to.remainders)
        memset(to.remainders, 0, records->count * sizeof *to.remainders);
    for (size_t i = 0; records->integers && i < records->count; i++) {
        int128 integer = integer_of_public(records->integers[i]);
        int64_t remainder = integer ? integer_split(integer, &to.values[i]) : 0;
        if (to.remainders)
            to.remainders[i] = remainder;
    }
}

static void bounds_widen(struct id_bounds *bounds, const struct id_bounds *more)
{
    for (int kind = 0; kind < KINDS; kind++) {
        bounds->stored[kind] = MAX(bounds->stored[kind], more->stored[kind]);
        bounds->provisional[kind] = MAX(bounds->provisional[kind], more->provisional[kind]);
    }
}

static inline uint32_t id_resolve(const struct id_tables *tables, tsdb_kind kind, uint32_t id)
{
    return (id ^ PROVISIONAL_ID) < tables->counts[kind] ? tables->ids[kind][id ^ PROVISIONAL_ID] : id;
}

void records_copy(const tsdb_records *records, const struct id_bounds *bounds, struct id_tables tables,
                  struct columns to)
{
    const uint32_t *tags = records->tags, *metrics = records->metrics;
    size_t count = records->count;

    if (MIN(bounds->provisional[TSDB_TAG], tables.counts[TSDB_TAG]) > 0 ||
        MIN(bounds->provisional[TSDB_METRIC], tables.counts[TSDB_METRIC]) > 0) {
        for (size_t i = 0; i < count; i++)
            to.series[i] =
                series_key(id_resolve(&tables, TSDB_TAG, tags[i]), id_resolve(&tables, TSDB_METRIC, metrics[i]));
    } else {
        for (size_t i = 0; i < count; i++)
            to.series[i] = series_key(tags[i], metrics[i]);
    }
    memcpy(to.times, records->times, count * sizeof *to.times);
    values_copy(records, to);
}

struct columns batch_end(const struct batch *batch)
{
    return columns_from(batch->rows, batch->rows.count);
}

static codec_status part_copy(void *context, size_t part, unsigned worker)
{
    enum { CACHED_RECORDS = 16384 }; /* the ids are read twice, the second time from cache */
    struct copying *copying = context;
    const tsdb_records all = *copying->records;
    struct id_bounds bounds = {{0}, {0}};
    size_t end = part_begin(all.count, copying->parts, part + 1);

    (void)worker;
    for (size_t at = part_begin(all.count, copying->parts, part); at < end; at += CACHED_RECORDS) {
        tsdb_records some = records_slice(&all, at, MIN(end - at, (size_t)CACHED_RECORDS));
        struct id_bounds own = records_bound(&some);
        records_copy(&some, &own, copying->tables, columns_from(copying->to, at));
        bounds_widen(&bounds, &own);
    }
    copying->bounds[part] = bounds;
    return CODEC_OK;
}

tsdb_status batch_copy(struct batch *batch, const tsdb_records *records, struct id_tables tables, unsigned threads,
                       struct id_bounds *bounds)
{
    struct copying copying;
    tsdb_status status = columns_reserve(&batch->rows, &batch->capacity, batch->rows.count + records->count);

    *bounds = (struct id_bounds){{0}, {0}};
    if (status == TSDB_OK && records_are_large(records))
        status = columns_add_remainders(&batch->rows, batch->capacity);
    if (status != TSDB_OK)
        return status;
    copying.records = records;
    copying.tables = tables;
    copying.to = batch_end(batch);
    copying.parts = threads_for(threads, records->count, RECORDS_PER_THREAD);
    status = copying.parts > 1 ? parallel_for(threads, copying.parts, part_copy, &copying) : part_copy(&copying, 0, 0);
    for (size_t part = 0; part < copying.parts; part++)
        bounds_widen(bounds, &copying.bounds[part]);
    return status;
}

void batch_accept(struct batch *batch, size_t count, const struct id_bounds *bounds, struct id_tables tables)
{
    batch->rows.count += count;
    for (int kind = 0; kind < KINDS; kind++)
        batch->provisional |= bounds->provisional[kind] > tables.counts[kind];
}

struct resolving {
    struct columns rows;
    struct id_tables tables;
    size_t parts;
};

static codec_status part_resolve(void *context, size_t part, unsigned worker)
{
    const struct resolving resolving = *(const struct resolving *)context;
    uint64_t *series = resolving.rows.series;
    size_t end = part_begin(resolving.rows.count, resolving.parts, part + 1);

    (void)worker;
    for (size_t i = part_begin(resolving.rows.count, resolving.parts, part); i < end; i++)
        series[i] = series_key(id_resolve(&resolving.tables, TSDB_TAG, series_tag(series[i])),
                               id_resolve(&resolving.tables, TSDB_METRIC, series_metric(series[i])));
    return CODEC_OK;
}

void batch_resolve(struct batch *batch, struct id_tables tables, unsigned threads)
{
    struct resolving resolving = {batch->rows, tables, threads_for(threads, batch->rows.count, RECORDS_PER_THREAD)};

    if (batch->provisional)
        (void)parallel_for(threads, resolving.parts, part_resolve, &resolving);
    batch->provisional = false;
}

struct comparing {
    struct columns rows;
    const uint32_t *order; /* of the rows, by series, time and arrival */
    size_t parts;
    struct replacements found[MAX_THREADS];
};

static codec_status part_compare(void *context, size_t part, unsigned worker)
{
    struct comparing *comparing = context;
    const struct columns rows = comparing->rows;
    struct replacements found = {0};
    size_t end = part_begin(rows.count - 1, comparing->parts, part + 1);

    (void)worker;
    for (size_t i = part_begin(rows.count - 1, comparing->parts, part); i < end; i++) {
        uint32_t row = comparing->order[i], next = comparing->order[i + 1];
        if (rows.times[row] == rows.times[next] && rows.series[row] == rows.series[next])
            replacements_add(&found, rows.series[row], rows.times[row],
                             (struct exact_value){rows.values[row], remainder_at(rows.remainders, row)},
                             (struct exact_value){rows.values[next], remainder_at(rows.remainders, next)});
    }
    comparing->found[part] = found;
    return CODEC_OK;
}

tsdb_status batch_compare(const struct batch *batch, unsigned threads, struct replacements *found)
{
    const struct columns rows = batch->rows;
    uint32_t *order = array_new(rows.count, sizeof *order);
    struct comparing comparing = {
        .rows = rows, .order = order, .parts = threads_for(threads, rows.count, RECORDS_PER_THREAD)};

    if (!order)
        return FAIL_NO_MEMORY();
    for (size_t row = 0; row < rows.count; row++)
        order[row] = (uint32_t)row;
    tsdb_status status = cpu_sort_indexes((const uint64_t *)rows.times, true, order, rows.count, threads);
    if (status == TSDB_OK)
        status = cpu_sort_indexes(rows.series, false, order, rows.count, threads);
    if (status == TSDB_OK && rows.count > 0)
        status = parallel_for(threads, comparing.parts, part_compare, &comparing);
    *found = (struct replacements){0};
    for (size_t part = 0; part < comparing.parts; part++)
        replacements_merge(found, &comparing.found[part]);
    free(order);
    return status;
}
