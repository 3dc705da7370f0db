/* Reads the many spellings of a date and a time of day, in one pass over their numbers, words and marks. */
#include "tools/import/formats/time/spelling.h"

#include "tools/import/formats/time/count.h"
#include "tools/import/formats/time/lexicon.h"
#include "tools/import/formats/time/words.h"

/* Longer than a spelling with every word in full and a zone's long name. */
#define SPELLING_BYTES_MAX 128

struct scanner {
    const char *start;
    struct slice rest;
    struct stamp *stamp;
    enum time_reading fault; /* a fault that did not stop the scan */

    size_t field_count;
    size_t digits[3]; /* the digits of each field of the date; 0 for the name of a month */
    char marks[3];    /* the mark before each field; a space if there is none */
    bool has_date, has_clock, has_year_mark, may_start_with_weekday;
    bool wants_clock; /* a time of day is expected, and no date */

    char mark;  /* the first mark since the last number, or 0 */
    bool apart; /* a space or a word has come since the last number */
};

/* ---- Clocks ------------------------------------------------------------------------------------------------------ */

static void scan_fraction(struct scanner *scanner)
{
    enum time_reading reading = stamp_take_fraction(&scanner->rest, scanner->stamp);

    if (reading != TIME_OK)
        scanner->fault = reading;
}

/* After the mark that parts the other fields, one or two digits might as well count frames or milliseconds. */
static void scan_any_fraction(struct scanner *scanner, char mark)
{
    struct slice *rest = &scanner->rest;

    if (take_before_digit(rest, '.') || take_before_digit(rest, ',') ||
        (rest->length > 3 && count_digits(slice_from(*rest, 1)) % 3 == 0 && take_before_digit(rest, mark)))
        scan_fraction(scanner);
}

static bool scan_compact_clock(struct scanner *scanner, size_t digits)
{
    struct stamp *stamp = scanner->stamp;

    take_digits(&scanner->rest, 2, &stamp->hour);
    stamp->precision = PRECISION_HOUR;
    if (take_digits(&scanner->rest, 2, &stamp->minute))
        stamp->precision = PRECISION_MINUTE;
    if (take_digits(&scanner->rest, 2, &stamp->second)) {
        stamp->precision = PRECISION_SECOND;
        if (digits > 6)
            scan_fraction(scanner);
        else
            scan_any_fraction(scanner, '.');
    }
    return digits == 2 || digits == 4 || digits == 6 || digits == 9 || digits == 12;
}

/* Takes the unit after a field, as in 12h30, 12 h 30 or 12時30分. */
static bool take_unit(struct slice *text, enum precision precision)
{
    static const char *const units[][4] = {{"h", "時", "时", "시"}, {"min", "m", "分", "분"}, {"sec", "s", "秒", "초"}};
    struct slice rest = *text;

    take_space(&rest);
    for (size_t i = 0; i < 4; i++)
        if (take_text(&rest, units[precision - PRECISION_HOUR][i])) {
            if (rest.length > 0 && is_ascii_letter(rest.bytes[0]))
                return false;
            take_space(&rest);
            *text = rest;
            return true;
        }
    return false;
}

static void scan_clock_with_units(struct scanner *scanner)
{
    struct stamp *stamp = scanner->stamp;
    struct slice *rest = &scanner->rest;

    if (take_digits_up_to(rest, 2, &stamp->minute) == 0)
        return;
    stamp->precision = PRECISION_MINUTE;
    if (!take_unit(rest, PRECISION_MINUTE) || take_digits_up_to(rest, 2, &stamp->second) == 0)
        return;
    stamp->precision = PRECISION_SECOND;
    scan_any_fraction(scanner, '.');
    take_unit(rest, PRECISION_SECOND);
}

static bool meridiem_follows(struct slice text)
{
    struct slice word;

    take_space(&text);
    /* 2A is a name, and 5 p may be a price. */
    return text.length > 1 && (take_word(&text, &word) & (WORD_AM | WORD_PM));
}

