/* Merges the states of each cell. Each thread takes a range of the cells, and meets their states in an order that the
 * lists alone decide, so the result does not depend on the number of threads. */
#include "query/cpu/cell_states.h"

#include "codec_gpu/cpu/sort.h"
#include "codec_gpu/runtime/threads.h"

/* 0.1 to 0.3 ms of merging or of writing out, against the cost of starting a thread. */
#define STATES_PER_THREAD 8192
/* The states are scattered, so they are fetched this far ahead. */
#define PREFETCH_DISTANCE 8
/* So many states stay in the first-level cache while each of their outputs is written. */
#define CACHED_STATES 128

static struct state *state_at(const struct state_list *list, size_t index)
{
    return (struct state *)(list->states.items + index * state_bytes(list->details));
}

static inline void state_put(struct state *to, const struct state *state, uint32_t details, bool merges)
{
    if (!details && merges)
        state_merge(to, state);
    else if (!details)
        *to = *state;
    else if (details & DETAIL_RATES && merges)
        group_state_merge((struct group_state *)to, (const struct group_state *)state, details);
    else if (details & DETAIL_RATES)
        *(struct group_state *)to = *(const struct group_state *)state;
    else if (merges)
        full_state_merge((struct full_state *)to, (const struct full_state *)state, details);
    else
        *(struct full_state *)to = *(const struct full_state *)state;
}

tsdb_status state_list_reserve(struct state_list *list, size_t more)
{
    tsdb_status status = LIST_RESERVE(&list->states, more * state_bytes(list->details));

    if (status == TSDB_OK)
        status = LIST_RESERVE(&list->cells, more);
    return status;
}

tsdb_status state_list_add(struct state_list *list, uint64_t cell, const struct state *state)
{
    size_t count = list->cells.count;
    bool merges = !(list->details & DETAIL_DELTAS) && count > 0 && list->cells.items[count - 1] == cell;

    if (!merges) {
        if (state_list_reserve(list, 1) != TSDB_OK)
            return TSDB_NO_MEMORY;
        list->least = count > 0 ? MIN(list->least, cell) : cell;
        list->most = MAX(list->most, cell);
        list->cells.items[list->cells.count++] = cell;
        list->states.count += state_bytes(list->details);
    }
    state_put(state_at(list, list->cells.count - 1), state, list->details, merges);
    return TSDB_OK;
}

tsdb_status cell_states_extend(struct cell_states *cell_states, size_t count, struct state_list **first)
{
    if (LIST_RESERVE(&cell_states->lists, count) != CODEC_OK)
        return TSDB_NO_MEMORY;
    *first = cell_states->lists.items + cell_states->lists.count;
    cell_states->in_order = false;
    while (count-- > 0)
        cell_states->lists.items[cell_states->lists.count++] = (struct state_list){.details = cell_states->details};
    return TSDB_OK;
}

tsdb_status cell_states_reserve(struct cell_states *cell_states, size_t more)
{
    struct state_list *list;
    tsdb_status status = cell_states->lists.count ? TSDB_OK : cell_states_extend(cell_states, 1, &list);

    return status == TSDB_OK ? state_list_reserve(&cell_states->lists.items[cell_states->lists.count - 1], more)
                             : status;
}

tsdb_status cell_states_add(struct cell_states *cell_states, uint64_t cell, const struct state *state)
{
    tsdb_status status = cell_states->lists.count ? TSDB_OK : cell_states_reserve(cell_states, 1);

    cell_states->in_order = false;
    return status == TSDB_OK ? state_list_add(&cell_states->lists.items[cell_states->lists.count - 1], cell, state)
                             : status;
}

size_t cell_states_count(const struct cell_states *cell_states)
{
    size_t count = 0;

    for (size_t i = 0; i < cell_states->lists.count; i++)
        count += cell_states->lists.items[i].cells.count;
    return count;
}

struct merging {
    const struct cell_states *from;
    struct state_list *to;
    uint64_t firsts[MAX_THREADS]; /* the first cell of each range */
    size_t ranges;
};

/* A streak is the neighbouring states of one list whose cells count up by one. Sorting whole streaks saves most of the
 * sorting where buckets are many. These are the streaks that reach into one range of cells. */
struct picked {
    uint64_t first, last; /* of the range */
    LIST(uint64_t) cells; /* where each starts, even outside the range, so that the ranges do not affect the order */
    LIST(uint32_t) lengths;
    LIST(const struct state *) states;
};

