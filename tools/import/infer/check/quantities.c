/* Finds quantities that the schema would put in one series, by a column of units that changes within it. */
#include "tools/import/infer/check/checks.h"
#include "tools/import/infer/columns/naming.h"

/* Returns the column of units, if the table has one that stands for its only column of numbers. */
static size_t units_find(const struct sample *sample)
{
    const struct schema *schema = sample->schema;
    size_t units = NO_COLUMN, count = 0, numeric = 0;

    for (size_t i = 0; i < schema->width; i++)
        if (is_open(sample, i) && is_text(sample, i) && name_is_of_units(schema_column_name(schema, i))) {
            units = i;
            count++;
        } else if (is_open(sample, i) || schema->columns[i].use == USE_VALUE) {
            numeric += sample_statistics(sample, i)->numbers > 0;
        }
    return count == 1 && (numeric == 1 || schema->metric != NO_COLUMN) ? units : NO_COLUMN;
}

import_status quantities_check(const struct sample *sample, bool last, struct problem *problem)
{
    const struct schema *schema = sample->schema;
    size_t units =
        schema->options.metric_columns || schema->is_native || schema->is_annotated ? NO_COLUMN : units_find(sample);
    const struct timed_row *row = units == NO_COLUMN ? NULL : change_find(sample, NO_COLUMN, units);

    /* The names of the quantities usually stand just before their units. */
    for (size_t i = 1; row && schema->metric == NO_COLUMN && i < schema->width; i++) {
        size_t column = (units + schema->width - i) % schema->width;
        if (is_open(sample, column) && is_text(sample, column) &&
            count_distinct(sample, column, NO_COLUMN) < sample->count && !change_find(sample, column, units)) {
            sample_assign(sample, column, USE_METRIC);
            return IMPORT_OK;
        }
    }
    if (!row || !last)
        return IMPORT_OK;

    size_t both[] = {schema->metric, units}, own = schema->metric != NO_COLUMN;
    struct question question = question_begin(sample, row, units);
    question_add(&question, "changes within a series; to keep each unit apart, give ", "--metric-column", both + !own,
                 1 + own);
    question_add(&question, ", and if the units mean the same, ", "--metric-column", both, own);
    return question_ask(&question, problem);
}
