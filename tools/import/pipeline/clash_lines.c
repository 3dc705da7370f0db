/* Looks for one point in each parsed block, and narrows a block that has it down to a line by parsing parts of it. */
#include "tools/import/pipeline/clash_lines.h"

#include "tools/import/input/bytes.h"

#include <math.h>

static import_status name_ignore(struct sink *sink, tsdb_kind kind, struct slice name, uint32_t *id,
                                 struct problem *problem)
{
    (void)sink, (void)kind, (void)name, (void)problem;
    *id = 0;
    return IMPORT_OK;
}

static import_status points_ignore(struct sink *sink, uint64_t turn, const struct parsed_batch *points,
                                   struct problem *problem)
{
    (void)sink, (void)turn, (void)points, (void)problem;
    return IMPORT_OK;
}

static void nothing_discard(struct sink *sink)
{
    (void)sink;
}

void clash_lines_find(struct table_clash *clash, struct reading reading)
{
    struct sink nowhere = {.name = name_ignore, .put = points_ignore, .discard = nothing_discard};
    struct import_plan plan = *reading.plan;
    struct outcome outcome = {0};

    plan.rejects = NULL;
    reading.plan = &plan;
    reading.sink = &nowhere;
    reading.sought = clash;
    reading_run(&reading, &outcome);
    outcome_free(&outcome);
}

/* The line on which the row of a block's point ends: the first whose text, with all before it, gives that point. */
static uint64_t point_line(const struct pass *pass, struct block block, size_t point)
{
    const char *text = block.text.bytes;
    size_t low = 0,
           high = block.text.length; /* the start of a line that is not later, and the end of one not earlier */
    struct worker probe = {0};

    while (low + 1 < high) {
        const char *end = memrchr(text + low, '\n', (high - low) / 2);

        end = end ? end : memchr(text + low, '\n', high - 1 - low);
        if (!end)
            break;
        size_t middle = (size_t)(end + 1 - text);
        worker_parse(&probe, pass->plan, pass->reader, (struct block){{text, middle}, false});
        *(probe.batch.count > point ? &high : &low) = middle;
    }
    worker_free(&probe);
    return pass->line + bytes_count((struct slice){text, low}, '\n');
}

static bool has_value(const struct parsed_batch *batch, size_t point, struct number wanted)
{
    struct number value = number_at(batch->values, batch->integers, point);

    return numbers_are_equal(value, wanted) || (isnan(value.nearest) && isnan(wanted.nearest));
}

import_status clash_lines_search(struct pass *pass, const struct worker *worker)
{
    struct table_clash *clash = pass->reading->sought;
    const struct parsed_batch *batch = &worker->batch;
    uint32_t tag = 0, metric = 0;

    if (!name_index_find(&batch->names[TSDB_TAG], slice_of(clash->tag), &tag) ||
        !name_index_find(&batch->names[TSDB_METRIC], slice_of(clash->metric), &metric))
        return IMPORT_OK;
    for (size_t i = 0; i < batch->count; i++) {
        if (batch->times[i] != clash->time || batch->tags[i] != tag || batch->metrics[i] != metric)
            continue;
        if (!clash->is_stored && clash->old_line == 0) {
            clash->old_line = has_value(batch, i, clash->old_value) ? point_line(pass, worker->block, i) : 0;
        } else if (has_value(batch, i, clash->new_value)) {
            clash->new_line = point_line(pass, worker->block, i);
            return IMPORT_CLASH;
        }
    }
    return IMPORT_OK;
}
