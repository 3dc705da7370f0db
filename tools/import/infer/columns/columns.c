/* Gives each column its use: first the time, then the uses that options and names decide, and last the values. */
#include "tools/import/infer/columns/columns.h"

#include "tools/import/formats/time/spelling.h"
#include "tools/import/infer/columns/annotated.h"
#include "tools/import/infer/columns/keys.h"
#include "tools/import/infer/columns/missing.h"
#include "tools/import/infer/columns/naming.h"
#include "tools/import/infer/columns/statistics.h"
#include "tools/import/infer/columns/wide_export.h"
#include "tools/import/infer/time/time_format.h"
#include "tools/text/escape.h"
#include "tools/text/number.h"

#include <stdlib.h>

/* Fewer readings may go 1, 2, 3 by chance. */
#define COUNTED_ROWS 4

enum { NATIVE_TAG, NATIVE_METRIC, NATIVE_TIME, NATIVE_VALUE, NATIVE_COLUMNS };

static const char *const native_names[NATIVE_COLUMNS] = {"tag", "metric", "time", "value"};

static const char metric_words[] = "metric field parameter param variable measurement measure quantity datatype "
                                   "element property characteristic messgr\xc3\xb6\xc3\x9f"
                                   "e";
static const char value_names[] = "value val reading result wert messwert valeur valor waarde";

static bool is_headless(const struct grid *grid)
{
    for (size_t i = 0; i < grid->width; i++)
        if (grid->names[i].length > 0)
            return false;
    return true;
}

/* Gives how many columns have the name, and the last of them. */
static size_t count_named(const struct grid *grid, const char *names, size_t *column)
{
    size_t count = 0;

    for (size_t i = 0; i < grid->width; i++)
        if (word_is_in(slice_trim(grid->names[i]), names)) {
            *column = i;
            count++;
        }
    return count;
}

/* Finds the columns tag, metric, time and value. Four columns without a header are those, unless the time is first. */
static bool native_find(const struct grid *grid, size_t columns[NATIVE_COLUMNS])
{
    bool found = true;
    size_t alike = 0;

    for (size_t i = 0; i < NATIVE_COLUMNS; i++)
        found &= count_named(grid, native_names[i], &columns[i]) == 1;
    if (found || grid->width != NATIVE_COLUMNS || !is_headless(grid))
        return found;
    for (size_t row = 0; row < grid->rows; row++) {
        const struct slice *cells = grid_row(grid, row);
        bool named = !cell_is_number(cells[NATIVE_METRIC]) && !looks_like_time(cells[NATIVE_METRIC]);
        alike += looks_like_time(cells[NATIVE_TIME]) ||
                 (named && !looks_like_time(cells[NATIVE_TAG]) && !cell_is_number(cells[NATIVE_TAG])) ||
                 (cell_is_integer(cells[NATIVE_TIME]) && cells[NATIVE_TIME].length >= strlen("1000000000") &&
                  cells[NATIVE_TAG].length < strlen("1000000000") && !looks_like_time(cells[NATIVE_TAG]));
    }
    for (size_t i = 0; i < NATIVE_COLUMNS; i++)
        columns[i] = i;
    return 2 * alike >= grid->rows;
}

/* Makes a column's name unique. A column with no name is named by its number, and one that shares its name gets its
 * group as a prefix. If that name is still taken, the column's unit is added, or else its number. */
static bool name_add(struct schema *schema, const struct grid *grid, size_t column, const struct name_index *shared,
                     struct buffer *name)
{
    struct slice own = schema->is_literal ? grid->names[column] : csv_unguard(grid->names[column]);
    uint32_t number = 0;

    schema->columns[column].unnamed = own.length == 0;
    name->length = 0;
    if (own.length > 0 && grid->groups[column].length > 0 &&
        (grid->has_broken_names || name_index_find(shared, grid->names[column], &number)))
        buffer_add_format(name, "%.*s ", (int)grid->groups[column].length, grid->groups[column].bytes);
    buffer_add(name, own.bytes, own.length);
    if (own.length == 0)
        buffer_add_format(name, UNNAMED_PREFIX "%zu", column + 1);
    for (bool by_unit = grid->units[column].length > 0;
         !name->failed && name_index_find(&schema->names, (struct slice){name->bytes, name->length}, &number);
         by_unit = false)
        if (by_unit)
            buffer_add_format(name, " (%.*s)", (int)grid->units[column].length, grid->units[column].bytes);
        else
            buffer_add_format(name, " (column %zu)", column + 1);
    schema->columns[column].has_own_name =
        own.length > 0 && slices_are_equal((struct slice){name->bytes, name->length}, grid->names[column]);
    return !name->failed && name_index_add(&schema->names, (struct slice){name->bytes, name->length}, &number);
}

