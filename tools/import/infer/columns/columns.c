/* Gives each column its use: first the time, then the uses that options and names decide, then the keys and values. */
#include "tools/import/infer/columns/columns.h"

#include "tools/import/formats/time/spelling.h"
#include "tools/import/infer/columns/annotated.h"
#include "tools/import/infer/columns/keys.h"
#include "tools/import/infer/columns/statistics.h"
#include "tools/import/infer/time/time_format.h"
#include "tools/text/escape.h"
#include "tools/text/number.h"

#include <stdlib.h>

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
    if (own.length > 0 && grid->groups[column].length > 0 && name_index_find(shared, grid->names[column], &number))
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

    if (schema->is_native && !options.time_columns) {
        integer_format((int64_t)native[NATIVE_TIME] + 1, number);
        options.time_columns = is_headless(request->grid) ? number : native_names[NATIVE_TIME];
    }
    import_status status = time_format_infer(&schema->time, request->grid, &options,
                                             request->previous ? &request->previous->time : NULL, problem);
    if (status != IMPORT_OK && status != IMPORT_AMBIGUOUS)
        return status;
    for (size_t i = 0; i < schema->width; i++)
        if ((request->skipped && request->skipped[i] && slice_is_word(request->grid->names[i], SKIPPED_NAME)) ||
            (!schema->is_native && column_repeats_time(&schema->time, request->grid, i)))
            schema->columns[i].use = USE_NONE;
    for (size_t i = 0; i < schema->time.column_count; i++)
        schema->columns[schema->time.columns[i]].use = USE_TIME;
    return status;
}

static void use_give(struct schema *schema, size_t column, enum use use)
{
    if (schema->columns[column].use == USE_OPEN)
        schema->columns[column].use = use;
}