static bool scan_clock(struct scanner *scanner, size_t digits)
{
    struct stamp *stamp = scanner->stamp;
    struct slice *rest = &scanner->rest;

    scanner->has_clock = true;
    if (scanner->has_date && stamp->meridiem == 0 && stamp->zone.kind == ZONE_UNSTATED)
        stamp->clock_start = (uint8_t)(rest->bytes - scanner->start);
    if (digits > 2)
        return scan_compact_clock(scanner, digits);
    take_digits(rest, digits, &stamp->hour);
    stamp->precision = PRECISION_HOUR;

    char mark = (char)(rest->length > 0 ? rest->bytes[0] : '\0');
    if ((mark == ':' || mark == '.' || mark == '-' || mark == '_') && take_before_digit(rest, mark)) {
        size_t minute_digits = take_digits_up_to(rest, 2, &stamp->minute);
        stamp->precision = PRECISION_MINUTE;
        /* 12.5 may be half past, and 1:2 a ratio. */
        if (!take_before_digit(rest, mark))
            return !starts_with_digit(*rest) && (minute_digits == 2 || (mark == ':' && scanner->has_date));
        take_digits_up_to(rest, 2, &stamp->second);
        stamp->precision = PRECISION_SECOND;
        scan_any_fraction(scanner, mark);
    } else if (take_unit(rest, PRECISION_HOUR)) {
        scan_clock_with_units(scanner);
    } else {
        return (digits == 2 && scanner->apart) || meridiem_follows(*rest);
    }
    return !starts_with_digit(*rest);
}

/* ---- Dates ------------------------------------------------------------------------------------------------------- */

static bool add_field(struct scanner *scanner, int value, size_t digits)
{
    size_t at = scanner->field_count;

    if (scanner->has_date || scanner->wants_clock)
        return false;
    scanner->stamp->fields[at] = value;
    scanner->digits[at] = digits;
    scanner->marks[at] = (char)(scanner->mark ? scanner->mark : ' ');
    scanner->has_date = ++scanner->field_count == 3 || (at == 1 && digits == 3);
    return true;
}

static bool scan_compact_date(struct scanner *scanner, size_t digits)
{
    int year = 0, month = 0, day = 0;

    take_digits(&scanner->rest, 4, &year);
    take_digits(&scanner->rest, 2, &month);
    take_digits(&scanner->rest, 2, &day);
    if (!year_is_likely(year) || !add_field(scanner, year, 4) || !add_field(scanner, month, 2) ||
        !add_field(scanner, day, 2))
        return false;
    if (digits == 8)
        return true;
    if (scanner->has_clock)
        return false;
    scanner->has_clock = true;
    return scan_compact_clock(scanner, digits - 8);
}

/* Whether a number that comes before the date is complete is an hour, as in "Jun 5 12:00:00 2021" or "12:00 5/6/21". */
static bool starts_clock(const struct scanner *scanner, size_t digits)
{
    struct slice after = slice_from(scanner->rest, digits);

    if (digits > 2 || (scanner->field_count > 0 && !scanner->apart))
        return false;
    return take_before_digit(&after, ':') || (take(&after, 'h') && count_digits(after) == 2) ||
           (scanner->field_count == 0 && after.length > 0 &&
            (after.bytes[0] == ' ' || is_ascii_letter(after.bytes[0])) && meridiem_follows(after));
}

static bool scan_number(struct scanner *scanner)
{
    size_t digits = count_digits(scanner->rest);
    int value = 0;
    bool fits = false;

    if (!scanner->has_clock && (scanner->has_date || scanner->wants_clock || starts_clock(scanner, digits)))
        fits = scan_clock(scanner, digits);
    else if (digits >= 8 && scanner->field_count == 0)
        fits = scan_compact_date(scanner, digits);
    else
        fits = digits <= 4 && take_digits(&scanner->rest, digits, &value) && add_field(scanner, value, digits);
    scanner->mark = 0;
    scanner->apart = false;
    return fits;
}

/* A year with a month, or with the day of the year. */
static enum time_reading settle_two_fields(struct scanner *scanner)
{
    struct stamp *stamp = scanner->stamp;
    size_t year = scanner->digits[1] == 4, other = !year;
    bool has_slash = scanner->marks[1] == '-' || scanner->marks[1] == '/';

    if (scanner->digits[year] != 4)
        return scanner->digits[0] <= 2 && scanner->digits[1] <= 2 && (scanner->has_clock || stamp->has_month_name)
                   ? TIME_NEEDS_YEAR
                   : TIME_MALFORMED;
    if (scanner->has_date)
        return has_slash && stamp_set_day_of_year(stamp, stamp->fields[0], stamp->fields[1]) ? TIME_OK : TIME_MALFORMED;
    if (scanner->has_clock || scanner->digits[other] > 2 || !year_is_likely(stamp->fields[year]) ||
        !(has_slash || stamp->has_month_name || scanner->has_year_mark))
        return TIME_MALFORMED;
    stamp_set_date(stamp, (struct date){stamp->fields[year], stamp->fields[other], 1});
    stamp->precision = PRECISION_MONTH;
    return TIME_OK;
}

