/* Tallies the cells of a sample. */
#include "tools/import/infer/columns/statistics.h"

#include "tools/text/number.h"

static void cell_count(struct column_statistics *statistics, struct slice text, struct slice *unit)
{
    struct slice cell = cell_without_limit(text), own_unit = {0};
    double value = 0;

    statistics->integers += cell_is_integer(cell_without_zeros(text));
    if (cell_is_integer(cell)) {
        mark_votes_add(&statistics->votes, cell);
    } else if (cell.length > 4 && cell.bytes[cell.length - 4] != '.' && is_digit(cell.bytes[cell.length - 1]) &&
               number_parse_plain(cell, '.', &value)) {
        statistics->votes.point++;
    } else if (slice_is_word(cell, "nan") || cell_is_missing(cell)) {
        return;
    } else if (cell_is_address(cell) || cell_is_list(cell)) {
        statistics->filled++;
        statistics->texts++;
        statistics->non_numbers++;
        return;
    } else if (!mark_votes_add(&statistics->votes, cell) && !word_is_in(cell, "true false")) {
        own_unit = cell_unit(cell);
        if (own_unit.length == 0) {
            statistics->filled++;
            statistics->texts++;
            statistics->near_numbers += cell_is_near_number(cell);
            return;
        }
        mark_votes_add(&statistics->votes,
                       slice_trim((struct slice){cell.bytes, (size_t)(own_unit.bytes - cell.bytes)}));
        *unit = own_unit;
        statistics->with_unit++;
    }
    statistics->filled++;
    statistics->numbers++;
}

/* After a coordinate, W is no unit. */
static void unit_learn(struct notation *notation, struct slice unit, struct slice name)
{
    notation->has_hemisphere = word_is_in(slice_from(unit, unit.length - 1), HEMISPHERES) &&
                               name_has_word(name, "lat latitude lon lng long longitude");
    memcpy(notation->unit, unit.bytes, unit.length - notation->has_hemisphere);
}

static enum content content_of(const struct column_statistics *statistics)
{
    if (statistics->numbers == 0)
        return statistics->texts == 0 ? CONTENT_NOTHING : CONTENT_TEXT;
    return statistics_is_numeric(statistics) ? CONTENT_NUMBERS : CONTENT_MOSTLY_TEXT;
}

void statistics_gather(struct schema *schema, const struct schema_request *request)
{
    const struct grid *grid = request->grid;

    for (size_t row = 0; row < grid->rows; row++)
        for (size_t i = 0; i < grid->width; i++) {
            struct column *column = &schema->columns[i];
            struct slice cell = slice_trim(grid_row(grid, row)[i]), unit = {0};

            if (cell.length == 0 || column->use == USE_TIME || column->use == USE_NONE ||
                schema_names_missing(schema, i, cell, NULL))
                continue;
            cell_count(&request->statistics[i], cell, &unit);
            if (unit.length > 0 && request->statistics[i].with_unit == 1)
                unit_learn(&column->notation, unit, grid->names[i]);
        }
    /* A few numbers with letters after them are damage. */
    for (size_t i = 0; i < schema->width; i++) {
        struct column *column = &schema->columns[i];
        column->content = content_of(&request->statistics[i]);
        if (request->statistics[i].with_unit < 2
                ? request->statistics[i].numbers > request->statistics[i].with_unit || schema->is_native
                : 2 * request->statistics[i].with_unit <= request->statistics[i].numbers)
            memset(column->notation.unit, 0, sizeof column->notation.unit);
    }
}
