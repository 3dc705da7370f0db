/* Numbers as the values of labels, in any locale. */
#ifndef QUERY_PROMQL_PLAN_NUMBERS_H
#define QUERY_PROMQL_PLAN_NUMBERS_H

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Enough for the least subnormal. */
#define NUMBER_LABEL_BYTES 400

/* Writes the fewest digits that give the value back, with no exponent and no terminator, and returns their length. */
size_t number_to_label(double value, char text[NUMBER_LABEL_BYTES]);

/* False unless all of the text is a number, an infinity or a NaN. */
bool number_of_label(const char *text, double *value);

#ifdef __cplusplus
}
#endif

#endif
