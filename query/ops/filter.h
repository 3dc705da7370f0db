/* Which points a scan wants, and the group that each series belongs to. For host and device. */
#ifndef QUERY_OPS_FILTER_H
#define QUERY_OPS_FILTER_H

#include "engine/segment/value_filter.h"

/* The selected tags or metrics, and the bit field that each contributes to a group id. That field is its rank under the
 * query's keys, which tags with the same labels may share. If the metric comes between two keys of the tag, the tag has
 * a second field: its major rank, under the keys before the metric. */
struct id_map {
    const uint32_t *ids;    /* ascending; NULL if all below the count are selected */
    const uint32_t *ranks;  /* by place; NULL if the results do not tell the ids apart */
    const uint32_t *majors; /* by place, or NULL */
    uint32_t count;
    uint16_t shift, major_shift;
};

/* A group id is the tag's and the metric's fields side by side, so group ids sort in the order of the result. */
struct filter {
    struct id_map tags, metrics;
    uint64_t first_group, last_group;
    struct box box;
    struct value_filter values; /* which the functions here ignore */
};

CODEC_INLINE uint32_t id_map_at(const struct id_map *map, uint32_t place)
{
    return map->ids ? map->ids[place] : place;
}

/* The place of the first selected id that is at least `id`. */
CODEC_INLINE uint32_t id_map_seek(const struct id_map *map, uint32_t id)
{
    if (map->count == 0 || id <= map->ids[0])
        return 0;
    if (id > map->ids[map->count - 1])
        return map->count;

    /* The ids are distinct, so a list with few gaps leaves few places to search. */
    uint32_t last = map->count - 1;
    uint32_t low = last - MIN(last, map->ids[last] - id), high = MIN(last, id - map->ids[0]);
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (map->ids[middle] < id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

CODEC_INLINE bool id_map_any(const struct id_map *map, uint32_t first, uint32_t last)
{
    if (!map->ids)
        return true;
    uint32_t place = id_map_seek(map, first);
    return place < map->count && map->ids[place] <= last;
}

CODEC_INLINE uint64_t id_map_field(const struct id_map *map, uint32_t place)
{
    return (map->ranks ? (uint64_t)map->ranks[place] << map->shift : 0) |
           (map->majors ? (uint64_t)map->majors[place] << map->major_shift : 0);
}

CODEC_INLINE bool id_map_find(const struct id_map *map, uint32_t id, uint64_t *field)
{
    uint32_t place = map->ids ? id_map_seek(map, id) : id;

    if (place >= map->count || (map->ids && map->ids[place] != id))
        return false;
    *field = id_map_field(map, place);
    return true;
}

/* Tells whether the series is wanted, and if so gives its group id. */
CODEC_INLINE bool filter_group(const struct filter *filter, uint64_t series, uint64_t *group_id)
{
    uint64_t tag_field = 0, metric_field = 0;

    if (series < filter->box.first_series || series > filter->box.last_series ||
        !id_map_find(&filter->tags, series_tag(series), &tag_field) ||
        !id_map_find(&filter->metrics, series_metric(series), &metric_field))
        return false;
    *group_id = tag_field | metric_field;
    return *group_id >= filter->first_group && *group_id <= filter->last_group;
}

CODEC_INLINE bool filter_point(const struct filter *filter, uint64_t series, int64_t time, uint64_t *group_id)
{
    return time >= filter->box.first_time && time <= filter->box.last_time && filter_group(filter, series, group_id);
}

/* False only if the box holds no wanted point. */
CODEC_INLINE bool filter_touches(const struct filter *filter, const struct box *box)
{
    uint32_t first_tag = series_tag(box->first_series), last_tag = series_tag(box->last_series);
    uint64_t group_id;

    if (!box_intersects(&filter->box, box))
        return false;
    if (box->first_series == box->last_series)
        return filter_group(filter, box->first_series, &group_id);
    return id_map_any(&filter->tags, first_tag, last_tag) &&
           (first_tag != last_tag ||
            id_map_any(&filter->metrics, series_metric(box->first_series), series_metric(box->last_series)));
}

/* One bit for each single-series vector of a chunk that is marked for the general path. */
struct overlap_mask {
    uint32_t words[CHUNK_MAX_VECTORS / 32];
};

/* `mask` may be NULL. */
CODEC_INLINE bool mask_has(const struct overlap_mask *mask, uint32_t index)
{
    return mask && mask->words[index / 32] >> index % 32 & 1;
}

/* The fused path takes vectors of one series that are not marked, and the general path all others. */
enum take { TAKE_FUSED, TAKE_GENERAL, TAKE_ALL };

/* Whether a scan must look at the vector at `index` in its chunk. `mask` may be NULL. */
CODEC_INLINE bool filter_takes(const struct filter *filter, enum take take, const struct vector *vector, uint32_t index,
                               const struct overlap_mask *mask)
{
    bool general = vector_is_mixed(vector) || mask_has(mask, index);
    struct box box = vector_box(vector);

    return (take == TAKE_ALL || general == (take == TAKE_GENERAL)) && filter_touches(filter, &box);
}

#endif
