/* Reads the request's rows a stripe at a time: all groups, over as many buckets as fit the budget. A pass that decodes
 * no value counts a stripe's rows first, and the stripe shrinks until they fit. */
#include "query/requests/wide_table.h"

#include "query/requests/extent.h"

/* A stripe is sized for this share of the budget, so that it seldom has to be counted twice. */
#define STRIPE_FILL 0.75
/* How much longer than the last a stripe may be. Sixteen of them then cross any stretch without points. */
#define STRIPE_GROWTH 16.0

static tsdb_status group_add(struct wide *wide, uint64_t id, int64_t first, int64_t last)
{
    if ((wide->groups.count + 1) * wide->measure_count > TSDB_WIDE_COLUMNS_MAX)
        return FAIL(TSDB_INVALID,
                    "a wide table may have up to %d columns of values; select fewer series, or group them",
                    TSDB_WIDE_COLUMNS_MAX);
    wide->first = MIN(wide->first, first);
    wide->last = MAX(wide->last, last);
    return LIST_PUSH(&wide->groups, ((struct wide_group){.id = id, .last = last}));
}

/* ---- Rows -------------------------------------------------------------------------------------------------------- */

static int64_t row_ordinal(const struct wide *wide, const struct result *result, size_t row)
{
    uint64_t ordinal = 0;

    if (wide->row_keys[0].source != SOURCE_COLUMN)
        return cell_bucket(&result->grid, result->keys[row]);
    for (size_t i = 0; i < wide->row_key_count; i++)
        ordinal = ordinal << CYCLE_FIELD_BITS | result_column(result, wide->row_keys[i].index)[row];
    return (int64_t)ordinal;
}

static bool group_has_row_from(const struct wide *wide, const struct wide_group *group, int64_t ordinal)
{
    return group->words.count > 0 && (int64_t)group->words.items[group->words.count - wide->row_words] >= ordinal;
}

/* The first of the rows may be there already, if a fill has looked ahead. */
static tsdb_status rows_add(const struct wide *wide, struct wide_group *group, const struct result *result,
                            size_t first, size_t end)
{
    first += group_has_row_from(wide, group, row_ordinal(wide, result, first));
    if (LIST_RESERVE(&group->words, (end - first) * wide->row_words) != CODEC_OK)
        return TSDB_NO_MEMORY;

    uint64_t *words = group->words.items + group->words.count;
    for (size_t row = first; row < end; row++) {
        *words++ = (uint64_t)row_ordinal(wide, result, row);
        for (size_t column = 0; column + 1 < wide->row_words; column++)
            *words++ = result_column(result, column)[row];
    }
    group->words.count = (size_t)(words - group->words.items);
    return TSDB_OK;
}

/* Whether a fill needs the group's next row, which lies after the stripe. */
static bool group_awaits_row(const struct wide *wide, const struct wide_group *group)
{
    return group->last > wide->stripe_end && !group_has_row_from(wide, group, wide->stripe_end);
}

/* After the stripe, it takes only the rows that groups await. */
static tsdb_status result_take(struct wide *wide, const struct result *result, bool is_after)
{
    struct wide_group *group = wide->groups.items, *end = group + wide->groups.count;
    tsdb_status status = TSDB_OK;

    for (size_t first = 0, next = 0; status == TSDB_OK && first < result->count; first = next) {
        const uint64_t id = cell_group(&result->grid, result->keys[first]);

        while (next < result->count && cell_group(&result->grid, result->keys[next]) == id)
            next++;
        while (group < end && group->id < id)
            group++;
        if (group < end && group->id == id && (!is_after || group_awaits_row(wide, group)))
            status = rows_add(wide, group, result, first, is_after ? first + 1 : next);
    }
    return status;
}

/* A request that has its own rows may give one group several ids, but its keys have one address each. */
static tsdb_status own_result_take(struct wide *wide, const tsdb_cursor *cursor)
{
    const struct result *result = &cursor->result;
    tsdb_status status = TSDB_OK;

    for (size_t row = 0; status == TSDB_OK && row < result->count; row++) {
        const uint64_t id = cell_group(&result->grid, result->keys[row]);
        const int64_t ordinal = row_ordinal(wide, result, row);
        bool is_new = wide->groups.count == 0;

        for (unsigned key = 0; !is_new && key < wide->key_count; key++)
            is_new = wide->inner->text(cursor, key, id) !=
                     wide->inner->text(cursor, key, wide->groups.items[wide->groups.count - 1].id);
        if (is_new)
            status = group_add(wide, id, ordinal, ordinal);
        if (status == TSDB_OK)
            status = rows_add(wide, &wide->groups.items[wide->groups.count - 1], result, row, row + 1);
        wide->last = MAX(wide->last, ordinal);
    }
    return status;
}

/* Has the request give its rows in a scan range, or with NULL its own rows. */
static tsdb_status request_drain(struct wide *wide, tsdb_cursor *cursor, const struct scan_range *range, bool is_after)
{
    tsdb_status status = range ? wide->source.restart(cursor, range) : TSDB_OK;

    for (cursor->done = false; status == TSDB_OK && !cursor->done; result_free(&cursor->result)) {
        status = wide->inner->produce(cursor);
        if (status == TSDB_OK)
            status = range ? result_take(wide, &cursor->result, is_after) : own_result_take(wide, cursor);
    }
    return status;
}

/* ---- Stripes ----------------------------------------------------------------------------------------------------- */

/* Resizes a stripe that had so many rows. */
static void stripe_resize(const struct wide *wide, struct stripe *stripe, uint64_t rows)
{
    const double buckets =
        ((double)stripe->further + 1) * MIN(STRIPE_FILL * (double)wide->budget / (double)MAX(rows, 1U), STRIPE_GROWTH);

    stripe->further = buckets >= 0x1p64 ? UINT64_MAX : (uint64_t)MAX(buckets, 1.0) - 1;
}

