/* A series has a point at the first and the last time that a series index or a directory gives it. So only a series
 * with neither of those in the filter's times, or with deleted rows, needs a closer look: at the directories after the
 * index, and at the times after the directory. An overwritten row counts, as it stands for the point that replaced it.
 * Under a value filter the index tells nothing, and a vector that straddles the filter is decoded. */
#include "query/scan/series_search.h"

#include "codec_gpu/cpu/vector_codec.h"
#include "engine/segment/series_index.h"

struct series_search {
    struct plan plan;
    const struct filter *filter;
    uint64_t mask, most; /* no more can be found than the second */
    struct integer_table *found;
    struct series_known known;
    uint32_t known_place; /* where the last series was looked for */

    /* For the segment whose index is being read. */
    LIST(const struct tombstone *) tombstones;
    bool has_doubts;
    bool has_misses; /* a wanted series of it was not found there */

    /* Of the last index whose wanted series are all found. A fleet's segments mostly have the same series. */
    uint64_t exhausted_digest;
    bool has_exhausted;
};

static bool is_found(struct series_search *search, uint64_t series)
{
    const struct series_known *known = &search->known;

    search->known_place = series_seek(known->series, known->count, search->known_place, series);
    return (search->known_place < known->count && known->series[search->known_place] == series) ||
           integer_table_find(search->found, series & search->mask, &(uint32_t){0});
}

static bool is_sought(struct series_search *search, uint64_t series)
{
    return filter_group(search->filter, series, &(uint64_t){0}) && !is_found(search, series);
}

static bool has_time(const struct series_search *search, int64_t time)
{
    return search->filter->box.first_time <= time && time <= search->filter->box.last_time;
}

static tsdb_status series_add(struct series_search *search, uint64_t series)
{
    return FAIL_UNLESS_ALLOCATED(integer_table_add(search->found, series & search->mask));
}

/* ---- Series indexes ---------------------------------------------------------------------------------------------- */

/* Whether all of a series' points between two times may be deleted, or `surely` are. */
static bool is_deleted(const struct series_search *search, uint64_t series, int64_t first_time, int64_t last_time,
                       bool surely)
{
    for (size_t i = 0; i < search->tombstones.count; i++) {
        const struct tombstone *tombstone = search->tombstones.items[i];
        if (tombstone->first_time <= first_time && last_time <= tombstone->last_time &&
            tombstone_has_series(tombstone, series) && (!surely || tombstone->values.count == 0))
            return true;
    }
    return false;
}

static bool tags_are_wanted(void *context, uint32_t first, uint32_t last)
{
    const struct series_search *search = context;

    return search->found->count < search->most && id_map_any(&search->filter->tags, first, last);
}

static tsdb_status indexed_series_try(void *context, const struct box *box)
{
    struct series_search *search = context;
    const uint64_t series = box->first_series;
    const int64_t first = MAX(box->first_time, search->filter->box.first_time);
    const int64_t last = MIN(box->last_time, search->filter->box.last_time);

    if (!is_sought(search, series))
        return TSDB_OK;
    if (first <= last && ((first == box->first_time && !is_deleted(search, series, first, first, false)) ||
                          (last == box->last_time && !is_deleted(search, series, last, last, false))))
        return series_add(search, series);
    search->has_misses = true;
    search->has_doubts |= first <= last && !is_deleted(search, series, first, last, true);
    return TSDB_OK;
}

/* Tells whether the segment's index has settled all of its series. */
static tsdb_status index_search(struct series_search *search, const struct planned_segment *planned, bool *settled)
{
    const struct segment_set *set = search->plan.snapshot->set;
    struct series_index index;
    tsdb_status status = series_index_open(&search->plan.snapshot->transaction, planned->segment, &index);

    *settled = index.blocks > 0 && search->has_exhausted && index.series_digest == search->exhausted_digest;
    if (*settled)
        return status;
    search->tombstones.count = 0;
    for (size_t place = planned->place; status == TSDB_OK && index.blocks > 0 && place < set->segments.count; place++) {
        const struct segment *later = set->segments.items[place];
        if (later->tombstone && later->last_sequence > planned->segment->applied)
            status = LIST_PUSH(&search->tombstones, later->tombstone); /* NOLINT(bugprone-sizeof-expression) */
    }
    search->has_doubts = search->has_misses = index.blocks == 0;
    if (status == TSDB_OK)
        status = series_index_visit(&index, tags_are_wanted, indexed_series_try, search);
    *settled = !search->has_doubts;
    if (!search->has_misses) {
        search->exhausted_digest = index.series_digest;
        search->has_exhausted = true;
    }
    return status == TSDB_OK ? progress_report(&search->plan.progress, 0) : status;
}

/* Drops the chunks of the segments that their indexes settle. */
static tsdb_status indexes_search(struct series_search *search)
{
    struct plan *plan = &search->plan;
    bool *kept = array_new(plan->chunks.count, sizeof *kept);
    tsdb_status status = kept ? TSDB_OK : FAIL_NO_MEMORY();

    for (size_t i = 0; status == TSDB_OK && i < plan->segments.count; i++) {
        const struct planned_segment *planned = &plan->segments.items[i];
        bool settled = false;
        status = index_search(search, planned, &settled);
        memset(kept + planned->begin, !settled, planned->end - planned->begin);
    }
    if (status == TSDB_OK)
        plan_keep(plan, kept);
    free(kept);
    return status;
}