static bool names_add(struct schema *schema, const struct grid *grid)
{
    struct name_index seen = {0}, shared = {0};
    struct buffer name = {0};
    uint32_t number = 0;
    bool named = true;

    for (size_t i = 0; named && i < grid->width; i++)
        named =
            name_index_add(name_index_find(&seen, grid->names[i], &number) ? &shared : &seen, grid->names[i], &number);
    for (size_t i = 0; named && i < grid->width; i++)
        named = name_add(schema, grid, i, &shared, &name);
    name_index_free(&seen);
    name_index_free(&shared);
    buffer_free(&name);
    return named;
}

static import_status time_find(struct schema *schema, const struct schema_request *request,
                               const size_t native[NATIVE_COLUMNS], struct problem *problem)
{
    struct import_options options = schema->options;
    char number[NUMBER_TEXT_BYTES];

    if (schema->is_wide_export && !options.time_columns) {
        options.time_columns = wide_export_time(request);
    } else if (schema->is_native && !options.time_columns) {
        integer_format((int64_t)native[NATIVE_TIME] + 1, number);
        options.time_columns = is_headless(request->grid) ? number : native_names[NATIVE_TIME];
    }
    import_status status = time_format_infer(&schema->time, request->grid, &options,
                                             request->previous ? &request->previous->time : NULL, problem);
    if (status != IMPORT_OK && status != IMPORT_AMBIGUOUS)
        return status;
    for (size_t i = 0; i < schema->width; i++)
        if ((request->skipped[i] && slice_is_word(request->grid->names[i], SKIPPED_NAME)) ||
            (!schema->is_native && !wide_name_has_tag(request->grid->names[i]) &&
             column_repeats_time(&schema->time, request->grid, i)))
            schema->columns[i].use = USE_NONE;
    for (size_t i = 0; i < schema->time.column_count; i++)
        schema->columns[schema->time.columns[i]].use = USE_TIME;
    return status;
}

void column_assign(struct schema *schema, size_t column, enum use use, const struct column_statistics *statistics)
{
    schema->columns[column].use = use;
    schema->columns[column].is_serial = use == USE_KEY && statistics && statistics->integers == statistics->filled;
    schema->key_count = 0;
    schema->metric = schema->measurement = NO_COLUMN;
    for (size_t i = 0; i < schema->width; i++) {
        if (schema->columns[i].use == USE_KEY && schema->key_count < KEYS_MAX)
            schema->keys[schema->key_count++] = i;
        schema->metric = schema->columns[i].use == USE_METRIC ? i : schema->metric;
        schema->measurement = schema->columns[i].use == USE_MEASUREMENT ? i : schema->measurement;
    }
}

bool leaves_values(const struct schema *schema, const struct column_statistics *statistics, size_t column)
{
    for (size_t i = 0; i < schema->width; i++)
        if (i != column &&
            (schema->columns[i].use == USE_VALUE || (schema->columns[i].use == USE_OPEN && statistics[i].numbers > 0)))
            return true;
    return statistics[column].numbers == 0;
}

static void use_give(struct schema *schema, size_t column, enum use use)
{
    if (schema->columns[column].use == USE_OPEN)
        schema->columns[column].use = use;
}

/* Gives a use to the columns that an option lists, in place of any that have it, and `last` to the last of them. */
static import_status uses_given(struct schema *schema, const struct grid *grid, const char *option, const char *list,
                                enum use use, enum use last, struct problem *problem)
{
    size_t columns[KEYS_MAX], count = 0;

    import_status status = grid_choose(grid, option, list, columns, use == last ? KEYS_MAX : 2, &count, problem);
    for (size_t i = 0; i < schema->width; i++)
        if (schema->columns[i].use == use || schema->columns[i].use == last)
            schema->columns[i].use = USE_NONE;
    for (size_t i = 0; status == IMPORT_OK && i < count; i++) {
        if (schema->columns[columns[i]].use == USE_TIME)
            return PROBLEM(problem, IMPORT_BAD_FILE, "%s names '%.*s%s', which holds the time", option,
                           EXCERPT(schema_column_name(schema, columns[i])));
        schema->columns[columns[i]].use = i + 1 == count ? last : use;
    }
    return status;
}

