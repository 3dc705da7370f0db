/* Decides whether a cell is a value, a missing value, text to ignore, or the fault of a bad row. */
#include "tools/import/formats/row_values.h"

#include "tools/text/number.h"

#include <math.h>

static enum value_reading refuse(struct row_converter *converter, struct fault fault, struct slice text,
                                 const char *words)
{
    parsed_batch_reject(converter->batch, fault, "the value '%.*s%s' %s", EXCERPT(text), words);
    return VALUE_BAD;
}

/* A value above a limit is stored as that limit, since no half or zero stands in for it. */
static enum value_reading censored_read(struct row_converter *converter, struct row_state *state, size_t index,
                                        struct slice text, enum cell cell, struct number *value)
{
    enum censoring censoring = converter->schema->options.censored;
    struct fault fault = fault_at(converter, state->row, index);

    /* To leave such values out would bias every mean. */
    fault.is_fatal = true;
    if (censoring == CENSORED_ASK)
        return refuse(
            converter, fault, text,
            "only gives a limit; say what to store for such values with --censored limit, half, zero or skip");
    state->counts.missing += censoring == CENSORED_SKIP;
    if (cell == CELL_BELOW && censoring != CENSORED_LIMIT)
        *value = (struct number){.nearest = censoring == CENSORED_HALF ? value->nearest / 2 : 0};
    return censoring == CENSORED_SKIP ? VALUE_NONE : VALUE_TAKEN;
}

static bool is_missing(const struct schema *schema, const struct column *column, size_t index, struct slice text,
                       enum cell cell, const struct number *value)
{
    bool is_number = cell == CELL_NUMBER;

    return cell == CELL_MISSING || schema_names_missing(schema, index, text, is_number ? value : NULL) ||
           (is_number && isnan(value->nearest) && !schema->options.keep_nan) ||
           (column->strict && cell == CELL_TEXT && name_index_find(&schema->markers, text, &(uint32_t){0}));
}

enum value_reading value_read(struct row_converter *converter, struct row_state *state, size_t index, struct slice text,
                              struct number *value)
{
    static const struct column stranger = {.use = USE_VALUE, .notation.mark = '.'};
    const struct schema *schema = converter->schema;
    const struct column *column = index == NO_COLUMN ? &stranger : &schema->columns[index];

    if (column->use == USE_TEXT || (index == NO_COLUMN && schema->is_native && !schema->is_wide_export)) {
        state->counts.ignored += text.length > 0;
        return VALUE_NONE;
    }
    text = slice_trim(text);

    enum cell cell = text.length == 0 ? CELL_MISSING : cell_read_exact(text, &column->notation, value);
    if (is_missing(schema, column, index, text, cell, value)) {
        /* An empty cell is not a missing value in a column of text, or in the unnamed ones that spreadsheets leave. */
        state->counts.missing +=
            column->nameless || (column->content == CONTENT_NOTHING ? !column->unnamed || text.length > 0
                                                                    : column->content != CONTENT_TEXT);
        return VALUE_NONE;
    }
    if (column->is_stray && cell == CELL_NUMBER)
        return refuse(converter, fault_at(converter, state->row, index), text,
                      "lies beyond the named columns, so a delimiter too many may have moved it there; if not, choose "
                      "the columns with --columns");
    if (column->is_double)
        *value = (struct number){.nearest = value->nearest};
    if (cell == CELL_NUMBER)
        return VALUE_TAKEN;

    /* In a series of numbers, any text with a digit is a reading that must not be dropped. */
    bool is_strict =
        column->strict || (index != NO_COLUMN && cell_count_digits(text) > 0 &&
                           integer_table_find(&schema->numeric_series,
                                              schema_series_hash(schema, state->row->fields, index), &(uint32_t){0}));
    bool is_among_text = !is_strict && column->content >= CONTENT_MOSTLY_TEXT;
    if ((cell == CELL_BELOW || cell == CELL_ABOVE) && (!is_among_text || column->nameless))
        return censored_read(converter, state, index, text, cell, value);

    bool has_other_unit = column->notation.unit[0] != '\0' && cell == CELL_TEXT && cell_unit(text).length > 0;
    if (is_among_text || (!is_strict && cell == CELL_TEXT && !has_other_unit && !cell_is_near_number(text))) {
        state->counts.ignored++;
        return VALUE_NONE;
    }
    return refuse(
        converter, fault_at(converter, state->row, index), text,
        cell == CELL_OTHER_MARK ? "has another decimal mark than the rows before; name it with --decimal"
        : has_other_unit
            ? "has another unit than the rows before; export plain numbers, or choose other columns with --columns"
        : cell == CELL_TEXT ? "is not a number; if it stands for no value, name it with --na, or else choose other "
                              "columns with --columns"
                            : number_fault(NUMBER_OUT_OF_RANGE));
}
