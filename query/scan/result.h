/* The table that one pass yields. */
#ifndef QUERY_SCAN_RESULT_H
#define QUERY_SCAN_RESULT_H

#include "engine/core/status.h"
#include "query/scan/spec.h"

struct result {
    size_t count;
    uint64_t *keys;              /* ascending; the columns or the states follow in the same allocation */
    uint64_t *apart[3];          /* a read's columns, if they have allocations of their own */
    void (*release)(void *keys); /* NULL for free */

    struct cell_grid grid; /* of keys that are cells */
    uint64_t outside[EXTRA_COUNTERS];
    bool is_grouped; /* by the scan spec's `grouping` */
    bool cut_short;  /* a sparse joint histogram may have cells after the last */
};

/* Where states start, in words after the keys. */
CODEC_INLINE size_t result_states_at(size_t count)
{
    return count + count % 2;
}

static inline uint64_t *result_column(const struct result *result, size_t column)
{
    return result->apart[0] ? result->apart[column] : result->keys + (column + 1) * result->count;
}

static inline struct full_state *result_states(const struct result *result)
{
    return (struct full_state *)(result->keys + result_states_at(result->count));
}

/* The words that a pass writes for so many rows. */
static inline size_t result_words_filled(const struct scan_spec *spec, size_t count)
{
    if (spec->sink == SINK_STATES && spec->output_count == 0)
        return result_states_at(count) + count * (sizeof(struct full_state) / sizeof(uint64_t));
    return count *
           (1 + (spec->sink == SINK_ROWS ? 2U + spec->with_remainders : spec->output_count + spec->share_count));
}

/* The words of a result of so many rows, including its spare columns. */
static inline size_t result_words(const struct scan_spec *spec, size_t count)
{
    return result_words_filled(spec, count) + count * spec->spare_columns;
}

/* Allocates an empty result's rows on the heap. */
tsdb_status result_allocate(struct result *result, const struct scan_spec *spec, size_t count);
void result_free(struct result *result);

#endif