/* Reads the stripe that starts as the guess does, for the groups of a box, and leaves a guess at the next. Gives the
 * last ordinal that it read. */
static tsdb_status stripe_read(struct wide *wide, tsdb_cursor *cursor, struct box box, struct stripe *stripe,
                               int64_t *end)
{
    const struct buckets buckets = wide->source.buckets;
    const int64_t origin = bucket_of(buckets, box.first_time);
    const uint64_t last = buckets_between(buckets, box.first_time, box.last_time);
    const bool is_after = stripe != &wide->coming;
    tsdb_status status = TSDB_OK;

    for (bool fits = false; status == TSDB_OK && !fits;) {
        struct extent extent = {.cells = wide->all_rows};
        struct result counts = {0};
        struct scan_range range;
        struct box part = box;

        stripe->further = MIN(stripe->further, last - stripe->first);
        *end = time_at_offset(origin, stripe->first + stripe->further);
        if (stripe->first > 0)
            part.first_time = bucket_start(buckets, time_at_offset(origin, stripe->first));
        if (stripe->first + stripe->further < last)
            part.last_time = bucket_start(buckets, *end + 1) - 1;
        status = scan_range_within(&cursor->query.range, part, NULL, &range);
        range.progress_share = (struct progress_share){(double)stripe->first / ((double)last + 1),
                                                       ((double)stripe->further + 1) / ((double)last + 1)};
        if (is_after)
            range.progress_share = (struct progress_share){0};
        if (status == TSDB_OK && (is_after || extent.cells > wide->budget))
            status = extent_find(&range, buckets, &counts, &extent);
        result_free(&counts);

        fits = extent.cells <= wide->budget || stripe->further == 0;
        if (status == TSDB_OK && fits && extent.cells > 0)
            status = request_drain(wide, cursor, &range, is_after);
        scan_range_free(&range);
        stripe->is_past_end = fits && stripe->first + stripe->further == last;
        if (fits)
            stripe->first += stripe->further + 1;
        else
            *stripe = (struct stripe){time_offset(origin, extent.first), time_offset(extent.first, extent.last), false};
        stripe_resize(wide, stripe, extent.cells);
    }
    return status;
}

/* Reads on, in stripes that start short, until each group that has a row after the stripe has the first of them. */
static tsdb_status awaited_rows_read(struct wide *wide, tsdb_cursor *cursor)
{
    struct stripe ahead = {wide->coming.first, 0, wide->coming.is_past_end};
    tsdb_status status = TSDB_OK;

    while (status == TSDB_OK && !ahead.is_past_end) {
        struct box box = scan_range_box(&cursor->query.range);
        bool any = false;

        for (const struct wide_group *group = wide->groups.items; group < wide->groups.items + wide->groups.count;
             group++) {
            if (group_awaits_row(wide, group)) {
                box.first_series = any ? box.first_series : group->id;
                box.last_series = group->id;
                any = true;
            }
        }
        if (!any)
            break;
        status = stripe_read(wide, cursor, box, &ahead, &(int64_t){0});
    }
    return status;
}

tsdb_status wide_read_stripe(struct wide *wide, tsdb_cursor *cursor)
{
    tsdb_status status = TSDB_OK;

    /* Each stripe may have its rows in other groups, so none keeps its room. */
    for (size_t i = 0; i < wide->groups.count; i++) {
        struct wide_group *group = &wide->groups.items[i], old = *group;
        const size_t from = old.next - (wide->fill && old.next > 0 ? wide->row_words : 0);

        *group = (struct wide_group){.id = old.id, .last = old.last, .next = old.next - from};
        for (size_t at = from; status == TSDB_OK && at < old.words.count; at++)
            status = LIST_PUSH(&group->words, old.words.items[at]);
        free(old.words.items);
    }
    if (status == TSDB_OK)
        status = stripe_read(wide, cursor, scan_range_box(&cursor->query.range), &wide->coming, &wide->stripe_end);
    if (status == TSDB_OK && wide->fill && wide->fill->rule.kind != FILL_NULL)
        status = awaited_rows_read(wide, cursor);
    if (wide->coming.is_past_end)
        wide->stripe_end = INT64_MAX;
    wide->has_stripe = true;
    return status;
}

tsdb_status wide_survey(struct wide *wide, tsdb_cursor *cursor)
{
    struct query *query = &cursor->query;
    struct result counts = {0};
    struct extent extent;

    wide->first = INT64_MAX;
    wide->last = INT64_MIN;
    if (!wide->source.restart) {
        wide->has_stripe = wide->coming.is_past_end = true;
        wide->stripe_end = INT64_MAX;
        return request_drain(wide, cursor, NULL, false);
    }

    tsdb_status status = extent_find(&query->range, wide->source.buckets, &counts, &extent);
    for (size_t i = 0; status == TSDB_OK && i < counts.count; i++)
        status = group_add(wide, cell_group(&counts.grid, counts.keys[i]), extent.first,
                           bucket_of(wide->source.buckets, (int64_t)result_column(&counts, EXTENT_LATEST)[i]));
    for (unsigned key = 0; status == TSDB_OK && counts.count > 0 && key < wide->key_count; key++) {
        if (wide->keys[key].shown.type != TSDB_TYPE_LABEL)
            status =
                selection_hold_key(&query->snapshot, &query->selection, key, counts.keys, counts.count, counts.grid);
    }
    wide->all_rows = extent.cells;
    wide->coming = (struct stripe){0, UINT64_MAX, counts.count == 0};
    result_free(&counts);
    return status;
}
