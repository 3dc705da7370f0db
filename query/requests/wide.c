/* Stands in for a request, and merges the rows that it gives group by group into the rows of a wide table. */
#include "query/requests/wide_table.h"

#include "query/scan/pass.h"

/* The words of one result. It is written a column at a time and read a row at a time, so it should stay in cache. */
#define RESULT_WORDS ((size_t)1 << 17)
/* A smaller stripe would cost more in planning than it saves in decoding. */
#define LEAST_STRIPE_ROWS 4096

static const uint64_t *group_row(const struct wide_group *group, size_t at)
{
    return at < group->words.count ? group->words.items + at : NULL;
}

/* Lists up to so many of the stripe's ordinals that are not yet shown, and gives their number. */
static size_t ordinals_list(struct wide *wide, size_t most, size_t *places, uint64_t *ordinals)
{
    const int64_t end = MIN(wide->stripe_end, wide->last);
    size_t count = 0;

    if (wide->fill) {
        for (; count < most && wide->first <= end && (count == 0 || (int64_t)ordinals[count - 1] < end); count++)
            ordinals[count] = (uint64_t)wide->first + count;
        return count;
    }
    for (size_t i = 0; i < wide->groups.count; i++)
        places[i] = wide->groups.items[i].next;
    for (bool any = true; any && count < most; count += any) {
        int64_t least = INT64_MAX;

        any = false;
        for (size_t i = 0; i < wide->groups.count; i++) {
            const uint64_t *row = group_row(&wide->groups.items[i], places[i]);
            if (row && count > 0 && *row == ordinals[count - 1])
                row = group_row(&wide->groups.items[i], places[i] += wide->row_words);
            least = row ? MIN(least, (int64_t)*row) : least;
            any |= row != NULL;
        }
        ordinals[count] = (uint64_t)least;
    }
    return count;
}

/* Writes a group's cells into the columns that show it. */
static void group_write(struct wide *wide, struct wide_group *group, const struct cursor_column *columns,
                        const struct result *result)
{
    uint64_t filled[1 + OUTPUTS + TSDB_AGGREGATES_MAX];

    for (size_t at = 0; at < result->count; at++) {
        const uint64_t *row = group_row(group, group->next);

        if (row && *row == result->keys[at]) {
            group->next += wide->row_words;
        } else {
            const uint64_t *previous = group->next > 0 ? group_row(group, group->next - wide->row_words) : NULL;
            filled[0] = result->keys[at];
            row = wide->fill && fill_row(wide->fill, previous, row, filled) ? filled : NULL;
        }
        for (size_t i = 0; i < wide->measure_count; i++) {
            const struct cursor_column *measure = &wide->measures[i];
            const tsdb_type type = measure->shown.type;
            uint64_t bits = row ? row[1 + measure->index] : type == TSDB_TYPE_INTEGER ? 0 : UNDEFINED_BITS;

            result_column(result, columns[i].index)[at] =
                row && type == TSDB_TYPE_VALUE && bits == UNDEFINED_BITS ? NAN_BITS : bits;
            if (measure->remainders)
                result_column(result, columns[i].remainders)[at] = row ? row[1 + measure->remainders] : 0;
        }
    }
}

/* The result's keys are ordinals, and become what the sources of the row keys need. */
static void row_keys_write(const struct wide *wide, struct result *result)
{
    const uint64_t first = result->keys[0];

    result->grid = (struct cell_grid){.buckets = wide->buckets, .first_bucket = (int64_t)first, .bucket_bits = 64};
    for (size_t at = 0; at < result->count; at++) {
        uint64_t ordinal = result->keys[at];

        result->keys[at] = ordinal - first;
        for (size_t i = wide->row_key_count; i-- > 0; ordinal >>= CYCLE_FIELD_BITS)
            result_column(result, i)[at] = i > 0 ? ordinal & low_mask(CYCLE_FIELD_BITS) : ordinal;
    }
}

static bool stripe_is_shown(const struct wide *wide)
{
    for (size_t i = 0; !wide->fill && i < wide->groups.count; i++) {
        if (group_row(&wide->groups.items[i], wide->groups.items[i].next))
            return false;
    }
    return !wide->fill || !wide->has_stripe || wide->first > MIN(wide->stripe_end, wide->last);
}

