/* Finds a date that has a column for each of its fields. */
#include "tools/import/infer/time/companions.h"
#include "tools/text/scan.h"

static bool holds_years(const struct search *search, size_t column)
{
    struct column_sample sample;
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
    if (companion_add_named(search, candidate, NAMES_MONTH, PART_MONTH) &&
        companion_add_named(search, candidate, NAMES_DAY, PART_DAY))
        return;

    struct candidate ordinal = {.culprit = candidate->time.columns[0]};
    companion_add(&ordinal, PART_YEAR, candidate->time.columns[0]);
    /* With no month between them, a year's day is counted from its start. */
    if (companion_add_named(search, &ordinal, NAMES_DAY_OF_YEAR, PART_DAY_OF_YEAR) ||
        (candidate->precision == PRECISION_YEAR && !candidate->obstacle &&
         companion_add_named(search, &ordinal, NAMES_DAY, PART_DAY_OF_YEAR) &&
         ordinal.time.columns[1] == ordinal.time.columns[0] + 1))
        *candidate = ordinal;
}

/* Measurements may fall in these ranges too, but do not keep in order as dates do. */
static bool runs_in_order(const struct search *search, const struct candidate *candidate)
{
    struct cell_kinds moves = {0};
    struct column_sample sample;
    int64_t last = 0;

    sample_take(&sample, search->grid, candidate->time.columns[0]);
    for (size_t i = 0; i < sample.count; i++) {
        struct time_cache memory = {0};
        struct moment moment;
        if (time_format_read(&candidate->time, &memory, sample.rows[i], &moment) != TIME_OK)
            continue;
        moves.rises += moves.numbers > 0 && moment.time > last;
        moves.falls += moves.numbers++ > 0 && moment.time < last;
        last = moment.time;
    }
    return sample_mostly(&sample, moves.numbers) && numbers_are_monotonic(&moves);
}

/* Whether the column after the year holds the day of the year of the month and the day that follow it. */
static bool has_both_dates(const struct search *search, const struct candidate *candidate)
{
    size_t year = candidate->time.columns[0], agreeing = 0;
    struct column_sample sample;

    sample_take(&sample, search->grid, year);
    for (size_t i = 0; year + 3 < search->grid->width && i < sample.count; i++) {
        const struct slice *cells = sample.rows[i] + year;
        struct stamp ordinal = {0}, date = {0};

        if (part_apply(PART_YEAR, cells[0], &ordinal) != TIME_OK ||
            part_apply(PART_DAY_OF_YEAR, cells[1], &ordinal) != TIME_OK ||
            part_apply(PART_MONTH, cells[2], &date) != TIME_OK || part_apply(PART_DAY, cells[3], &date) != TIME_OK)
            continue;
        if (ordinal.fields[1] != date.fields[1] || ordinal.fields[2] != date.fields[2])
            return false;
        agreeing++;
    }
    return sample_mostly(&sample, agreeing);
}

static bool add_placed_date(const struct search *search, struct candidate *candidate)
{
    struct candidate ordinal = *candidate;
    bool is_listed = search->listed_count > 0;

    if (!is_listed && has_both_dates(search, candidate)) {
        companion_add(candidate, PART_MONTH, candidate->time.columns[0] + 2);
        companion_add(candidate, PART_DAY, candidate->time.columns[0] + 3);
        return true;
    }
    if (companion_add_by_place(search, candidate, PART_MONTH) &&
        (companion_add_by_place(search, candidate, PART_DAY) || candidate->time.column_count == search->listed_count) &&
        (is_listed || runs_in_order(search, candidate)))
        return true;
    *candidate = ordinal;
    if (is_listed)
        return companion_add_by_place(search, candidate, PART_DAY_OF_YEAR) || search->listed_count == 1;
    return companion_add_by_place(search, candidate, PART_DAY_OF_YEAR) &&
           companion_add_by_place(search, candidate, PART_HHMM) && runs_in_order(search, candidate);
}

void companions_find_date(const struct search *search, struct candidate *candidate)
{
    *candidate = (struct candidate){0};
    for (size_t column = 0; column < search->grid->width && candidate->precision < PRECISION_DAY; column++) {
        struct heading heading = search->headings[column];
        struct candidate trial = {.culprit = column};
        bool is_listed = search->listed_count > 0 && search->listed[0] == column;

        if (!search_allows(search, column))
            continue;
        if (heading_is_field(heading, NAMES_YEAR) && companion_fits(search, column, PART_YEAR)) {
            companion_add(&trial, PART_YEAR, column);
            add_named_date(search, &trial);
        }
        if (trial.precision <= PRECISION_YEAR && (is_listed || (heading.is_blank && search->listed_count == 0)) &&
            (trial.precision == PRECISION_YEAR || holds_years(search, column))) {
            trial = (struct candidate){.culprit = column};
            companion_add(&trial, PART_YEAR, column);
            if (!add_placed_date(search, &trial))
                continue;
        }
        if (trial.precision == PRECISION_YEAR && !is_listed &&
            (heading.stem != 0 || (heading.traits & NAMES_TERSELY) || !holds_years(search, column)))
            continue;
        if (trial.precision > candidate->precision)
            *candidate = trial;
    }
}
