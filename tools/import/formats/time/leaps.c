/* Tells the steps that a wrong clock, zone or spelling makes from those of gaps and of files that were joined. */
#include "tools/import/formats/time/leaps.h"

#include "tools/import/formats/time/count.h"

#define YEAR_SECONDS (INT64_C(365) * DAY_SECONDS)

/* A clock that is merely corrected goes back less than this. */
#define CORRECTION_SECONDS 300

/* A logger may rest for some years. A gap that is longer than this, and than so many intervals, is an unset clock. */
#define REST_YEARS 5
#define REST_INTERVALS 1000

/* The days from the first Sunday of 1970 back to the first of January. */
#define FIRST_SUNDAY 3

/* Two neighbouring times, in the order in which they should have happened, as seconds on the table's own clock. */
struct step {
    int64_t from, to;
};

static int hour_of(int64_t seconds)
{
    return (int)(floor_remainder(seconds, DAY_SECONDS) / HOUR_SECONDS);
}

static struct date date_of(int64_t seconds)
{
    return date_from_days(floor_divide(seconds, DAY_SECONDS));
}

/* Nearly everywhere, clocks change in the first hours of a Sunday in spring or autumn. */
static bool clocks_may_change(int64_t seconds)
{
    int month = date_of(seconds).month;

    return floor_remainder(floor_divide(seconds, DAY_SECONDS), 7) == FIRST_SUNDAY && hour_of(seconds) <= 4 &&
           (month == 3 || month == 4 || (month >= 9 && month <= 11));
}

/* A program that took 12/01 for December, but could not take 13/01 so, leaves a step from December to January. */
static bool undoes_swap(struct step step)
{
    struct date from = date_of(step.from), swapped = {from.year, from.day, from.month};

    return from.day != from.month && date_exists(swapped) && date_of(step.to).day > YEAR_MONTHS &&
           floor_divide(step.to, DAY_SECONDS) == date_to_days(swapped) + 1;
}

/* Whether the zone is a guess that a change of the clocks would disprove. */
static bool keeps_one_offset(const struct time_format *format)
{
    return !format->states_zone && !format->given_zone && !format->is_counted && format->zone.kind != ZONE_RULES;
}

static const char *cause_of(const struct schema *schema, struct step step)
{
    const struct time_format *format = &schema->time;
    int64_t back = step.from - step.to, interval = schema->interval / BILLION;
    bool skips_hour = format->zone.east != 0 && interval > 0 && interval <= HOUR_SECONDS &&
                      -back == interval + HOUR_SECONDS && hour_of(step.to) >= 2;

    if (keeps_one_offset(format) && ((back >= CORRECTION_SECONDS && back <= HOUR_SECONDS) || skips_hour) &&
        clocks_may_change(step.to))
        return "as clocks do for daylight saving; name the place with --tz, such as --tz America/New_York";
    if (back >= YEAR_SECONDS ||
        (!format->is_daily && -back >= REST_YEARS * YEAR_SECONDS && -back / REST_INTERVALS > interval))
        return "as when a clock is unset, or a date is spelled in another order; correct or remove those rows";
    if (format->is_counted || back <= 0)
        return NULL;
    if (undoes_swap(step))
        return "as when a program has swapped days and months; export the dates again";
    if (back <= DAY_SECONDS / 2 && hour_of(step.from) >= 11 && hour_of(step.from) <= 12 && hour_of(step.to) <= 1)
        return "as a clock of 12 hours does; add AM and PM, or name their column too with --time";
    if (back < DAY_SECONDS && hour_of(step.from) >= 20 && floor_remainder(step.to, DAY_SECONDS) == 0)
        return "as when midnight ends the day that it is dated; write it as 24:00";
    return NULL;
}

uint64_t leap_least(const struct schema *schema)
{
    return (uint64_t)(keeps_one_offset(&schema->time) ? HOUR_SECONDS : REST_YEARS * YEAR_SECONDS) * BILLION;
}

static int64_t clock_seconds_at(const struct time_format *format, int64_t time)
{
    int64_t seconds = floor_divide(time, BILLION);

    return seconds + (format->zone.kind == ZONE_RULES    ? tsdb_zone_offset(format->zone.rules, seconds)
                      : format->zone.kind == ZONE_OFFSET ? format->zone.east
                                                         : 0);
}

bool leap_explain(const struct schema *schema, int64_t previous, int64_t time, struct problem *problem)
{
    int64_t first = clock_seconds_at(&schema->time, previous), second = clock_seconds_at(&schema->time, time);
    const char *cause =
        cause_of(schema, schema->descending ? (struct step){second, first} : (struct step){first, second});
    char from[TIME_TEXT_BYTES], to[TIME_TEXT_BYTES];

    if (!cause)
        return false;
    time_format(previous, UNIT_NONE, from);
    time_format(time, UNIT_NONE, to);
    problem_describe(problem, "the time %s from %s to %s, %s. If the times are right, give --unordered",
                     time < previous ? "runs backwards" : "leaps", from, to, cause);
    return true;
}
