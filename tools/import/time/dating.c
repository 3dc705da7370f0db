/* Finds and reads a single column of RFC 3339 times or epoch numbers. */
#include "tools/import/time/dating.h"

static bool is_time(struct slice cell)
{
    int64_t time = 0;
    enum time_unit guessed = UNIT_NONE;

    return time_parse(cell, UNIT_NONE, &time, &guessed) == TIME_OK;
}

bool looks_like_time(struct slice cell)
{
    return cell.length > 4 && cell.bytes[4] == '-' && is_time(cell);
}

bool names_time(struct slice name)
{
    return name_has_word(name, "time timestamp date datetime ts epoch");
}

import_status dating_find(struct dating *dating, const struct grid *grid, const struct import_options *options,
                          const struct dating *inherited, struct problem *problem)
{
    (void)inherited;
    *dating = (struct dating){.column_count = 1, .unit = options->time_unit};
    if (options->time_columns)
        return grid_choose(grid, "--time", options->time_columns, dating->columns, 1, &dating->column_count, problem);
    for (size_t *column = dating->columns; *column < grid->width; ++*column)
        if (names_time(grid->names[*column]) || (grid->rows > 0 && is_time(grid_row(grid, 0)[*column])))
            return IMPORT_OK;
    return PROBLEM(problem, IMPORT_BAD_FILE, "no column holds a time; name one with --time");
}

bool dating_study(struct dating *dating, const struct slice *row)
{
    (void)row;
    return dating->column_count > 0;
}

bool dating_covers(const struct dating *dating, const struct grid *grid, size_t column)
{
    return column != dating->columns[0] && grid->rows > 0 && looks_like_time(grid_row(grid, 0)[column]);
}

enum time_reading dating_read(const struct dating *dating, struct dating_memory *memory, const struct slice *row,
                              struct moment *moment)
{
    enum time_unit guessed = UNIT_NONE;

    (void)memory;
    moment->repeat = 0;
    return time_parse(row[dating->columns[0]], dating->unit, &moment->time, &guessed);
}

void dating_explain(const struct dating *dating, const struct slice *row, enum time_reading reading,
                    struct problem *problem)
{
    problem_describe(problem, "the time '%.*s%s' %s", EXCERPT(row[dating->columns[0]]), time_fault(reading));
}

void dating_describe(const struct dating *dating, const struct slice *names, struct buffer *out)
{
    buffer_add_format(out, "time in '%.*s%s'", EXCERPT(names[dating->columns[0]]));
}
