/* Compares tombstones with series and boxes, and writes and reads them. docs/format.md specifies the record. */
#include "engine/segment/tombstone.h"

#include <stdlib.h>

/* The numbers in a record for one interval of values. */
#define INTERVAL_NUMBERS 5

/* Counts the listed ids that are below this one. */
static uint64_t listed_below(const struct id_choice *set, uint64_t id)
{
    uint32_t count = 0;

    for (uint32_t left = set->count + 1; left > 1; left -= left / 2)
        count += set->ids[count + left / 2 - 1] < id ? left / 2 : 0;
    return count;
}

/* How many of the ids from first to last are in the set. */
static uint64_t members_among(const struct id_choice *set, uint32_t first, uint32_t last)
{
    uint64_t listed = listed_below(set, (uint64_t)last + 1) - listed_below(set, first);
    return set->negated ? (uint64_t)(last - first) + 1 - listed : listed;
}

struct box tombstone_box(const struct tombstone *tombstone)
{
    const struct id_choice *tags = &tombstone->kinds[TSDB_TAG];
    bool bounded = !tags->negated && tags->count > 0;

    return (struct box){bounded ? series_key(tags->ids[0], 0) : 0,
                        bounded ? series_key(tags->ids[tags->count - 1], UINT32_MAX) : UINT64_MAX,
                        tombstone->first_time, tombstone->last_time};
}

bool tombstone_has_series(const struct tombstone *tombstone, uint64_t series)
{
    return members_among(&tombstone->kinds[TSDB_TAG], series_tag(series), series_tag(series)) &&
           members_among(&tombstone->kinds[TSDB_METRIC], series_metric(series), series_metric(series));
}

/* Whether the tombstone has some, or all, of the tags and of the metrics that a box's series may have. */
static bool series_match(const struct tombstone *tombstone, const struct box *box, bool all)
{
    bool one_tag = series_tag(box->first_series) == series_tag(box->last_series);
    const uint32_t firsts[KINDS] = {series_tag(box->first_series), one_tag ? series_metric(box->first_series) : 0};
    const uint32_t lasts[KINDS] = {series_tag(box->last_series),
                                   one_tag ? series_metric(box->last_series) : UINT32_MAX};

    for (int kind = 0; kind < KINDS; kind++) {
        if (members_among(&tombstone->kinds[kind], firsts[kind], lasts[kind]) <= (all ? lasts[kind] - firsts[kind] : 0))
            return false;
    }
    return true;
}

bool tombstone_touches(const struct tombstone *tombstone, const struct box *box)
{
    return tombstone->first_time <= box->last_time && box->first_time <= tombstone->last_time &&
           series_match(tombstone, box, false);
}

bool tombstone_covers_keys(const struct tombstone *tombstone, const struct box *box)
{
    return tombstone->first_time <= box->first_time && box->last_time <= tombstone->last_time &&
           series_match(tombstone, box, true);
}

bool tombstone_covers(const struct tombstone *tombstone, const struct box *box)
{
    return tombstone->values.count == 0 && tombstone_covers_keys(tombstone, box);
}

bool tombstone_touches_rows(const struct tombstone *tombstone, const struct chunk_summary *summary)
{
    return tombstone_touches(tombstone, &summary->box) && rough_bounds_may_pass(&tombstone->values, summary->values);
}

bool tombstones_meet(const struct tombstone *listed, const struct tombstone *other)
{
    bool meet = listed->first_time <= other->last_time && other->first_time <= listed->last_time;

    for (int kind = 0; meet && kind < KINDS; kind++) {
        const struct id_choice *own = &listed->kinds[kind];
        meet = own->negated;
        for (uint32_t i = 0; !meet && i < own->count; i++)
            meet = members_among(&other->kinds[kind], own->ids[i], own->ids[i]) > 0;
    }
    return meet;
}

size_t tombstone_max_bytes(const struct tombstone *tombstone)
{
    return (2 + KINDS + (size_t)tombstone->kinds[TSDB_TAG].count + tombstone->kinds[TSDB_METRIC].count +
            (size_t)INTERVAL_NUMBERS * tombstone->values.count) *
           VARINT_MAX_BYTES;
}

uint8_t *tombstone_put(uint8_t *out, const struct tombstone *tombstone)
{
    out = varint_put(out, zigzag_encode(tombstone->first_time));
    out = varint_put(out, time_offset(tombstone->first_time, tombstone->last_time));
    for (const struct id_choice *set = tombstone->kinds; set < tombstone->kinds + KINDS; set++) {
        out = varint_put(out, (uint64_t)set->count << 1 | set->negated);
        for (uint32_t i = 0; i < set->count; i++)
            out = varint_put(out, i ? set->ids[i] - set->ids[i - 1] - 1 : set->ids[0]);
    }
    for (uint32_t i = 0; i < tombstone->values.count; i++) {
        const struct value_interval *own = &tombstone->values.intervals[i];
        const uint64_t numbers[INTERVAL_NUMBERS] = {own->negated, double_bits(own->least),
                                                    zigzag_encode(own->least_distance), double_bits(own->most),
                                                    zigzag_encode(own->most_distance)};
        for (int number = 0; number < INTERVAL_NUMBERS; number++)
            out = varint_put(out, numbers[number]);
    }
    return out;
}

static void end_take(struct varint_reader *reader, double *nearest, int16_t *distance)
{
    *nearest = bits_double(varint_get(reader, UINT64_MAX));
    *distance = (int16_t)zigzag_decode(varint_get(reader, may_be_large(*nearest) ? UINT16_MAX : 0));
    reader->invalid |= isnan(*nearest);
}

static void intervals_take(struct varint_reader *reader, struct value_filter *values)
{
    *values = (struct value_filter){0};
    while (reader->at < reader->end && !reader->invalid && values->count < FILTER_INTERVALS) {
        struct value_interval *own = &values->intervals[values->count++];
        own->negated = varint_get(reader, 1);
        end_take(reader, &own->least, &own->least_distance);
        end_take(reader, &own->most, &own->most_distance);
    }
}

struct tombstone *tombstone_take(struct varint_reader *reader)
{
    /* Each id takes a byte at least. */
    struct tombstone *tombstone = malloc(sizeof *tombstone + (size_t)(reader->end - reader->at) * sizeof(uint32_t));

    if (!tombstone)
        return NULL;
    uint32_t *ids = (uint32_t *)(tombstone + 1);
    tombstone->first_time = zigzag_decode(varint_get(reader, UINT64_MAX));
    tombstone->last_time =
        time_at_offset(tombstone->first_time, varint_get(reader, time_offset(tombstone->first_time, INT64_MAX)));
    for (struct id_choice *set = tombstone->kinds; set < tombstone->kinds + KINDS; set++) {
        uint64_t head = varint_get(reader, UINT32_MAX), next = 0;
        *set = (struct id_choice){ids, 0, head & 1};
        for (; set->count < head / 2 && !reader->invalid; set->count++) {
            next += varint_get(reader, INT32_MAX);
            reader->invalid |= next > INT32_MAX;
            if (!reader->invalid)
                *ids++ = (uint32_t)next++;
        }
    }
    intervals_take(reader, &tombstone->values);
    return tombstone;
}
