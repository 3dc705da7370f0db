/* The reader of JSON Lines, which treats the fields of each line as the cells of a row. */
#ifndef TOOLS_IMPORT_FORMATS_JSON_JSONL_H
#define TOOLS_IMPORT_FORMATS_JSON_JSONL_H

#include "tools/import/formats/json/flatten.h"
#include "tools/import/formats/row_reader.h"

/* Further fields are read by their names alone, which is slower. This limit leaves the sample hundreds of rows. */
#define JSONL_COLUMNS_MAX 1024

/* Allocate it with calloc, and free it with syntax_jsonl.close. */
struct jsonl_reader {
    struct row_reader rows;
    struct name_index columns; /* the name of each column's field in the JSON */
    key_field_test is_key_field;
};

struct jsonl_parser {
    struct row_converter converter;
    struct flattener *flattener;
    struct slice fields[JSONL_COLUMNS_MAX];
    size_t present[JSONL_COLUMNS_MAX], present_count;
    struct buffer extras; /* struct label */
};

/* Takes a line off the front of the text, and returns it without its ending. */
struct slice jsonl_take_line(struct slice *text);

/* Whether the text starts with a brace, a string and a colon. A line of Prometheus's has no colon there. */
bool json_starts_object(struct slice text);

/* Finds a field's column. `column` comes in as a guess, because fields tend to come in the order of the columns. */
bool jsonl_find_column(const struct name_index *columns, struct slice name, uint32_t *column);

/* Arranges a line's fields as a row, in the parser's memory. Of two fields with the same name, the later counts. */
struct cells jsonl_place_cells(const struct jsonl_reader *jsonl, struct jsonl_parser *parser,
                               const struct flat_line *flat, const struct slice *line);

#endif
