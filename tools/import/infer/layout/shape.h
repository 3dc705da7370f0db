/* A row's shape counts the kinds of its cells. It tells data from headers, titles and rules before there is a
 * schema. */
#ifndef TOOLS_IMPORT_INFER_LAYOUT_SHAPE_H
#define TOOLS_IMPORT_INFER_LAYOUT_SHAPE_H

#include "tools/import/formats/split.h"
#include "tools/import/infer/sample/grid.h"

struct shape {
    size_t at, end;      /* the row's offsets in its block, including its line ending */
    size_t count;        /* the row's fields */
    size_t extent;       /* the fields up to the last that is filled */
    size_t anchor;       /* the first column that looks like a time, or else like an epoch number, or NO_COLUMN */
    size_t first_number; /* the first column that holds a number, or NO_COLUMN */
    size_t numbers, words, times; /* counts of cells; the anchor is a time, and missing values are not counted */
    size_t legible_bytes;         /* the bytes in numbers and times */
    bool names_time;              /* some word is a name for the time */
    bool is_comment;
    bool is_indented; /* the row begins with blanks, or with an empty field */
    bool is_blank;    /* the row is empty, or a rule of dashes */
};

/* The length of a comment's opening, such as #, or 0. */
size_t comment_length(struct slice line);

/* Returns the shape of the splitter's row, which began at the offset `at`. */
struct shape shape_of(const struct splitter *splitter, size_t at);

/* Splits the shape's row again. If the row is bad, the splitter has no fields. */
void shape_load(struct splitter *splitter, const struct shape *shape);

/* Whether the row could name columns. */
static inline bool shape_is_heading(const struct shape *shape)
{
    return !shape->is_blank && shape->times == 0 && shape->extent > 1 &&
           (shape->words > shape->numbers || shape->names_time);
}

/* Whether the row could be a header between blanks that leaves the room over the time empty. */
static inline bool heads_values_only(const struct shape *shape, const struct shape *typical)
{
    return shape->is_indented && !shape->names_time && shape->numbers == 0 && typical->anchor == 0 &&
           shape->count + typical->times == typical->count;
}

/* Returns the delimiter with which the most rows look like data. */
char delimiter_detect(struct block sample, struct splitter *splitter);

#endif
