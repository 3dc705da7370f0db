/* Finds the columns that hold a date's time of day, down to the fraction of a second. */
#include "tools/import/formats/time/count.h"
#include "tools/import/infer/time/companions.h"

static bool add_field(const struct search *search, struct candidate *candidate, uint32_t field, enum part part)
{
    return companion_add_named(search, candidate, field, part) || companion_add_by_place(search, candidate, part);
}

/* 12.30 is half past twelve if all cells have two places below 60. If those are only 00, 25 and 50, it is unclear. */
static enum part read_fractional_clock(const struct companion *next)
{
    size_t minutes = 0, quarters = 0;

    for (size_t i = 0; i < next->sample.count; i++) {
        struct count count;
        if (count_parse(sample_cell(&next->sample, i), &count)) {
            minutes += count.places == 2 && count.size.billionths < BILLION / 100 * 60;
            quarters += count.size.billionths % (BILLION / 4) == 0;
        }
    }
    if (minutes == next->kinds.numbers)
        return quarters == minutes ? PART_MAIN : PART_CLOCK;
    return next->heading.traits & NAMES_HOUR ? PART_HOUR : PART_MAIN;
}

/* How a column of numbers tells the time of day, or PART_MAIN if that is unclear. */
static enum part read_numeric_clock(const struct search *search, const struct candidate *candidate,
                                    const struct companion *next)
{
    const struct cell_kinds *kinds = &next->kinds;
    uint32_t fields = next->heading.traits & NAMES_FIELD;
    size_t longest = 0;
    int64_t tick = heading_tick(next->heading);

    for (size_t i = 0; i < next->sample.count; i++) {
        struct slice cell = sample_cell(&next->sample, i);
        struct decimal number;
        size_t length = cell.length;
        if (take_whole(&cell, &number) && length - cell.length > longest && length - cell.length <= strlen("hhmmss"))
            longest = length - cell.length;
    }
    if (tick != 0 && tick < 3600 * BILLION)
        return PART_MAIN;
    /* Beside dates that differ, a number that varies may be a duration. */
    if (!(fields & NAMES_HOUR) && search->listed_count == 0 && candidate->time.main_count > 0 && kinds->padded == 0 &&
        kinds->least != kinds->most && !candidate_repeats(search, candidate))
        return PART_MAIN;
    if (longest > strlen("hhmm") || (longest > 2 && (fields & NAMES_SECOND)))
        return PART_HHMMSS;
    if (longest > 2 || (kinds->most > 24 && !(fields & NAMES_HOUR)) || fields == (NAMES_HOUR | NAMES_MINUTE))
        return PART_HHMM;
    if (kinds->fractional > 0)
        return kinds->most == 0 && candidate->time.number_kind == NUMBERS_SERIAL ? PART_DAY_FRACTION
                                                                                 : read_fractional_clock(next);
    return PART_HOUR;
}

/* The part that a column is, or PART_MAIN if it is none. */
static enum part read_clock(const struct search *search, const struct candidate *candidate,
                            const struct companion *next, bool takes_numbers)
{
    enum part part = PART_CLOCK;

    if (search->grid->rows == 0)
        return heading_is_field(next->heading, NAMES_HOUR) ? PART_HOUR : PART_CLOCK;
    if (sample_mostly(&next->sample, next->kinds.numbers) && next->kinds.numbers > next->kinds.clocks)
        part = takes_numbers ? read_numeric_clock(search, candidate, next) : PART_MAIN;
    return part != PART_MAIN && sample_fits(&next->sample, part) ? part : PART_MAIN;
}

static bool names_clock(struct heading heading)
{
    return !(heading.traits & (NAMES_DATE | NAMES_ZONE | NAMES_ELAPSED | NAMES_EPOCH)) &&
           ((heading.traits & (NAMES_TIME | NAMES_HOUR)) || (heading.stem == 0 && (heading.traits & NAMES_UTC)));
}

/* Whether a column may be the date's clock, by its name or its place. */
static bool may_be_clock(const struct search *search, const struct candidate *candidate, size_t column, bool repeats)
{
    struct heading heading = search->headings[column];
    bool is_beside = time_format_uses(&candidate->time, column - 1) || time_format_uses(&candidate->time, column + 1);
    bool is_next = column == last_column(candidate) + 1;

    /* A date that never changes may be that of a calibration. */
    if (!companion_is_free(search, candidate, column) ||
        (candidate->is_doubtful && !is_next && heading.stem != search->headings[last_column(candidate)].stem))
        return false;
    if (names_clock(heading))
        return repeats || companion_is_kin(search, candidate, heading) ||
               (is_next && (heading.traits & NAMES_SECONDARY));
    return search->listed_count > 0 ||
           (is_beside && !(heading.traits & NAMES_IDENTITY) && (heading.is_blank || repeats));
}

/* Whether a column of numbers may be the date's time of day. That needs more evidence than cells with colons do. */
static bool numbers_may_be_clock(const struct search *search, const struct candidate *candidate,
                                 const struct companion *next, bool repeats)
{
    uint32_t traits = next->heading.traits;

    if (search->listed_count > 0)
        return true;
    if (next->heading.is_blank && !names_clock(next->heading))
        return next->is_next && companion_is_plainly_time(search, candidate, next->column);
    if (!names_clock(next->heading) || !companion_is_kin(search, candidate, next->heading))
        return false;
    return !(traits & NAMES_TERSELY) || (traits & NAMES_TIME) ||
           (next->is_next && (repeats || candidate->time.main_count == 0));
}

