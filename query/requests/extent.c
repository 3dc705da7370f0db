/* Runs the pass, and adds up its groups. */
#include "query/requests/extent.h"

#include "query/scan/pass.h"

tsdb_status extent_find(const struct scan_range *range, struct buckets buckets, struct result *groups,
                        struct extent *extent)
{
    static const struct scan_spec spec = {.sink = SINK_STATES,
                                          .measure = MEASURE_TIMES,
                                          .outputs = {OUTPUT_ROWS, OUTPUT_EARLIEST, OUTPUT_LATEST},
                                          .output_count = EXTENT_COLUMNS};
    struct scan_range quiet = scan_range_borrow(range);

    quiet.progress_share.length = 0;
    *extent = (struct extent){.first = INT64_MAX, .last = INT64_MIN};

    tsdb_status status = range->places.count > 0 ? pass_run(&quiet, &spec, groups) : TSDB_OK;
    for (size_t i = 0; status == TSDB_OK && i < groups->count; i++) {
        const uint64_t rows = result_column(groups, EXTENT_ROWS)[i];
        const int64_t first = bucket_of(buckets, (int64_t)result_column(groups, EXTENT_EARLIEST)[i]),
                      last = bucket_of(buckets, (int64_t)result_column(groups, EXTENT_LATEST)[i]);

        extent->rows += rows;
        extent->cells += MIN(rows - 1, time_offset(first, last)) + 1;
        extent->first = MIN(extent->first, first);
        extent->last = MAX(extent->last, last);
    }
    return status;
}
