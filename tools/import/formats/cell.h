/* Reads what a cell holds: a number in some notation, a marker of a missing value, or text. */
#ifndef TOOLS_IMPORT_FORMATS_CELL_H
#define TOOLS_IMPORT_FORMATS_CELL_H

#include "tools/import/schema/schema.h"

#define GROUP_DIGITS 3
#define HEMISPHERES "N E S W"

enum cell {
    CELL_NUMBER,
    CELL_BELOW, /* a censored value, such as <0.2; the value is its limit */
    CELL_ABOVE,
    CELL_MISSING,
    CELL_TEXT,
    CELL_OTHER_MARK, /* a number, but not in this notation */
    CELL_OUT_OF_RANGE
};

/* Digits may be in groups of three, and follow a currency's sign. True and false are 1 and 0, and NaN is a number. */
enum cell cell_read_exact(struct slice text, const struct notation *notation, struct number *value);

/* The same, with the nearest double for a large integer. */
static inline enum cell cell_read(struct slice text, const struct notation *notation, double *value)
{
    struct number number = {0};
    enum cell cell = cell_read_exact(text, notation, &number);

    *value = number.nearest;
    return cell;
}

/* Whether the text is a number with either decimal mark, and has no unit. */
bool cell_is_number(struct slice text);

/* Whether the text is only digits, with an optional sign. */
bool cell_is_integer(struct slice text);

/* Whether it is an IPv4 address, which may pass for a number in groups of three digits. */
bool cell_is_address(struct slice text);

/* Strips the ".0" that data frames give an integer in a column with gaps. Other text is returned as it is. */
struct slice cell_without_zeros(struct slice text);

/* Returns the unit after a number, as in "21.5 °C" and "40%", or an empty slice. */
struct slice cell_unit(struct slice text);

/* Whether it is empty, or one of the usual ways to say that there is no value. */
bool cell_is_missing(struct slice text);

/* Strips the sign of a censored value, such as the < of <0.2. Other text is returned as it is. */
struct slice cell_without_limit(struct slice text);

/* Counts the digits of any script. */
size_t cell_count_digits(struct slice text);

/* Whether a text that is no number was surely meant as one, as (1.25), 0.5-, 12.3* and "about 1.5" are. */
bool cell_is_near_number(struct slice text);

/* Whether it is a list of whole numbers, such as 1,2,3. One that is also a number in groups of three digits is a list
 * only if the groups are of about one size, as in 204,207,203. */
bool cell_is_list(struct slice text);

/* Whether the text is a number with this decimal mark, and has no unit. */
bool cell_fits_mark(struct slice text, char mark);

#endif
