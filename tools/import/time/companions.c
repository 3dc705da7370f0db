/* Finds the columns that hold the parts of a time: by their names, or else by their places and ranges. */
#include "tools/import/time/count.h"
#include "tools/import/time/row.h"
#include "tools/import/time/search.h"

/* A measurement seldom stays the same for so many rows. */
#define STEADY_ROWS 10

/* The last hour of a day that is sampled every six. */
#define EVENING_HOUR 18

/* A column under consideration. */
struct companion {
    size_t column;
    struct heading heading;
    bool is_next; /* to the candidate's last column */
    struct sample sample;
    struct profile profile;
};

bool dating_uses(const struct dating *dating, size_t column)
{
    for (size_t i = 0; i < dating->column_count; i++)
        if (dating->columns[i] == column)
            return true;
    return false;
}

static size_t last_column(const struct candidate *candidate)
{
    return candidate->dating.columns[candidate->dating.column_count - 1];
}

static void add(struct candidate *candidate, enum part part, size_t column)
{
    struct dating *dating = &candidate->dating;

    if (dating->column_count == DATING_COLUMNS_MAX)
        return;
    dating->parts[dating->column_count] = (uint8_t)part;
    dating->columns[dating->column_count++] = column;
    if (part_grain(part) != GRAIN_NONE)
        candidate->grain = part_grain(part);
}

static bool fits(const struct search *search, size_t column, enum part part)
{
    struct sample sample;

    sample_take(&sample, search->grid, column);
    return sample_fits(&sample, part);
}

static void examine(const struct search *search, const struct candidate *candidate, size_t column,
                    struct companion *companion)
{
    companion->column = column;
    companion->heading = search->headings[column];
    companion->is_next = candidate->dating.column_count > 0 && column == last_column(candidate) + 1;
    sample_take(&companion->sample, search->grid, column);
    sample_profile(&companion->sample, &companion->profile);
}

static bool is_free(const struct search *search, const struct candidate *candidate, size_t column)
{
    return column < search->grid->width && search_allows(search, column) && !dating_uses(&candidate->dating, column);
}

/* The column that comes next by place alone: the next of --time, or else an unnamed neighbour. */
static size_t next_by_place(const struct search *search, const struct candidate *candidate)
{
    for (size_t i = 0; i < search->listed_count; i++)
        if (!dating_uses(&candidate->dating, search->listed[i]))
            return search->listed[i];

    size_t column = last_column(candidate) + 1;
    return is_free(search, candidate, column) && search->headings[column].is_blank ? column : NO_COLUMN;
}

/* Whether a name belongs with the candidate's, as "start_time" does with "start_date". */
static bool is_kin(const struct search *search, const struct candidate *candidate, struct heading heading)
{
    return heading.stem == 0 || search->listed_count > 0 ||
           heading.stem == search->headings[candidate->dating.columns[0]].stem;
}

/* Near columns come first, those to the right before those to the left, and those in another zone last. */
static size_t distance(const struct search *search, const struct candidate *candidate, size_t column)
{
    size_t last = last_column(candidate), width = search->grid->width;
    struct heading own = search->headings[candidate->dating.columns[0]], other = search->headings[column];
    size_t unlike = (size_t)(((own.traits ^ other.traits) & NAMES_UTC) != 0) + (own.stem != other.stem);

    return unlike * 2 * width + (column > last ? 2 * (column - last) - 1 : 2 * (last - column));
}

static bool is_nearer(const struct search *search, const struct candidate *candidate, size_t column, size_t best)
{
    /* The columns of --time come in the user's order. */
    if (search->listed_count > 0 && best != NO_COLUMN &&
        search->headings[column].traits == search->headings[best].traits)
        return column == next_by_place(search, candidate);
    return best == NO_COLUMN || distance(search, candidate, column) < distance(search, candidate, best);
}

/* ---- Fields by name ---------------------------------------------------------------------------------------------- */