static bool names_metrics(const struct schema *schema, const struct column_statistics *statistics, size_t column,
                          bool has_value)
{
    struct slice rest = schema_column_name(schema, column), first = name_next_word(&rest),
                 second = name_next_word(&rest);

    if (schema->columns[column].use != USE_OPEN || name_next_word(&rest).length > 0 ||
        statistics[column].texts <= statistics[column].numbers)
        return false;
    if (second.length == 0)
        return word_is_in(first, metric_words) || (has_value && word_is_in(first, "type key")) ||
               slice_is_word(schema_column_name(schema, column), "__name__");
    return word_is_in(first, metric_words) && word_is_in(second, "name type");
}

/* A long table names each row's metric. If two columns do, they are a measurement and a field. */
static void metric_find(struct schema *schema, const struct schema_request *request)
{
    size_t value = NO_COLUMN, first = NO_COLUMN, last = NO_COLUMN;
    bool has_value = count_named(request->grid, value_names, &value) == 1;

    for (size_t i = 0; i < schema->width; i++)
        if (names_metrics(schema, request->statistics, i, false)) {
            first = first == NO_COLUMN ? i : first;
            last = i;
        }
    for (size_t i = 0; last == NO_COLUMN && i < schema->width; i++)
        if (names_metrics(schema, request->statistics, i, has_value))
            first = last = i;
    if (last != NO_COLUMN) {
        use_give(schema, last, USE_METRIC);
        use_give(schema, first, USE_MEASUREMENT);
    }
}

/* Fills the schema's lists of keys and of metrics' names. */
static import_status uses_collect(struct schema *schema, const struct grid *grid, struct problem *problem)
{
    size_t keys = 0, value = NO_COLUMN;

    for (size_t i = 0; i < schema->width; i++)
        keys += schema->columns[i].use == USE_KEY;
    if (keys > KEYS_MAX)
        return PROBLEM(problem, IMPORT_BAD_FILE, "more than %d columns identify; choose some with --tag-column",
                       KEYS_MAX);
    if (schema->width > 0)
        column_assign(schema, 0, schema->columns[0].use, NULL);
    if (schema->metric != NO_COLUMN && !schema->is_annotated && count_named(grid, value_names, &value) == 1) {
        use_give(schema, value, USE_VALUE);
        schema->columns[value].nameless = true;
    }
    return IMPORT_OK;
}

/* Whether the first column numbers the rows of this one file, from 0 or 1. A second download would number them anew. */
static bool numbers_rows(const struct schema *schema, const struct schema_request *request)
{
    const struct grid *grid = request->grid;
    const struct column_statistics *statistics = &request->statistics[0];
    struct slice name = grid->names[0];
    double first = 0, last = 0;

    if (statistics->integers < statistics->filled || is_headless(grid))
        return false;
    if (name.length == 0 || slice_is_word(name, "#"))
        return true;
    return !schema->options.columns && !schema->is_wide_export && name_numbers_rows(name) &&
           grid->rows >= COUNTED_ROWS && number_parse(grid_row(grid, 0)[0], &first) == NUMBER_OK &&
           number_parse(grid_row(grid, grid->rows - 1)[0], &last) == NUMBER_OK && (first == 0 || first == 1) &&
           last - first + 1 == (double)grid->rows;
}

/* Every column that is still open becomes values. */
static import_status values_find(struct schema *schema, const struct schema_request *request, struct problem *problem)
{
    const struct grid *grid = request->grid;
    const struct column_statistics *statistics = request->statistics;
    size_t numeric = 0, empty = 0, last = NO_COLUMN, named = schema->width;

    while (named > 0 && schema->columns[named - 1].unnamed)
        named--;
    for (size_t i = 0; i < schema->width; i++) {
        struct column *column = &schema->columns[i];
        bool is_text = schema->is_wide_export
                           ? column->content == CONTENT_TEXT && !wide_name_has_tag(schema_column_name(schema, i))
                           : schema->is_native || 2 * statistics[i].non_numbers > statistics[i].filled;
        use_give(schema, i, is_text ? USE_TEXT : USE_VALUE);
        /* A stray delimiter pushes a row's last value into the column after those that have names. */
        column->is_stray = column->use == USE_VALUE && column->unnamed && i == named && i > 0 &&
                           2 * statistics[i].filled <= grid->rows && !schema->options.columns &&
                           !request->has_unnamed_values;
        if (column->use == USE_VALUE && statistics[i].numbers > 0) {
            numeric++;
            last = i;
        }
        empty += column->use == USE_VALUE && (statistics[i].filled == 0 || column->nameless);
    }
    if (numeric == 1 && schema->metric != NO_COLUMN && empty <= schema->columns[last].nameless)
        schema->columns[last].nameless = true;
    if (numeric + empty > 0 || grid->rows == 0 || schema->key_count > 0)
        return IMPORT_OK;
    return PROBLEM(problem, IMPORT_BAD_FILE,
                   "no column beside the time holds numbers; check the reading with --delimiter, --decimal and "
                   "--header-line");
}

