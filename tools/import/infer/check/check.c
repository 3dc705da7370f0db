/* Runs the checks in order, and then records what the rows beyond the sample are to be held to. */
#include "tools/import/infer/check/check.h"

#include "tools/import/formats/time/spelling.h"
#include "tools/import/formats/time/words.h"
#include "tools/import/infer/check/checks.h"
#include "tools/import/infer/columns/naming.h"
#include "tools/import/infer/time/heading.h"

#include <inttypes.h>

/* A table is in order if it has this many steps one way for each that goes the other. */
#define ORDERED_STEPS 4

/* A table with a column for each month, or for each hour or day, has at least this many. */
#define PERIODS_LEAST 12

/* A first row of data can pass for a header, and a header can hold a part of the time. */
static import_status names_check(const struct sample *sample, struct problem *problem)
{
    const struct schema *schema = sample->schema;
    const struct grid *grid = sample->request->grid;
    size_t columns = 0, numbers = 0, months = 0, first = NO_COLUMN;

    if (sample->request->header_line > 0 && schema->time.column_count > 0 &&
        looks_like_time(grid->names[schema->time.columns[0]]))
        return PROBLEM(problem, IMPORT_BAD_FILE,
                       "line %" PRIu64 " has the time '%.*s%s', so it is data and no header; correct --header-line",
                       sample->request->header_line, EXCERPT(grid->names[schema->time.columns[0]]));
    for (size_t i = schema->width; i-- > 0;)
        if (schema->columns[i].use == USE_OPEN && !is_text(sample, i)) {
            bool is_number = cell_is_number(grid->names[i]), is_month = cell_word_kind(grid->names[i]) & WORD_MONTH;
            columns++;
            numbers += is_number;
            months += is_month;
            first = is_number || is_month ? i : first;
        }
    if (first == NO_COLUMN || sample->request->header_line == 0 || schema->time.column_count == 0 ||
        schema->options.header_line || schema->options.columns)
        return IMPORT_OK;

    size_t time = schema->time.columns[0];
    bool are_periods = schema->time.is_daily && numbers + months >= PERIODS_LEAST;
    if (!are_periods && (2 * numbers < columns || heading_read(grid->names[time], grid->units[time]).stem == 0))
        return IMPORT_OK;
    return PROBLEM(problem, IMPORT_BAD_FILE,
                   "line %" PRIu64
                   ": the name '%.*s%s' %s; if that line does name the metrics, give --header-line %" PRIu64
                   ", and if not, %s",
                   sample->request->header_line, EXCERPT(grid->names[first]),
                   are_periods ? "and those after it may be parts of the time" : "is a number, so the line may be data",
                   sample->request->header_line,
                   are_periods ? "reshape the table to have a row for each time" : "give --header-line 0");
}

/* Remembers the one text that the column has in the sample. */
static bool constant_keep(const struct sample *sample, size_t index)
{
    struct schema *schema = sample->schema;

    return sample->count > 0 &&
           name_index_add(&schema->texts, sample->rows[0].cells[index], &schema->columns[index].constant);
}

static void column_watch(const struct sample *sample, size_t index)
{
    struct schema *schema = sample->schema;

    schema->columns[index].watched = constant_keep(sample, index);
    schema->has_watched |= schema->columns[index].watched;
}

/* Makes keys of the columns that earlier passes found to change. Returns whether the table has any. */
static bool late_keys_add(const struct sample *sample)
{
    struct schema *schema = sample->schema;
    const struct findings *findings = schema->options.findings;
    bool any = false;

    for (size_t i = 0; findings && i < schema->width; i++) {
        struct column *column = &schema->columns[i];

        if (!name_index_find(&findings->keys, schema_column_name(schema, i), &(uint32_t){0}))
            continue;
        if (may_be_name(sample, i))
            sample_assign(sample, i, USE_KEY);
        column->is_late = column->use == USE_KEY && constant_keep(sample, i);
        any |= column->is_late;
    }
    return any;
}

