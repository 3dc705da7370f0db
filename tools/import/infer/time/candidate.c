/* Judges whether a column holds a table's time, what its numbers mean, and how it ranks among others. */
#include "tools/import/formats/time/count.h"
#include "tools/import/formats/time/row_time.h"
#include "tools/import/infer/time/search.h"

/* Epoch seconds from 2030 on, which few files hold yet, but which dates written in ten digits look like. */
#define FUTURE_SECONDS 1900000000

/* Before 2001, a number in another unit than its name gives is more likely a counter. */
#define RECENT_SECONDS 1000000000

/* A smaller count from an origin may as well be of days or hours as of seconds. */
#define COUNT_LEAST 10000000

struct trial {
    const struct search *search;
    struct heading heading;
    struct column_sample sample;
    struct cell_kinds kinds;
    bool is_plain; /* named as the time and as nothing else, or chosen by the user */
    bool is_named; /* the column is named as a time of some kind */
};

bool search_allows(const struct search *search, size_t column)
{
    for (size_t i = 0; i < search->listed_count; i++)
        if (search->listed[i] == column)
            return true;
    for (size_t i = 0; i < search->barred_count; i++)
        if (search->barred[i] == column)
            return false;
    return search->listed_count == 0;
}

static bool is_plain_name(struct heading heading)
{
    return heading.stem == 0 && (heading.traits & NAMES_MOMENT) && !(heading.traits & (NAMES_ZONE | NAMES_WEEK));
}

/* Dates are often written with a clock at midnight. */
static enum precision true_precision(const struct cell_kinds *kinds)
{
    return 2 * kinds->timed >= kinds->dated + kinds->compact || kinds->precision < PRECISION_DAY ? kinds->precision
                                                                                                 : PRECISION_DAY;
}

static void obstruct(struct candidate *candidate, enum obstacle obstacle)
{
    candidate->obstacle = obstacle;
    candidate->precision = PRECISION_SECOND;
}

static void count_in(struct candidate *candidate, const struct trial *trial, enum number_kind number_kind, int64_t tick)
{
    candidate->time.number_kind = number_kind;
    candidate->time.tick = tick;
    candidate->precision = tick < UNIT_S || trial->kinds.fractional > 0 ? PRECISION_FRACTION : PRECISION_SECOND;
    candidate->is_zoned = candidate->time.is_counted = true;
    candidate->is_dateless = number_kind == NUMBERS_ELAPSED;
}

/* Whether ten digits spell a year of two digits, a month, a day, an hour and a minute in most cells. */
static bool spells_short_stamp(const struct column_sample *sample)
{
    size_t count = 0;

    for (size_t i = 0; i < sample->count; i++) {
        struct slice cell = sample_cell(sample, i);
        struct stamp stamp = {.orders = ORDER_YMD, .has_short_year = true};
        count += take_digits(&cell, 2, &stamp.fields[0]) && take_digits(&cell, 2, &stamp.fields[1]) &&
                 take_digits(&cell, 2, &stamp.fields[2]) && take_digits(&cell, 2, &stamp.hour) &&
                 take_digits(&cell, 2, &stamp.minute) && cell.length == 0 && stamp_is_valid(&stamp);
    }
    return sample_mostly(sample, count);
}

/* Real epoch seconds soon stop looking like dates, so numbers that stay valid dates across days are dates. */
static bool judge_compact(const struct trial *trial, struct candidate *candidate)
{
    const struct cell_kinds *kinds = &trial->kinds;
    const uint64_t hours_field = 100;
    bool is_epoch_too = sample_mostly(&trial->sample, kinds->epochs);

    if (is_epoch_too && ((trial->heading.traits & NAMES_EPOCH) || heading_tick(trial->heading) == kinds->unit))
        return false;
    if (!sample_mostly(&trial->sample, kinds->compact)) {
        if (!is_epoch_too || kinds->middle < FUTURE_SECONDS || !spells_short_stamp(&trial->sample))
            return false;
        obstruct(candidate, OBSTACLE_COMPACT);
    } else if (is_epoch_too && !(trial->heading.traits & NAMES_DATE) &&
               (kinds->least / hours_field == kinds->most / hours_field || 4 * kinds->compact < 3 * kinds->numbers ||
                kinds->timed == 0)) {
        obstruct(candidate, OBSTACLE_COMPACT);
    } else {
        candidate->time.number_kind = NUMBERS_COMPACT;
        candidate->precision = true_precision(kinds);
    }
    return true;
}