/* "mm" and "m" are the minute after an hour, and otherwise the month. */
static bool names_field(const struct search *search, size_t column, uint32_t field)
{
    struct heading heading = search->headings[column];

    if (!heading_is_field(heading, NAMES_MONTH | NAMES_MINUTE))
        return heading_is_field(heading, field);
    return field ==
           (column > 0 && heading_is_field(search->headings[column - 1], NAMES_HOUR) ? NAMES_MINUTE : NAMES_MONTH);
}

/* A terse name counts only beside the other fields. One that is spelled out but holds something else is an obstacle. */
static bool add_named(const struct search *search, struct candidate *candidate, uint32_t field, enum part part)
{
    size_t best = NO_COLUMN, misfit = NO_COLUMN;

    for (size_t column = 0; column < search->grid->width; column++) {
        struct heading heading = search->headings[column];
        if (!names_field(search, column, field) || !is_free(search, candidate, column) ||
            !is_kin(search, candidate, heading))
            continue;

        bool is_terse = (heading.traits & NAMES_TERSELY) && search->listed_count == 0;
        bool is_beside = dating_uses(&candidate->dating, column - 1) ||
                         (part <= PART_DAY &&
                          (dating_uses(&candidate->dating, column + 1) || dating_uses(&candidate->dating, column + 2)));
        bool is_minimum = field == NAMES_MINUTE && column + 1 < search->grid->width &&
                          name_has_word(search->grid->names[column + 1], "max");
        if ((is_terse && (!is_beside || is_minimum)) || !is_nearer(search, candidate, column, best))
            continue;
        if (fits(search, column, part))
            best = column;
        else if (!is_terse)
            misfit = column;
    }
    if (best != NO_COLUMN) {
        add(candidate, part, best);
    } else if (misfit != NO_COLUMN && part >= PART_MONTH && part <= PART_MINUTE && part != PART_DAY_OF_YEAR) {
        candidate->obstacle = OBSTACLE_COMPANION;
        candidate->culprit = misfit;
    }
    return best != NO_COLUMN;
}

/* ---- Fields by place --------------------------------------------------------------------------------------------- */

/* Whether a column's numbers keep in order among the rows that the candidate does not tell apart. */
static bool orders_ties(const struct candidate *candidate, const struct sample *sample)
{
    struct profile steps = {0};

    for (size_t i = 1; i < sample->count; i++) {
        struct count now, before;
        if (candidate_ties(candidate, sample->rows[i], sample->rows[i - 1]) &&
            count_parse(sample_cell(sample, i), &now) && count_parse(sample_cell(sample, i - 1), &before)) {
            steps.rises += now.size.whole > before.size.whole;
            steps.falls += now.size.whole < before.size.whole;
        }
    }
    return profile_is_monotonic(&steps);
}

/* Without a name, a small number is part of the time only if rows need it to differ, or it is no measurement. After
 * a date in one piece it might number the sensors, unless it reaches the evening. */
static bool is_plainly_time(const struct search *search, const struct candidate *candidate, size_t column)
{
    struct companion next;

    examine(search, candidate, column, &next);
    if (column + 1 == search->grid->width || !sample_mostly(&next.sample, next.profile.places[0]))
        return false;

    bool is_needed = candidate_repeats(search, candidate) && orders_ties(candidate, &next.sample);
    if (candidate->dating.main_count > 0 && candidate->grain == GRAIN_DAY)
        return is_needed && next.profile.most >= EVENING_HOUR && next.profile.least < next.profile.most &&
               (next.profile.least <= 1 || next.profile.padded > 0);
    return is_needed || next.profile.padded > 0 ||
           (next.profile.least == next.profile.most && (next.profile.most == 0 || next.sample.count >= STEADY_ROWS));
}

static bool add_by_place(const struct search *search, struct candidate *candidate, enum part part)
{
    size_t column = next_by_place(search, candidate);

    if (column == NO_COLUMN || !fits(search, column, part) ||
        (search->listed_count == 0 && part >= PART_CLOCK && !is_plainly_time(search, candidate, column)))
        return false;
    add(candidate, part, column);
    return true;
}

static bool add_field(const struct search *search, struct candidate *candidate, uint32_t field, enum part part)
{
    return add_named(search, candidate, field, part) || add_by_place(search, candidate, part);
}