/* If the keys name only one sensor, --tag replaces them. Otherwise it is added to them. */
static void keys_yield_to_tag(const struct sample *sample)
{
    struct schema *schema = sample->schema;

    for (size_t i = 0; i < schema->key_count; i++)
        if (count_distinct(sample, schema->keys[i], NO_COLUMN) > 1)
            return;
    while (schema->key_count > 0) {
        column_watch(sample, schema->keys[0]);
        sample_assign(sample, schema->keys[0], USE_NONE);
    }
}

/* A station's coordinates identify it, and a vehicle's are measured. */
static void positions_add(const struct sample *sample)
{
    struct schema *schema = sample->schema;
    size_t series = 0, places[KEYS_MAX], count = 0;

    for (size_t column = 0; column < schema->width && schema->key_count + count < KEYS_MAX; column++) {
        if (!is_open(sample, column) || !name_is_position(schema_column_name(schema, column)))
            continue;
        series = series > 0 ? series : fit_measure(sample, NO_COLUMN, NO_COLUMN).series;
        if (series == sample->count || fit_measure(sample, column, NO_COLUMN).series > series)
            return;
        places[count++] = column;
    }
    for (size_t i = 0; count > 1 && i < count; i++)
        if (leaves_values(schema, sample->request->statistics, places[i])) {
            schema->columns[places[i]].is_position = true;
            sample_assign(sample, places[i], USE_KEY);
        }
}

static import_status keys_check(const struct sample *sample, struct problem *problem)
{
    const struct schema *schema = sample->schema;

    row_ids_drop(sample);
    if (schema->key_count > 0 && !schema->is_native)
        positions_add(sample);

    import_status status = quantities_check(sample, false, problem);
    clashes_settle(sample);
    if (status == IMPORT_OK && !schema->is_native)
        status = splits_check(sample, problem);
    if (status == IMPORT_OK)
        status = merges_check(sample, problem);
    if (!late_keys_add(sample) && schema->options.tag)
        keys_yield_to_tag(sample);
    for (size_t column = 0; !sample->request->is_whole && column < schema->width; column++)
        if (may_be_name(sample, column) && count_distinct(sample, column, NO_COLUMN) == 1)
            column_watch(sample, column);
    return status;
}

static void order_record(const struct sample *sample)
{
    struct schema *schema = sample->schema;
    struct fit fit = fit_measure(sample, NO_COLUMN, NO_COLUMN);
    size_t ups = 0, downs = 0, switches = 0;

    for (size_t i = 1; i < sample->count; i++)
        if (sample->rows[i].series != sample->rows[i - 1].series) {
            switches++;
            ups += sample->rows[i].time > sample->rows[i - 1].time;
            downs += sample->rows[i].time < sample->rows[i - 1].time;
        }
    schema->descending = fit.downs > fit.ups || (fit.downs == fit.ups && downs > ups);
    schema->repeats |= fit.ties > 0;
    schema->interval = fit.interval;
    schema->is_ordered = !schema->options.unordered && !schema->is_native && !schema->is_annotated &&
                         fit.ups + fit.downs + 1 >= ORDERED_ROWS &&
                         (ORDERED_STEPS + 1) * fit.against <= fit.ups + fit.downs;
    schema->is_interleaved =
        2 * switches > sample->count && ORDERED_STEPS * (schema->descending ? ups : downs) < switches;
}

import_status schema_check(struct schema *schema, const struct schema_request *request, struct problem *problem)
{
    struct sample sample = {.schema = schema, .request = request};
    bool is_declared = schema->is_native || schema->is_annotated;

    import_status status = sample_gather(&sample) ? IMPORT_OK : PROBLEM_NO_MEMORY(problem);
    if (status == IMPORT_OK && !is_declared)
        status = names_check(&sample, problem);
    if (status == IMPORT_OK && !is_declared)
        status = times_check(&sample, problem);
    if (status == IMPORT_OK && !schema->options.tag_columns && !schema->is_annotated && !schema->is_wide_export)
        status = keys_check(&sample, problem);
    if (status == IMPORT_OK)
        status = quantities_check(&sample, true, problem);
    if (status == IMPORT_OK)
        order_record(&sample);
    sample_free(&sample);
    return status;
}
