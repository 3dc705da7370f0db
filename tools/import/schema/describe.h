/* Puts a schema into words, for the report of an import and for messages. */
#ifndef TOOLS_IMPORT_SCHEMA_DESCRIBE_H
#define TOOLS_IMPORT_SCHEMA_DESCRIBE_H

#include "tools/import/schema/schema.h"

/* Continues the report's line on how the table is read, and adds a line for each hint or warning. */
void schema_describe(const struct schema *schema, struct buffer *out);

/* Adds a line for each column, for a dry run. */
void schema_list_columns(const struct schema *schema, struct buffer *out);

/* Adds words such as "time in 'Date' and 'Time' (day first, UTC)". */
void time_format_describe(const struct time_format *format, const struct slice *names, struct buffer *out);

/* Adds a column's name in quotes, or its number if it has no name. */
void describe_column(struct buffer *out, const struct slice *names, size_t column);

/* Whether the header spells the column's name, which therefore selects it, and that name is fit to be typed. */
bool describe_selects_by_name(const struct schema *schema, size_t column);

/* Adds a list of columns as an option takes it: by name, or by number where the name
 * would not do. */
void describe_list(struct buffer *out, const struct schema *schema, const size_t *columns, size_t count);

/* Adds a text as one word for a shell. */
void describe_quoted(struct buffer *out, const char *text);

/* Adds the same list as one word for a shell. */
void describe_option(struct buffer *out, const struct schema *schema, const size_t *columns, size_t count);

/* Adds the value of --na that names a text as missing in one column, as one word for a shell. */
void describe_missing(struct buffer *out, const struct schema *schema, size_t column, const char *text);

/* The name by which --time-parts knows a part. */
const char *part_name(enum part part);

/* Names one order of dates, such as "day first". */
const char *order_words(unsigned order);

/* Lists a set of orders as values of --date-order, such as "dmy or mdy". */
const char *order_options(unsigned orders);

#endif
