/* Finds damaged headers, under which values would be stored by other names than their own. */
#include "tools/import/infer/check/layout.h"

#include "tools/import/formats/time/lexicon.h"
#include "tools/import/infer/time/heading.h"
#include "tools/import/input/bytes.h"

#include <inttypes.h>

/* A header with a delimiter too many has a name more than the rows have fields. With several names more, the rows only
 * leave out their last cells, unless a name looks like a piece of another. */
static import_status surplus_check(const struct csv_reader *table, const struct grid *grid, struct problem *problem)
{
    size_t named = grid->width;
    bool has_piece = false;

    while (named > 0 && grid->names[named - 1].length == 0)
        named--;
    for (size_t i = 1; i < named; i++)
        has_piece |= grid->names[i].length == 0 || (grid->names[i].length > 0 && looks_like_unit(grid->names[i]));
    if (table->widest == 0 || named <= table->widest || (named > table->widest + 1 && !has_piece))
        return IMPORT_OK;
    return PROBLEM(problem, IMPORT_BAD_FILE,
                   "line %" PRIu64
                   ": the header has %zu names, but no row has more than %zu fields; if the last columns "
                   "are only empty, give --header-line %" PRIu64 ", and if not, name the fields with --columns",
                   table->header_line, named, table->widest, table->header_line);
}

/* Whether a line above a table without a header could be its header after all. */
static bool may_be_header(const struct csv_reader *table, struct slice line, bool is_nearest)
{
    struct slice rest = line;
    size_t delimiters = bytes_count(line, table->delimiter), words = 0, digits = 0;
    bool names = false;

    for (struct slice word = name_next_word(&rest); word.length > 0; word = name_next_word(&rest), words++)
        names |= names_time(word);
    for (size_t i = 0; i < line.length; i++)
        digits += is_digit(line.bytes[i]);
    if (words == 0 || digits > 2 * words)
        return false;
    /* The two names of a narrow table may have run together. */
    names |= table->width == 2 && is_ascii_letter(line.bytes[0]) && !memchr(line.bytes, ' ', line.length);
    if (is_nearest && names && words + 1 >= table->width)
        return true;
    return table->delimiter != DELIMITER_BLANKS && comment_length(line) == 0 && table->width > 2 &&
           delimiters + 2 >= table->width && words + 1 >= table->width;
}

import_status layout_check(const struct csv_reader *table, const struct outline *outline, const struct grid *grid,
                           uint64_t line, bool follows, struct problem *problem)
{
    struct slice above = {grid->text.bytes, outline->data};
    bool is_nearest = true;

    if (outline->has_header && table->lacks_names)
        return PROBLEM(problem, IMPORT_BAD_FILE,
                       "line %" PRIu64
                       ": the header has %zu names, but the rows have %zu fields; if only the last lack "
                       "names, give --header-line %" PRIu64 ", and if not, name the fields with --columns",
                       table->header_line, table->width, table->most_width, table->header_line);
    if (outline->has_header)
        return surplus_check(table, grid, problem);
    if (follows)
        return PROBLEM(problem, IMPORT_BAD_FILE,
                       "line %" PRIu64 " reads as a header, but does not fit the rows below it; correct or remove it",
                       line);
    while (above.length > 0) {
        const char *end = memrchr(above.bytes, '\n', --above.length);
        size_t start = end ? (size_t)(end + 1 - above.bytes) : 0;
        struct slice text = slice_from(above, start);

        text.length -= text.length > 0 && text.bytes[text.length - 1] == '\r';
        above.length = start;
        if (may_be_header(table, text, is_nearest))
            return PROBLEM(problem, IMPORT_BAD_FILE,
                           "line %" PRIu64
                           ": '%.*s%s' may be a damaged header, since it does not fit the %zu fields of "
                           "the rows; if it is no header, give --header-line 0, and if it is, name the fields with "
                           "--columns",
                           line + bytes_count(above, '\n'), EXCERPT(text), table->width);
        is_nearest &= slice_trim(text).length == 0;
    }
    return IMPORT_OK;
}
