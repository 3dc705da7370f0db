/* Infers whether a column has a point or a comma as its decimal mark. */
#ifndef TOOLS_IMPORT_INFER_COLUMNS_DECIMAL_MARK_H
#define TOOLS_IMPORT_INFER_COLUMNS_DECIMAL_MARK_H

#include "tools/import/formats/cell.h"
#include "tools/import/status.h"

/* Counts of numbers, by what they show of the decimal mark. */
struct mark_votes {
    size_t point, comma;               /* numbers that can be read with this mark only */
    size_t unsure_point, unsure_comma; /* numbers such as 1.234 and 1,234, which can be read with either */
    size_t whole;                      /* numbers with neither a point nor a comma */
    size_t hundreds;                   /* the whole numbers that have three digits */
    struct slice unsure;               /* an example of an unsure number */
    struct slice padded;               /* an example with leading zeros and a comma, such as 0122,1 */
};

/* Counts a cell's vote, and returns whether the cell is a number. */
bool mark_votes_add(struct mark_votes *votes, struct slice text);

struct schema_request;

/* Sets the mark of each column of values, or asks for --decimal. */
import_status marks_choose(struct schema *schema, const struct schema_request *request, struct problem *problem);

#endif