static tsdb_status streaks_pick(const struct state_list *list, struct picked *picked)
{
    const uint64_t *cells = list->cells.items, first = picked->first, last = picked->last;
    size_t count = list->cells.count, longest = list->details & DETAIL_DELTAS ? 1 : UINT32_MAX;

    if (list->least > last || list->most < first)
        return TSDB_OK;
    for (size_t begin = 0, end; begin < count; begin = end) {
        for (end = begin + 1;
             end < count && cells[end] - 1 == cells[end - 1] && cells[end] > 0 && end - begin < longest;)
            end++;
        if ((cells[begin] > last) | (cells[end - 1] < first))
            continue;
        if (LIST_PUSH(&picked->cells, cells[begin]) != CODEC_OK ||
            LIST_PUSH(&picked->lengths, (uint32_t)(end - begin)) != CODEC_OK ||
            /* NOLINTNEXTLINE(bugprone-sizeof-expression): a list of pointers */
            LIST_PUSH(&picked->states, state_at(list, begin)) != CODEC_OK)
            return TSDB_NO_MEMORY;
    }
    return TSDB_OK;
}

/* Counts the distinct cells that the streaks have within the range. `order` sorts them by their first cells. */
static size_t cells_count(const struct picked *picked, const uint32_t *order)
{
    uint64_t reach = 0; /* the last cell so far */
    size_t count = 0;

    for (size_t i = 0; i < picked->cells.count; i++) {
        uint64_t start = picked->cells.items[order[i]], first = MAX(start, picked->first);
        uint64_t last = MIN(start + picked->lengths.items[order[i]] - 1, picked->last);
        count += i == 0 || first > reach ? last - first + 1 : MAX(last, reach) - reach;
        reach = MAX(reach, last);
    }
    return count;
}

/* The list has room. Streaks come in the order of their first cells, so the merged cells have no gap from this streak's
 * first cell on. */
static void streak_merge(const struct picked *picked, size_t streak, struct state_list *merged)
{
    uint64_t start = picked->cells.items[streak], cell = MAX(start, picked->first);
    size_t length = MIN(start + picked->lengths.items[streak] - 1, picked->last) - cell + 1;
    size_t count = merged->cells.count, bytes = state_bytes(merged->details), place = count;
    const char *states = (const char *)picked->states.items[streak] + (cell - start) * bytes;

    if (count > 0 && merged->cells.items[count - 1] >= cell)
        place -= merged->cells.items[count - 1] - cell + 1;
    size_t total = MAX(count, place + length);
    for (size_t i = 0; i < length; i++) {
        merged->cells.items[place + i] = cell + i;
        state_put(state_at(merged, place + i), (const struct state *)(states + i * bytes), merged->details,
                  place + i < count);
    }
    merged->cells.count = total;
    merged->states.count = total * bytes;
}

static tsdb_status times_sort(const struct picked *picked, uint32_t *order)
{
    uint64_t *times = array_new(picked->states.count, sizeof *times);

    if (!times)
        return FAIL_NO_MEMORY();
    for (size_t i = 0; i < picked->states.count; i++)
        times[i] = (uint64_t)((const struct full_state *)picked->states.items[i])->first.time;
    tsdb_status status = cpu_sort_indexes(times, true, order, picked->states.count, 1);
    free(times);
    return status;
}

static codec_status range_merge(void *context, size_t range, unsigned worker)
{
    const struct merging *merging = context;
    struct state_list merged = {.details = merging->from->details};
    struct picked picked = {.first = merging->firsts[range],
                            .last = range + 1 < merging->ranges ? merging->firsts[range + 1] - 1 : UINT64_MAX};
    tsdb_status status = TSDB_OK;

    for (size_t i = 0; status == TSDB_OK && i < merging->from->lists.count; i++)
        status = streaks_pick(&merging->from->lists.items[i], &picked);
    size_t count = picked.states.count;
    uint32_t *order = array_new(count, sizeof *order);

    (void)worker;
    status = status == TSDB_OK && !order ? FAIL_NO_MEMORY() : status;
    for (size_t i = 0; status == TSDB_OK && i < count; i++)
        order[i] = (uint32_t)i;
    if (status == TSDB_OK && (merged.details & DETAIL_DELTAS))
        status = times_sort(&picked, order);
    if (status == TSDB_OK)
        status = cpu_sort_indexes(picked.cells.items, false, order, count, 1);
    if (status == TSDB_OK)
        status = state_list_reserve(&merged, cells_count(&picked, order));
    for (size_t i = 0; status == TSDB_OK && i < count; i++) {
        __builtin_prefetch(picked.states.items[order[MIN(i + PREFETCH_DISTANCE, count - 1)]]);
        streak_merge(&picked, order[i], &merged);
    }
    merged.least = picked.first;
    merged.most = picked.last;
    merging->to[range] = merged;
    free(order);
    free(picked.cells.items);
    free(picked.lengths.items);
    free(picked.states.items);
    return status;
}

