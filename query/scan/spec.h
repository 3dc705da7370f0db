/* The scan spec, which says what a pass computes from the points that it scans. For host and device. */
#ifndef QUERY_SCAN_SPEC_H
#define QUERY_SCAN_SPEC_H

#include "query/ops/aggregates/outputs.h"
#include "query/ops/filter.h"
#include "query/ops/joint.h"

enum sink {
    SINK_ROWS,      /* keys are group ids; the columns are times, values and perhaps remainders */
    SINK_STATES,    /* keys are cells; a column for each output, or with no outputs the full states themselves */
    SINK_QUANTILES, /* keys are cells; a column for each share. All of the pass's values are held at once. */
    SINK_HISTOGRAM, /* keys are the counters */
    SINK_JOINT,     /* dense: keys are the counters. Sparse: keys are folded bins, with a column of counts. */
};

/* The cells that a pass will meet, as an earlier one found them. */
struct counted_cells {
    struct cell_grid grid; /* of the earlier pass */
    const uint64_t *cells, *rows;
    size_t count;
    uint64_t all_rows;
};

/* What it takes to complete the counter deltas of a pass by series, and to merge the series into groups. */
struct series_grouping {
    const struct scan_spec *spec; /* of the groups' result */
    struct cell_grid grid;        /* likewise */
    struct filter filter;
    struct box selected;                 /* the times of the whole query */
    const struct neighbours *neighbours; /* by series; one that is left out has none */
    uint32_t neighbour_count;
};

struct scan_spec {
    enum sink sink;
    struct cell_grid grid; /* a request sets the buckets, and pass_run the rest */

    bool with_remainders; /* in the rows that are gathered; a read sets it, and otherwise pass_run does */
    enum measure measure;
    uint32_t details;
    uint32_t output_count;
    uint8_t outputs[OUTPUTS];
    uint32_t spare_columns; /* left after the outputs, for the caller to fill */

    uint32_t share_count;
    const double *shares; /* of the quantiles, from 0 to 1 */
    struct counted_cells counted;

    const struct series_grouping *grouping; /* or NULL. The GPU applies it, to save copying the series' states. */

    struct bins bins;
    struct joint joint;
};

CODEC_INLINE uint32_t scan_spec_counters(const struct scan_spec *spec)
{
    if (spec->sink == SINK_JOINT)
        return joint_counters(&spec->joint);
    return spec->sink == SINK_HISTOGRAM ? spec->bins.count + EXTRA_COUNTERS : 0;
}

CODEC_INLINE bool scan_spec_is_sparse(const struct scan_spec *spec)
{
    return spec->sink == SINK_JOINT && !spec->joint.dense;
}

/* Whether a whole vector's bounds tell all that is asked of it. */
CODEC_INLINE bool scan_spec_takes_bounds(const struct scan_spec *spec)
{
    bool takes = spec->sink == SINK_STATES && spec->measure != MEASURE_TIMES && !spec->details;

    for (uint32_t i = 0; i < spec->output_count; i++)
        takes &= spec->outputs[i] != OUTPUT_SUM && spec->outputs[i] != OUTPUT_MEAN && spec->outputs[i] < OUTPUT_WORD;
    return takes;
}

/* Whether the fused path tests the values as it reduces them. Otherwise it first lists the rows that fail, as runs. */
CODEC_INLINE bool scan_spec_tests_values(const struct scan_spec *spec, const struct filter *filter)
{
    return spec->sink == SINK_STATES && spec->measure != MEASURE_TIMES && !spec->details &&
           value_filter_is_simple(&filter->values);
}

/* Whether the general path must give its rows by series and time. */
CODEC_INLINE bool scan_spec_needs_order(const struct scan_spec *spec)
{
    return spec->sink == SINK_ROWS || spec->sink == SINK_JOINT || (spec->details & DETAIL_DELTAS);
}

#endif
