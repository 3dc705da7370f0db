/* Looks columns up by their names or numbers, and finds the lines of rows. */
#include "tools/import/infer/sample/grid.h"

#include "tools/import/input/bytes.h"
#include "tools/text/buffer.h"
#include "tools/text/scan.h"

/* The most names that a message lists, which are enough to recognise the table. */
#define NAMES_LISTED 12

uint64_t grid_line(const struct grid *grid, size_t row)
{
    return grid->first_line + bytes_count((struct slice){grid->text.bytes, grid->offsets[row]}, '\n');
}

/* Takes the column's group off the front of a name, if it is there. */
static struct slice without_group(const struct grid *grid, size_t column, struct slice name)
{
    struct slice group = grid->groups ? grid->groups[column] : (struct slice){0};
    bool has_group = group.length > 0 && name.length == group.length + 1 + grid->names[column].length &&
                     memcmp(name.bytes, group.bytes, group.length) == 0;

    return has_group ? slice_from(name, group.length + 1) : name;
}

static bool find_name(const struct grid *grid, struct slice name, size_t *column)
{
    name = slice_trim(name);
    for (int exact = 1; exact >= 0 && name.length > 0; exact--)
        for (*column = 0; *column < grid->width; ++*column) {
            struct slice own = grid->names[*column], wanted = without_group(grid, *column, name);
            if (own.length == wanted.length && (exact ? memcmp(own.bytes, wanted.bytes, own.length)
                                                      : strncasecmp(own.bytes, wanted.bytes, own.length)) == 0)
                return true;
        }
    return false;
}

static bool find_number(const struct grid *grid, struct slice text, size_t *column)
{
    struct decimal number;

    text = slice_trim(text);
    take_text(&text, UNNAMED_PREFIX);
    if (!take_whole(&text, &number) || text.length > 0)
        return false;
    *column = number.whole - 1;
    return number.whole >= 1 && number.whole <= grid->width;
}

/* Takes the longest start of the list that ends at a comma and names a column. */
static bool take_column(const struct grid *grid, struct slice *list, size_t *column)
{
    for (size_t length = list->length; length > 0; length--) {
        struct slice item = {list->bytes, length};
        if ((length == list->length || list->bytes[length] == ',') &&
            (find_name(grid, item, column) || find_number(grid, item, column))) {
            *list = slice_from(*list, length + (length < list->length));
            return true;
        }
    }
    return false;
}

static import_status refuse_name(const struct grid *grid, const char *option, struct slice list,
                                 struct problem *problem)
{
    struct buffer names = {0};

    for (size_t i = 0; i < grid->width && i < NAMES_LISTED; i++)
        if (grid->names[i].length > 0)
            buffer_add_format(&names, "%s'%.*s%s'", names.length > 0 ? ", " : ", or one of ", EXCERPT(grid->names[i]));
    problem_describe(problem, "%s names '%.*s', which is no column; give a number from 1 to %zu%s%s", option,
                     (int)strcspn(list.bytes, ","), list.bytes, grid->width, buffer_text(&names),
                     names.length > 0 && grid->width > NAMES_LISTED ? " and so on" : "");
    buffer_free(&names);
    return IMPORT_BAD_FILE;
}

import_status grid_choose(const struct grid *grid, const char *option, const char *list, size_t *columns, size_t room,
                          size_t *count, struct problem *problem)
{
    struct slice rest = slice_of(list);

    for (*count = 0; rest.length > 0; ++*count) {
        if (*count == room)
            return PROBLEM(problem, IMPORT_BAD_FILE, "%s names more than %zu columns", option, room);
        if (!take_column(grid, &rest, &columns[*count]))
            return refuse_name(grid, option, rest, problem);
    }
    return IMPORT_OK;
}
