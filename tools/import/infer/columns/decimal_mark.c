/* Weighs the evidence for the decimal mark. */
#include "tools/import/infer/columns/decimal_mark.h"
#include "tools/import/infer/columns/statistics.h"
#include "tools/text/scan.h"

static bool is_padded(struct slice number)
{
    number = slice_from(number, number.bytes[0] == '+' || number.bytes[0] == '-');
    return count_digits(number) > 1 && number.bytes[0] == '0';
}

bool mark_votes_add(struct mark_votes *votes, struct slice text)
{
    if (text.length == 0)
        return false;
    if (cell_is_integer(text)) {
        votes->whole++;
        votes->hundreds += text.length == GROUP_DIGITS && is_digit(text.bytes[0]);
        return true;
    }

    bool has_point = memchr(text.bytes, '.', text.length), has_comma = memchr(text.bytes, ',', text.length);
    bool by_point = cell_fits_mark(text, '.');
    bool by_comma = (has_point || has_comma) && cell_fits_mark(text, ',');

    if (by_point && by_comma) {
        ++*(has_point ? &votes->unsure_point : &votes->unsure_comma);
        votes->unsure = text;
    } else if (has_point || has_comma) {
        votes->point += by_point;
        votes->comma += by_comma;
        if (by_comma && is_padded(text))
            votes->padded = text;
    }
    return by_point || by_comma;
}

static bool mark_choose(struct notation *notation, const struct mark_votes *column, const struct mark_votes *table,
                        char delimiter)
{
    /* Files are usually separated by semicolons because the comma is their decimal mark. */
    notation->likely_mark = delimiter == ';' ? ',' : 0;
    if (column->point + column->comma > 0) {
        notation->mark = column->comma > column->point ? ',' : '.';
        return true;
    }
    /* JSON's own numbers have a point, whatever its strings have. */
    if (delimiter == 0 && column->unsure_comma == 0) {
        notation->mark = column->unsure_point > 0 ? '.' : 0;
        return true;
    }
    if (table->point + table->comma > 0) {
        notation->mark = table->comma > table->point ? ',' : '.';
        /* In a table with decimal commas, 1.013 means 1013 only if the column has whole numbers too. Otherwise it may
         * be a coordinate from another program. If commas separate the fields, the table's "1,5" may be a list. */
        size_t against = notation->mark == ',' ? column->unsure_point : column->unsure_comma;
        return against == 0 || (delimiter == ',' ? notation->mark == '.' : column->whole > 0);
    }
    if (table->unsure_comma > 0)
        notation->mark = ',';
    else if (table->unsure_point > 0)
        notation->mark = '.';
    return column->unsure_comma + column->unsure_point == 0 || table->unsure_comma == 0 ||
           (table->unsure_point == 0 && notation->likely_mark == ',');
}

/* Sets a column's mark from its own votes, or else from the whole table's. The delimiter is 0 for JSON. Returns false
 * if the mark is ambiguous. */
static bool notation_choose(struct notation *notation, const struct mark_votes *column, const struct mark_votes *table,
                            char delimiter)
{
    bool chosen = mark_choose(notation, column, table, delimiter);
    size_t unsure = notation->mark == ',' ? column->unsure_comma : delimiter == ';' ? column->unsure_point : 0;

    /* Whatever the other columns do, 1,046 beside 955 may be a count. */
    return chosen && (column->point + column->comma > 0 || unsure == 0 || column->hundreds == 0);
}

import_status marks_choose(struct schema *schema, const struct schema_request *request, struct problem *problem)
{
    char delimiter = request->delimiter;
    struct mark_votes all = {0};

    for (size_t i = 0; i < schema->width; i++) {
        const struct column *column = &schema->columns[i];
        if (column->use != USE_VALUE || !statistics_is_numeric(&request->statistics[i]))
            continue;
        all.point += request->statistics[i].votes.point;
        all.comma += request->statistics[i].votes.comma;
        all.unsure_point += request->statistics[i].votes.unsure_point;
        all.unsure_comma += request->statistics[i].votes.unsure_comma;
    }
    for (size_t i = 0; i < schema->width; i++) {
        struct column *column = &schema->columns[i];
        if (schema->options.decimal != 0)
            column->notation.mark = schema->options.decimal;
        else if (column->use == USE_VALUE && delimiter == ',' && request->statistics[i].votes.padded.length > 0 &&
                 statistics_is_numeric(&request->statistics[i]))
            return PROBLEM(
                problem, IMPORT_BAD_FILE,
                "in '%.*s%s' of the column '%.*s%s', the comma may join two codes; choose other columns with "
                "--columns, or give --decimal , if it sets off a fraction",
                EXCERPT(request->statistics[i].votes.padded), EXCERPT(schema_column_name(schema, i)));
        else if (column->use == USE_VALUE &&
                 !notation_choose(&column->notation, &request->statistics[i].votes, &all, delimiter) &&
                 statistics_is_numeric(&request->statistics[i]))
            return PROBLEM(problem, IMPORT_BAD_FILE,
                           "in '%.*s%s' of the column '%.*s%s', the mark may set off thousands or a fraction; name the "
                           "decimal mark with --decimal . or --decimal ,",
                           EXCERPT(request->statistics[i].votes.unsure), EXCERPT(schema_column_name(schema, i)));
    }
    return IMPORT_OK;
}
