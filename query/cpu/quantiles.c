/* Quantiles on the CPU: runs are sorted by cell, and each cell's values only as far as the wanted ranks need. */
#include "query/cpu/quantiles.h"

#include "codec_gpu/cpu/sort.h"
#include "codec_gpu/runtime/threads.h"
#include "query/cpu/bucket_walk.h"

/* About 0.3 ms of work. */
#define ROWS_PER_TASK 65536
/* Below this, insertion is quicker than partitioning. */
#define INSERTION_ROWS 16

typedef LIST(uint64_t) sort_key_list;

/* Where a task starts. */
struct task_start {
    size_t run, cell;
};

struct selecting {
    const struct scan_spec *spec;
    const struct held_values *held;
    const uint32_t *order;          /* of the runs */
    LIST(struct task_start) starts; /* and then the end */
    struct result *result;
    sort_key_list sort_keys[MAX_THREADS]; /* each thread's copy of one cell, which as a rule stays in its cache */
};

/* Overwritten rows must not keep their room, since the budget counts only those that remain. */
static void values_shrink(struct grouped_rows *rows)
{
    size_t gathered = rows->count;

    row_groups_close_gaps(rows);
    uint64_t *shrunk = rows->count < gathered ? realloc(rows->values, rows->count * sizeof *shrunk) : NULL;
    rows->values = shrunk ? shrunk : rows->values;
}

tsdb_status held_values_take(struct held_values *held, struct grouped_rows *rows, const struct filter *filter,
                             const struct cell_grid *grid)
{
    values_shrink(rows);
    uint64_t *values = rows->values;
    tsdb_status status = LIST_PUSH(&held->arrays, values);

    if (status == TSDB_OK)
        rows->values = NULL;
    for (size_t i = 0; status == TSDB_OK && i < rows->groups.count; i++) {
        const struct row_group group = rows->groups.items[i];
        struct bucket_walk walk = {.buckets = grid->buckets};
        uint64_t group_id = 0;
        filter_group(filter, group.key, &group_id);
        for (uint32_t row = group.begin; status == TSDB_OK && row < group.end;) {
            struct slice slice = walk_slice(&walk, rows->times, row, group.end);
            status = LIST_PUSH(&held->cells, point_cell(grid, group.key, group_id, slice.bucket));
            if (status == TSDB_OK)
                status = LIST_PUSH(&held->runs, ((struct held_run){values + row, slice.end - row}));
            row = slice.end;
        }
    }
    return status;
}

void held_values_free(struct held_values *held)
{
    for (size_t i = 0; i < held->arrays.count; i++)
        free(held->arrays.items[i]);
    free((void *)held->arrays.items);
    free(held->cells.items);
    free(held->runs.items);
    *held = (struct held_values){0};
}

static void insertion_sort(uint64_t *keys, size_t begin, size_t end)
{
    for (size_t i = begin + 1; i < end; i++) {
        uint64_t key = keys[i];
        size_t place = i;
        for (; place > begin && keys[place - 1] > key; place--)
            keys[place] = keys[place - 1];
        keys[place] = key;
    }
}

/* Moves the keys below a limit to the front, without a branch on them, and returns where they end. */
static size_t partition(uint64_t *keys, size_t begin, size_t end, uint64_t limit)
{
    for (size_t i = begin; i < end; i++) {
        uint64_t key = keys[i];
        keys[i] = keys[begin];
        keys[begin] = key;
        begin += key < limit;
    }
    return begin;
}

/* Puts the right key at a rank, with none greater before it and none less after. The pivots come from a generator, so
 * that no order of the input is slow. */
static void rank_select(uint64_t *keys, size_t begin, size_t end, size_t rank, uint64_t *random)
{
    while (end - begin > INSERTION_ROWS) {
        *random = *random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
        uint64_t pivot = keys[begin + ((*random >> 32) * (end - begin) >> 32)];
        size_t less = partition(keys, begin, end, pivot);
        if (rank < less) {
            end = less;
        } else if (less > begin) {
            begin = less;
        } else if ((begin = partition(keys, begin, end, pivot + 1)) > rank) {
            return;
        }
    }
    insertion_sort(keys, begin, end);
}