static tsdb_status wide_produce(tsdb_cursor *cursor)
{
    struct wide *wide = (struct wide *)cursor->request;
    const struct cursor_column *last = &cursor->columns.items[cursor->columns.count - 1];
    const size_t words = 2 + MAX(last->index, last->remainders), most = MAX(RESULT_WORDS / words, 1U);
    struct result *result = &cursor->result;

    tsdb_status status = progress_report(&cursor->query.plan.progress, 0);
    if (status == TSDB_OK && !wide->coming.is_past_end && stripe_is_shown(wide))
        status = wide_read_stripe(wide, cursor);

    size_t *places = status == TSDB_OK ? array_new(wide->groups.count, sizeof *places) : NULL;
    if (status == TSDB_OK && (!places || !(result->keys = array_new(most * words, sizeof *result->keys))))
        status = FAIL_NO_MEMORY();
    if (status == TSDB_OK && wide->groups.count > 0)
        result->count = ordinals_list(wide, most, places, result->keys);
    free(places);

    bool ends = wide->groups.count == 0;
    if (status == TSDB_OK && result->count > 0) {
        for (size_t i = 0; i < wide->groups.count; i++)
            group_write(wide, &wide->groups.items[i],
                        cursor->columns.items + wide->row_key_count + i * wide->measure_count, result);
        ends = wide->fill && (int64_t)result->keys[result->count - 1] == wide->last;
        wide->first = (int64_t)result->keys[result->count - 1] + (wide->fill && !ends);
        row_keys_write(wide, result);
    }
    cursor->done = ends || (wide->coming.is_past_end && stripe_is_shown(wide));
    return status;
}

static void wide_free(tsdb_cursor *cursor)
{
    struct wide *wide = (struct wide *)cursor->request;

    wide->inner->free(cursor);
    for (size_t i = 0; i < wide->groups.count; i++)
        free(wide->groups.items[i].words.items);
    free(wide->groups.items);
    free(wide->keys);
    free(wide->fill);
    text_pool_free(&wide->names);
    free(wide);
}

static void columns_add(const struct wide *wide, tsdb_cursor *cursor)
{
    unsigned index = 0;

    for (const struct cursor_column *row_key = wide->row_keys; row_key < wide->measures; row_key++)
        cursor_add_column(cursor, row_key->shown.name, row_key->shown.type, row_key->source, index++);
    for (size_t i = 0; i < wide->groups.count * wide->measure_count; i++) {
        const struct cursor_column *measure = &wide->measures[i % wide->measure_count];
        const tsdb_type type = measure->shown.type == TSDB_TYPE_VALUE ? TSDB_TYPE_NULLABLE : measure->shown.type;

        cursor_add_numbers(cursor, "", type, index, measure->remainders ? index + 1 : 0);
        index += measure->remainders ? 2 : 1;
    }
}

/* Takes the request's columns from the cursor, and works out how much of its results they need. */
static void columns_take(struct wide *wide, tsdb_cursor *cursor)
{
    wide->keys = wide->row_keys = cursor->columns.items;
    wide->measures = wide->keys + cursor->columns.count - wide->measure_count;
    while (wide->row_keys->source == SOURCE_KEY || wide->row_keys->source == SOURCE_TEXT)
        wide->row_keys++;
    wide->key_count = (size_t)(wide->row_keys - wide->keys);
    wide->row_key_count = (size_t)(wide->measures - wide->row_keys);
    memset(&cursor->columns, 0, sizeof cursor->columns);

    wide->row_words = 1 + (cursor->fill ? cursor->fill->column_count : 0);
    for (size_t i = 0; i < wide->measure_count; i++)
        wide->row_words = MAX(wide->row_words, 2U + MAX(wide->measures[i].index, wide->measures[i].remainders));
}

tsdb_status wide_start(tsdb_cursor *cursor, size_t measures, const struct wide_source *source)
{
    if (cursor->failure != TSDB_OK)
        return cursor->failure;
    struct wide *wide = malloc(sizeof *wide);
    if (!wide)
        return FAIL_NO_MEMORY();
    *wide = (struct wide){.request = {.produce = wide_produce, .free = wide_free},
                          .inner = cursor->request,
                          .source = source ? *source : (struct wide_source){0},
                          .measure_count = measures};
    cursor->request = &wide->request;
    columns_take(wide, cursor);

    tsdb_status status = wide_survey(wide, cursor);
    wide->fill = cursor->fill;
    cursor->fill = NULL;
    wide->buckets = wide->fill ? wide->fill->grid.buckets : wide->source.buckets;
    if (wide->fill && wide->fill->range.bounded_below)
        wide->first = cell_bucket(&wide->fill->grid, 0);
    if (wide->fill && wide->fill->range.bounded_above)
        wide->last = cell_bucket(&wide->fill->grid, wide->fill->last_cell);
    if (source) {
        const struct scan_spec rows = {.sink = SINK_STATES, .output_count = (uint32_t)wide->row_words - 1};
        wide->budget = partition_budget(cursor->db, &rows);
        if (cursor->rows_left < wide->budget)
            wide->budget = MIN(wide->budget, MAX(2 * cursor->rows_left * wide->groups.count, LEAST_STRIPE_ROWS));
    }
    if (status == TSDB_OK)
        columns_add(wide, cursor);
    if (status == TSDB_OK)
        status = cursor->failure != TSDB_OK ? cursor->failure : wide_name_columns(wide, cursor);
    return status;
}