/* Whether the column must be the time of day, because without it a day's rows would all have the same time. */
static bool must_be_clock(const struct search *search, const struct candidate *candidate, const struct companion *next)
{
    uint32_t traits = next->heading.traits;

    return names_clock(next->heading) && companion_is_kin(search, candidate, next->heading) && next->sample.count > 0 &&
           (!(traits & NAMES_TERSELY) || ((traits & NAMES_TIME) && candidate_repeats(search, candidate))) &&
           !sample_mostly(&next->sample, next->kinds.dated) && !sample_mostly(&next->sample, next->kinds.epochs);
}

static void add_clock(const struct search *search, struct candidate *candidate)
{
    size_t best = NO_COLUMN, misfit = NO_COLUMN;
    enum part best_part = PART_MAIN;
    bool repeats = candidate_repeats(search, candidate);
    struct companion next;

    for (size_t column = 0; column < search->grid->width; column++) {
        if (!may_be_clock(search, candidate, column, repeats) || !companion_is_nearer(search, candidate, column, best))
            continue;
        companion_examine(search, candidate, column, &next);

        enum part part = read_clock(search, candidate, &next, numbers_may_be_clock(search, candidate, &next, repeats));
        if (part != PART_MAIN) {
            best = column;
            best_part = part;
        } else if (must_be_clock(search, candidate, &next)) {
            misfit = column;
        }
    }
    if (best != NO_COLUMN) {
        companion_add(candidate, best_part, best);
        companion_examine(search, candidate, best, &next);
        if (best_part == PART_CLOCK && next.kinds.clocks > 0)
            candidate->precision = next.kinds.precision;
        candidate->time.states_zone |= sample_mostly(&next.sample, next.kinds.zoned);
        candidate->is_zoned |= candidate->time.states_zone || (next.heading.traits & NAMES_UTC);
        candidate->is_doubtful = false;
    } else if (misfit != NO_COLUMN) {
        candidate->obstacle = OBSTACLE_COMPANION;
        candidate->culprit = misfit;
    }
}

/* "ms" beside a time may be a latency, unless the time is already in pieces or rows need it to differ. */
static void add_fraction(const struct search *search, struct candidate *candidate)
{
    static const struct {
        uint32_t field;
        enum part part;
    } kinds[] = {{NAMES_FRACTION | NAMES_SECOND, PART_FRACTION},
                 {NAMES_FRACTION, PART_FRACTION},
                 {NAMES_MILLI, PART_MILLISECONDS},
                 {NAMES_MICRO, PART_MICROSECONDS},
                 {NAMES_NANO, PART_NANOSECONDS}};
    const struct time_format *format = &candidate->time;

    for (size_t i = 0; i < sizeof kinds / sizeof *kinds && candidate->precision == PRECISION_SECOND; i++) {
        struct candidate trial = *candidate;
        if (companion_add_named(search, &trial, kinds[i].field, kinds[i].part) &&
            (!(search->headings[last_column(&trial)].traits & NAMES_TERSELY) || search->listed_count > 0 ||
             (search->headings[last_column(&trial)].traits & NAMES_TIME) ||
             (search->headings[last_column(candidate)].traits & NAMES_FIELD) == NAMES_SECOND ||
             candidate_repeats(search, candidate)))
            *candidate = trial;
    }
    if (candidate->precision == PRECISION_SECOND && search->listed_count > format->column_count &&
        !companion_add_by_place(search, candidate, PART_FRACTION))
        companion_add_by_place(search, candidate, PART_MILLISECONDS);
}

void companions_add_clock(const struct search *search, struct candidate *candidate)
{
    if (candidate->obstacle != OBSTACLE_NONE || (candidate->is_dateless && candidate->time.anchor == ANCHOR_NONE))
        return;
    for (size_t column = 0; column < search->grid->width && candidate->precision == PRECISION_YEAR; column++)
        if ((search->headings[column].traits & NAMES_WEEK) && companion_is_free(search, candidate, column)) {
            candidate->obstacle = OBSTACLE_WEEK;
            candidate->culprit = column;
        }
    if (candidate->precision == PRECISION_DAY)
        add_clock(search, candidate);
    if (candidate->precision == PRECISION_HOUR && !companion_add_named(search, candidate, NAMES_MINUTE, PART_MINUTE) &&
        candidate->time.column_count > 1)
        companion_add_by_place(search, candidate, PART_MINUTE);
    if (candidate->precision == PRECISION_MINUTE && (candidate->time.main_count == 0 || search->listed_count > 0))
        add_field(search, candidate, NAMES_SECOND, PART_SECOND);
    else if (candidate->precision == PRECISION_MINUTE &&
             (candidate->time.parts[candidate->time.column_count - 1] == PART_MINUTE ||
              candidate_repeats(search, candidate)))
        companion_add_named(search, candidate, NAMES_SECOND, PART_SECOND);
    add_fraction(search, candidate);
}
