/* Reads the samples of a range selector that is a whole query, on the calling thread. */
#include "query/promql/cpu/samples.h"
#include "query/promql/ops/windows.h"

/* Adds the samples of some rows that lie within the operation's windows. */
static tsdb_status samples_take(const struct evaluator *evaluator, struct selector_source *source, struct row_span rows,
                                const struct operation *operation, struct series_table *table, uint64_t *total)
{
    struct series_reader *reader = NULL;
    tsdb_status status = series_reader_open(evaluator, source, rows, operation, NULL, &reader);

    for (uint32_t row = rows.first; status == TSDB_OK && row < rows.end; row++) {
        struct series_samples read;
        if ((status = series_read(reader, row, &read)) != TSDB_OK)
            break;
        const struct window_run run = {.times = read.times, .count = read.count};
        const uint32_t begin = samples_through(&run, operation->ends.start - operation->range),
                       count = samples_through(&run, steps_last(&operation->ends)) - begin;
        struct table_row *own = count ? table_add(evaluator->planner, table, row, count, true, total) : NULL;
        if (own) {
            memcpy(own->times, read.times + begin, count * sizeof *own->times);
            memcpy(own->values, read.values + begin, count * sizeof *own->values);
        }
        status = evaluator->planner->labels.status;
    }
    series_reader_close(reader);
    return status;
}

tsdb_status cpu_range_vector_read(const struct evaluator *evaluator, const struct node *node,
                                  struct series_table *table)
{
    const struct operation operation = {.function = FUNCTION_COPY, .ends = node->ends, .range = node->range};
    tsdb_status status = TSDB_OK;
    uint64_t total = 0;

    for (struct row_span rows = {0, 0}; status == TSDB_OK && rows.end < node->labels.count;) {
        rows = source_block(node->source, (struct row_span){rows.end, node->labels.count}, READER_POINTS, 0);
        status = samples_take(evaluator, node->source, rows, &operation, table, &total);
    }
    return status;
}
