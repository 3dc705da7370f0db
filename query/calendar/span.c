/* Reads which buckets a query wants, and lays them on a zone's calendar. */
#include "query/calendar/span.h"

#include <string.h>

#include "codec_gpu/runtime/memory.h"
#include "engine/core/status.h"
#include "query/calendar/zone.h"
#include "query/select/quoted.h"

#define SECOND SECOND_NANOSECONDS
#define DAY DAY_NANOSECONDS

/* 128 MiB. Hours need under a third of it for all times. */
#define TABLE_MAX ((size_t)1 << 24)

/* Nanoseconds, with room for readings and edges beyond the ends of time. */
__extension__ typedef __int128 wide_time;

struct span_table {
    LIST(int64_t) starts;
    LIST(uint16_t) places;
    struct span_table *older;
};

static tsdb_status offset_read(const char *text, struct span *span)
{
    struct length offset;
    tsdb_status status = length_parse(text, "an offset", &offset);

    if (status == TSDB_OK && span->cycle.count > 0)
        status = cycle_check_offset(&span->cycle, offset);
    if (status == TSDB_OK && offset.months != 0 && span->unit != SPAN_MONTHS)
        status = FAIL(TSDB_INVALID, "an offset in months or years needs buckets of months or years");
    span->origin += offset.months;
    span->shift = offset.nanoseconds;
    return status;
}

static tsdb_status calendar_read(const tsdb_grouping *wanted, struct span *span)
{
    struct duration duration = {0};
    tsdb_status status = wanted->cycle ? cycle_parse(wanted->cycle, &span->cycle, &duration)
                                       : bucket_length_parse(wanted->every, &duration);

    if (status != TSDB_OK)
        return status;
    span->unit = duration.unit;
    span->length = duration.length;
    span->origin = duration.origin;
    span->ignores_zone = span->unit == SPAN_NANOSECONDS && DAY % span->length != 0;
    return wanted->offset ? offset_read(wanted->offset, span) : TSDB_OK;
}

static tsdb_status width_read(const tsdb_grouping *wanted, struct span *span)
{
    if (wanted->width <= 0)
        return FAIL(TSDB_INVALID, "buckets with a `width` or an `origin` need a width of at least 1 ns");
    if (wanted->every || wanted->zone)
        return FAIL(TSDB_INVALID, "buckets take `width` and `origin`, or `every` and `zone`, not both");
    span->length = wanted->width;
    span->origin = floor_remainder(wanted->origin, wanted->width);
    span->ignores_zone = true;
    return TSDB_OK;
}

tsdb_status span_read(const tsdb_grouping *wanted, struct span *span)
{
    const char *zone = wanted->zone, *closed = wanted->closed;
    const bool has_width = wanted->width || wanted->origin, has_calendar = wanted->every || wanted->cycle;
    tsdb_status status = TSDB_OK;

    *span = (struct span){.closed_right = closed && strcmp(closed, "right") == 0};
    if (wanted->cycle && (wanted->every || has_width))
        status = FAIL(TSDB_INVALID, "a cycle takes the place of time buckets; leave out their length");
    else if (wanted->offset && !has_calendar)
        status = FAIL(TSDB_INVALID, "an offset moves the buckets of `every` or `cycle`; give one of those");
    else if (has_width || has_calendar)
        status = (has_width ? width_read : calendar_read)(wanted, span);
    if (status == TSDB_OK && closed && !span->closed_right && strcmp(closed, "left") != 0)
        status =
            FAIL(TSDB_INVALID, "a bucket cannot be closed on the \"%.*s\"; use left or right", QUOTED_BYTES, closed);
    if (status == TSDB_OK)
        status = tsdb_zone_open(zone ? zone : "UTC", &span->zone);
    if (status != TSDB_OK || !span_is_set(span))
        span_free(span);
    return status;
}

bool span_is_set(const struct span *span)
{
    return span->length != 0;
}

/* `edge` is where a bucket would start without the shift. */
static struct buckets buckets_fixed(const struct span *span, int64_t width, int64_t edge)
{
    int64_t phase = (int64_t)(((wide_time)edge + span->shift + span->closed_right) % width);

    return (struct buckets){.width = width, .phase = floor_remainder(phase, width), .closed_right = span->closed_right};
}

/* The day or month that begins a bucket which starts before a time, whatever the zone's offset. */
static int64_t unit_before(const struct span *span, int64_t time)
{
    int64_t second = floor_divide(time, SECOND) - floor_divide(span->shift, SECOND) - 1;
    int64_t day = floor_divide(second - OFFSET_LIMIT, DAY_SECONDS);
    int64_t unit = span->unit == SPAN_DAYS ? day : month_of_day(day);

    return unit - floor_remainder(unit - span->origin, span->length);
}

/* The reading of the clocks, in whole seconds, at which a day or a month starts. */
static int64_t unit_reading(const struct span *span, int64_t unit)
{
    return (span->unit == SPAN_DAYS ? unit : month_first_day(unit)) * DAY_SECONDS + floor_divide(span->shift, SECOND);
}

/* Edges must come in order. The table starts anew at each that is not after the first time. */
static tsdb_status table_add(const struct span *span, wide_time edge, int64_t first_time, struct span_table *table)
{
    int64_t start = (int64_t)MAX(edge + span->closed_right, INT64_MIN);

    if (start <= first_time)
        table->starts.count = 0;
    if (table->starts.count == TABLE_MAX)
        return FAIL(TSDB_INVALID,
                    "the zone's clocks shift these buckets, of which there may then be %zu; use longer buckets, a "
                    "shorter time range or a fixed offset",
                    TABLE_MAX);
    return table->starts.count == 0 || start > table->starts.items[table->starts.count - 1]
               ? LIST_PUSH(&table->starts, start)
               : TSDB_OK;
}

