/* Reads the #group, #datatype and #default rows, and the reserved names. */
#include "tools/import/infer/columns/annotated.h"

#include "tools/import/formats/split.h"

static bool has_name(const struct grid *grid, const char *name)
{
    for (size_t i = 0; i < grid->width; i++)
        if (slice_is_word(grid->names[i], name))
            return true;
    return false;
}

static enum use use_by_name(struct slice name)
{
    if (name.length == 0 || word_is_in(name, "result table _start _stop"))
        return USE_NONE;
    if (word_is_in(name, "_measurement _field"))
        return slice_is_word(name, "_field") ? USE_METRIC : USE_MEASUREMENT;
    return slice_is_word(name, "_value") ? USE_VALUE : USE_OPEN;
}

static enum use use_by_type(struct slice type)
{
    if (word_is_in(type, "tag measurement"))
        return slice_is_word(type, "tag") ? USE_KEY : USE_MEASUREMENT;
    return word_is_in(type, "ignore ignored") ? USE_NONE : USE_OPEN;
}

/* A number's format may follow its type, as in double:., */
static bool is_double(struct slice type)
{
    const char *colon = memchr(type.bytes, ':', type.length);

    return slice_is_word((struct slice){type.bytes, colon ? (size_t)(colon - type.bytes) : type.length}, "double");
}

/* The first cell may follow the annotation's name after a space, as in files for `influx write`. */
static import_status annotation_apply(struct schema *schema, const struct splitter *row, struct problem *problem)
{
    struct slice rest = row->fields[0], kind = name_next_word(&rest);
    bool is_group = slice_is_word(kind, "group"), is_type = slice_is_word(kind, "datatype");
    bool adds_cells = word_is_in(kind, "constant concat");

    if (row->fields[0].length == 0 || row->fields[0].bytes[0] != '#' || kind.bytes != row->fields[0].bytes + 1)
        return IMPORT_OK;

    /* The annotation's name has a cell of its own, which stands over no column unless the header leaves one for it. */
    size_t shift = slice_trim(rest).length == 0 && !schema->columns[0].unnamed && row->count > schema->width;
    if ((is_group || is_type) && row->count - shift != schema->width)
        return PROBLEM(problem, IMPORT_BAD_FILE,
                       "the annotation '%.*s%s' does not have a cell for each of the %zu columns; correct it",
                       EXCERPT(row->raw), schema->width);
    for (size_t i = 0; i + shift < row->count && i < schema->width; i++) {
        struct slice cell = i + shift == 0 ? slice_trim(rest) : row->fields[i + shift];
        enum use *use = &schema->columns[i].use;

        adds_cells |= slice_is_word(kind, "default") && cell.length > 0 &&
                      use_by_name(schema_column_name(schema, i)) != USE_NONE && *use != USE_NONE;
        if (*use == USE_OPEN && is_group && slice_is_word(cell, "true"))
            *use = USE_KEY;
        if (*use == USE_OPEN && is_type)
            *use = use_by_type(cell);
        schema->columns[i].is_double |= is_type && cell.length > 0 && is_double(cell);
    }
    if (adds_cells)
        return PROBLEM(problem, IMPORT_BAD_FILE,
                       "the annotation '%.*s%s' supplies cells, which import does not do; write them into the rows",
                       EXCERPT(row->raw));
    return IMPORT_OK;
}

/* InfluxDB 1 writes the measurement, the tags that a query grouped by, the time, and then other tags and the fields. */
static bool packed_tags_apply(struct schema *schema, const struct grid *grid)
{
    if (grid->width < 4 || !slice_is_word(grid->names[0], "name") || !slice_is_word(grid->names[1], "tags") ||
        !slice_is_word(grid->names[2], "time"))
        return false;
    for (size_t row = 0; row < grid->rows; row++) {
        struct slice tags = grid_row(grid, row)[1];
        if (tags.length > 0 && !memchr(tags.bytes, '=', tags.length))
            return false;
    }
    schema->columns[0].use = USE_MEASUREMENT;
    schema->columns[1].use = USE_KEY;
    schema->columns[1].is_packed = true;
    return true;
}

import_status annotations_apply(struct schema *schema, const struct schema_request *request, struct problem *problem)
{
    const struct grid *grid = request->grid;
    bool is_long = has_name(grid, "_field") && has_name(grid, "_value");
    bool is_typed = grid->preamble.length > 0 &&
                    memmem(grid->preamble.bytes, grid->preamble.length, "#datatype", strlen("#datatype"));
    struct splitter splitter = {0};
    import_status status = IMPORT_OK;

    schema->is_annotated = is_long || is_typed || (has_name(grid, "_time") && has_name(grid, "_measurement")) ||
                           packed_tags_apply(schema, grid);
    if (!schema->is_annotated)
        return IMPORT_OK;
    for (size_t i = 0; i < grid->width; i++)
        if (schema->columns[i].use == USE_OPEN)
            schema->columns[i].use = use_by_name(grid->names[i]);

    splitter_begin(&splitter, (struct block){grid->preamble, true}, request->delimiter);
    for (enum split split = SPLIT_ROW; status == IMPORT_OK && split != SPLIT_END;) {
        split = splitter_next(&splitter);
        if (split == SPLIT_NO_MEMORY)
            status = PROBLEM_NO_MEMORY(problem);
        if (split == SPLIT_ROW)
            status = annotation_apply(schema, &splitter, problem);
    }
    splitter_free(&splitter);

    /* Beside _field and _value, all else is a tag. Pivoted fields that nothing marks are told from tags by content. */
    for (size_t i = 0; i < grid->width; i++) {
        struct column *column = &schema->columns[i];
        bool is_text = request->statistics[i].texts > request->statistics[i].numbers;
        if (column->use == USE_OPEN && (is_long || (!is_typed && is_text)))
            column->use = USE_KEY;
        column->nameless = column->use == USE_VALUE && is_long;
    }
    return status;
}
