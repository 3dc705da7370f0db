/* Narrows scan ranges, by the segments' indexes alone. */
#include "query/scan/range.h"

/* Narrowing the times to those that are stored keeps the cells' keys short. */
tsdb_status scan_range_of_plan(struct plan *plan, const struct filter *filter, struct scan_range *range)
{
    struct box *box = &range->filter.box;

    *range = (struct scan_range){.plan = plan, .filter = *filter, .take = TAKE_ALL, .progress_share = {0, 1}};
    if (plan->chunks.count == 0) {
        *box = (struct box){0};
        return TSDB_OK;
    }
    box->first_time = MAX(box->first_time, plan->box.first_time);
    box->last_time = MIN(box->last_time, plan->box.last_time);

    tsdb_status status = LIST_RESERVE(&range->places, plan->chunks.count);
    range->places.count = status == TSDB_OK ? plan->chunks.count : 0;
    for (uint32_t place = 0; place < range->places.count; place++)
        range->places.items[place] = place;
    return status;
}

void scan_range_free(struct scan_range *range)
{
    if (range->places.capacity > 0)
        free(range->places.items);
    range->places = (chunk_places){0};
}

struct box scan_range_box(const struct scan_range *range)
{
    struct box box = range->filter.box;

    if (!range->by_series) {
        box.first_series = range->filter.first_group;
        box.last_series = range->filter.last_group;
    }
    return box;
}

/* The places in a map of the selected ids from `first` to `last`, as first and end. */
static struct key_range id_places(const struct id_map *map, uint32_t first, uint32_t last)
{
    if (!map->ids)
        return (struct key_range){first, MIN((uint64_t)last + 1, map->count)};
    return (struct key_range){id_map_seek(map, first), last == UINT32_MAX ? map->count : id_map_seek(map, last + 1)};
}

/* Gives the least and the greatest field of a group id among some metrics. For all metrics, or more than a chunk can
 * list, it gives the widest range without looking. */
static struct key_range metric_fields(const struct id_map *map, uint32_t first, uint32_t last)
{
    struct key_range places = id_places(map, first, last), parts = {UINT64_MAX, 0};

    if (places.first < places.last && !map->ranks)
        return (struct key_range){0, 0};
    if (places.first + CHUNK_MAX_VECTORS < places.last || (first == 0 && last == UINT32_MAX))
        return (struct key_range){0, (uint64_t)(map->count - 1) << map->shift};
    for (uint64_t place = places.first; place < places.last; place++) {
        uint64_t part = id_map_field(map, (uint32_t)place);
        parts = (struct key_range){MIN(parts.first, part), MAX(parts.last, part)};
    }
    return parts;
}

bool chunk_least_group(const struct chunk_summary *summary, const struct filter *filter, uint64_t *group_id)
{
    uint64_t first = MAX(summary->box.first_series, filter->box.first_series);
    uint64_t last = MIN(summary->box.last_series, filter->box.last_series);
    struct key_range places = id_places(&filter->tags, series_tag(first), series_tag(last));
    bool found = false;

    /* Looking at the tags must cost less than looking at the rows would. */
    *group_id = filter->first_group;
    if (first > last || places.first + summary->rows < places.last)
        return first <= last;
    for (uint32_t place = (uint32_t)places.first; place < places.last; place++) {
        uint32_t tag = id_map_at(&filter->tags, place);
        struct key_range parts = metric_fields(&filter->metrics, tag == series_tag(first) ? series_metric(first) : 0,
                                               tag == series_tag(last) ? series_metric(last) : UINT32_MAX);
        uint64_t part = id_map_field(&filter->tags, place), least = MAX(part | parts.first, filter->first_group);
        if (parts.first <= parts.last && least <= MIN(part | parts.last, filter->last_group)) {
            *group_id = found ? MIN(*group_id, least) : least;
            found = true;
        }
    }
    return found;
}

tsdb_status scan_range_within(const struct scan_range *range, struct box partition, const struct key_range *ranges,
                              struct scan_range *part)
{
    struct box whole = scan_range_box(range);
    uint64_t group_id;

    *part = scan_range_borrow(range);
    if (memcmp(&whole, &partition, sizeof whole) == 0)
        return TSDB_OK;
    part->places = (chunk_places){0};
    part->filter.box.first_time = partition.first_time;
    part->filter.box.last_time = partition.last_time;
    *(range->by_series ? &part->filter.box.first_series : &part->filter.first_group) = partition.first_series;
    *(range->by_series ? &part->filter.box.last_series : &part->filter.last_group) = partition.last_series;

    tsdb_status status = LIST_RESERVE(&part->places, range->places.count);
    for (size_t i = 0; status == TSDB_OK && i < range->places.count; i++) {
        const struct chunk_summary *summary = plan_summary(range->plan, range->places.items[i]);
        if (ranges && MAX(ranges[i].first, partition.first_series) > MIN(ranges[i].last, partition.last_series))
            continue;
        if (box_intersects(&summary->box, &part->filter.box) && chunk_least_group(summary, &part->filter, &group_id))
            part->places.items[part->places.count++] = range->places.items[i];
    }
    return status;
}

struct cell_grid scan_range_grid(const struct scan_range *range, struct buckets buckets)
{
    struct box box = scan_range_box(range);
    struct cell_grid grid = {buckets, range->by_series, box.first_series, bucket_of(buckets, box.first_time), 0, 0};

    grid.bucket_bits = bit_length(buckets_between(buckets, box.first_time, box.last_time));
    if (buckets.folding.places && !range->by_series) {
        grid.first_bucket = 0;
        grid.bucket_bits = bit_length(buckets.folding.place_count - 1U);
    }
    grid.bits = grid.bucket_bits + bit_length(box.last_series - box.first_series);
    return grid;
}

struct chunk_totals scan_range_totals(const struct scan_range *range)
{
    struct chunk_totals totals = {0};

    if (range->places.count == range->plan->chunks.count)
        return range->plan->totals;
    for (size_t i = 0; i < range->places.count; i++)
        totals_add(&totals, &range->plan->chunks.items[range->places.items[i]]);
    return totals;
}
