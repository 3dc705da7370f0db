/* Goes through the chunks from the latest back, and notes for each series a time at which it has a point. A chunk is
 * skipped unread if every selected series in its range has a later point. Otherwise its directory decides.
 *
 * The index does not tell which series of a range exist. Where tags have different metrics, the directories of all
 * chunks are therefore read, in case a series ended in one of them. Threads share that work, which is called
 * screening. */
#include "query/requests/latest.h"

#include "codec_gpu/runtime/threads.h"
#include "engine/api/database.h"
#include "engine/util/integer_table.h"
#include "query/scan/row_estimate.h"

/* About 0.1 ms of reading directories, against the cost of starting a thread. */
#define CHUNKS_PER_THREAD 32
/* Progress is reported between screenings, which take one thread up to about 20 ms. */
#define MOST_SCREENED 4096

struct pruning {
    struct scan_range range;
    struct integer_table numbers;
    LIST(int64_t) times; /* by the series' number */
    bool needed;         /* whether the current chunk is */
};

struct candidate {
    int64_t last_time;
    uint32_t place;
    bool screened_out;
};

static int latest_first(const void *left, const void *right)
{
    int64_t a = ((const struct candidate *)left)->last_time, b = ((const struct candidate *)right)->last_time;
    return (a < b) - (a > b);
}

static uint32_t place_from(const struct id_map *map, uint32_t id)
{
    return map->ids ? id_map_seek(map, id) : id;
}

static bool has_later_point(const struct pruning *pruning, uint64_t series, int64_t time)
{
    uint32_t number;

    return pruning->times.count > 0 && integer_table_find(&pruning->numbers, series, &number) &&
           pruning->times.items[number] > time;
}

/* Tells whether every selected series in a box has a later point. It stops at the first series that has none noted, so
 * its cost is bounded by the number of series. */
static bool box_is_outdated(const struct pruning *pruning, const struct candidate *candidate)
{
    const struct chunk_summary *summary = plan_summary(pruning->range.plan, candidate->place);
    const struct box *box = &summary->box;
    const struct id_map *tags = &pruning->range.filter.tags, *metrics = &pruning->range.filter.metrics;
    uint32_t first_tag = series_tag(box->first_series), first_metric = place_from(metrics, summary->metrics.first);

    for (uint32_t tag = place_from(tags, first_tag); tag < tags->count; tag++) {
        uint32_t metric =
            id_map_at(tags, tag) == first_tag ? place_from(metrics, series_metric(box->first_series)) : first_metric;
        if (id_map_at(tags, tag) > series_tag(box->last_series))
            return true;
        for (; metric < metrics->count && id_map_at(metrics, metric) <= summary->metrics.last; metric++) {
            uint64_t series = series_key(id_map_at(tags, tag), id_map_at(metrics, metric));
            if (series > box->last_series)
                return true;
            if (!has_later_point(pruning, series, candidate->last_time))
                return false;
        }
    }
    return true;
}

static tsdb_status vector_note(void *context, struct row_estimate estimate)
{
    struct pruning *pruning = context;
    int64_t certain = estimate.has_last ? estimate.last_time : estimate.first_time;
    uint32_t number;
    bool known = integer_table_find(&pruning->numbers, estimate.key, &number);

    pruning->needed |= !known || estimate.last_time >= pruning->times.items[number];
    if (!estimate.has_first && !estimate.has_last)
        return TSDB_OK;
    if (known) {
        pruning->times.items[number] = MAX(pruning->times.items[number], certain);
        return TSDB_OK;
    }
    tsdb_status status = LIST_PUSH(&pruning->times, certain);
    return status == TSDB_OK ? FAIL_UNLESS_ALLOCATED(integer_table_add(&pruning->numbers, estimate.key)) : status;
}

struct screening {
    const struct pruning *pruning;
    struct candidate *candidates;
};

static tsdb_status vector_screen(void *context, struct row_estimate estimate)
{
    const struct screening *own = context;

    if (!has_later_point(own->pruning, estimate.key, estimate.last_time))
        own->candidates->screened_out = false;
    return TSDB_OK;
}

static codec_status candidate_screen(void *context, size_t index, unsigned worker)
{
    struct screening own = *(const struct screening *)context;

    (void)worker;
    own.candidates += index;
    own.candidates->screened_out = true;
    if (box_is_outdated(own.pruning, own.candidates))
        return CODEC_OK;
    return row_estimates_of_fetched_chunk(&own.pruning->range, own.candidates->place, vector_screen, &own);
}

/* Marks the candidates that the times noted so far rule out. Reading those could not change any noted time. */
static tsdb_status candidates_screen(const struct pruning *pruning, struct candidate *candidates, size_t count)
{
    struct plan *plan = pruning->range.plan;
    unsigned threads = threads_for(plan->db->core.options.threads, count, CHUNKS_PER_THREAD);
    tsdb_status status = progress_report(&plan->progress, 0);

    for (size_t i = 0; status == TSDB_OK && i < count; i++)
        status = plan_fetch(plan, candidates[i].place);
    if (status == TSDB_OK)
        status = parallel_for(threads, count, candidate_screen, &(struct screening){pruning, candidates});
    return status;
}

/* A screened chunk that turns out to be needed is read twice. Each screening therefore takes no more chunks than were
 * just found to be unneeded. */
static tsdb_status chunks_judge(struct pruning *pruning, struct candidate *candidates, size_t count, bool *kept)
{
    tsdb_status status = TSDB_OK;

    for (size_t i = 0, screened = 0, in_vain = 0; status == TSDB_OK && i < count; i++) {
        if (i >= screened && in_vain >= (size_t)2 * CHUNKS_PER_THREAD) {
            screened = MIN(i + MIN(in_vain, MOST_SCREENED), count);
            status = candidates_screen(pruning, candidates + i, screened - i);
        }
        bool reads = status == TSDB_OK && !candidates[i].screened_out && !box_is_outdated(pruning, &candidates[i]);
        pruning->needed = false;
        if (reads)
            status = row_estimates_of_chunk(&pruning->range, candidates[i].place, vector_note, pruning);
        kept[candidates[i].place] = pruning->needed;
        in_vain = pruning->needed ? 0 : in_vain + (reads || candidates[i].screened_out);
    }
    return status;
}

static void candidates_list(const struct scan_range *range, struct candidate *candidates)
{
    for (uint32_t place = 0; place < range->places.count; place++) {
        int64_t last_time = plan_summary(range->plan, place)->box.last_time;
        candidates[place] = (struct candidate){MIN(last_time, range->filter.box.last_time), place, false};
    }
    qsort(candidates, range->places.count, sizeof *candidates, latest_first);
}

tsdb_status latest_prune(struct query *query)
{
    struct pruning pruning = {.range = scan_range_borrow(&query->range)};
    struct candidate *candidates = array_new(query->plan.chunks.count, sizeof *candidates);
    bool *kept = array_new(query->plan.chunks.count, sizeof *kept);
    tsdb_status status = candidates && kept ? TSDB_OK : FAIL_NO_MEMORY();

    pruning.range.by_series = true;
    if (status == TSDB_OK) {
        candidates_list(&pruning.range, candidates);
        status = chunks_judge(&pruning, candidates, pruning.range.places.count, kept);
    }
    if (status == TSDB_OK) {
        plan_keep(&query->plan, kept);
        status = query_renew_range(query);
    }
    integer_table_free(&pruning.numbers);
    free(pruning.times.items);
    free(kept);
    free(candidates);
    return status;
}
