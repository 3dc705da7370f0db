/* Runs the stages of inferring a schema. */
#include "tools/import/infer/schema.h"

#include "tools/import/infer/check/check.h"
#include "tools/import/infer/columns/columns.h"

#include <stdlib.h>

import_status schema_infer(struct schema *schema, const struct schema_request *request, struct problem *problem)
{
    struct schema_request counted = *request;
    struct problem doubt;

    counted.statistics = calloc(request->grid->width + 1, sizeof *counted.statistics);

    import_status proposed = counted.statistics ? schema_propose(schema, &counted, &doubt) : PROBLEM_NO_MEMORY(&doubt);
    import_status status = IMPORT_OK;
    if (proposed == IMPORT_OK || proposed == IMPORT_AMBIGUOUS) {
        /* The check needs the rows' times, and those of any possible order of the dates tell it which rows share one.
         */
        unsigned orders = schema->time.ordering.orders;
        schema->time.ordering.orders = proposed == IMPORT_AMBIGUOUS ? orders & -orders : orders;
        status = schema_check(schema, &counted, problem);
        if (proposed == IMPORT_AMBIGUOUS)
            schema->time.ordering.orders = orders;
        if (status == IMPORT_OK)
            status = schema_complete(schema, &counted, problem);
    }
    free(counted.statistics);
    if (status != IMPORT_OK || proposed == IMPORT_OK)
        return status;
    *problem = doubt;
    return proposed;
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
    reader->tagged_by_stem =
        schema->key_count == 0 && !schema->options.tag && !schema->is_annotated && !schema->heads_tags;
    reader->names_series = (schema->is_native && !schema->is_wide_export) || schema->is_annotated;
    reader->has_local_times = !schema->time.states_zone && !schema->time.is_counted;
    reader->has_spare_columns = has_spare_columns(schema);
    reader->clash_advice = schema->clash_advice.failed ? NULL : schema->clash_advice.bytes;
    reader->proven_order = schema->time.proven_order;
    reader->is_serial = schema->time.anchor == ANCHOR_DAY; /* any earlier row may have passed midnight */
    reader->can_go_on = found == IMPORT_OK && schema->time.is_provisional && !is_whole;
    return reader->can_go_on
               ? PROBLEM(problem, IMPORT_AMBIGUOUS, "the dates do not show their order yet; give --date-order")
               : found;
}
