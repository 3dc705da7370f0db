/* Searches outwards in ever longer ranges of time, each with a plan of its own, for the series whose neighbour is still
 * missing. The first range usually has them all. If a series has no neighbour, the further ranges read the indexes, and
 * the directories of the chunks that could hold that series. */
#include "query/requests/neighbours.h"

#include "query/scan/partitions.h"
#include "query/scan/pass.h"

/* Sixteen ranges then span all times. */
#define REACH_GROWTH 16

struct search {
    enum side side;
    struct neighbours *list;
    size_t count;
    uint32_t *missing; /* places in the list, ascending */
    size_t missing_count;
};

/* The first missing series from `first` to `last`, or NULL. */
static struct neighbours *missing_within(const struct search *search, uint64_t first, uint64_t last)
{
    size_t low = 0, high = search->missing_count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (search->list[search->missing[middle]].series < first)
            low = middle + 1;
        else
            high = middle;
    }
    struct neighbours *found = low < search->missing_count ? &search->list[search->missing[low]] : NULL;
    return found && found->series <= last ? found : NULL;
}

static void missing_list(struct search *search)
{
    search->missing_count = 0;
    for (uint32_t place = 0; place < search->count; place++) {
        if (!search->list[place].points[search->side].present)
            search->missing[search->missing_count++] = place;
    }
}

struct screening {
    const struct search *search;
    bool *kept;
};

static tsdb_status vector_screen(void *context, uint32_t place, const struct vector *vector, uint32_t index)
{
    const struct screening *screening = context;
    struct box box = vector_box(vector);

    (void)index;
    screening->kept[place] |= missing_within(screening->search, box.first_series, box.last_series) != NULL;
    return TSDB_OK;
}

/* Drops the chunks that have no missing series, by their indexes and perhaps by their directories. */
static tsdb_status plan_screen(const struct search *search, struct plan *plan, const struct filter *filter,
                               bool by_directories)
{
    struct screening screening = {search, array_new(plan->chunks.count, sizeof(bool))};
    tsdb_status status = screening.kept ? TSDB_OK : FAIL_NO_MEMORY();

    for (uint32_t place = 0; status == TSDB_OK && place < plan->chunks.count; place++) {
        const struct box *box = &plan_summary(plan, place)->box;
        bool possible = missing_within(search, box->first_series, box->last_series);

        screening.kept[place] = possible && !by_directories;
        if (possible && by_directories)
            status = plan_fetch_and_visit(plan, place, filter, TAKE_ALL, vector_screen, &screening);
    }
    if (status == TSDB_OK)
        plan_keep(plan, screening.kept);
    free(screening.kept);
    return status;
}

/* A series' partitions come in the order of time. */
static tsdb_status partition_search(void *context, const struct scan_range *partition)
{
    const struct search *search = context;
    struct result result = {0};
    tsdb_status status = pass_run(partition, &(struct scan_spec){.sink = SINK_STATES, .details = DETAIL_ENDS}, &result);
    size_t next = 0; /* among the missing series, which ascend as the result's do */

    for (size_t i = 0; status == TSDB_OK && i < result.count; i++) {
        const struct full_state *state = &result_states(&result)[i];
        uint64_t series = cell_group(&result.grid, result.keys[i]);

        while (next + 1 < search->missing_count && search->list[search->missing[next]].series < series)
            next++;
        struct neighbours *found = &search->list[search->missing[next]];
        if (found->series != series || !state->first.present)
            continue;
        if (search->side == SIDE_BEFORE)
            found->points[SIDE_BEFORE] = state->last;
        else if (!found->points[SIDE_AFTER].present)
            found->points[SIDE_AFTER] = state->first;
    }
    result_free(&result);
    return status;
}

static tsdb_status range_search(struct search *search, const struct scan_range *origin, int64_t first_time,
                                int64_t last_time, bool by_directories)
{
    const struct budget budget = {.cost = COST_PIECES, .amount = cell_budget(origin->plan->db, DETAIL_ENDS)};
    struct plan plan = {.db = origin->plan->db, .snapshot = origin->plan->snapshot, .progress = origin->plan->progress};
    struct filter filter = origin->filter;
    struct scan_range range = {0};

    filter.box = (struct box){search->list[search->missing[0]].series,
                              search->list[search->missing[search->missing_count - 1]].series, first_time, last_time};
    tsdb_status status = plan_chunks(&plan, &filter);
    if (status == TSDB_OK && plan.chunks.count > 0)
        status = plan_screen(search, &plan, &filter, by_directories);
    if (status == TSDB_OK)
        status = plan_dead_rows(&plan, false);
    if (status == TSDB_OK)
        status = scan_range_of_plan(&plan, &filter, &range);
    range.by_series = true;
    range.progress_share.length = 0;
    if (status == TSDB_OK && plan.chunks.count > 0) {
        status = scan_partitions_visit(&range, budget, partition_search, search);
        missing_list(search);
    }
    scan_range_free(&range);
    plan_free(&plan);
    return status;
}

bool neighbours_may_exist(const struct scan_range *range, enum side side)
{
    const struct segment_set *set = range->plan->snapshot->set;
    const struct box *own = &range->filter.box;

    return set->segments.count > 0 && (side == SIDE_BEFORE ? set->onward[0].first_time < own->first_time
                                                           : set->onward[0].last_time > own->last_time);
}

tsdb_status neighbours_find(const struct scan_range *range, enum side side, uint64_t reach, struct neighbours *list,
                            size_t count)
{
    const int64_t edge = side == SIDE_BEFORE ? range->filter.box.first_time : range->filter.box.last_time;
    const uint64_t room = side == SIDE_BEFORE ? time_offset(INT64_MIN, edge) : time_offset(edge, INT64_MAX);
    if (!neighbours_may_exist(range, side))
        return TSDB_OK;
    struct search search = {side, list, count, array_new(count, sizeof(uint32_t)), 0};
    tsdb_status status = search.missing ? TSDB_OK : FAIL_NO_MEMORY();

    if (status == TSDB_OK)
        missing_list(&search);
    for (uint64_t done = 0; status == TSDB_OK && search.missing_count > 0 && done < room;) {
        uint64_t far = done == 0 ? MIN(MAX(reach, 1U), room) : done < room / REACH_GROWTH ? done * REACH_GROWTH : room;

        status = range_search(&search, range, time_at_offset(edge, side == SIDE_BEFORE ? 0 - far : done + 1),
                              time_at_offset(edge, side == SIDE_BEFORE ? 0 - done - 1 : far), done > 0);
        done = far;
    }
    free(search.missing);
    return status;
}
