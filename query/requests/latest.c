/* Goes through the chunks from the latest back, noting a time at which each series has a point. A chunk goes unread if
 * every selected series in its range has a later one, and else only its directory is read to decide. */
#include "query/requests/latest.h"

#include "query/census.h"
#include "query/key_table.h"

struct pruning {
    struct scope scope;
    struct key_table numbers;
    LIST(int64_t) times; /* by the series' number */
    bool needed;         /* the chunk in hand */
};

struct candidate {
    int64_t last_time;
    uint32_t place;
};

static int latest_first(const void *left, const void *right)
{
    int64_t a = ((const struct candidate *)left)->last_time, b = ((const struct candidate *)right)->last_time;
    return (a < b) - (a > b);
}

static uint32_t id_at(const struct id_map *map, uint32_t place)
{
    return map->ids ? map->ids[place] : place;
}

static uint32_t place_from(const struct id_map *map, uint32_t id)
{
    return map->ids ? id_map_seek(map, id) : id;
}

/* It stops at the first series that is not known, so it takes no more steps than there are series. */
static bool box_is_outdated(const struct pruning *pruning, const struct box *box, int64_t last_time)
{
    const struct id_map *tags = &pruning->scope.filter.tags, *metrics = &pruning->scope.filter.metrics;
    uint32_t first_tag = series_tag(box->first_series), number;

    for (uint32_t tag = place_from(tags, first_tag); tag < tags->count; tag++) {
        uint32_t metric = id_at(tags, tag) == first_tag ? place_from(metrics, series_metric(box->first_series)) : 0;
        for (; metric < metrics->count; metric++) {
            uint64_t series = series_key(id_at(tags, tag), id_at(metrics, metric));
            if (series > box->last_series)
                return true;
            if (pruning->times.count == 0 || !key_table_find(&pruning->numbers, series, &number) ||
                pruning->times.items[number] <= last_time)
                return false;
        }
    }
    return true;
}

static tsdb_status vector_note(void *context, struct tally tally)
{
    struct pruning *pruning = context;
    int64_t certain = tally.has_last ? tally.last_time : tally.first_time;
    uint32_t number;
    bool known = key_table_find(&pruning->numbers, tally.key, &number);

    pruning->needed |= !known || tally.last_time >= pruning->times.items[number];
    if (!tally.has_first && !tally.has_last)
        return TSDB_OK;
    if (known) {
        pruning->times.items[number] = MAX(pruning->times.items[number], certain);
        return TSDB_OK;
    }
    tsdb_status status = LIST_PUSH(&pruning->times, certain);
    return status == TSDB_OK ? key_table_add(&pruning->numbers, tally.key) : status;
}

static tsdb_status chunks_judge(struct pruning *pruning, struct candidate *candidates, bool *kept)
{
    const struct scope *scope = &pruning->scope;
    tsdb_status status = TSDB_OK;

    for (uint32_t place = 0; place < scope->places.count; place++) {
        int64_t last_time = plan_summary(scope->plan, place)->box.last_time;
        candidates[place] = (struct candidate){MIN(last_time, scope->filter.box.last_time), place};
    }
    qsort(candidates, scope->places.count, sizeof *candidates, latest_first);
    for (size_t i = 0; status == TSDB_OK && i < scope->places.count; i++) {
        uint32_t place = candidates[i].place;
        pruning->needed = false;
        if (!box_is_outdated(pruning, &plan_summary(scope->plan, place)->box, candidates[i].last_time))
            status = census_chunk(scope, (struct buckets){0}, place, vector_note, pruning);
        kept[place] = pruning->needed;
    }
    return status;
}

tsdb_status latest_prune(struct query *query)
{
    struct pruning pruning = {.scope = scope_borrow(&query->scope)};
    struct candidate *candidates = array_new(query->plan.chunks.count, sizeof *candidates);
    bool *kept = array_new(query->plan.chunks.count, sizeof *kept);

    pruning.scope.by_series = true;
    tsdb_status status = candidates && kept ? chunks_judge(&pruning, candidates, kept) : FAIL_NO_MEMORY();
    if (status == TSDB_OK) {
        plan_keep(&query->plan, kept);
        status = query_rescope(query);
    }
    key_table_free(&pruning.numbers);
    free(pruning.times.items);
    free(kept);
    free(candidates);
    return status;
}
