/* The public calls on cursors. */
#include "query/requests/cursor.h"

#include "engine/core/arguments.h"
#include "engine/core/integers.h"

/* A batch's columns stay in the processor's second-level cache while the caller reads them. */
#define BATCH_ROWS ((size_t)8192)

_Static_assert(sizeof(const char *) <= sizeof(uint64_t), "a column's batch can hold texts");

tsdb_status selection_read(const tsdb_selection *given, tsdb_selection *wanted)
{
    return sized_read(wanted, sizeof *wanted, given, "tsdb_selection");
}

tsdb_status cursor_create(const struct request *request, tsdb_cursor **cursor)
{
    *cursor = calloc(1, request->bytes);
    if (!*cursor)
        return FAIL_NO_MEMORY();
    (*cursor)->request = request;
    (*cursor)->rows_left = UINT64_MAX;
    return TSDB_OK;
}

tsdb_status cursor_open(const struct request *request, tsdb_db *db, const tsdb_selection *wanted,
                        const tsdb_grouping *by, tsdb_cursor **cursor)
{
    tsdb_status status = cursor_create(request, cursor);

    if (status != TSDB_OK)
        return status;
    (*cursor)->db = db;
    return query_open(db, wanted, by, &(*cursor)->query);
}

void cursor_add_column(tsdb_cursor *cursor, const char *name, tsdb_type type, enum source source, unsigned index)
{
    struct cursor_column column = {.shown = {.name = name, .type = type}, .source = source, .index = index};

    for (size_t i = 0; *name && cursor->failure == TSDB_OK && i < cursor->columns.count; i++) {
        if (strcmp(cursor->columns.items[i].shown.name, name) == 0)
            cursor->failure =
                FAIL(TSDB_INVALID, "%s would name two columns, a key and an aggregate; leave one out", name);
    }
    if (cursor->failure == TSDB_OK)
        cursor->failure = LIST_PUSH(&cursor->columns, column);
}

void cursor_add_numbers(tsdb_cursor *cursor, const char *name, tsdb_type type, unsigned index, unsigned remainders)
{
    cursor_add_column(cursor, name, type, SOURCE_COLUMN, index);
    if (cursor->failure == TSDB_OK)
        cursor->columns.items[cursor->columns.count - 1].remainders = remainders;
}

void cursor_add_keys(tsdb_cursor *cursor)
{
    const struct keys *keys = &cursor->query.selection.keys;

    for (unsigned key = 0; key < keys->count; key++)
        cursor_add_column(cursor, keys->items[key].name, keys->items[key].type, SOURCE_KEY, key);
}

/* The handle must hold the names of the ids that it gives out, and only the first result is sure to find them stored.
 * If more results follow, it therefore holds all that are selected. */
static tsdb_status names_hold(tsdb_cursor *cursor)
{
    const struct result *result = &cursor->result;
    const bool is_last = cursor->done || result->count >= cursor->rows_left;
    const size_t rows = is_last ? MIN(result->count, cursor->rows_left) : SIZE_MAX;
    tsdb_status status = TSDB_OK;

    cursor->holds_names = true;
    for (size_t i = 0; status == TSDB_OK && rows > 0 && i < cursor->columns.count; i++) {
        const struct cursor_column *column = &cursor->columns.items[i];
        if (column->source == SOURCE_KEY && column->shown.type != TSDB_TYPE_LABEL)
            status = selection_hold_key(&cursor->query.snapshot, &cursor->query.selection, column->index, result->keys,
                                        rows, result->grid);
    }
    return status;
}

/* Produces the next result. The snapshot then rests, or ends if that result was the last. */
static tsdb_status cursor_advance(tsdb_cursor *cursor)
{
    struct query *query = &cursor->query;

    result_free(&cursor->result);
    cursor->position = 0;
    tsdb_status status = cursor->request->produce(cursor);
    if (status == TSDB_OK && !cursor->holds_names)
        status = names_hold(cursor);
    /* On a read-only mount, pages that a writer reused meanwhile may have looked like damage, or like other points. */
    if (store_confirm(&query->snapshot.transaction) != STORE_OK)
        status = from_store(STORE_IO);
    cursor->result.count = status == TSDB_OK ? cursor->result.count : 0;
    cursor->done |= cursor->result.count >= cursor->rows_left;
    if (status == TSDB_OK && cursor->done && !cursor->fill)
        status = progress_report(&query->plan.progress, 1);
    if (status != TSDB_OK || cursor->done)
        query_end_snapshot(query);
    else if (cursor->db)
        snapshot_rest(&query->snapshot);
    return status;
}