static bool marks_suit_a_date(const struct scanner *scanner)
{
    char first = scanner->marks[1], second = scanner->marks[2];

    if (scanner->stamp->has_month_name || scanner->has_year_mark)
        return true;
    if (scanner->stamp->has_short_year)
        return first == second && (first == '/' || first == '-' || first == '.');
    return (first == second && first != ',') || (first == '/' && second == '-');
}

static enum time_reading settle_three_fields(struct scanner *scanner)
{
    struct stamp *stamp = scanner->stamp;
    const size_t *digits = scanner->digits;
    unsigned orders = 0;

    stamp->has_short_year = digits[0] != 4 && digits[2] != 4;

    size_t year_digits = stamp->has_short_year ? 2 : 4;
    if (digits[0] == year_digits && digits[2] >= 1 && digits[2] <= 2)
        orders |= ORDER_YMD;
    if (digits[2] == year_digits && digits[0] <= 2 && !scanner->has_year_mark)
        orders |= (digits[0] > 0 ? ORDER_DMY : 0) | (digits[1] > 0 ? ORDER_MDY : 0);
    stamp->orders = (uint8_t)orders;
    stamp->is_day_first = digits[1] == 0 || scanner->marks[1] == '.';
    return orders != 0 && digits[1] <= 2 && marks_suit_a_date(scanner) ? TIME_OK : TIME_MALFORMED;
}

/* ---- Words and marks --------------------------------------------------------------------------------------------- */

static bool scan_month(struct scanner *scanner, unsigned kind)
{
    if (scanner->stamp->has_month_name) {
        if (!scanner->may_start_with_weekday || scanner->has_date)
            return false;
        scanner->field_count--;
        scanner->stamp->fields[0] = scanner->stamp->fields[1];
        scanner->digits[0] = scanner->digits[1];
    }
    scanner->may_start_with_weekday = scanner->field_count == 0 && (kind & WORD_WEEKDAY);
    scanner->stamp->has_month_name = true;
    return add_field(scanner, (int)(kind & WORD_MONTH), 0);
}

/* An offset says all that there is to say, so a name after it is passed over, as in "+0200 (Central European Summer
 * Time)" and "+02:00[Europe/Berlin]". */
static bool pass_zone_name(struct scanner *scanner)
{
    struct slice *rest = &scanner->rest;
    const char *end = memchr(rest->bytes, rest->bytes[0] == '(' ? ')' : ']', rest->length);

    if (end)
        *rest = slice_from(*rest, (size_t)(end + 1 - rest->bytes));
    return end != NULL;
}

static bool scan_zone(struct scanner *scanner, struct slice from, struct slice word)
{
    struct stated_zone zone = {.kind = ZONE_LETTERS};
    bool is_first = scanner->stamp->zone.kind == ZONE_UNSTATED;

    if (!scanner->has_clock && !scanner->has_date)
        return false;
    if (zone_take(&from, &zone))
        scanner->rest = from;
    else if (!scanner->has_clock || !zone_may_be(word))
        return false;
    if (is_first)
        scanner->stamp->zone = zone;
    return is_first || (scanner->stamp->zone.kind == ZONE_OFFSET && zone.east == 0);
}

static bool scan_word(struct scanner *scanner)
{
    struct slice from = scanner->rest, word;
    unsigned kind = take_word(&scanner->rest, &word), meridiem = kind & (WORD_AM | WORD_PM);
    struct stamp *stamp = scanner->stamp;

    scanner->apart |= !(kind & WORD_MONTH);
    if (word.length == 0)
        return false;
    if (kind & WORD_MONTH)
        return scan_month(scanner, kind);
    if (meridiem && (scanner->has_clock || !(kind & WORD_FILLER))) {
        bool is_first = stamp->meridiem == 0;
        stamp->meridiem = (uint8_t)meridiem;
        return is_first;
    }
    scanner->has_year_mark |= (kind & WORD_YEAR_MARK) && scanner->field_count == 1;
    return kind != 0 || scan_zone(scanner, from, word);
}

/* A hyphen after a date leads to the clock, and one after a bare 12:00 to the end of an interval. */
static bool scan_offset(struct scanner *scanner)
{
    struct stamp *stamp = scanner->stamp;
    bool may_follow = scanner->rest.bytes[0] != '-'
                          ? scanner->has_clock || scanner->has_date
                          : scanner->has_clock && (scanner->field_count > 0 || stamp->precision >= PRECISION_SECOND);

    return may_follow && stamp->zone.kind == ZONE_UNSTATED && zone_take_offset(&scanner->rest, &stamp->zone);
}