/* Cuts the cells into ranges of about equal load, by a sample. */
static tsdb_status ranges_choose(struct merging *merging, size_t count, unsigned threads)
{
    enum { SAMPLES_PER_THREAD = 16 };
    uint64_t samples[MAX_THREADS * SAMPLES_PER_THREAD] = {0};
    uint32_t order[MAX_THREADS * SAMPLES_PER_THREAD], taken = threads > 1 ? threads * SAMPLES_PER_THREAD : 0;
    const struct state_list *list = merging->from->lists.items;

    for (size_t i = 0, passed = 0; i < taken; i++) {
        size_t item = part_begin(count, taken, i);
        while (item - passed >= list->cells.count)
            passed += list++->cells.count;
        samples[i] = list->cells.items[item - passed];
        order[i] = (uint32_t)i;
    }
    tsdb_status status = cpu_sort_indexes(samples, false, order, taken, 1);
    merging->ranges = 1;
    for (size_t i = SAMPLES_PER_THREAD; i < taken; i += SAMPLES_PER_THREAD) {
        if (samples[order[i]] > merging->firsts[merging->ranges - 1])
            merging->firsts[merging->ranges++] = samples[order[i]];
    }
    return status;
}

tsdb_status cell_states_merge(struct cell_states *cell_states)
{
    size_t count = cell_states_count(cell_states);
    struct cell_states merged = cell_states_new(cell_states->details, cell_states->budget, cell_states->threads);
    struct merging merging = {.from = cell_states};

    if (count == 0 || cell_states->in_order)
        return TSDB_OK;
    tsdb_status status = ranges_choose(&merging, count, threads_for(cell_states->threads, count, STATES_PER_THREAD));
    if (status == TSDB_OK)
        status = cell_states_extend(&merged, merging.ranges, &merging.to);
    if (status == TSDB_OK)
        status = parallel_for((unsigned)merging.ranges, merging.ranges, range_merge, &merging);
    merged.merged = cell_states_count(&merged);
    merged.in_order = true;
    cell_states_free(cell_states);
    *cell_states = merged;
    return status;
}

tsdb_status cell_states_bound(struct cell_states *cell_states)
{
    bool due = !(cell_states->details & DETAIL_DELTAS) && cell_states_count(cell_states) + cell_states->lists.count >
                                                              MAX(cell_states->budget, 2 * cell_states->merged);
    return due ? cell_states_merge(cell_states) : TSDB_OK;
}

uint64_t cell_states_truncate(struct cell_states *cell_states, size_t count)
{
    uint64_t last = 0;

    cell_states->merged = count;
    for (struct state_list *list = cell_states->lists.items; list < cell_states->lists.items + cell_states->lists.count;
         list++) {
        list->cells.count = MIN(list->cells.count, count);
        list->states.count = list->cells.count * state_bytes(list->details);
        count -= list->cells.count;
        last = list->cells.count ? list->cells.items[list->cells.count - 1] : last;
    }
    return last;
}

struct writing {
    const struct cell_states *cell_states;
    const struct scan_spec *spec;
    const struct result *result;
};

static void column_write(const char *states, size_t count, uint32_t details, enum output output, uint64_t *column)
{
    const size_t bytes = state_bytes(details);

    for (size_t i = 0; i < count; i++)
        column[i] = state_output((const struct state *)(states + i * bytes), details, output);
}

static codec_status list_write(void *context, size_t index, unsigned worker)
{
    const struct writing *writing = context;
    const struct state_list *list = &writing->cell_states->lists.items[index];
    const struct scan_spec *spec = writing->spec;
    size_t first = 0;

    (void)worker;
    if (list->cells.count == 0)
        return CODEC_OK;
    for (size_t i = 0; i < index; i++)
        first += writing->cell_states->lists.items[i].cells.count;
    memcpy(writing->result->keys + first, list->cells.items, list->cells.count * sizeof(uint64_t));
    if (spec->output_count == 0)
        memcpy(result_states(writing->result) + first, list->states.items, list->states.count);
    for (size_t done = 0; done < list->cells.count; done += CACHED_STATES) {
        for (uint32_t column = 0; column < spec->output_count; column++)
            column_write((const char *)state_at(list, done), MIN(list->cells.count - done, (size_t)CACHED_STATES),
                         list->details, spec->outputs[column], result_column(writing->result, column) + first + done);
    }
    return CODEC_OK;
}

tsdb_status cell_states_output(struct cell_states *cell_states, const struct scan_spec *spec, struct result *result)
{
    struct writing writing = {cell_states, spec, result};
    tsdb_status status = cell_states_merge(cell_states);

    if (status == TSDB_OK)
        status = result_allocate(result, spec, cell_states_count(cell_states));
    if (status != TSDB_OK || result->count == 0)
        return status;
    return parallel_for(threads_for(cell_states->threads, result->count, STATES_PER_THREAD), cell_states->lists.count,
                        list_write, &writing);
}

void cell_states_free(struct cell_states *cell_states)
{
    for (size_t i = 0; i < cell_states->lists.count; i++) {
        free(cell_states->lists.items[i].cells.items);
        free(cell_states->lists.items[i].states.items);
    }
    free(cell_states->lists.items);
    *cell_states = cell_states_new(cell_states->details, cell_states->budget, cell_states->threads);
}