/* ---- Chunks ------------------------------------------------------------------------------------------------------ */

static tsdb_status rows_search(struct series_search *search, uint32_t place, const struct vector *vector,
                               struct dead_rows dead)
{
    uint64_t keys[VECTOR_ROWS + ROWS_SLACK], tried = UINT64_MAX;
    int64_t times[VECTOR_ROWS + ROWS_SLACK];
    const bool mixed = vector_is_mixed(vector);
    tsdb_status status = TSDB_OK;

    if (!cpu_codec()->decode_keys(search->plan.chunks.items[place].bytes, vector, keys, times))
        return plan_fail_vector(&search->plan, place);
    for (uint32_t row = 0, end; status == TSDB_OK && (end = live_rows_next(&dead, &row, vector->rows)) > row;) {
        for (; status == TSDB_OK && row < end; row++) {
            uint64_t series = mixed ? keys[row] : vector->first_series;
            if (series == tried || !has_time(search, times[row]))
                continue;
            tried = series;
            status = is_sought(search, series) ? series_add(search, series) : TSDB_OK;
        }
    }
    return status;
}

/* Whether all the series from one to another come to the same key, which is found. */
static bool are_found(struct series_search *search, uint64_t first, uint64_t last)
{
    return (first == last || (search->mask == SERIES_TAG && series_tag(first) == series_tag(last))) &&
           is_found(search, first);
}

static tsdb_status vector_search(void *context, uint32_t place, const struct vector *vector, uint32_t index)
{
    struct series_search *search = context;
    struct skipped_rows skipped;

    if (are_found(search, vector->first_series, vector->last_series))
        return TSDB_OK;
    tsdb_status status = plan_vector_skipped(&search->plan, place, search->filter, vector, index, NULL, &skipped);
    if (status != TSDB_OK)
        return status;
    if (!vector_is_mixed(vector) && skipped.rows.count == 0 &&
        (has_time(search, vector->first_time) || has_time(search, vector->last_time)))
        return is_sought(search, vector->first_series) ? series_add(search, vector->first_series) : TSDB_OK;
    return rows_search(search, place, vector, skipped.rows);
}

static tsdb_status search_run(struct snapshot *snapshot, const struct filter *filter, uint64_t mask,
                              struct series_known known, struct progress *progress, struct integer_table *found)
{
    struct series_search search = {
        .plan = {.snapshot = snapshot, .progress = *progress, .first_sequence = known.next_sequence},
        .filter = filter,
        .mask = mask,
        .most = (uint64_t)(mask & SERIES_TAG ? filter->tags.count : 1) *
                    (mask & SERIES_METRIC ? filter->metrics.count : 1) -
                known.count,
        .found = found,
        .known = known};
    tsdb_status status = plan_chunks(&search.plan, filter);

    if (status == TSDB_OK && filter->values.count == 0)
        status = indexes_search(&search);
    if (status == TSDB_OK && found->count < search.most)
        status = plan_dead_rows(&search.plan, true);
    for (uint32_t place = 0; status == TSDB_OK && found->count < search.most && place < search.plan.chunks.count;
         place++) {
        const struct box *box = &plan_summary(&search.plan, place)->box;
        if (!are_found(&search, box->first_series, box->last_series))
            status = plan_fetch_and_visit(&search.plan, place, filter, TAKE_ALL, vector_search, &search);
    }
    *progress = search.plan.progress;
    plan_free(&search.plan);
    free((void *)search.tombstones.items);
    return status;
}

tsdb_status series_search(struct snapshot *snapshot, const struct filter *filter, uint64_t mask,
                          struct progress *progress, struct integer_table *found)
{
    return search_run(snapshot, filter, mask, (struct series_known){0}, progress, found);
}

tsdb_status series_search_since(struct snapshot *snapshot, const struct filter *filter, struct series_known known,
                                struct progress *progress, struct integer_table *found)
{
    return search_run(snapshot, filter, SERIES_WHOLE, known, progress, found);
}

tsdb_status name_has_points(struct snapshot *snapshot, tsdb_kind kind, uint32_t id, bool *has_points)
{
    struct filter filter = {.tags.count = (uint32_t)snapshot->manifest.names[TSDB_TAG],
                            .metrics.count = (uint32_t)snapshot->manifest.names[TSDB_METRIC],
                            .box = {0, UINT64_MAX, INT64_MIN, INT64_MAX}};
    struct integer_table found = {0};

    *(kind == TSDB_TAG ? &filter.tags : &filter.metrics) = (struct id_map){.ids = &id, .count = 1};
    tsdb_status status = series_search(snapshot, &filter, 0, &(struct progress){0}, &found);
    *has_points = found.count > 0;
    integer_table_free(&found);
    return status;
}