tsdb_status cursor_deliver(tsdb_status status, tsdb_cursor **cursor)
{
    if (status == TSDB_OK)
        status = (*cursor)->failure != TSDB_OK ? (*cursor)->failure : cursor_advance(*cursor);
    if (status != TSDB_OK) {
        tsdb_cursor_close(*cursor);
        *cursor = NULL;
    }
    return status;
}

/* Replaces buckets, counted from the grid's first, by their left edges. */
static void edges_of_buckets(struct cell_grid grid, const uint64_t *cells, size_t count, int64_t *times)
{
    /* The earliest bucket of all may start before any time that can be written. */
    int64_t earliest = grid.buckets.starts ? -1 : bucket_of(grid.buckets, INT64_MIN);

    if (!grid.buckets.starts && grid.first_bucket > earliest) {
        const int64_t first = bucket_start(grid.buckets, grid.first_bucket) - grid.buckets.closed_right;
        const uint64_t mask = low_mask(grid.bucket_bits), width = (uint64_t)grid.buckets.width;
        for (size_t i = 0; i < count; i++)
            times[i] = time_at_offset(first, (cells[i] & mask) * width);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        int64_t bucket = cell_bucket(&grid, cells[i]);
        int64_t start = bucket == earliest ? INT64_MIN : bucket_start(grid.buckets, bucket);
        times[i] = start - (grid.buckets.closed_right && start > INT64_MIN);
    }
}

/* An axis of a histogram, and its two columns. */
struct edges {
    const double *edges;
    uint64_t bins, reciprocal;
    double *lo, *hi;
};

/* Takes an axis's bin off the end of a key. A multiplication stands in for the division. */
static inline uint64_t bin_pop(const struct edges *axis, uint64_t *key)
{
    uint64_t whole = *key, rest = (uint64_t)(__extension__(unsigned __int128) whole * axis->reciprocal >> 64);

    *key = rest + (whole - rest * axis->bins >= axis->bins);
    return whole - *key * axis->bins;
}

static struct edges edges_of_axis(const tsdb_cursor *cursor, size_t axis)
{
    const struct bins *bins = &cursor->axes->axes[axis];

    return (struct edges){bins->edges, bins->count, UINT64_MAX / bins->count,
                          (double *)cursor->columns.items[2 * axis].batch.items,
                          (double *)cursor->columns.items[2 * axis + 1].batch.items};
}

/* Fills the edges of all axes, which are the first columns. Keys that differ only on the last axis make a run. */
static tsdb_status edges_of_bins(tsdb_cursor *cursor, const uint64_t *keys, size_t count)
{
    if (LIST_RESERVE(&cursor->group_ids, 2 * count) != CODEC_OK)
        return TSDB_NO_MEMORY;
    uint64_t *rests = cursor->group_ids.items, *ends = rests + count;
    size_t last = cursor->axes->axis_count - 1, runs = 0;
    struct edges axis = edges_of_axis(cursor, last);

    for (size_t row = 0; row < count; ends[runs++] = row) {
        rests[runs] = keys[row];
        const uint64_t least = keys[row] - bin_pop(&axis, &rests[runs]);
        for (; row < count && keys[row] - least < axis.bins; row++) {
            axis.lo[row] = axis.edges[keys[row] - least];
            axis.hi[row] = axis.edges[keys[row] - least + 1];
        }
    }
    while (last-- > 0) {
        axis = edges_of_axis(cursor, last);
        for (size_t run = 0, row = 0; run < runs; run++) {
            const double *edge = axis.edges + bin_pop(&axis, &rests[run]), lo = edge[0], hi = edge[1];
            axis.lo[row] = lo;
            axis.hi[row] = hi;
            while (++row < ends[run]) {
                axis.lo[row] = lo;
                axis.hi[row] = hi;
            }
        }
    }
    return TSDB_OK;
}

/* Some rows of a result, or of a fill. */
struct batch_rows {
    size_t count;
    const uint64_t *group_ids, *cells;
    struct cell_grid grid;
};

static uint64_t *batch_column(tsdb_cursor *cursor, unsigned index, const struct batch_rows *rows)
{
    return cursor->fill ? fill_column(cursor->fill, index)
                        : result_column(&cursor->result, index) + cursor->position - rows->count;
}