static void cell_select(const struct selecting *selecting, size_t cell, uint64_t *keys, size_t count, uint64_t *random)
{
    size_t floor = 0, ceiling = 0;

    for (uint32_t i = 0; i < selecting->spec->share_count; i++) {
        uint64_t *output = &result_column(selecting->result, i)[cell];
        *output = UNDEFINED_BITS;
        if (count == 0)
            continue;
        /* The last rank that was selected divides the keys, so only one side of it is searched. */
        struct quantile_place place = quantile_place_of(selecting->spec->shares[i], count);
        ceiling = i > 0 && place.below < floor ? floor : count;
        rank_select(keys, place.below < floor ? 0 : floor, ceiling, place.below, random);
        floor = place.below;

        uint64_t above = keys[place.above];
        for (size_t later = place.above + 1; place.above > place.below && later < count; later++)
            above = MIN(above, keys[later]);
        *output = interpolated(sort_key_bits(keys[place.below]), sort_key_bits(above), place.fraction);
    }
}

/* Appends the sort keys of a run's values, leaving out NaNs. */
static tsdb_status sort_keys_add(sort_key_list *sort_keys, struct held_run run)
{
    if (LIST_RESERVE(sort_keys, run.count) != CODEC_OK)
        return TSDB_NO_MEMORY;
    uint64_t *keys = sort_keys->items;
    size_t count = sort_keys->count;
    for (size_t i = 0; i < run.count; i++) {
        uint64_t key = keys[count] = sort_key_of(run.values[i]);
        count += key != SORT_KEY_OF_NAN;
    }
    sort_keys->count = count;
    return TSDB_OK;
}

static codec_status task_select(void *context, size_t task, unsigned worker)
{
    struct selecting *selecting = context;
    const struct held_values *held = selecting->held;
    const uint32_t *order = selecting->order;
    struct task_start at = selecting->starts.items[task], end = selecting->starts.items[task + 1];
    sort_key_list sort_keys = selecting->sort_keys[worker];
    uint64_t random = task;
    tsdb_status status = TSDB_OK;

    for (; status == TSDB_OK && at.run < end.run; at.cell++) {
        uint64_t key = selecting->result->keys[at.cell] = held->cells.items[order[at.run]];
        sort_keys.count = 0;
        do
            status = sort_keys_add(&sort_keys, held->runs.items[order[at.run++]]);
        while (status == TSDB_OK && at.run < end.run && held->cells.items[order[at.run]] == key);
        if (status == TSDB_OK)
            cell_select(selecting, at.cell, sort_keys.items, sort_keys.count, &random);
    }
    selecting->sort_keys[worker] = sort_keys;
    return status;
}

/* Gives each task whole cells, and counts the cells. */
static tsdb_status tasks_cut(struct selecting *selecting, size_t *cells)
{
    const struct held_values *held = selecting->held;
    const uint32_t *order = selecting->order;
    size_t rows = ROWS_PER_TASK;

    for (size_t run = 0; run < held->runs.count; run++) {
        bool starts_cell = run == 0 || held->cells.items[order[run]] != held->cells.items[order[run - 1]];
        if (starts_cell && rows >= ROWS_PER_TASK) {
            if (LIST_PUSH(&selecting->starts, ((struct task_start){run, *cells})) != CODEC_OK)
                return TSDB_NO_MEMORY;
            rows = 0;
        }
        *cells += starts_cell;
        rows += held->runs.items[order[run]].count;
    }
    return LIST_PUSH(&selecting->starts, ((struct task_start){held->runs.count, *cells}));
}

tsdb_status held_values_output(const struct held_values *held, const struct scan_spec *spec, unsigned threads,
                               struct result *result)
{
    uint32_t *order = array_new(held->runs.count, sizeof *order);
    struct selecting selecting = {.spec = spec, .held = held, .order = order, .result = result};
    size_t cells = 0;

    if (!order)
        return FAIL_NO_MEMORY();
    for (size_t i = 0; i < held->runs.count; i++)
        order[i] = (uint32_t)i;
    tsdb_status status = cpu_sort_indexes(held->cells.items, false, order, held->runs.count, threads);
    if (status == TSDB_OK)
        status = tasks_cut(&selecting, &cells);
    if (status == TSDB_OK)
        status = result_allocate(result, spec, cells);
    if (status == TSDB_OK)
        status = parallel_for(threads, selecting.starts.count - 1, task_select, &selecting);
    for (unsigned worker = 0; worker < MAX_THREADS; worker++)
        free(selecting.sort_keys[worker].items);
    free(selecting.starts.items);
    free(order);
    return status;
}
