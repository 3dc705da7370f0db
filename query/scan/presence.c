/* Estimates the rows of one chunk after another, until one has a live row. */
#include "query/scan/presence.h"

static tsdb_status row_estimate_keep(void *context, struct row_estimate estimate)
{
    struct row_estimate *first = context;

    if (first->rows == 0)
        *first = estimate;
    return TSDB_OK;
}

tsdb_status presence_find(struct snapshot *snapshot, const struct filter *filter, struct row_estimate *first)
{
    struct plan plan = {.snapshot = snapshot};
    const struct scan_range range = {.plan = &plan, .filter = *filter, .take = TAKE_ALL, .by_series = true};
    tsdb_status status = plan_chunks(&plan, filter);

    *first = (struct row_estimate){0};
    if (status == TSDB_OK)
        status = plan_dead_rows(&plan, true);
    for (uint32_t place = 0; status == TSDB_OK && first->rows == 0 && place < plan.chunks.count; place++)
        status = row_estimates_of_chunk(&range, place, row_estimate_keep, first);
    plan_free(&plan);
    return status;
}