static bool judge_epoch(const struct trial *trial, struct candidate *candidate)
{
    const struct cell_kinds *kinds = &trial->kinds;
    int64_t hinted = heading_tick(trial->heading);

    if (!sample_mostly(&trial->sample, kinds->epochs))
        return false;
    if ((hinted != 0 && hinted != kinds->unit) || (trial->heading.traits & NAMES_ELAPSED))
        if (kinds->middle / (uint64_t)(UNIT_S / kinds->unit) < RECENT_SECONDS ||
            (hinted != kinds->unit && !trial->is_plain))
            return false;
    count_in(candidate, trial, NUMBERS_GUESSED, kinds->unit);
    if (kinds->rounded == kinds->numbers && kinds->equals > 0)
        obstruct(candidate, OBSTACLE_ROUNDED);
    return true;
}

/* Seconds of the day and milliseconds since a start pass through the same range, but seldom stay within it. */
static bool judge_serial(const struct trial *trial, struct candidate *candidate)
{
    const struct cell_kinds *kinds = &trial->kinds;
    bool is_date = trial->heading.traits & NAMES_DATE;
    int64_t hinted = heading_tick(trial->heading);

    if (!(trial->is_plain || is_date) || !sample_mostly(&trial->sample, kinds->serial) ||
        (trial->heading.traits & (NAMES_ELAPSED | NAMES_EPOCH | NAMES_DAY_OF_YEAR)) ||
        (hinted != 0 && hinted != DAY_NANOSECONDS))
        return false;
    candidate->time.number_kind = NUMBERS_SERIAL;
    candidate->precision = kinds->fractional > 0 ? PRECISION_SECOND : PRECISION_DAY;
    if (!is_date && (kinds->fractional == 0 || trial->search->options->at ||
                     (kinds->serial < kinds->numbers && kinds->serial + 1 < trial->sample.count) ||
                     (kinds->serial == kinds->numbers && kinds->most - kinds->least > trial->sample.grid->rows)))
        obstruct(candidate, OBSTACLE_SERIAL);
    return true;
}

/* Numbers that are no date by themselves, in a column that is named as time. */
static void judge_elapsed(const struct trial *trial, struct candidate *candidate)
{
    const struct import_options *options = trial->search->options;
    int64_t tick = options->time_unit ? options->time_unit : heading_tick(trial->heading);
    bool is_count = trial->heading.stem == 0 && numbers_are_monotonic(&trial->kinds) && trial->kinds.rises > 0;

    if (!trial->is_plain && !is_count && !(candidate->culprit == 0 && trial->is_named))
        return;
    if (options->at && tick != 0) {
        count_in(candidate, trial, NUMBERS_ELAPSED, tick);
        candidate->time.origin = *options->at;
    } else if (options->time_unit || (tick != 0 && (trial->heading.traits & NAMES_EPOCH))) {
        count_in(candidate, trial, NUMBERS_EPOCH, tick);
    } else {
        obstruct(candidate, OBSTACLE_UNIT);
    }
    candidate->is_dateless = true;
}