/* ---- Dates ------------------------------------------------------------------------------------------------------- */

static bool holds_years(const struct search *search, size_t column)
{
    struct sample sample;
    size_t years = 0;

    sample_take(&sample, search->grid, column);
    for (size_t i = 0; i < sample.count && 2 * (i - years) <= sample.count; i++) {
        struct slice cell = sample_cell(&sample, i);
        int year = 0;
        years += take_digits(&cell, 4, &year) && cell.length == 0 && year_is_likely(year);
    }
    return sample_mostly(&sample, years);
}

static void add_named_date(const struct search *search, struct candidate *candidate)
{
    if (add_named(search, candidate, NAMES_MONTH, PART_MONTH) && add_named(search, candidate, NAMES_DAY, PART_DAY))
        return;

    struct candidate ordinal = {.culprit = candidate->dating.columns[0]};
    add(&ordinal, PART_YEAR, candidate->dating.columns[0]);
    /* With no month between them, a year's day is counted from its start. */
    if (add_named(search, &ordinal, NAMES_DAY_OF_YEAR, PART_DAY_OF_YEAR) ||
        (candidate->grain == GRAIN_YEAR && !candidate->obstacle &&
         add_named(search, &ordinal, NAMES_DAY, PART_DAY_OF_YEAR) &&
         ordinal.dating.columns[1] == ordinal.dating.columns[0] + 1))
        *candidate = ordinal;
}

/* Measurements may fall in these ranges too, but do not keep in order as dates do. */
static bool runs_in_order(const struct search *search, const struct candidate *candidate)
{
    struct profile steps = {0};
    struct sample sample;
    int64_t last = 0;

    sample_take(&sample, search->grid, candidate->dating.columns[0]);
    for (size_t i = 0; i < sample.count; i++) {
        struct dating_memory memory = {0};
        struct moment moment;
        if (dating_read(&candidate->dating, &memory, sample.rows[i], &moment) != TIME_OK)
            continue;
        steps.rises += steps.numbers > 0 && moment.time > last;
        steps.falls += steps.numbers++ > 0 && moment.time < last;
        last = moment.time;
    }
    return sample_mostly(&sample, steps.numbers) && profile_is_monotonic(&steps);
}

static bool add_placed_date(const struct search *search, struct candidate *candidate)
{
    struct candidate ordinal = *candidate;
    bool is_listed = search->listed_count > 0;

    if (add_by_place(search, candidate, PART_MONTH) &&
        (add_by_place(search, candidate, PART_DAY) || candidate->dating.column_count == search->listed_count) &&
        (is_listed || runs_in_order(search, candidate)))
        return true;
    *candidate = ordinal;
    if (is_listed)
        return add_by_place(search, candidate, PART_DAY_OF_YEAR) || search->listed_count == 1;
    return add_by_place(search, candidate, PART_DAY_OF_YEAR) && add_by_place(search, candidate, PART_HHMM) &&
           runs_in_order(search, candidate);
}

void companions_find_date(const struct search *search, struct candidate *candidate)
{
    *candidate = (struct candidate){0};
    for (size_t column = 0; column < search->grid->width && candidate->grain < GRAIN_DAY; column++) {
        struct heading heading = search->headings[column];
        struct candidate trial = {.culprit = column};
        bool is_listed = search->listed_count > 0 && search->listed[0] == column;

        if (!search_allows(search, column))
            continue;
        if (heading_is_field(heading, NAMES_YEAR) && fits(search, column, PART_YEAR)) {
            add(&trial, PART_YEAR, column);
            add_named_date(search, &trial);
        }
        if (trial.grain <= GRAIN_YEAR && (is_listed || (heading.is_blank && search->listed_count == 0)) &&
            (trial.grain == GRAIN_YEAR || holds_years(search, column))) {
            trial = (struct candidate){.culprit = column};
            add(&trial, PART_YEAR, column);
            if (!add_placed_date(search, &trial))
                continue;
        }
        if (trial.grain == GRAIN_YEAR && !is_listed &&
            (heading.stem != 0 || (heading.traits & NAMES_TERSELY) || !holds_years(search, column)))
            continue;
        if (trial.grain > candidate->grain)
            *candidate = trial;
    }
}