static import_status uses_find(struct schema *schema, const struct schema_request *request,
                               const size_t native[NATIVE_COLUMNS], struct problem *problem)
{
    const struct import_options *options = &schema->options;
    const struct grid *grid = request->grid;
    import_status status = IMPORT_OK;

    statistics_gather(schema, request);
    if (schema->is_native && !schema->is_wide_export) {
        use_give(schema, native[NATIVE_TAG], USE_KEY);
        use_give(schema, native[NATIVE_METRIC], USE_METRIC);
        use_give(schema, native[NATIVE_VALUE], USE_VALUE);
        schema->columns[native[NATIVE_VALUE]].nameless = true;
    } else {
        status = schema->is_wide_export ? IMPORT_OK : annotations_apply(schema, request, problem);
        if (status == IMPORT_OK && !schema->is_annotated)
            status = wide_export_apply(schema, request, problem);
    }
    if (status == IMPORT_OK && options->tag_columns)
        status = uses_given(schema, grid, "--tag-column", options->tag_columns, USE_KEY, USE_KEY, problem);
    if (status == IMPORT_OK && options->metric_columns)
        status =
            uses_given(schema, grid, "--metric-column", options->metric_columns, USE_MEASUREMENT, USE_METRIC, problem);
    if (!schema->is_native && !schema->is_annotated && !options->metric_columns)
        metric_find(schema, request);
    if (status == IMPORT_OK)
        status = uses_collect(schema, grid, problem);
    if (schema->width > 0 && numbers_rows(schema, request))
        use_give(schema, 0, USE_NONE);
    for (size_t i = 0; options->tag_numbers && i < schema->key_count; i++) {
        size_t key = schema->keys[i];
        column_assign(schema, key, USE_KEY, &request->statistics[key]);
        schema->columns[key].is_position = name_is_position(schema_column_name(schema, key));
    }
    if (!schema->is_native && !schema->is_annotated && !options->tag_columns)
        keys_propose(schema, request);
    return status;
}

import_status schema_propose(struct schema *schema, const struct schema_request *request, struct problem *problem)
{
    const struct grid *grid = request->grid;
    const bool is_wide_export = wide_export_time(request) != NULL;
    size_t native[NATIVE_COLUMNS] = {0};

    *schema = (struct schema){.options = *request->options,
                              .width = grid->width,
                              .columns = calloc(grid->width + 1, sizeof *schema->columns),
                              .metric = NO_COLUMN,
                              .measurement = NO_COLUMN,
                              .is_native = is_wide_export || native_find(grid, native),
                              .is_wide_export = is_wide_export,
                              .is_literal = request->delimiter == 0};
    if (!schema->columns || !names_add(schema, grid) || !missing_resolve(schema, grid))
        return PROBLEM_NO_MEMORY(problem);

    import_status dated = time_find(schema, request, native, problem);
    if (dated != IMPORT_OK && dated != IMPORT_AMBIGUOUS)
        return dated;

    import_status status = uses_find(schema, request, native, problem);
    return status == IMPORT_OK ? dated : status;
}

import_status schema_complete(struct schema *schema, const struct schema_request *request, struct problem *problem)
{
    /* Columns that --columns leaves out still keep sensors and metrics apart. */
    for (size_t i = 0; i < schema->width; i++)
        if (request->skipped[i] && (schema->columns[i].use == USE_OPEN || schema->columns[i].use == USE_VALUE))
            schema->columns[i].use = USE_NONE;

    import_status status = values_find(schema, request, problem);
    if (status == IMPORT_OK)
        status = marks_choose(schema, request, problem);
    return status != IMPORT_OK || missing_infer(schema, request) ? status : PROBLEM_NO_MEMORY(problem);
}
