/* Decodes a source's series one at a time, into room that stays in the processor's cache. */
#ifndef QUERY_PROMQL_CPU_SAMPLES_H
#define QUERY_PROMQL_CPU_SAMPLES_H

#include "query/promql/run/evaluator.h"

struct series_reader;

/* They ascend in time, and may include some on either side of the operation's windows. They last until the next read.
 */
struct series_samples {
    int64_t *times;
    double *values;
    uint32_t count;
    bool has_same_times; /* as the series that was read before */
};

/* Reads the directories of the chunks that some rows need. Any thread may call it with a list of fetched chunks to take
 * those from. With NULL it fetches them, which only the query's own thread may do. The reader needs closing after a
 * failure too. */
tsdb_status series_reader_open(const struct evaluator *evaluator, struct selector_source *source, struct row_span rows,
                               const struct operation *operation, const chunk_places *fetched,
                               struct series_reader **opened);

tsdb_status series_read(struct series_reader *reader, uint32_t row, struct series_samples *samples);

/* It takes NULL too. */
void series_reader_close(struct series_reader *reader);

#endif