static import_status keys_given(struct schema *schema, const struct grid *grid, struct problem *problem)
{
    size_t keys[KEYS_MAX], count = 0;

    import_status status =
        grid_choose(grid, "--tag-column", schema->options.tag_columns, keys, KEYS_MAX, &count, problem);
    for (size_t i = 0; i < schema->width; i++)
        if (schema->columns[i].use == USE_KEY)
            schema->columns[i].use = USE_NONE;
    for (size_t i = 0; status == IMPORT_OK && i < count; i++) {
        if (schema->columns[keys[i]].use == USE_TIME)
            return PROBLEM(problem, IMPORT_BAD_FILE, "--tag-column names '%.*s%s', which holds the time",
                           EXCERPT(schema_column_name(schema, keys[i])));
        schema->columns[keys[i]].use = USE_KEY;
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
    if (last == NO_COLUMN)
        return;
    use_give(schema, last, USE_METRIC);
    use_give(schema, first, USE_MEASUREMENT);
    if (has_value) {
        use_give(schema, value, USE_VALUE);
        schema->columns[value].nameless = true;
    }
}

static import_status uses_collect(struct schema *schema, struct problem *problem)
{
    schema->key_count = 0;
    for (size_t i = 0; i < schema->width; i++) {
        enum use use = schema->columns[i].use;
        if (use == USE_KEY && schema->key_count == KEYS_MAX)
            return PROBLEM(problem, IMPORT_BAD_FILE, "more than %d columns identify; choose some with --tag-column",
                           KEYS_MAX);
        if (use == USE_KEY)
            schema->keys[schema->key_count++] = i;
        schema->metric = use == USE_METRIC ? i : schema->metric;
        schema->measurement = use == USE_MEASUREMENT ? i : schema->measurement;
    }
    return IMPORT_OK;
}

/* Every column that is still open becomes values, except an unnamed first one in which a data frame numbers its
 * rows. */
static import_status values_find(struct schema *schema, const struct schema_request *request, struct problem *problem)
{
    const struct grid *grid = request->grid;
    const struct column_statistics *statistics = request->statistics;
    size_t numeric = 0, empty = 0, last = NO_COLUMN;

    for (size_t i = 0; i < schema->width; i++) {
        struct column *column = &schema->columns[i];
        if (i == 0 && column->unnamed && !is_headless(grid) && statistics[i].integers == statistics[i].filled)
            use_give(schema, i, USE_NONE);
        bool holds_addresses = 2 * statistics[i].addresses > statistics[i].filled;
        use_give(schema, i, schema->is_native || holds_addresses ? USE_TEXT : USE_VALUE);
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
    import_status status = IMPORT_OK;

    statistics_gather(schema, request);
    if (schema->is_native) {
        use_give(schema, native[NATIVE_TAG], USE_KEY);
        use_give(schema, native[NATIVE_METRIC], USE_METRIC);
        use_give(schema, native[NATIVE_VALUE], USE_VALUE);
        schema->columns[native[NATIVE_VALUE]].nameless = true;
    } else {
        status = annotations_apply(schema, request, problem);
    }
    if (status == IMPORT_OK && schema->options.tag_columns)
        status = keys_given(schema, request->grid, problem);
    if (!schema->is_native && !schema->is_annotated)
        metric_find(schema, request);
    if (status == IMPORT_OK)
        status = uses_collect(schema, problem);
    if (status == IMPORT_OK)
        status = keys_choose(schema, request, problem);
    /* Columns that --columns leaves out still keep sensors and metrics apart. */
    for (size_t i = 0; request->skipped && i < schema->width; i++)
        if (request->skipped[i] && (schema->columns[i].use == USE_OPEN || schema->columns[i].use == USE_VALUE))
            schema->columns[i].use = USE_NONE;
    if (status == IMPORT_OK)
        status = values_find(schema, request, problem);
    return status == IMPORT_OK ? statistics_conclude(schema, request, problem) : status;
}

import_status schema_infer(struct schema *schema, const struct schema_request *request, struct problem *problem)
{
    const struct grid *grid = request->grid;
    size_t native[NATIVE_COLUMNS] = {0};
    struct problem doubt;

    *schema = (struct schema){.options = *request->options,
                              .width = grid->width,
                              .columns = calloc(grid->width + 1, sizeof *schema->columns),
                              .metric = NO_COLUMN,
                              .measurement = NO_COLUMN,
                              .is_native = native_find(grid, native),
                              .is_literal = request->delimiter == 0};
    if (!schema->columns || !names_add(schema, grid))
        return PROBLEM_NO_MEMORY(problem);

    import_status dated = time_find(schema, request, native, &doubt);
    import_status status = IMPORT_OK;
    if (dated == IMPORT_OK || dated == IMPORT_AMBIGUOUS) {
        struct schema_request counted = *request;
        counted.statistics = calloc(grid->width + 1, sizeof *counted.statistics);
        status = counted.statistics ? uses_find(schema, &counted, native, problem) : PROBLEM_NO_MEMORY(problem);
        free(counted.statistics);
    }
    if (status != IMPORT_OK || dated == IMPORT_OK)
        return status;
    *problem = doubt;
    return dated;
}

/* Whether the table has more than its time, the names of its series and one column of values. */
static bool has_spare_columns(const struct schema *schema)
{
    size_t others = 0;

    for (const struct column *column = schema->columns; column < schema->columns + schema->width; column++)
        others += column->use == USE_VALUE || column->use == USE_TEXT ||
                  (column->use == USE_NONE && column->content != CONTENT_NOTHING);
    return others > 1;
}

import_status schema_publish(const struct schema *schema, bool is_whole, import_status found, struct reader *reader,
                             struct problem *problem)
{
    reader->tagged_by_stem = schema->key_count == 0 && !schema->options.tag && !schema->is_annotated;
    reader->names_series = schema->is_native || schema->is_annotated;
    reader->has_local_times = !schema->time.states_zone && !schema->time.is_counted;
    reader->has_spare_columns = has_spare_columns(schema);
    reader->proven_order = schema->time.proven_order;
    reader->is_serial = schema->time.anchor == ANCHOR_DAY; /* any earlier row may have passed midnight */
    reader->can_go_on = found == IMPORT_OK && schema->time.is_provisional && !is_whole;
    return reader->can_go_on
               ? PROBLEM(problem, IMPORT_AMBIGUOUS, "the dates do not show their order yet; give --date-order")
               : found;
}
