/* Grows a grid, and keeps the cells that were unescaped. */
#include "tools/import/infer/sample/grid_builder.h"

#include <stdlib.h>

static const char nothing[TEXT_PADDING];

static void cells_add(struct grid_builder *sample, size_t count)
{
    const struct slice empty = {nothing, 0};

    for (size_t i = 0; i < count; i++)
        buffer_add(&sample->cells, &empty, sizeof empty);
    sample->failed |= sample->cells.failed || !buffer_reserve(&sample->cells, 0);
    if (sample->failed)
        return;
    sample->grid.names = (const struct slice *)sample->cells.bytes;
    sample->grid.units = sample->grid.names + GRID_UNITS * sample->grid.width;
    sample->grid.groups = sample->grid.names + GRID_GROUPS * sample->grid.width;
    sample->grid.cells = sample->grid.names + GRID_ROWS * sample->grid.width;
}

void grid_begin(struct grid_builder *sample, struct slice text, size_t width)
{
    *sample = (struct grid_builder){.grid = {.width = width, .preamble = {nothing, 0}, .text = text}};
    cells_add(sample, GRID_ROWS * width);
}

size_t grid_add_row(struct grid_builder *sample, size_t offset)
{
    buffer_add(&sample->offsets, &offset, sizeof offset);
    sample->grid.offsets = (const size_t *)(const void *)sample->offsets.bytes;
    sample->failed |= sample->offsets.failed;
    cells_add(sample, sample->grid.width);
    return GRID_ROWS + sample->grid.rows++;
}

void grid_set(struct grid_builder *sample, size_t row, size_t column, struct slice cell)
{
    if (sample->failed || cell.length == 0 || column >= sample->grid.width)
        return;
    if ((uintptr_t)cell.bytes - (uintptr_t)sample->grid.text.bytes >= sample->grid.text.length) {
        char *copy = buffer_reserve(&sample->copies, sizeof copy) ? calloc(cell.length + TEXT_PADDING, 1) : NULL;
        sample->failed |= !copy;
        if (!copy)
            return;
        cell.bytes = memcpy(copy, cell.bytes, cell.length);
        buffer_add(&sample->copies, (const void *)&copy, sizeof copy);
    }
    ((struct slice *)sample->cells.bytes)[row * sample->grid.width + column] = cell;
}

void grid_free(struct grid_builder *sample)
{
    for (size_t i = 0; i < sample->copies.length / sizeof(char *); i++)
        free(((char **)sample->copies.bytes)[i]);
    buffer_free(&sample->copies);
    buffer_free(&sample->cells);
    buffer_free(&sample->offsets);
}

import_status columns_override(struct grid_builder *sample, const char *list, bool *skipped, struct problem *problem)
{
    size_t width = sample->grid.width, count = 1, *chosen = calloc(width + 1, sizeof *chosen);

    if (!chosen)
        return PROBLEM_NO_MEMORY(problem);
    for (const char *comma = strchr(list, ','); comma; comma = strchr(comma + 1, ','))
        count++;

    size_t chosen_count = 0;
    import_status status = grid_choose(&sample->grid, "--columns", list, chosen, width, &chosen_count, problem);
    for (size_t i = 0; status == IMPORT_OK && i < width; i++)
        skipped[i] = true;
    for (size_t i = 0; status == IMPORT_OK && i < chosen_count; i++)
        skipped[chosen[i]] = false;
    free(chosen);
    if (status == IMPORT_OK)
        return status;
    if (count != width) {
        struct problem cause = *problem;
        return PROBLEM(problem, IMPORT_BAD_FILE, "%s; or give a name to each of the %zu columns", cause.text, width);
    }
    for (size_t i = 0; i < width; i++) {
        struct slice name = {list, strcspn(list, ",")};
        list += name.length + (list[name.length] == ',');
        name = slice_trim(name);
        skipped[i] = name.length == 0 || slice_is_word(name, SKIPPED_NAME);
        sample->grid.has_broken_names = false;
        grid_set(sample, GRID_NAMES, i, skipped[i] ? slice_of(SKIPPED_NAME) : name);
    }
    return IMPORT_OK;
}
