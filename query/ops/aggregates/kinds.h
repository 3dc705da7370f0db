/* The aggregates that a caller can ask for. A new one needs a tsdb_aggregate_kind, a row here, and an output in
 * outputs.h; and if no state holds what it depends on, a detail in details.h. Only the host reads this table. */
#ifndef QUERY_OPS_AGGREGATES_KINDS_H
#define QUERY_OPS_AGGREGATES_KINDS_H

#include <tsdb.h>

#include "query/ops/aggregates/outputs.h"

/* Every aggregate but the quantiles, which take passes of their own. */
static const struct {
    const char *name;
    enum output output;
    uint32_t details;
    enum output remainder; /* 0 unless it is exact for large integers */
} aggregate_kinds[] = {
    [TSDB_AGGREGATE_COUNT] = {"count", OUTPUT_COUNT, 0, 0},
    [TSDB_AGGREGATE_SUM] = {"sum", OUTPUT_SUM, 0, OUTPUT_SUM_REMAINDER},
    [TSDB_AGGREGATE_MIN] = {"min", OUTPUT_MIN, 0, OUTPUT_MIN_REMAINDER},
    [TSDB_AGGREGATE_MAX] = {"max", OUTPUT_MAX, 0, OUTPUT_MAX_REMAINDER},
    [TSDB_AGGREGATE_MEAN] = {"mean", OUTPUT_MEAN, 0, 0},
    [TSDB_AGGREGATE_STDDEV] = {"stddev", OUTPUT_STDDEV, DETAIL_SPREAD, 0},
    [TSDB_AGGREGATE_FIRST] = {"first", OUTPUT_FIRST, DETAIL_ENDS, OUTPUT_FIRST_REMAINDER},
    [TSDB_AGGREGATE_LAST] = {"last", OUTPUT_LAST, DETAIL_ENDS, OUTPUT_LAST_REMAINDER},
    [TSDB_AGGREGATE_INCREASE] = {"increase", OUTPUT_INCREASE, DETAIL_ENDS | DETAIL_DELTAS, OUTPUT_INCREASE_REMAINDER},
    [TSDB_AGGREGATE_RATE] = {"rate", OUTPUT_RATE, DETAIL_ENDS | DETAIL_DELTAS, 0},
    [TSDB_AGGREGATE_DELTA] = {"delta", OUTPUT_DELTA, DETAIL_ENDS | DETAIL_DELTAS, OUTPUT_DELTA_REMAINDER},
    [TSDB_AGGREGATE_INTEGRAL] = {"integral", OUTPUT_INTEGRAL, DETAIL_ENDS | DETAIL_DELTAS | DETAIL_AREA, 0},
    [TSDB_AGGREGATE_CIRCULAR_MEAN] = {"circular_mean", OUTPUT_CIRCULAR_MEAN, DETAIL_DIRECTION, 0},
};

#define AGGREGATE_KINDS (sizeof aggregate_kinds / sizeof *aggregate_kinds)

#endif
