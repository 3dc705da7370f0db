/* Copies numbers as they are. A name or a map of labels is written once for each run of rows that have it. */
#include "tools/duckdb/columns.h"

#include <limits.h>

_Atomic constant_setter constant_set;

/* The name of the column with another's large integers, or NULL if that has none. */
static const char *large_name(const tsdb_column *column)
{
    static const char *const names[][2] = {
        {"value", "large"},       {"sum", "sum_large"},   {"min", "min_large"},     {"max", "max_large"},
        {"first", "first_large"}, {"last", "last_large"}, {"delta", "delta_large"}, {"increase", "increase_large"}};

    for (size_t i = 0; column->type != TSDB_TYPE_LABEL && i < sizeof names / sizeof *names; i++) {
        if (strcmp(column->name, names[i][0]) == 0)
            return names[i][1];
    }
    return NULL;
}

static void column_declare(duckdb_bind_info info, const char *name, duckdb_logical_type type, struct sql_column column,
                           struct sql_columns *columns)
{
    duckdb_bind_add_result_column(info, name, type);
    duckdb_destroy_logical_type(&type);
    columns->items[columns->count++] = column;
}

void columns_declare(const tsdb_cursor *cursor, bool with_large, duckdb_bind_info info, struct sql_columns *columns)
{
    static const duckdb_type types[] = {
        [TSDB_TYPE_TAG] = DUCKDB_TYPE_VARCHAR,       [TSDB_TYPE_METRIC] = DUCKDB_TYPE_VARCHAR,
        [TSDB_TYPE_TIME] = DUCKDB_TYPE_TIMESTAMP_NS, [TSDB_TYPE_INTEGER] = DUCKDB_TYPE_BIGINT,
        [TSDB_TYPE_VALUE] = DUCKDB_TYPE_DOUBLE,      [TSDB_TYPE_RESULT] = DUCKDB_TYPE_DOUBLE,
        [TSDB_TYPE_LABEL] = DUCKDB_TYPE_VARCHAR};
    duckdb_logical_type text = duckdb_create_logical_type(DUCKDB_TYPE_VARCHAR);
    const size_t count = tsdb_column_count(cursor);

    for (size_t i = 0; i < count; i++) {
        const tsdb_column *column = tsdb_column_at(cursor, i);
        column_declare(info, column->name, duckdb_create_logical_type(types[column->type]),
                       (struct sql_column){i, FORM_PLAIN}, columns);
    }
    for (size_t i = 0; i < count; i++) {
        if (strcmp(tsdb_column_at(cursor, i)->name, "tag") == 0)
            column_declare(info, "labels", duckdb_create_map_type(text, text), (struct sql_column){i, FORM_LABELS},
                           columns);
    }
    for (size_t i = 0; with_large && i < count; i++) {
        const char *name = large_name(tsdb_column_at(cursor, i));
        if (name)
            column_declare(info, name, duckdb_create_logical_type(DUCKDB_TYPE_HUGEINT),
                           (struct sql_column){i, FORM_LARGE}, columns);
    }
    duckdb_destroy_logical_type(&text);
}

static void row_set_null(duckdb_vector vector, size_t row)
{
    duckdb_vector_ensure_validity_writable(vector);
    duckdb_validity_set_row_invalid(duckdb_vector_get_validity(vector), row);
}

static void large_fill(const tsdb_integer *large, size_t count, duckdb_vector vector)
{
    enum { WORD_ROWS = sizeof(uint64_t) * CHAR_BIT };
    duckdb_hugeint *integers = duckdb_vector_get_data(vector);

    duckdb_vector_ensure_validity_writable(vector);
    memset(duckdb_vector_get_validity(vector), 0, (count + WORD_ROWS - 1) / WORD_ROWS * sizeof(uint64_t));
    for (size_t row = 0; large && row < count; row++) {
        integers[row] = (duckdb_hugeint){large[row].low, large[row].high};
        duckdb_validity_set_row_validity(duckdb_vector_get_validity(vector), row, large[row].low || large[row].high);
    }
}

static bool map_write(const char *tag, duckdb_vector vector, size_t row, struct failure *failure)
{
    const idx_t first = duckdb_list_vector_get_size(vector);
    tsdb_label *labels = NULL;
    size_t count = 0;

    if (!library_succeeded(failure, tsdb_tag_split(tag, &labels, &count)))
        return false;
    const bool has_room =
        memory_sufficed(failure, duckdb_list_vector_reserve(vector, first + count) == DuckDBSuccess ? vector : NULL);
    duckdb_vector pairs = duckdb_list_vector_get_child(vector);
    for (size_t i = 0; has_room && i < count; i++) {
        duckdb_vector_assign_string_element(duckdb_struct_vector_get_child(pairs, 0), first + i, labels[i].name);
        duckdb_vector_assign_string_element(duckdb_struct_vector_get_child(pairs, 1), first + i, labels[i].value);
    }
    tsdb_labels_free(labels);
    ((duckdb_list_entry *)duckdb_vector_get_data(vector))[row] = (duckdb_list_entry){first, count};
    return has_room && duckdb_list_vector_set_size(vector, first + count) == DuckDBSuccess;
}

/* Where the run of rows with the same name ends. */
static size_t run_end(const tsdb_column *column, size_t begin, size_t limit)
{
    size_t end = begin + 1;

    if (column->ids && memcmp(column->ids + begin, column->ids + end, (limit - end) * sizeof *column->ids) == 0)
        return limit;
    while (column->ids && end < limit && column->ids[end] == column->ids[begin])
        end++;
    while (column->texts && end < limit && column->texts[end] == column->texts[begin])
        end++;
    return end;
}

static bool names_fill(struct result *result, const tsdb_column *column, bool as_maps, size_t first, size_t count,
                       duckdb_vector vector, struct failure *failure)
{
    _Static_assert(sizeof(duckdb_string_t) == sizeof(duckdb_list_entry), "both kinds of element are copied alike");
    duckdb_list_entry *elements = duckdb_vector_get_data(vector);

    for (size_t row = 0; row < count;) {
        const size_t end = run_end(column, first + row, first + count) - first;
        const char *name = NULL;

        if (result_name(result, column, first + row, &name) != TOOL_OK ||
            (as_maps && !map_write(name, vector, row, failure)))
            return false;
        const constant_setter set = constant_set;
        if (!as_maps && set && end - row == count) {
            duckdb_value value = duckdb_create_varchar(name);
            set(vector, value);
            duckdb_destroy_value(&value);
            return true;
        }
        if (!as_maps)
            duckdb_vector_assign_string_element(vector, row, name);
        for (const duckdb_list_entry element = elements[row]; row < end; row++)
            elements[row] = element;
    }
    return true;
}

bool column_fill(struct result *result, struct sql_column column, size_t first, size_t count, duckdb_vector vector,
                 struct failure *failure)
{
    const tsdb_column *source = tsdb_column_at(result->cursor, column.source);

    if (source->ids || source->texts)
        return names_fill(result, source, column.form == FORM_LABELS, first, count, vector, failure);
    if (column.form == FORM_LARGE)
        large_fill(source->large ? source->large + first : NULL, count, vector);
    else if (source->integers)
        memcpy(duckdb_vector_get_data(vector), source->integers + first, count * sizeof *source->integers);
    else
        memcpy(duckdb_vector_get_data(vector), source->doubles + first, count * sizeof *source->doubles);
    for (size_t row = 0; source->type == TSDB_TYPE_RESULT && row < count; row++) {
        if (tsdb_is_undefined(source->doubles[first + row]))
            row_set_null(vector, row);
    }
    return true;
}