static tsdb_status large_show(tsdb_cursor *cursor, struct cursor_column *column, const struct batch_rows *rows)
{
    const uint64_t *bits = batch_column(cursor, column->index, rows),
                   *remainders = batch_column(cursor, column->remainders, rows);
    enum { BLOCK = 32 }; /* Remainders are rare, so most blocks of rows are passed over at once. */
    static const uint64_t none[BLOCK];

    column->shown.large = NULL;
    for (size_t first = 0; first < rows->count; first += BLOCK) {
        const size_t end = MIN(first + BLOCK, rows->count);
        if (memcmp(remainders + first, none, (end - first) * sizeof *none) == 0)
            continue;
        if (!column->shown.large) {
            if (LIST_RESERVE(&column->large, rows->count) != CODEC_OK)
                return TSDB_NO_MEMORY;
            column->shown.large = memset(column->large.items, 0, rows->count * sizeof *column->large.items);
        }
        for (size_t row = first; row < end; row++) {
            if (remainders[row])
                column->large.items[row] = integer_to_public(bits[row], (int64_t)remainders[row]);
        }
    }
    return TSDB_OK;
}

static void ids_of_series(const uint64_t *series, size_t count, tsdb_type type, uint32_t *ids)
{
    for (size_t i = 0; type == TSDB_TYPE_TAG && i < count; i++)
        ids[i] = series_tag(series[i]);
    for (size_t i = 0; type == TSDB_TYPE_METRIC && i < count; i++)
        ids[i] = series_metric(series[i]);
}

static tsdb_status column_show(tsdb_cursor *cursor, struct cursor_column *column, const struct batch_rows *rows)
{
    const struct selection *selection = &cursor->query.selection;
    tsdb_type type = column->shown.type;

    if (column->source != SOURCE_COLUMN && LIST_RESERVE(&column->batch, rows->count) != CODEC_OK)
        return TSDB_NO_MEMORY;
    void *data = column->batch.items;
    if (column->source == SOURCE_COLUMN)
        data = batch_column(cursor, column->index, rows);
    else if (column->source == SOURCE_BUCKET)
        edges_of_buckets(rows->grid, rows->cells, rows->count, data);
    else if (column->source == SOURCE_SERIES)
        ids_of_series(rows->group_ids, rows->count, type, data);
    else if (column->source == SOURCE_KEY && type == TSDB_TYPE_LABEL)
        selection_unfold_labels(selection, column->index, rows->group_ids, rows->count, data);
    else if (column->source == SOURCE_KEY)
        selection_unfold_ids(selection, column->index, rows->group_ids, rows->count, data);
    for (size_t i = 0; column->source == SOURCE_PLACE && i < rows->count; i++)
        ((int64_t *)data)[i] =
            cycle_value(cursor->cycle, column->index, (uint64_t)cell_bucket(&rows->grid, rows->cells[i]));
    for (size_t i = 0; column->source == SOURCE_TEXT && i < rows->count; i++)
        ((const char **)data)[i] = cursor->request->text(cursor, column->index, rows->group_ids[i]);

    column->shown.ids = type == TSDB_TYPE_TAG || type == TSDB_TYPE_METRIC ? data : NULL;
    column->shown.integers = type == TSDB_TYPE_TIME || type == TSDB_TYPE_INTEGER ? data : NULL;
    column->shown.doubles =
        type == TSDB_TYPE_VALUE || type == TSDB_TYPE_RESULT || type == TSDB_TYPE_NULLABLE ? data : NULL;
    column->shown.texts = type == TSDB_TYPE_LABEL ? data : NULL;
    return column->remainders ? large_show(cursor, column, rows) : TSDB_OK;
}

