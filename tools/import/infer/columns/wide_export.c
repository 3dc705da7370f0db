/* A wide export has two signs, either of which is enough: its column of offsets, and names such as kitchen::humidity.
 */
#include "tools/import/infer/columns/wide_export.h"

#include "tools/import/formats/cell.h"
#include "tools/import/infer/columns/naming.h"

/* These options describe an ordinary table. */
static bool is_ruled_out(const struct import_options *options)
{
    return options->tag_columns || options->metric_columns;
}

static size_t column_named(const struct grid *grid, const char *name)
{
    for (size_t i = 0; i < grid->width; i++)
        if (slices_are_equal(grid->names[i], slice_of(name)))
            return i;
    return NO_COLUMN;
}

static size_t offsets_find(const struct grid *grid)
{
    const size_t column = grid->rows > 0 ? column_named(grid, EXPORT_OFFSET_COLUMN) : NO_COLUMN;

    return column != NO_COLUMN && slice_starts_with(grid_row(grid, 0)[column], EXPORT_OFFSET_START) ? column
                                                                                                    : NO_COLUMN;
}

const char *wide_export_time(const struct schema_request *request)
{
    const struct grid *grid = request->grid;
    const size_t time = column_named(grid, "time"), offsets = offsets_find(grid);

    if (time == NO_COLUMN || offsets == NO_COLUMN || is_ruled_out(request->options))
        return NULL;

    const struct slice *cells = grid_row(grid, 0);
    for (size_t i = 0; i < grid->width; i++)
        if (i != time && i != offsets && !cell_is_number(cells[i]) && !cell_is_missing(cells[i]))
            return NULL;
    return cell_is_number(cells[time]) ? "time" : "time," EXPORT_OFFSET_COLUMN;
}

/* Gives a column whose name has a tag, or NO_COLUMN if the table has none or is another program's. Such a table may
 * have :: in the name of its time too, or a column that identifies its rows. */
static size_t tagged_find(const struct schema *schema, const struct schema_request *request)
{
    const struct grid *grid = request->grid;
    const bool has_offsets = offsets_find(grid) != NO_COLUMN;
    size_t found = NO_COLUMN;

    for (size_t i = grid->width; i-- > 0;) {
        const struct slice name = schema_column_name(schema, i);
        const bool has_tag = wide_name_has_tag(name), is_open = schema->columns[i].use == USE_OPEN;

        if (has_tag ? schema->columns[i].use == USE_TIME
                    : is_open && !has_offsets && grid->rows > 0 && request->statistics[i].texts > 0 &&
                          name_identifies(name, grid_row(grid, 0)[i]))
            return NO_COLUMN;
        found = has_tag ? i : found;
    }
    return found;
}

import_status wide_export_apply(struct schema *schema, const struct schema_request *request, struct problem *problem)
{
    const struct time_format *time = &schema->time;
    const size_t offsets = offsets_find(request->grid);
    const size_t tagged =
        schema->options.tag || is_ruled_out(&schema->options) ? NO_COLUMN : tagged_find(schema, request);

    schema->heads_tags = tagged != NO_COLUMN;
    schema->is_native = schema->is_wide_export |= schema->heads_tags;
    if (schema->is_wide_export && offsets != NO_COLUMN && schema->columns[offsets].use == USE_OPEN)
        schema->columns[offsets].use = USE_NONE;
    if (!schema->heads_tags || request->grid->rows == 0 || time->column_count == 0 || time->is_counted ||
        time->states_zone || time->zone.kind != ZONE_UNSTATED)
        return IMPORT_OK;
    return PROBLEM(problem, IMPORT_BAD_FILE,
                   "'%.*s%s' is named as in a wide export, but no column " EXPORT_OFFSET_COLUMN
                   " gives the zone of the times; give it with --tz, such as --tz UTC",
                   EXCERPT(schema_column_name(schema, tagged)));
}