static bool scan_mark(struct scanner *scanner)
{
    char byte = scanner->rest.bytes[0];
    bool is_first = scanner->rest.bytes == scanner->start;

    if ((byte == '(' || byte == '[') && scanner->stamp->zone.kind == ZONE_OFFSET)
        return pass_zone_name(scanner);
    scanner->rest = slice_from(scanner->rest, 1);
    if (scanner->mark == 0)
        scanner->mark = byte;
    return !is_first || byte == '[' || byte == '(' || byte == '\'';
}

static bool scan_next(struct scanner *scanner)
{
    switch (scanner->rest.bytes[0]) {
    case '-':
        return scan_offset(scanner) || scan_mark(scanner);
    case '+':
        return scan_offset(scanner);
    case '/':
    case '.':
    case ',':
    case ':':
    case '_':
    case '@':
    case '\'':
    case '(':
    case ')':
    case '[':
    case ']':
        return scan_mark(scanner);
    default:
        if (is_digit(scanner->rest.bytes[0]))
            return scan_number(scanner);
        if (take_space(&scanner->rest)) {
            scanner->apart = true;
            return true;
        }
        return scanner->rest.bytes[0] == '\xe2' ? scan_offset(scanner) : scan_word(scanner);
    }
}

static enum time_reading scan(struct slice text, bool wants_clock, struct stamp *stamp)
{
    struct scanner scanner = {.start = text.bytes, .rest = text, .stamp = stamp, .wants_clock = wants_clock};
    enum time_reading reading = TIME_MALFORMED;

    *stamp = (struct stamp){.precision = PRECISION_DAY};
    if (text.length > SPELLING_BYTES_MAX)
        return TIME_MALFORMED;
    while (scanner.rest.length > 0)
        if (!scan_next(&scanner))
            return TIME_MALFORMED;
    /* A row that is cut short ends in a mark. */
    if (scanner.mark == ':' || scanner.mark == '/' || (stamp->meridiem != 0 && !scanner.has_clock))
        return TIME_MALFORMED;
    if (scanner.field_count == 3)
        reading = settle_three_fields(&scanner);
    else if (scanner.field_count == 2)
        reading = settle_two_fields(&scanner);
    else if (scanner.field_count == 0 && scanner.has_clock)
        reading = TIME_OK;
    return reading == TIME_OK ? scanner.fault : reading;
}

enum time_reading stamp_parse(struct slice text, struct stamp *stamp)
{
    size_t half = text.length / 2;

    /* An interval of ISO 8601, with a slash between its two ends, is dated by its start. */
    if (half >= strlen("2021-06-05") && text.length % 2 == 1 && text.bytes[half] == '/' &&
        scan(slice_from(text, half + 1), false, stamp) == TIME_OK && stamp->orders == ORDER_YMD)
        text.length = half;
    return scan(text, false, stamp);
}

enum time_reading stamp_parse_clock(struct slice text, struct stamp *stamp)
{
    enum time_reading reading = scan(text, true, stamp);

    return reading == TIME_MALFORMED ? stamp_parse(text, stamp) : reading;
}

bool spells_time(enum time_reading reading, const struct stamp *stamp)
{
    if (reading != TIME_OK && reading != TIME_TOO_FINE)
        return false;
    if (stamp->orders == 0 || stamp->has_short_year)
        return stamp_is_valid(stamp) || (stamp->orders != 0 && stamp->precision > PRECISION_HOUR);
    return stamp->precision > PRECISION_DAY || (year_is_likely(stamp->fields[stamp->orders == ORDER_YMD ? 0 : 2]) &&
                                                (stamp->precision == PRECISION_DAY || stamp_is_valid(stamp)));
}

bool looks_like_time(struct slice cell)
{
    struct count count;
    struct stamp stamp;

    if (cell.length == 0 || count_parse(cell, &count))
        return false;
    if (count_parse_marked(cell, &count, &(int64_t){0}))
        return true;

    enum time_reading reading = stamp_parse(cell, &stamp);
    if (reading == TIME_NEEDS_YEAR || spells_time(reading, &stamp))
        return true;
    return reading == TIME_OK && cell.length <= strlen("18.00.00") && memchr(cell.bytes, '.', cell.length) &&
           scan(cell, true, &stamp) == TIME_OK && stamp_is_valid(&stamp);
}
