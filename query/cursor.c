/* The public calls on cursors. */
#include "query/cursor.h"

#include "engine/arguments.h"

/* A batch's columns stay in the processor's second-level cache while the caller reads them. */
#define BATCH_ROWS ((size_t)16384)

tsdb_status cursor_open(tsdb_db *db, const tsdb_selection *selection, const char *by, tsdb_cursor **cursor)
{
    *cursor = calloc(1, sizeof **cursor);
    if (!*cursor)
        return FAIL_NO_MEMORY();
    const struct selection *selected = &(*cursor)->query.selection;
    tsdb_status status = query_open(db, selection, by, &(*cursor)->query);
    for (unsigned i = 0; status == TSDB_OK && i < selected->key_count; i++)
        cursor_add_column(*cursor, selection_key_name(selected, i), selection_key_type(selected, i), SOURCE_KEYS);
    return status;
}

void cursor_add_column(tsdb_cursor *cursor, const char *name, tsdb_type type, int source)
{
    cursor->columns[cursor->column_count] = (tsdb_column){.name = name, .type = type};
    cursor->sources[cursor->column_count++] = source;
}

/* Runs a window, if one is left. The snapshot then rests, or ends if nothing more needs it. */
static tsdb_status cursor_advance(tsdb_cursor *cursor)
{
    struct query *query = &cursor->query;
    tsdb_status status = query_done(query) ? TSDB_OK : query_step(query, &cursor->result);

    cursor->position = 0;
    if (status != TSDB_OK || query_done(query))
        snapshot_close(&query->snapshot);
    else
        snapshot_rest(&query->snapshot);
    return status;
}

tsdb_status cursor_deliver(tsdb_status status, tsdb_cursor **cursor)
{
    if (status == TSDB_OK)
        status = cursor_advance(*cursor);
    if (status != TSDB_OK) {
        tsdb_cursor_close(*cursor);
        *cursor = NULL;
    }
    return status;
}

static void times_unfold(const struct cell_grid *grid, const uint64_t *cells, size_t count, int64_t *times)
{
    /* The earliest bucket of all may start before any time that can be written. */
    int64_t earliest = bucket_of(grid->buckets, INT64_MIN);

    for (size_t i = 0; i < count; i++) {
        int64_t bucket = cell_bucket(grid, cells[i]);
        times[i] = bucket == earliest ? INT64_MIN : bucket_start(grid->buckets, bucket);
    }
}

static tsdb_status column_fill(tsdb_cursor *cursor, size_t index, size_t count)
{
    const struct query *query = &cursor->query;
    const struct cell_grid grid = query->goal.sink == SINK_ROWS ? (struct cell_grid){0} : query->goal.grid;
    tsdb_column *column = &cursor->columns[index];

    if (cursor->sources[index] != SOURCE_KEYS) {
        const void *data = cursor->result.columns[cursor->sources[index]] + cursor->position;
        bool doubles = column->type == TSDB_TYPE_VALUE || column->type == TSDB_TYPE_RESULT;
        column->doubles = doubles ? data : NULL;
        column->integers = doubles ? NULL : data;
        return TSDB_OK;
    }
    if (LIST_RESERVE(&cursor->unfolded[index], 2 * count) != CODEC_OK)
        return TSDB_NO_MEMORY;

    const uint64_t *keys = cursor->result.keys + cursor->position;
    if (column->type == TSDB_TYPE_TIME) {
        times_unfold(&grid, keys, count, cursor->unfolded[index].items);
        column->integers = cursor->unfolded[index].items;
        return TSDB_OK;
    }

    uint64_t *slots = (void *)(cursor->unfolded[index].items + count);
    void *out = cursor->unfolded[index].items;
    for (size_t i = 0; i < count; i++)
        slots[i] = cell_slot(&grid, keys[i]);
    if (column->type == TSDB_TYPE_LABEL) {
        selection_unfold_labels(&query->selection, (unsigned)index, slots, count, out);
        column->texts = out;
    } else {
        selection_unfold_ids(&query->selection, (unsigned)index, slots, count, out);
        column->ids = out;
    }
    return TSDB_OK;
}

tsdb_status tsdb_next(tsdb_cursor *cursor, size_t *rows)
{
    REQUIRE(cursor && rows);
    tsdb_status status = TSDB_OK;

    *rows = 0;
    if (cursor->failure != TSDB_OK)
        return FAIL(cursor->failure, "the cursor has already failed; close it");
    while (status == TSDB_OK && cursor->position == cursor->result.count && !query_done(&cursor->query)) {
        status = snapshot_wake(&cursor->query.snapshot);
        if (status == TSDB_OK)
            status = cursor_advance(cursor);
    }
    if (status == TSDB_OK && !query_done(&cursor->query))
        snapshot_touch(&cursor->query.snapshot);

    size_t count = status == TSDB_OK ? MIN(cursor->result.count - cursor->position, BATCH_ROWS) : 0;
    for (size_t i = 0; status == TSDB_OK && count > 0 && i < cursor->column_count; i++)
        status = column_fill(cursor, i, count);
    if (status == TSDB_OK) {
        cursor->position += count;
        *rows = count;
    }
    return cursor->failure = status;
}

size_t tsdb_column_count(const tsdb_cursor *cursor)
{
    return cursor ? cursor->column_count : 0;
}

const tsdb_column *tsdb_column_at(const tsdb_cursor *cursor, size_t index)
{
    return index < tsdb_column_count(cursor) ? &cursor->columns[index] : NULL;
}

bool tsdb_is_undefined(double aggregate)
{
    return double_bits(aggregate) == UNDEFINED_BITS;
}

void tsdb_cursor_close(tsdb_cursor *cursor)
{
    if (!cursor)
        return;
    for (size_t i = 0; i < cursor->column_count; i++)
        free(cursor->unfolded[i].items);
    result_free(&cursor->result);
    query_close(&cursor->query);
    free(cursor);
}
