/* Each result is a copy of one chunk, whose vectors are decoded only as the caller reaches them. The rows then never
 * leave the processor's cache, and no memory is asked of the system for them. */
#include "query/requests/unsorted.h"

#include "codec_gpu/cpu/vector_codec.h"
#include "query/requests/cursor.h"

/* A batch is two full vectors of one series at most. One with few rows takes vectors of other series too. */
#define BATCH_ROWS ((size_t)2 * VECTOR_ROWS)
#define FEW_ROWS (VECTOR_ROWS / 2)

enum { TIMES, VALUES, REMAINDERS, COLUMNS };

struct unsorted {
    tsdb_cursor cursor;
    uint32_t next_place;
    uint32_t next, count; /* of the wanted vectors in the chunk before that place */
    struct wanted_vector {
        struct vector vector;
        uint32_t index;
    } vectors[CHUNK_MAX_VECTORS];
    struct decoded_values values;
    struct skipped_rows skipped;
    uint64_t chunk[CHUNK_MAX_BYTES / sizeof(uint64_t)];
};

static tsdb_status vector_note(void *context, uint32_t place, const struct vector *vector, uint32_t index)
{
    struct unsorted *unsorted = context;

    (void)place;
    unsorted->vectors[unsorted->count++] = (struct wanted_vector){*vector, index};
    return TSDB_OK;
}

static tsdb_status batch_allocate(struct result *result)
{
    const size_t room = BATCH_ROWS + VECTOR_ROWS + ROWS_SLACK;
    bool allocated = (result->keys = array_new(room, sizeof(uint64_t)));

    for (int column = 0; column < COLUMNS; column++)
        allocated &= (result->apart[column] = array_new(room, sizeof(uint64_t))) != NULL;
    return allocated ? TSDB_OK : FAIL_NO_MEMORY();
}

/* The last result has no chunk, since decoding one needs the snapshot's indexes. */
static tsdb_status unsorted_produce(tsdb_cursor *cursor)
{
    struct unsorted *unsorted = (struct unsorted *)cursor;
    struct plan *plan = &cursor->query.plan;
    const uint32_t place = unsorted->next_place++;

    unsorted->next = unsorted->count = 0;
    cursor->done = place == plan->chunks.count || cursor->rows_left == 0;
    if (cursor->done)
        return TSDB_OK;
    plan_count_reads(plan, 1);
    tsdb_status status = scan_range_report(&cursor->query.range, (double)place / (double)plan->chunks.count);
    if (status == TSDB_OK)
        status = batch_allocate(&cursor->result);
    if (status == TSDB_OK)
        status = plan_fetch(plan, place);
    if (status != TSDB_OK)
        return status;
    struct planned_chunk *chunk = &plan->chunks.items[place];
    chunk->bytes = memcpy(unsorted->chunk, chunk->bytes, MIN(chunk->entry->summary.bytes, sizeof unsorted->chunk));
    return plan_visit(plan, place, &cursor->query.range.filter, TAKE_ALL, vector_note, unsorted);
}

/* Of so many rows that follow the result's, adds those that are live and selected. */
static void wanted_keep(struct result *result, uint32_t rows, struct dead_rows skipped, const struct filter *filter)
{
    const size_t first = result->count;
    uint64_t group_id;

    for (uint32_t row = 0, end; (end = live_rows_next(&skipped, &row, rows)) > row;) {
        for (; row < end; row++) {
            if (!filter_point(filter, result->keys[first + row], (int64_t)result->apart[TIMES][first + row], &group_id))
                continue;
            result->keys[result->count] = result->keys[first + row];
            for (int column = 0; column < COLUMNS; column++)
                result->apart[column][result->count] = result->apart[column][first + row];
            result->count++;
        }
    }
}