static tsdb_status dates_list(const struct span *span, int64_t first_time, int64_t last_time, struct span_table *table)
{
    tsdb_status status = TSDB_OK;

    for (int64_t unit = unit_before(span, first_time); status == TSDB_OK; unit += span->length) {
        wide_time edge = (wide_time)zone_reaches(span->zone, unit_reading(span, unit)) * SECOND +
                         floor_remainder(span->shift, SECOND);
        if (edge + span->closed_right > last_time)
            break;
        status = table_add(span, edge, first_time, table);
    }
    return status;
}

/* The second from which the zone decides the buckets of a time. A part of a day lasts less than twice its length. */
static int64_t second_before(const struct span *span, int64_t time)
{
    if (span->unit != SPAN_NANOSECONDS)
        return unit_reading(span, unit_before(span, time)) - OFFSET_LIMIT;
    return floor_divide(time, SECOND) - 2 * span->length / SECOND - 2;
}

/* The first reading from this one on at which a part of a day starts. */
static wide_time part_from(const struct span *span, wide_time reading)
{
    return reading + (span->length - (reading - span->shift) % span->length) % span->length;
}

/* Lists the instants at which the clocks show the start of a part, or jump over one. Clocks that go back by less
 * than the length make a bucket longer, and do not begin it again. A change by a multiple of the length leaves
 * the parts as they were, as it does where there is no table. */
static tsdb_status day_parts_list(const struct span *span, int64_t first_time, int64_t last_time,
                                  struct span_table *table)
{
    const wide_time end = (wide_time)last_time + 1 - span->closed_right;
    int64_t second = second_before(span, first_time), before = zone_period(span->zone, second).offset * SECOND;
    tsdb_status status = TSDB_OK;

    while (status == TSDB_OK && (wide_time)second * SECOND < end) {
        struct period period = zone_period(span->zone, second);
        wide_time start = (wide_time)second * SECOND, until = MIN((wide_time)period.until * SECOND, end);
        int64_t offset = period.offset * SECOND;
        bool shifts = before - offset < span->length && (before - offset) % span->length != 0;
        wide_time edge = part_from(span, start + (shifts ? before : offset));

        for (edge -= offset; status == TSDB_OK && edge < until; edge += span->length)
            status = table_add(span, MAX(edge, start), first_time, table);
        second = period.until;
        before = offset;
    }
    return status;
}

/* Whether the zone's changes among these times leave all buckets one width. If so, gives an offset that it has. */
static bool width_is_fixed(const struct span *span, int64_t first_time, int64_t last_time, int64_t *offset)
{
    struct period period = zone_period(span->zone, second_before(span, first_time));

    *offset = period.offset * SECOND;
    while (period.until <= floor_divide(last_time, SECOND)) {
        period = zone_period(span->zone, period.until);
        if (span->unit == SPAN_DAYS || (period.offset * SECOND - *offset) % span->length != 0)
            return false;
    }
    return true;
}

/* A bucket's place is that of its start. */
static tsdb_status places_list(const struct span *span, int64_t first_time, int64_t last_time, struct span_table *table,
                               struct buckets *buckets)
{
    const int64_t first = bucket_of(*buckets, first_time);
    const size_t count = buckets_between(*buckets, first_time, last_time) + 1;
    struct period period = {.until = INT64_MIN};

    if (LIST_RESERVE(&table->places, count) != CODEC_OK)
        return TSDB_NO_MEMORY;
    for (size_t i = 0; i < count; i++) {
        wide_time start =
            buckets->starts ? buckets->starts[i] : (wide_time)(first + (int64_t)i) * buckets->width + buckets->phase;
        int64_t edge = (int64_t)MAX(start - span->closed_right, INT64_MIN), second = floor_divide(edge, SECOND);
        if (second >= period.until)
            period = zone_period(span->zone, second);
        int64_t within = floor_divide(floor_remainder(edge, SECOND) - span->shift, SECOND);
        table->places.items[i] = cycle_place(&span->cycle, second + period.offset + within);
    }
    buckets->folding = (struct folding){.places = table->places.items,
                                        .first_bucket = first,
                                        .bucket_count = (uint32_t)count,
                                        .place_count = cycle_places(&span->cycle)};
    return TSDB_OK;
}

tsdb_status span_buckets(struct span *span, int64_t first_time, int64_t last_time, struct buckets *buckets)
{
    int64_t offset = 0, unit = span->unit == SPAN_DAYS ? DAY : 1;
    tsdb_status status = TSDB_OK;

    *buckets = (struct buckets){0};
    if (!span_is_set(span))
        return TSDB_OK;
    struct span_table *table = calloc(1, sizeof *table);
    if (!table)
        return FAIL_NO_MEMORY();
    table->older = span->tables;
    span->tables = table;

    if (span->ignores_zone || (span->unit != SPAN_MONTHS && width_is_fixed(span, first_time, last_time, &offset))) {
        *buckets = buckets_fixed(span, span->length * unit, span->origin * unit - offset);
    } else {
        status = (span->unit == SPAN_NANOSECONDS ? day_parts_list : dates_list)(span, first_time, last_time, table);
        *buckets = (struct buckets){.width = 1,
                                    .starts = table->starts.items,
                                    .count = (uint32_t)table->starts.count,
                                    .closed_right = span->closed_right};
    }
    return status == TSDB_OK && span->cycle.count > 0
               ? places_list(span, first_time, MAX(first_time, last_time), table, buckets)
               : status;
}

void span_free(struct span *span)
{
    while (span->tables) {
        struct span_table *table = span->tables;

        span->tables = table->older;
        free(table->starts.items);
        free(table->places.items);
        free(table);
    }
    tsdb_zone_close(span->zone);
    *span = (struct span){0};
}