/* ---- Clocks ------------------------------------------------------------------------------------------------------ */

/* 12.30 is half past if it has two places below 60 throughout. If they are only 00, 25 and 50, nothing tells. */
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
    if (minutes == next->profile.numbers)
        return quarters == minutes ? PART_MAIN : PART_CLOCK;
    return next->heading.traits & NAMES_HOUR ? PART_HOUR : PART_MAIN;
}

/* How a column of numbers tells the time of day, or PART_MAIN if that is unclear. */
static enum part read_numeric_clock(const struct search *search, const struct candidate *candidate,
                                    const struct companion *next)
{
    const struct profile *profile = &next->profile;
    uint32_t fields = next->heading.traits & NAMES_FIELD;
    size_t longest = 0;
    int64_t step = heading_step(next->heading);

    for (size_t i = 0; i < next->sample.count; i++) {
        struct slice cell = sample_cell(&next->sample, i);
        struct decimal number;
        size_t length = cell.length;
        if (take_whole(&cell, &number) && length - cell.length > longest && length - cell.length <= strlen("hhmmss"))
            longest = length - cell.length;
    }
    if (step != 0 && step < 3600 * BILLION)
        return PART_MAIN;
    /* Beside dates that differ, a number that varies may be a duration. */
    if (!(fields & NAMES_HOUR) && search->listed_count == 0 && candidate->dating.main_count > 0 &&
        profile->padded == 0 && profile->least != profile->most && !candidate_repeats(search, candidate))
        return PART_MAIN;
    if (longest > strlen("hhmm") || (longest > 2 && (fields & NAMES_SECOND)))
        return PART_HHMMSS;
    if (longest > 2 || (profile->most > 24 && !(fields & NAMES_HOUR)) || fields == (NAMES_HOUR | NAMES_MINUTE))
        return PART_HHMM;
    if (profile->fractional > 0)
        return profile->most == 0 && candidate->dating.numbering == NUMBERS_SERIAL ? PART_DAY_FRACTION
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
    if (sample_mostly(&next->sample, next->profile.numbers) && next->profile.numbers > next->profile.clocks)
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
    bool is_beside = dating_uses(&candidate->dating, column - 1) || dating_uses(&candidate->dating, column + 1);
    bool is_next = column == last_column(candidate) + 1;

    /* A date that never changes may be that of a calibration. */
    if (!is_free(search, candidate, column) ||
        (candidate->is_doubtful && !is_next && heading.stem != search->headings[last_column(candidate)].stem))
        return false;
    if (names_clock(heading))
        return repeats || is_kin(search, candidate, heading) || (is_next && (heading.traits & NAMES_SECONDARY));
    return search->listed_count > 0 || (is_beside && (heading.is_blank || repeats));
}

/* Whether its numbers may be, which takes more than it does for cells with colons. */
static bool numbers_may_be_clock(const struct search *search, const struct candidate *candidate,
                                 const struct companion *next, bool repeats)
{
    uint32_t traits = next->heading.traits;

    if (search->listed_count > 0)
        return true;
    if (next->heading.is_blank && !names_clock(next->heading))
        return next->is_next && is_plainly_time(search, candidate, next->column);
    if (!names_clock(next->heading) || !is_kin(search, candidate, next->heading))
        return false;
    return !(traits & NAMES_TERSELY) || (traits & NAMES_TIME) ||
           (next->is_next && (repeats || candidate->dating.main_count == 0));
}

/* Whether it must be: leaving it out would put a day's rows at one time. */
static bool must_be_clock(const struct search *search, const struct candidate *candidate, const struct companion *next)
{
    uint32_t traits = next->heading.traits;

    return names_clock(next->heading) && is_kin(search, candidate, next->heading) && next->sample.count > 0 &&
           (!(traits & NAMES_TERSELY) || ((traits & NAMES_TIME) && candidate_repeats(search, candidate))) &&
           !sample_mostly(&next->sample, next->profile.dated) && !sample_mostly(&next->sample, next->profile.epochs);
}