static tsdb_status vector_append(struct unsorted *unsorted, const struct wanted_vector *wanted)
{
    const struct cpu_codec *codec = cpu_codec();
    const struct plan *plan = &unsorted->cursor.query.plan;
    const struct filter *filter = &unsorted->cursor.query.range.filter;
    const struct vector *vector = &wanted->vector;
    const uint8_t *chunk = (const uint8_t *)unsorted->chunk;
    const uint32_t place = unsorted->next_place - 1, rows = vector->rows;
    struct result *result = &unsorted->cursor.result;
    uint64_t *keys = result->keys + result->count;

    if (!codec->decode_keys(chunk, vector, keys, (int64_t *)result->apart[TIMES] + result->count) ||
        !codec->decode_values(chunk, vector, &unsorted->values) ||
        (plan->has_remainders &&
         !codec->decode_remainders(chunk, vector, (int64_t *)result->apart[REMAINDERS] + result->count)))
        return plan_fail_vector(plan, place);
    tsdb_status status =
        plan_vector_skipped(plan, place, filter, vector, wanted->index, &unsorted->values, &unsorted->skipped);
    if (status != TSDB_OK)
        return status;
    codec->values_to_bits(&unsorted->values, rows, result->apart[VALUES] + result->count);

    const uint64_t series = vector->first_series;
    const bool is_mixed = vector_is_mixed(vector);
    for (uint32_t row = 0; !is_mixed && row < rows; row++)
        keys[row] = series;
    if (is_mixed || unsorted->skipped.rows.count > 0 || vector->first_time < filter->box.first_time ||
        vector->last_time > filter->box.last_time)
        wanted_keep(result, rows, unsorted->skipped.rows, filter);
    else
        result->count += rows;
    return TSDB_OK;
}

static tsdb_status unsorted_refill(tsdb_cursor *cursor)
{
    struct unsorted *unsorted = (struct unsorted *)cursor;
    struct result *result = &cursor->result;
    tsdb_status status = TSDB_OK;

    result->count = cursor->position = 0;
    for (; status == TSDB_OK && unsorted->next < unsorted->count; unsorted->next++) {
        const struct wanted_vector *wanted = &unsorted->vectors[unsorted->next];
        if (result->count + wanted->vector.rows > BATCH_ROWS ||
            (result->count > FEW_ROWS && wanted->vector.last_series != result->keys[0]))
            break;
        status = vector_append(unsorted, wanted);
    }
    return status;
}

static void unsorted_free(tsdb_cursor *cursor)
{
    (void)cursor;
}

static const struct request unsorted_request = {sizeof(struct unsorted), unsorted_produce, unsorted_free, NULL};

/* The parts take turns at the chunks, so that each gets some of every kind. */
static tsdb_status part_keep(struct query *query, const tsdb_reading *wanted)
{
    bool *kept = array_new(query->plan.chunks.count, sizeof *kept);

    if (!kept)
        return FAIL_NO_MEMORY();
    for (uint64_t place = 0, turn = 0; place < query->plan.chunks.count; place++) {
        kept[place] = turn == wanted->part;
        turn = turn + 1 < wanted->parts ? turn + 1 : 0;
    }
    plan_keep(&query->plan, kept);
    free(kept);
    tsdb_status status = query_renew_range(query);
    return status == TSDB_OK ? query_find_dead(query, false) : status;
}

tsdb_status unsorted_open(tsdb_db *db, const tsdb_selection *points, const tsdb_reading *wanted, tsdb_cursor **cursor)
{
    /* Without keys, no names are sorted. */
    const tsdb_grouping ungrouped = {.size = sizeof ungrouped, .by = "none"};

    if (wanted->part >= wanted->parts)
        return FAIL(TSDB_INVALID, "a reading's part counts from 0, and must be less than its parts");
    if (wanted->flags)
        return FAIL(TSDB_INVALID, "a reading in parts takes no flag");
    if (wanted->parts > 1 && !points->snapshot)
        return FAIL(TSDB_INVALID, "the parts of a reading must share a snapshot; give the selection one");
    tsdb_status status = cursor_open(&unsorted_request, db, points, &ungrouped, cursor);
    if (status != TSDB_OK)
        return status;
    struct query *query = &(*cursor)->query;

    status = part_keep(query, wanted);
    for (tsdb_kind kind = TSDB_TAG; status == TSDB_OK && query->plan.chunks.count > 0 && kind <= TSDB_METRIC; kind++)
        status = selection_hold_all(&query->snapshot, &query->selection, kind);
    cursor_add_column(*cursor, "tag", TSDB_TYPE_TAG, SOURCE_SERIES, 0);
    cursor_add_column(*cursor, "metric", TSDB_TYPE_METRIC, SOURCE_SERIES, 0);
    cursor_add_column(*cursor, "time", TSDB_TYPE_TIME, SOURCE_COLUMN, TIMES);
    cursor_add_numbers(*cursor, "value", TSDB_TYPE_VALUE, VALUES, query->plan.has_remainders ? REMAINDERS : 0);
    (*cursor)->refill = unsorted_refill;
    (*cursor)->rows_left = wanted->limit ? wanted->limit : UINT64_MAX;
    return status;
}