/* Numbers that count from the origin of --time-origin, or from one that their heading gives. */
static bool judge_origin(const struct trial *trial, struct candidate *candidate)
{
    const struct import_options *options = trial->search->options;
    const struct grid *grid = trial->sample.grid;
    size_t column = trial->sample.column;
    int64_t origin = 0, tick = options->time_unit ? options->time_unit : heading_tick(trial->heading);

    if (options->origin && (trial->is_plain || trial->is_named || column == 0))
        origin = *options->origin;
    else if (!origin_in_text(grid->names[column], &origin) && !origin_in_text(grid->units[column], &origin))
        return false;
    for (int64_t unit = UNIT_S; tick == 0 && unit > 0 && trial->kinds.middle >= COUNT_LEAST; unit /= 1000)
        if (origin + (wide_time)trial->kinds.middle * unit < (wide_time)PLAUSIBLE_TO_SECONDS * BILLION)
            tick = unit;
    count_in(candidate, trial, NUMBERS_ELAPSED, tick);
    candidate->time.origin = origin;
    candidate->time.has_epoch = true;
    candidate->is_dateless = false;
    if (tick == 0)
        obstruct(candidate, OBSTACLE_TICK);
    return true;
}

static void judge_numbers(const struct trial *trial, struct candidate *candidate)
{
    const struct cell_kinds *kinds = &trial->kinds;
    enum time_unit given = trial->search->options->time_unit;
    bool is_steady = numbers_are_monotonic(kinds), moves = kinds->rises + kinds->falls > 0;
    bool is_epoch = sample_mostly(&trial->sample, kinds->epochs);
    bool is_first = candidate->culprit == 0 && (moves || kinds->numbers == 1);

    if (judge_origin(trial, candidate))
        return;
    if (!trial->is_plain && !(is_steady && (trial->is_named || trial->heading.is_blank || is_first)))
        return;
    candidate->is_doubtful |= !trial->is_plain && !trial->is_named && !moves && kinds->numbers > 1;
    if (given && is_epoch && (given == kinds->unit || !trial->search->options->at))
        count_in(candidate, trial, NUMBERS_EPOCH, given);
    else if (!((!given || !trial->is_plain) && judge_compact(trial, candidate)) &&
             !(!given && (judge_epoch(trial, candidate) || judge_serial(trial, candidate))) &&
             (trial->is_plain || trial->is_named || (given && candidate->culprit == 0 && trial->heading.is_blank)))
        judge_elapsed(trial, candidate);
}

static void judge_clock(const struct trial *trial, struct candidate *candidate)
{
    candidate->is_dateless = true;
    candidate->precision = trial->kinds.clocks > 0 ? trial->kinds.precision : PRECISION_SECOND;
    candidate->time.anchor = trial->heading.traits & NAMES_ELAPSED ? ANCHOR_ORIGIN : ANCHOR_DAY;
    if (!trial->search->options->at)
        obstruct(candidate, OBSTACLE_DATE);
}

static void judge_dates(const struct trial *trial, struct candidate *candidate)
{
    const struct cell_kinds *kinds = &trial->kinds;

    candidate->precision = true_precision(kinds);
    if (kinds->at_signs > 0)
        candidate->precision = PRECISION_FRACTION;
    candidate->is_zoned = sample_mostly(&trial->sample, kinds->zoned + kinds->at_signs);
    /* An unnamed column may only look like a date, as the firmware version 10.11.12 does. */
    candidate->is_doubtful |= !trial->is_named && !trial->is_plain && !trial->heading.is_blank &&
                              candidate->culprit > 0 && kinds->brief > 0 && kinds->timed == 0;
    if (kinds->epochs > 0 && !candidate->time.tick) {
        candidate->time.number_kind = NUMBERS_GUESSED;
        candidate->time.tick = kinds->unit;
    }
    if (kinds->spans == kinds->dated && kinds->equals + 1 < kinds->dated)
        obstruct(candidate, OBSTACLE_SPAN);
}

