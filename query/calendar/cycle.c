/* Parses cycles, and numbers their places. */
#include "query/calendar/cycle.h"

#include <string.h>

#include "codec_gpu/runtime/inline.h"
#include "engine/core/status.h"
#include "query/select/quoted.h"

static const struct {
    const char *name;
    uint16_t first, count; /* of its values */
    struct duration bucket;
    int64_t shortest;
    const char *shortest_name;
} fields[CYCLE_FIELDS] = {
    [CYCLE_HOUR] = {"hour", 0, 24, {SPAN_NANOSECONDS, HOUR_NANOSECONDS, 0}, HOUR_NANOSECONDS, "1h"},
    [CYCLE_WEEKDAY] = {"weekday", 1, WEEK_DAYS, {SPAN_DAYS, 1, 0}, DAY_NANOSECONDS, "1d"},
    [CYCLE_MONTH] = {"month", 1, YEAR_MONTHS, {SPAN_MONTHS, 1, 0}, 28 * DAY_NANOSECONDS, "28d"},
};

static enum cycle_field shortest_field(const struct cycle *cycle)
{
    enum cycle_field shortest = CYCLE_MONTH;

    for (unsigned i = 0; i < cycle->count; i++)
        shortest = MIN(shortest, cycle->fields[i]);
    return shortest;
}

static tsdb_status field_add(struct cycle *cycle, const char *word, size_t length)
{
    enum cycle_field field = CYCLE_HOUR;

    while (field < CYCLE_FIELDS &&
           (strlen(fields[field].name) != length || memcmp(fields[field].name, word, length) != 0))
        field++;
    if (field == CYCLE_FIELDS)
        return FAIL(TSDB_INVALID, "unknown cycle \"%.*s\"; use hour, weekday or month, or several as in month,hour",
                    (int)MIN(length, (size_t)QUOTED_BYTES), word);
    for (unsigned i = 0; i < cycle->count; i++) {
        if (cycle->fields[i] == field)
            return FAIL(TSDB_INVALID, "the cycle %s is listed twice", fields[field].name);
    }
    cycle->fields[cycle->count++] = field;
    return TSDB_OK;
}

tsdb_status cycle_parse(const char *list, struct cycle *cycle, struct duration *bucket)
{
    tsdb_status status = TSDB_OK;

    *cycle = (struct cycle){0};
    do {
        const char *word = list + strspn(list, " ");
        size_t length = strcspn(word, ",");
        list = word + length;
        while (length > 0 && word[length - 1] == ' ')
            length--;
        status = field_add(cycle, word, length);
    } while (status == TSDB_OK && *list++);
    *bucket = fields[shortest_field(cycle)].bucket;
    return status;
}

tsdb_status cycle_check_offset(const struct cycle *cycle, struct length offset)
{
    const enum cycle_field field = shortest_field(cycle);

    if (offset.months != 0 || MAX(offset.nanoseconds, -offset.nanoseconds) >= fields[field].shortest)
        return FAIL(TSDB_INVALID, "an offset moves the start of each %s of this cycle, and must be shorter than %s",
                    fields[field].name, fields[field].shortest_name);
    return TSDB_OK;
}

/* The places from one value of the field before `index` to its next. */
static uint16_t places_from(const struct cycle *cycle, unsigned index)
{
    unsigned places = 1;

    for (; index < cycle->count; index++)
        places *= fields[cycle->fields[index]].count;
    return (uint16_t)places;
}

uint16_t cycle_places(const struct cycle *cycle)
{
    return places_from(cycle, 0);
}

uint16_t cycle_place(const struct cycle *cycle, int64_t reading)
{
    const int64_t day = floor_divide(reading, DAY_SECONDS);
    int64_t place = 0;

    for (unsigned i = 0; i < cycle->count; i++) {
        const enum cycle_field field = cycle->fields[i];
        const int64_t passed = field == CYCLE_HOUR      ? floor_divide(reading, HOUR_SECONDS)
                               : field == CYCLE_WEEKDAY ? day - FIRST_MONDAY
                                                        : month_of_day(day);
        place = place * fields[field].count + floor_remainder(passed, fields[field].count);
    }
    return (uint16_t)place;
}

const char *cycle_name(const struct cycle *cycle, unsigned index)
{
    return fields[cycle->fields[index]].name;
}

int64_t cycle_value(const struct cycle *cycle, unsigned index, uint64_t place)
{
    const enum cycle_field field = cycle->fields[index];

    return fields[field].first + (int64_t)(place / places_from(cycle, index + 1) % fields[field].count);
}
