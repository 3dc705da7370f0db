/* Lists and searches fences. */
#include "query/cpu/fences.h"

#include "codec_gpu/cpu/sort.h"

tsdb_status fences_find(const struct cell_states *fused, const struct cell_grid *grid, struct columns *fences)
{
    struct columns firsts = {0};
    size_t capacity = 0;
    tsdb_status status = columns_reserve(&firsts, &capacity, cell_states_count(fused));

    for (size_t i = 0; status == TSDB_OK && i < fused->lists.count; i++) {
        const struct state_list *list = &fused->lists.items[i];
        for (size_t item = 0; item < list->cells.count; item++) {
            struct end first = ((const struct full_state *)list->states.items)[item].first;
            firsts.series[firsts.count] = cell_group(grid, list->cells.items[item]);
            firsts.times[firsts.count] = first.time;
            firsts.values[firsts.count] = first.bits;
            firsts.count += first.present;
        }
    }
    if (status == TSDB_OK)
        status = cpu_sort_rows(&firsts, fused->threads, fences);
    columns_free(&firsts);
    return status;
}

int64_t fences_reach(const struct columns *fences, uint64_t series, int64_t time)
{
    size_t low = 0, high = fences->count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (fences->series[middle] < series || (fences->series[middle] == series && fences->times[middle] <= time))
            low = middle + 1;
        else
            high = middle;
    }
    return low < fences->count && fences->series[low] == series ? fences->times[low] - 1 : INT64_MAX;
}
