/* Samples a column and counts the kinds of its cells. */
#include "tools/import/infer/time/column_sample.h"

#include "tools/import/formats/time/count.h"
#include "tools/import/formats/time/spelling.h"

/* Spreadsheet days from 1954 to 2050. Later ones would take in today's modified Julian days. */
#define SERIAL_LIKELY_FROM 20000
#define SERIAL_LIKELY_TO 55153

/* The length of 20210605, the shortest number that is a time without its column's name saying so. */
#define COMPACT_DIGITS 8

void sample_take(struct column_sample *sample, const struct grid *grid, size_t column)
{
    sample->grid = grid;
    sample->column = column;
    sample->count = sample->passed = 0;
    for (size_t run = 0, row = 0; run < SAMPLE_RUNS; run++) {
        size_t end = grid->rows * (run + 1) / SAMPLE_RUNS, full = sample->count + SAMPLE_RUN_ROWS;
        for (; row < end && sample->count < full; row++)
            if (grid_row(grid, row)[column].length > 0)
                sample->rows[sample->count++] = grid_row(grid, row);
            else
                sample->passed++;
        row = end;
    }
}

bool sample_fits(const struct column_sample *sample, enum part part)
{
    size_t good = 0, bad = 0;

    for (size_t i = 0; i < sample->count && !sample_mostly(sample, good) && 2 * bad <= sample->count; i++) {
        /* A leap year has every day of the year. */
        struct stamp stamp = {.fields = {2000, 1, 1}};
        enum time_reading reading = part_apply(part, sample_cell(sample, i), &stamp);
        *(reading == TIME_OK || reading == TIME_TOO_FINE ? &good : &bad) += 1;
    }
    return sample->grid->rows == 0 || sample_mostly(sample, good);
}

bool sample_may_be_time(const struct column_sample *sample, bool wants_numbers)
{
    /* An odd stride falls on a different row of each run. */
    size_t stride = sample->count / SAMPLE_RUNS | 1;

    for (size_t i = 0; i < sample->count; i += stride) {
        struct slice cell = sample_cell(sample, i);
        struct count count;
        struct stamp stamp;

        if (count_parse(cell, &count)
                ? wants_numbers && count.digits >= COMPACT_DIGITS
                : count_parse_marked(cell, &count, &(int64_t){0}) || stamp_parse_clock(cell, &stamp) != TIME_MALFORMED)
            return true;
    }
    return false;
}

/* Whether what passes for an offset to the west is rather the end of an interval of an hour or less. */
static bool may_be_span(const struct stamp *stamp)
{
    int length = -stamp->zone.east - stamp->hour * 3600 - stamp->minute * 60;

    return stamp->zone.kind == ZONE_OFFSET && stamp->zone.east < 0 && stamp->precision == PRECISION_MINUTE &&
           length > 0 && length <= 3600;
}

static void add_stamp(struct cell_kinds *kinds, const struct stamp *stamp)
{
    kinds->timed += !stamp_is_midnight(stamp);
    kinds->zoned += stamp->zone.kind != ZONE_UNSTATED;
    kinds->brief += stamp->has_short_year;
    kinds->spans += may_be_span(stamp);
    kinds->precision = stamp->precision > kinds->precision ? stamp->precision : kinds->precision;
}

static void add_text(struct cell_kinds *kinds, struct slice cell)
{
    struct stamp stamp;
    struct count count;
    enum time_reading reading = stamp_parse(cell, &stamp);

    if (spells_time(reading, &stamp)) {
        *(stamp.orders != 0 ? &kinds->dated : &kinds->clocks) += 1;
        add_stamp(kinds, &stamp);
        if (stamp.orders == 0 || !stamp.has_short_year)
            return;
    }
    if (count_parse_marked(cell, &count, &(int64_t){0}))
        kinds->at_signs++;
    else
        kinds->dotted += memchr(cell.bytes, '.', cell.length) && stamp_parse_clock(cell, &stamp) == TIME_OK &&
                         stamp.orders == 0 && stamp_is_valid(&stamp);
}

static void add_number(struct cell_kinds *kinds, struct slice cell, const struct count *count)
{
    struct stamp stamp;

    kinds->fractional += !count_is_whole(count);
    kinds->padded += count->digits > 1 && cell.bytes[0] == '0';
    kinds->bare += count->places == 0;
    kinds->rounded +=
        count->has_exponent && cell.length <= strlen("1.62289E+12") && memchr(cell.bytes, 'E', cell.length);
    if (count->is_negative)
        return;
    kinds->serial += count->size.whole >= SERIAL_LIKELY_FROM && count->size.whole <= SERIAL_LIKELY_TO;
    if (count->digits >= COMPACT_DIGITS && !count->has_exponent && stamp_parse(cell, &stamp) == TIME_OK &&
        stamp.orders != 0 && stamp_is_valid(&stamp)) {
        kinds->compact++;
        add_stamp(kinds, &stamp);
    }
}

static int compare_counts(const struct count *one, const struct count *other)
{
    wide_time first = (wide_time)one->size.whole * BILLION + one->size.billionths;
    wide_time second = (wide_time)other->size.whole * BILLION + other->size.billionths;
    wide_time difference = (one->is_negative ? -first : first) - (other->is_negative ? -second : second);

    return (difference > 0) - (difference < 0);
}

static void insert_sorted(uint64_t *sorted, size_t count, uint64_t value)
{
    for (; count > 0 && sorted[count - 1] > value; count--)
        sorted[count] = sorted[count - 1];
    sorted[count] = value;
}

/* The commonest unit has a run in the sorted numbers. */
static void summarise_numbers(struct cell_kinds *kinds, const uint64_t *sorted)
{
    enum time_unit last = UNIT_NONE;
    size_t run = 0;

    for (size_t i = 0; i < kinds->numbers; i++) {
        enum time_unit unit = time_plausible_unit(sorted[i]);
        run = unit == last ? run + 1 : 1;
        last = unit;
        if (unit != UNIT_NONE && run > kinds->epochs) {
            kinds->epochs = run;
            kinds->unit = unit;
        }
    }
    kinds->least = sorted[0];
    kinds->middle = sorted[kinds->numbers / 2];
    kinds->most = sorted[kinds->numbers - 1];
}

void sample_kinds(const struct column_sample *sample, struct cell_kinds *kinds)
{
    uint64_t sorted[SAMPLE_RUNS * SAMPLE_RUN_ROWS] = {0};
    struct count last = {0}, count;

    *kinds = (struct cell_kinds){0};
    for (size_t i = 0; i < sample->count; i++) {
        struct slice cell = sample_cell(sample, i), before = sample_cell(sample, i - (i > 0));

        kinds->equals += i > 0 && slices_are_equal(cell, before);
        if (!count_parse(cell, &count)) {
            add_text(kinds, cell);
            continue;
        }
        add_number(kinds, cell, &count);
        kinds->rises += kinds->numbers > 0 && compare_counts(&count, &last) > 0;
        kinds->falls += kinds->numbers > 0 && compare_counts(&count, &last) < 0;
        insert_sorted(sorted, kinds->numbers++, count.is_negative ? 0 : count.size.whole);
        last = count;
    }
    if (kinds->numbers > 0)
        summarise_numbers(kinds, sorted);
}

size_t count_zones(const struct column_sample *sample)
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

bool spells_zones(const struct column_sample *sample)
{
    return sample->count > 0 && count_zones(sample) == sample->count;
}