static void judge_cells(const struct trial *trial, struct candidate *candidate)
{
    const struct cell_kinds *kinds = &trial->kinds;
    const struct column_sample *sample = &trial->sample;
    size_t dated = kinds->dated + kinds->at_signs;
    bool expects_clock = (trial->heading.traits & (NAMES_TIME | NAMES_DATE)) == NAMES_TIME;

    if ((sample_mostly(sample, kinds->dotted) && (kinds->dotted > dated || (expects_clock && kinds->timed == 0))) ||
        (sample_mostly(sample, kinds->clocks) && kinds->clocks > dated))
        judge_clock(trial, candidate);
    else if (dated > 0 && dated >= kinds->epochs && sample_mostly(sample, dated + kinds->epochs))
        judge_dates(trial, candidate);
    else if (kinds->numbers > 0 && sample_mostly(sample, kinds->numbers + dated))
        judge_numbers(trial, candidate);
    else if (trial->is_plain && dated > 1 && !candidate->is_scarce) {
        /* The other cells make bad rows. */
        judge_dates(trial, candidate);
        candidate->is_scarce = true;
    } else if (trial->is_plain && sample->count > 0)
        obstruct(candidate, OBSTACLE_SPELLING);
}

static void start(const struct search *search, const size_t *columns, size_t count, struct candidate *candidate)
{
    *candidate = (struct candidate){.culprit = columns[0]};
    candidate->time.column_count = candidate->time.main_count = count;
    candidate->time.pattern = search->options->time_format;
    candidate->time.tick = search->options->time_unit;
    memcpy(candidate->time.columns, columns, count * sizeof *columns);
}

void candidate_judge(const struct search *search, size_t column, struct candidate *candidate)
{
    struct trial trial;
    struct heading heading = search->headings[column];
    bool is_unit = heading.stem == 0 && heading_tick(heading) != 0 && heading_tick(heading) <= UNIT_S;

    trial.search = search;
    trial.heading = heading;
    trial.is_plain = is_plain_name(heading) || search->listed_count > 0;
    trial.is_named = !(heading.traits & (NAMES_ZONE | NAMES_IDENTITY)) &&
                     (is_unit || (heading.traits & (NAMES_MOMENT | NAMES_ELAPSED | NAMES_SECONDARY)) ||
                      (heading.stem == 0 && (heading.traits & NAMES_PERHAPS)) ||
                      (heading.stem == 0 && heading_is_field(heading, NAMES_DAY)));
    candidate->precision = PRECISION_NONE;
    if (!search_allows(search, column) ||
        ((heading.traits & NAMES_IDENTITY) && !(heading.traits & NAMES_MOMENT) && !trial.is_plain && column > 0))
        return;
    sample_take(&trial.sample, search->grid, column);
    if (!trial.is_plain && !trial.is_named &&
        !sample_may_be_time(&trial.sample, (heading.is_blank || column == 0) && !(heading.traits & NAMES_IDENTITY)))
        return;
    start(search, &column, 1, candidate);
    if (search->grid->rows == 0) {
        if (trial.is_plain || (heading.traits & NAMES_MOMENT))
            candidate->precision = (heading.traits & NAMES_MOMENT) == NAMES_DATE ? PRECISION_DAY : PRECISION_SECOND;
        candidate->is_dateless = (heading.traits & NAMES_MOMENT) == NAMES_TIME;
        return;
    }
    sample_kinds(&trial.sample, &trial.kinds);
    candidate->is_scarce = trial.sample.passed > trial.sample.count;
    candidate->is_doubtful =
        !trial.is_plain && !heading.is_blank && trial.sample.count > 1 && trial.kinds.equals + 1 == trial.sample.count;
    judge_cells(&trial, candidate);
    candidate->time.states_zone = candidate->is_zoned;
    candidate->is_zoned |= (heading.traits & NAMES_UTC) != 0;
}