static void add_clock(const struct search *search, struct candidate *candidate)
{
    size_t best = NO_COLUMN, misfit = NO_COLUMN;
    enum part best_part = PART_MAIN;
    bool repeats = candidate_repeats(search, candidate);
    struct companion next;

    for (size_t column = 0; column < search->grid->width; column++) {
        if (!may_be_clock(search, candidate, column, repeats) || !is_nearer(search, candidate, column, best))
            continue;
        examine(search, candidate, column, &next);

        enum part part = read_clock(search, candidate, &next, numbers_may_be_clock(search, candidate, &next, repeats));
        if (part != PART_MAIN) {
            best = column;
            best_part = part;
        } else if (must_be_clock(search, candidate, &next)) {
            misfit = column;
        }
    }
    if (best != NO_COLUMN) {
        add(candidate, best_part, best);
        examine(search, candidate, best, &next);
        if (best_part == PART_CLOCK && next.profile.clocks > 0)
            candidate->grain = next.profile.grain;
        candidate->dating.states_zone |= sample_mostly(&next.sample, next.profile.zoned);
        candidate->is_zoned |= candidate->dating.states_zone || (next.heading.traits & NAMES_UTC);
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
    const struct dating *dating = &candidate->dating;

    for (size_t i = 0; i < sizeof kinds / sizeof *kinds && candidate->grain == GRAIN_SECOND; i++) {
        struct candidate trial = *candidate;
        if (add_named(search, &trial, kinds[i].field, kinds[i].part) &&
            (!(search->headings[last_column(&trial)].traits & NAMES_TERSELY) || search->listed_count > 0 ||
             (search->headings[last_column(&trial)].traits & NAMES_TIME) ||
             (search->headings[last_column(candidate)].traits & NAMES_FIELD) == NAMES_SECOND ||
             candidate_repeats(search, candidate)))
            *candidate = trial;
    }
    if (candidate->grain == GRAIN_SECOND && search->listed_count > dating->column_count &&
        !add_by_place(search, candidate, PART_FRACTION))
        add_by_place(search, candidate, PART_MILLISECONDS);
}

void companions_add_clock(const struct search *search, struct candidate *candidate)
{
    if (candidate->obstacle != OBSTACLE_NONE || (candidate->is_dateless && candidate->dating.anchor == ANCHOR_NONE))
        return;
    for (size_t column = 0; column < search->grid->width && candidate->grain == GRAIN_YEAR; column++)
        if ((search->headings[column].traits & NAMES_WEEK) && is_free(search, candidate, column)) {
            candidate->obstacle = OBSTACLE_WEEK;
            candidate->culprit = column;
        }
    if (candidate->grain == GRAIN_DAY)
        add_clock(search, candidate);
    if (candidate->grain == GRAIN_HOUR && !add_named(search, candidate, NAMES_MINUTE, PART_MINUTE) &&
        candidate->dating.column_count > 1)
        add_by_place(search, candidate, PART_MINUTE);
    if (candidate->grain == GRAIN_MINUTE && (candidate->dating.main_count == 0 || search->listed_count > 0))
        add_field(search, candidate, NAMES_SECOND, PART_SECOND);
    else if (candidate->grain == GRAIN_MINUTE &&
             (candidate->dating.parts[candidate->dating.column_count - 1] == PART_MINUTE ||
              candidate_repeats(search, candidate)))
        add_named(search, candidate, NAMES_SECOND, PART_SECOND);
    add_fraction(search, candidate);
}

/* ---- Marks ------------------------------------------------------------------------------------------------------- */

/* Counts the cells that are zones by their own looks, which -5 and +1.5 are not. */
static size_t count_zones(const struct sample *sample)
{
    size_t count = 0;

    for (size_t i = 0; i < sample->count; i++) {
        struct slice cell = sample_cell(sample, i);
        struct stated_zone zone;
        struct count number;

        if (count_parse(slice_from(cell, cell.bytes[0] == '+'), &number))
            count += cell.length == strlen("+0100") && (cell.bytes[0] == '+' || cell.bytes[1] == '0') &&
                     number.digits == 4 && zone_parse(cell, &zone);
        else
            count += cell.length > 2 && (cell.bytes[cell.length - 1] < 'a' || memchr(cell.bytes, '/', cell.length)) &&
                     zone_take(&cell, &zone) && cell.length == 0;
    }
    return count;
}

/* Without a name that says so, every cell must be a zone: WEST is one, but not beside EAST. */
static bool spells_zones(const struct sample *sample)
{
    return sample->count > 0 && count_zones(sample) == sample->count;
}

bool holds_zone(struct heading heading, const struct sample *sample)
{
    uint32_t traits = heading.traits;
    bool is_offset = traits & NAMES_OFFSET;
    struct count number;

    if (!(traits & NAMES_ZONE) || sample->count == 0)
        return false;
    if (!(traits & (NAMES_UTC | NAMES_TIME_ZONE)) && (is_offset || !(traits & NAMES_TIME)))
        return spells_zones(sample);
    /* "tz" may follow "tx" and "ty". */
    if (heading.stem != 0 || ((traits & NAMES_TERSELY) && !is_offset))
        return sample_mostly(sample, count_zones(sample));
    /* A zone that cannot be read is still one, and its rows ask for --tz. */
    return sample_fits(sample, PART_ZONE) ||
           (!count_parse(sample_cell(sample, 0), &number) && !word_is_in(sample_cell(sample, 0), ZONE_ABSENT_WORDS));
}

/* Under a name such as "shift" or "pollutant", PM is no part of the time. With none, the clock must not pass 12. */
static bool holds_meridiem(const struct search *search, const struct candidate *candidate, size_t column)
{
    struct sample sample;

    sample_take(&sample, search->grid, column);
    if (sample.count == 0 || !sample_fits(&sample, PART_MERIDIEM))
        return false;
    if ((search->headings[column].traits & NAMES_MERIDIEM) ||
        (search->listed_count > 0 && search_allows(search, column)))
        return true;
    if (search->headings[column].stem != 0)
        return false;
    for (size_t i = 0; i < sample.count; i++) {
        struct stamp stamp;
        if (row_stamp(&candidate->dating, sample.rows[i], &stamp) == TIME_OK &&
            (stamp.hour > 12 || stamp.meridiem != 0 || sample_cell(&sample, i).length == 1))
            return false;
    }
    return true;
}

void companions_add_marks(const struct search *search, struct candidate *candidate)
{
    const struct dating *dating = &candidate->dating;
    bool may_take_unlisted = search->listed_count == 0 || !search->options->zone;
    struct sample sample;

    if (dating->column_count == 0 || candidate->obstacle != OBSTACLE_NONE)
        return;
    for (size_t column = 0; column < search->grid->width && candidate->grain > GRAIN_DAY; column++)
        if ((column == last_column(candidate) + 1 || (search->headings[column].traits & NAMES_MERIDIEM) ||
             (search->listed_count > 0 && search_allows(search, column))) &&
            !dating_uses(dating, column) && !dating->states_zone && holds_meridiem(search, candidate, column)) {
            add(candidate, PART_MERIDIEM, column);
            break;
        }
    for (size_t column = 0; column < search->grid->width; column++) {
        struct heading heading = search->headings[column];
        bool is_listed = search->listed_count > 0 && search_allows(search, column);
        bool is_next = heading.is_blank && column == last_column(candidate) + 1;

        if (dating_uses(dating, column) ||
            !(is_listed || (may_take_unlisted && !candidate->is_zoned && (is_next || (heading.traits & NAMES_ZONE)))))
            continue;
        sample_take(&sample, search->grid, column);
        if (is_listed ? sample_fits(&sample, PART_ZONE)
            : is_next ? spells_zones(&sample)
                      : holds_zone(heading, &sample)) {
            add(candidate, PART_ZONE, column);
            candidate->dating.states_zone = true;
            return;
        }
    }
}