/* Takes the next rows of the current result, if it has any. */
static tsdb_status rows_take(tsdb_cursor *cursor, struct batch_rows *rows)
{
    const struct result *result = &cursor->result;

    if (cursor->fill) {
        size_t count = fill_take(cursor->fill, result, &cursor->position, cursor->done);
        *rows = (struct batch_rows){count, cursor->fill->group_ids, cursor->fill->cells, cursor->fill->grid};
        return TSDB_OK;
    }
    tsdb_status status = cursor->refill && cursor->position == result->count ? cursor->refill(cursor) : TSDB_OK;
    if (status != TSDB_OK)
        return status;
    size_t count = MIN(result->count - cursor->position, BATCH_ROWS);
    *rows = (struct batch_rows){.count = MIN(count, cursor->rows_left), .grid = result->grid};
    if (rows->count == 0)
        return TSDB_OK;
    rows->group_ids = rows->cells = result->keys + cursor->position;
    cursor->position += rows->count;
    cursor->rows_left -= rows->count;
    if (!result->grid.first_group && !result->grid.bucket_bits)
        return TSDB_OK;

    if (LIST_RESERVE(&cursor->group_ids, count) != CODEC_OK)
        return TSDB_NO_MEMORY;
    const struct cell_grid grid = result->grid;
    for (size_t i = 0, end = rows->count; i < end; i++)
        cursor->group_ids.items[i] = cell_group(&grid, rows->cells[i]);
    rows->group_ids = cursor->group_ids.items;
    return TSDB_OK;
}

/* Estimates a fill's progress. It supposes that each row of the last result is a group, which is nearly so in a long
 * fill. */
static double fill_done(const tsdb_cursor *cursor)
{
    const struct fill *fill = cursor->fill;
    double within = MIN((double)fill->next_cell / ((double)fill->last_cell + 1), 1.0);

    if (!cursor->done || cursor->position == 0)
        return 0;
    return 1 - FILL_SHARE * (1 - ((double)cursor->position - 1 + within) / (double)cursor->result.count);
}

tsdb_status tsdb_next(tsdb_cursor *cursor, size_t *rows)
{
    REQUIRE(cursor && rows);
    struct batch_rows batch = {0};

    *rows = 0;
    if (cursor->failure != TSDB_OK)
        return FAIL(cursor->failure, "the cursor has already failed; close it");
    tsdb_status status = cursor->db ? core_check(&cursor->db->core, ACCESS_READ) : TSDB_OK;

    if (status == TSDB_OK)
        status = rows_take(cursor, &batch);
    while (status == TSDB_OK && batch.count == 0 && !cursor->done) {
        status = cursor->db ? snapshot_wake(&cursor->query.snapshot) : TSDB_OK;
        /* The chunks may have moved while the snapshot rested. */
        for (size_t i = 0; i < cursor->query.plan.chunks.count; i++)
            cursor->query.plan.chunks.items[i].bytes = NULL;
        if (status == TSDB_OK)
            status = cursor_advance(cursor);
        if (status == TSDB_OK)
            status = rows_take(cursor, &batch);
    }
    /* A fill can go on for long after the last result. */
    if (status == TSDB_OK && cursor->fill)
        status = progress_report(&cursor->query.plan.progress, batch.count ? fill_done(cursor) : 1);
    if (status == TSDB_OK && !cursor->done)
        snapshot_touch(&cursor->query.snapshot);
    for (size_t i = 0; status == TSDB_OK && batch.count > 0 && i < cursor->columns.count; i++)
        status = column_show(cursor, &cursor->columns.items[i], &batch);
    if (status == TSDB_OK && batch.count > 0 && cursor->axes)
        status = edges_of_bins(cursor, batch.cells, batch.count);
    *rows = status == TSDB_OK ? batch.count : 0;
    return cursor->failure = status;
}

size_t tsdb_rows_ready(const tsdb_cursor *cursor)
{
    return cursor && cursor->failure == TSDB_OK ? MIN(cursor->result.count - cursor->position, cursor->rows_left) : 0;
}

size_t tsdb_column_count(const tsdb_cursor *cursor)
{
    return cursor ? cursor->columns.count : 0;
}

const tsdb_column *tsdb_column_at(const tsdb_cursor *cursor, size_t index)
{
    return index < tsdb_column_count(cursor) ? &cursor->columns.items[index].shown : NULL;
}

bool tsdb_is_undefined(double aggregate)
{
    return double_bits(aggregate) == UNDEFINED_BITS;
}

void tsdb_cursor_close(tsdb_cursor *cursor)
{
    if (!cursor)
        return;
    cursor->request->free(cursor);
    for (size_t i = 0; i < cursor->columns.count; i++) {
        free(cursor->columns.items[i].batch.items);
        free(cursor->columns.items[i].large.items);
    }
    free(cursor->columns.items);
    free(cursor->group_ids.items);
    free(cursor->fill);
    result_free(&cursor->result);
    query_close(&cursor->query);
    free(cursor);
}