bool candidate_join(const struct search *search, const size_t *columns, size_t count, struct candidate *candidate)
{
    struct column_sample sample;
    size_t good = 0, bad = 0, dated = 0, zoned = 0;

    start(search, columns, count, candidate);
    sample_take(&sample, search->grid, columns[0]);
    for (size_t i = 0; i < sample.count && 2 * bad <= sample.count; i++) {
        struct stamp stamp;
        enum time_reading reading = row_main_stamp(&candidate->time, sample.rows[i], &stamp);
        bool is_dated = reading == TIME_OK && (stamp.orders != 0 || stamp.is_instant);

        if (reading != TIME_OK || !stamp_is_valid(&stamp) || (!is_dated && !candidate->time.pattern)) {
            bad++;
            continue;
        }
        good++;
        dated += is_dated;
        zoned += stamp.is_instant || stamp.zone.kind != ZONE_UNSTATED;
        candidate->precision = stamp.precision > candidate->precision ? stamp.precision : candidate->precision;
    }
    candidate->is_scarce = sample.passed > sample.count;
    candidate->is_zoned = candidate->time.states_zone = sample_mostly(&sample, zoned);
    if (search->grid->rows == 0)
        candidate->precision = PRECISION_FRACTION;
    else if (!sample_mostly(&sample, good))
        candidate->precision = PRECISION_NONE;
    else if (dated == 0) {
        candidate->is_dateless = true;
        candidate->time.anchor = ANCHOR_DAY;
        candidate->obstacle = search->options->at ? OBSTACLE_NONE : OBSTACLE_DATE;
    }
    return candidate->precision != PRECISION_NONE;
}

bool candidate_ties(const struct candidate *candidate, const struct slice *row, const struct slice *other)
{
    for (size_t i = 0; i < candidate->time.column_count; i++)
        if (!slices_are_equal(row[candidate->time.columns[i]], other[candidate->time.columns[i]]))
            return false;
    return true;
}

bool candidate_repeats(const struct search *search, const struct candidate *candidate)
{
    struct column_sample sample;
    size_t repeats = 0;

    sample_take(&sample, search->grid, candidate->time.columns[0]);
    for (size_t i = 1; i < sample.count; i++)
        repeats += candidate_ties(candidate, sample.rows[i], sample.rows[i - 1]);
    return repeats > 0 && 4 * repeats + 1 >= sample.count;
}

/* How well the name says that this is the time of the sample. */
static unsigned rank_name(struct heading heading, size_t column)
{
    if (heading.traits & NAMES_SECONDARY)
        return heading.traits & NAMES_END ? 1 : 2;
    if (heading.stem == 0 || (heading.traits & NAMES_MOMENT))
        return 3;
    return column == 0 ? 2 : 0;
}

/* In JSON, a time that lies in an object within an object dates only that part, as a gateway's counter does. */
static bool is_deep(const struct grid *grid, size_t column)
{
    size_t dots = 0;

    for (size_t i = 0; grid->is_sparse && i < grid->names[column].length; i++)
        dots += grid->names[column].bytes[i] == '.';
    return dots > 1;
}

unsigned candidate_rank(const struct search *search, const struct candidate *candidate)
{
    if (candidate->precision == PRECISION_NONE)
        return 0;

    size_t column = candidate->time.columns[0];
    struct heading heading = search->headings[column];
    bool is_plain = heading.stem == 0;
    bool is_whole = !candidate->is_dateless && candidate->obstacle != OBSTACLE_SPELLING &&
                    candidate->obstacle != OBSTACLE_SERIAL && candidate->precision > PRECISION_YEAR;
    const unsigned merits[] = {is_whole ? (candidate->is_doubtful ? 2 : 4) : (is_plain && !heading.is_blank ? 3 : 1),
                               !candidate->is_scarce,
                               !is_deep(search->grid, column),
                               rank_name(heading, column),
                               candidate->precision > PRECISION_DAY || !candidate_repeats(search, candidate),
                               is_plain,
                               is_whole || (heading.traits & NAMES_MOMENT),
                               candidate->precision > PRECISION_DAY,
                               candidate->is_zoned,
                               candidate->precision};
    unsigned rank = 0;

    /* Each merit has three bits, and counts only where those before it tie. */
    for (size_t i = 0; i < sizeof merits / sizeof *merits; i++)
        rank = rank << 3 | merits[i];
    return rank;
}
