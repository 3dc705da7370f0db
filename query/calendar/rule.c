/* Parses and evaluates a zone's yearly rule, with the extensions of RFC 9636. */
#include "query/calendar/rule.h"

#include <string.h>

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
/* The syntax's own limits. A change may be moved by up to a week from its day. */
#define OFFSET_HOURS_MAX 24
#define CHANGE_HOURS_MAX 167
#define USUAL_CHANGE_SECONDS (2 * HOUR_SECONDS)
/* The 1st of March, where leap days are ignored. */
#define MARCH_FIRST 60
/* A change may spill into a neighbouring year, so the one before or after an instant can belong to the year beyond. */
#define YEARS_AROUND 2

/* Each of these moves `text` past what it reads. */

static bool character_take(const char **text, char wanted)
{
    bool found = **text == wanted;

    *text += found;
    return found;
}

static bool number_take(const char **text, int32_t least, int32_t most, int32_t *number)
{
    const char *start = *text;

    for (*number = 0; **text >= '0' && **text <= '9' && *number <= most; ++*text)
        *number = *number * 10 + (**text - '0');
    return *text > start && *number >= least && *number <= most;
}

static bool abbreviation_take(const char **text)
{
    bool quoted = character_take(text, '<');
    size_t length = strspn(*text, quoted ? LETTERS "0123456789+-" : LETTERS);

    *text += length;
    return length > 0 && (!quoted || character_take(text, '>'));
}

/* [+-]h[:m[:s]] */
static bool duration_take(const char **text, int32_t most_hours, int32_t *duration)
{
    int32_t hours, minutes = 0, seconds = 0;
    bool negative = !character_take(text, '+') && character_take(text, '-');
    bool valid = number_take(text, 0, most_hours, &hours);

    if (valid && character_take(text, ':'))
        valid =
            number_take(text, 0, 59, &minutes) && (!character_take(text, ':') || number_take(text, 0, 59, &seconds));
    *duration = (int32_t)(hours * HOUR_SECONDS + minutes * MINUTE_SECONDS + seconds) * (negative ? -1 : 1);
    return valid;
}

/* POSIX counts westwards. */
static bool offset_take(const char **text, int32_t *offset)
{
    bool valid = duration_take(text, OFFSET_HOURS_MAX, offset);

    *offset = -*offset;
    return valid;
}

static bool change_take(const char **text, struct change *change)
{
    bool valid = character_take(text, ',');

    if (character_take(text, 'M')) {
        change->form = CHANGE_WEEKDAY;
        valid = valid && number_take(text, 1, YEAR_MONTHS, &change->month) && character_take(text, '.') &&
                number_take(text, 1, 5, &change->week) && character_take(text, '.') &&
                number_take(text, 0, WEEK_DAYS - 1, &change->day);
    } else {
        bool from_one = character_take(text, 'J');
        change->form = from_one ? CHANGE_DAY_IGNORING_LEAP : CHANGE_DAY;
        valid = valid && number_take(text, from_one, 365, &change->day);
    }
    change->seconds = USUAL_CHANGE_SECONDS;
    return valid && (!character_take(text, '/') || duration_take(text, CHANGE_HOURS_MAX, &change->seconds));
}

bool rule_parse(const char *text, struct rule *rule)
{
    *rule = (struct rule){0};
    if (!abbreviation_take(&text) || !offset_take(&text, &rule->standard))
        return false;
    rule->daylight = rule->standard;
    if (*text == '\0')
        return true;
    rule->daylight += HOUR_SECONDS;
    return abbreviation_take(&text) && (*text == ',' || offset_take(&text, &rule->daylight)) &&
           change_take(&text, &rule->start) && change_take(&text, &rule->end) && *text == '\0';
}

static int64_t change_day(const struct change *change, int64_t january)
{
    if (change->form == CHANGE_DAY)
        return month_first_day(january) + change->day;
    if (change->form == CHANGE_DAY_IGNORING_LEAP)
        return change->day < MARCH_FIRST ? month_first_day(january) + change->day - 1
                                         : month_first_day(january + 2) + change->day - MARCH_FIRST;

    int64_t month = january + change->month - 1, first = month_first_day(month);
    int64_t day = first + floor_remainder(FIRST_SUNDAY + change->day - first, WEEK_DAYS) +
                  (int64_t)(change->week - 1) * WEEK_DAYS;

    /* The fifth week means the last. */
    return day < month_first_day(month + 1) ? day : day - WEEK_DAYS;
}

struct period rule_period(const struct rule *rule, int64_t seconds)
{
    struct period period = {.offset = rule->standard, .until = INT64_MAX};

    if (rule->daylight == rule->standard)
        return period;

    /* The same instant of the cycle that starts in 1970, where nothing overflows. */
    int64_t now = floor_remainder(seconds, CYCLE_DAYS * DAY_SECONDS), latest = INT64_MIN, next = INT64_MAX;
    int64_t year = month_of_day(now / DAY_SECONDS) / YEAR_MONTHS;

    for (int64_t near = year - YEARS_AROUND; near <= year + YEARS_AROUND; near++) {
        for (int ends = 0; ends <= 1; ends++) {
            const struct change *change = ends ? &rule->end : &rule->start;
            int64_t at = change_day(change, near * YEAR_MONTHS) * DAY_SECONDS + change->seconds -
                         (ends ? rule->daylight : rule->standard);

            /* A tie goes to the later year: that is how a rule spells daylight time all year round. */
            if (at <= now && at >= latest) {
                latest = at;
                period.offset = ends ? rule->standard : rule->daylight;
            }
            if (at > now && at < next)
                next = at;
        }
    }
    if (__builtin_add_overflow(seconds, next - now, &period.until))
        period.until = INT64_MAX;
    return period;
}
