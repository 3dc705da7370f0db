/* Fills gaps. A gap is written when the row after it is in sight, so a line between the two needs no buffer. */
#include "query/requests/fill.h"

#include <stdlib.h>
#include <string.h>

_Static_assert(OUTPUTS <= 64, "each output has a bit in a word");

tsdb_status fill_new(struct fill_rule rule, struct fill_range range, const struct scan_spec *spec, struct fill **fill)
{
    struct buckets buckets = spec->grid.buckets;
    uint32_t columns = spec->output_count + spec->spare_columns;
    uint64_t further = buckets_between(buckets, range.first_time, range.last_time);

    if (further >= TSDB_FILL_MAX)
        return FAIL(TSDB_INVALID,
                    "the fill would span %.3g buckets, and the limit is %d; use longer buckets or a shorter time range",
                    (double)further + 1, TSDB_FILL_MAX);
    *fill = malloc(sizeof **fill + (size_t)columns * (1 + FILL_BATCH_ROWS) * sizeof(uint64_t));
    if (!*fill)
        return FAIL_NO_MEMORY();
    **fill = (struct fill){
        .rule = rule,
        .range = range,
        .grid = {.buckets = buckets, .first_bucket = bucket_of(buckets, range.first_time), .bucket_bits = 64},
        .last_cell = further,
        .column_count = columns,
        .count_column = columns,
        .circular_column = columns,
    };
    for (uint32_t column = 0; column < spec->output_count; column++) {
        if (spec->outputs[column] == OUTPUT_COUNT)
            (*fill)->count_column = column;
        if (spec->outputs[column] == OUTPUT_CIRCULAR_MEAN)
            (*fill)->circular_column = column;
        (*fill)->remainder_columns |= (uint64_t)output_is_remainder(spec->outputs[column]) << column;
    }
    return TSDB_OK;
}

/* How far the next bucket lies from the previous row to a later one: by time, since a calendar's buckets differ,
 * and the earliest time cuts any bucket short. */
static double gap_fraction(const struct fill *fill, uint64_t later_cell)
{
    const struct cell_grid *grid = &fill->grid;
    const int64_t previous = cell_bucket(grid, fill->previous_cell);

    if (!grid->buckets.starts && previous != bucket_of(grid->buckets, INT64_MIN))
        return (double)(fill->next_cell - fill->previous_cell) / (double)(later_cell - fill->previous_cell);
    int64_t from = grid->buckets.starts ? bucket_start(grid->buckets, previous) : INT64_MIN;
    return (double)time_offset(from, bucket_start(grid->buckets, cell_bucket(grid, fill->next_cell))) /
           (double)time_offset(from, bucket_start(grid->buckets, cell_bucket(grid, later_cell)));
}

static uint64_t value_between(const struct fill *fill, uint32_t column, uint64_t from, uint64_t to, double fraction)
{
    if (from == UNDEFINED_BITS || to == UNDEFINED_BITS)
        return UNDEFINED_BITS;
    return column == fill->circular_column ? result_bits(degrees_between(bits_double(from), bits_double(to), fraction))
                                           : interpolated(from, to, fraction);
}

/* The gap ends before `later_cell`. `later` has the group's row for that cell at `position`, or is NULL if there is
 * none. */
static void gap_write(struct fill *fill, size_t row, const struct result *later, size_t position, uint64_t later_cell)
{
    uint64_t buckets = later_cell - (fill->has_previous ? fill->previous_cell + 1 : 0);
    enum fill_kind kind = buckets > fill->rule.longest ? FILL_NULL : fill->rule.kind;
    bool between = kind == FILL_LINEAR && fill->has_previous && later;
    double fraction = between ? gap_fraction(fill, later_cell) : 0;

    for (uint32_t column = 0; column < fill->column_count; column++) {
        uint64_t bits = UNDEFINED_BITS, previous = fill->has_previous ? fill->values[column] : UNDEFINED_BITS;
        bool is_remainder = column < OUTPUTS && fill->remainder_columns >> column & 1;
        if (column == fill->count_column || kind == FILL_ZERO ||
            (is_remainder && !(kind == FILL_PREVIOUS && fill->has_previous)))
            bits = 0;
        else if (kind == FILL_PREVIOUS)
            bits = previous;
        else if (between)
            bits = value_between(fill, column, previous, result_column(later, column)[position], fraction);
        fill_column(fill, column)[row] = bits;
    }
}

static void row_write(struct fill *fill, size_t row, const struct result *result, size_t position)
{
    for (uint32_t column = 0; column < fill->column_count; column++)
        fill_column(fill, column)[row] = fill->values[column] = result_column(result, column)[position];
    fill->has_previous = true;
    fill->previous_cell = fill->next_cell;
}

size_t fill_take(struct fill *fill, const struct result *result, size_t *position, bool result_is_last)
{
    size_t row = 0;

    while (row < FILL_BATCH_ROWS && (*position < result->count || (result_is_last && fill->open))) {
        bool has_row = *position < result->count;
        uint64_t key = has_row ? result->keys[*position] : 0, group_id = cell_group(&result->grid, key);
        uint64_t cell = cell_of(&fill->grid, 0, cell_bucket(&result->grid, key));

        if (!fill->open) {
            fill->open = true;
            fill->has_previous = false;
            fill->group_id = group_id;
            fill->next_cell = fill->range.bounded_below ? 0 : cell;
        }
        if (has_row && group_id == fill->group_id && cell <= fill->next_cell) {
            row_write(fill, row, result, (*position)++);
        } else if (has_row && group_id == fill->group_id) {
            gap_write(fill, row, result, *position, cell);
        } else if (fill->range.bounded_above && fill->next_cell <= fill->last_cell) {
            gap_write(fill, row, NULL, 0, fill->last_cell + 1);
        } else {
            fill->open = false;
            continue;
        }
        fill->group_ids[row] = fill->group_id;
        fill->cells[row++] = fill->next_cell++;
    }
    return row;
}

bool fill_row(struct fill *fill, const uint64_t *previous, const uint64_t *later, uint64_t *row)
{
    const struct result after = {.count = 1, .keys = (uint64_t *)later};

    if ((!previous && !fill->range.bounded_below) || (!later && !fill->range.bounded_above))
        return false;
    fill->next_cell = cell_of(&fill->grid, 0, (int64_t)*row);
    fill->has_previous = previous != NULL;
    if (previous) {
        fill->previous_cell = cell_of(&fill->grid, 0, (int64_t)*previous);
        memcpy(fill->values, previous + 1, fill->column_count * sizeof *previous);
    }
    gap_write(fill, 0, later ? &after : NULL, 0,
              later ? cell_of(&fill->grid, 0, (int64_t)*later) : fill->last_cell + 1);
    for (uint32_t column = 0; column < fill->column_count; column++)
        row[1 + column] = *fill_column(fill, column);
    return true;
}
