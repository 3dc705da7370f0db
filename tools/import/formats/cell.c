/* Reads numbers as people in any country write them. */
#include "tools/import/formats/cell.h"

#include "tools/import/formats/time/lexicon.h"
#include "tools/import/name_words.h"
#include "tools/text/scan.h"
#include "tools/text/utf8.h"

#include <utf8proc.h>

/* Longer than any double in plain notation. */
#define NUMBER_BYTES_MAX 400
#define ADDRESS_PARTS 4

#define AT_MOST "\xe2\x89\xa4"
#define AT_LEAST "\xe2\x89\xa5"
#define MINUS_SIGN "\xe2\x88\x92"
#define NO_BREAK_SPACE "\xc2\xa0"
#define NARROW_SPACE "\xe2\x80\xaf"

/* From R, SQL, Python, spreadsheets, weather services and home automation, and what sensors print when they fail. */
static const char missing_words[] =
    "NA N/A n.a. n.a #N/A [N/A] #NV <NA> NaT null (null) none nil \\N undefined missing M MM "
    "unknown unavailable nodata n.d. ND k.A. err error fault invalid offline ovf "
    "#DIV/0! #VALUE! #NUM! #REF! #NULL! #WERT! \xe2\x80\x93 \xe2\x80\x94";

static size_t space_length(struct slice text)
{
    if (slice_starts_with(text, NO_BREAK_SPACE))
        return strlen(NO_BREAK_SPACE);
    return slice_starts_with(text, NARROW_SPACE) ? strlen(NARROW_SPACE) : slice_starts_with(text, " ");
}

static size_t separator_length(struct slice text, char mark)
{
    return text.length > 0 && (text.bytes[0] == (mark == '.' ? ',' : '.') || text.bytes[0] == '\'')
               ? 1
               : space_length(text);
}

static size_t currency_length(struct slice text)
{
    static const char *const signs[] = {"$", "£", "€", "¥"};

    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        if (slice_starts_with(text, signs[i]))
            return strlen(signs[i]);
    return 0;
}

/* Parses a number with the given decimal mark, by first respelling it as in the C locale. */
static enum number_reading marked_parse(struct slice text, char mark, struct number *value)
{
    char plain[NUMBER_BYTES_MAX];
    size_t length = 0;

    if (text.length == 0 || text.length > sizeof plain)
        return mark == '.' ? number_parse_exact(text, value) : NUMBER_MALFORMED;
    if (slice_starts_with(text, MINUS_SIGN) || text.bytes[0] == '-' || text.bytes[0] == '+') {
        plain[length++] = text.bytes[0] == '+' ? '+' : '-';
        text = slice_from(text, slice_starts_with(text, MINUS_SIGN) ? strlen(MINUS_SIGN) : 1);
    }
    text = slice_from(text, currency_length(text));

    size_t digits = count_digits(text), gap = 0;
    bool may_group = digits > 0 && digits <= GROUP_DIGITS && text.bytes[0] != '0';
    do {
        memcpy(plain + length, text.bytes + gap, digits);
        length += digits;
        text = slice_from(text, gap + digits);
        gap = may_group ? separator_length(text, mark) : 0;
        digits = count_digits(slice_from(text, gap));
    } while (gap > 0 && digits == GROUP_DIGITS);

    for (size_t i = 0; i < text.length; i++) {
        if (text.bytes[i] == '.' && mark != '.')
            return NUMBER_MALFORMED;
        plain[length++] = text.bytes[i];
        if (text.bytes[i] == mark)
            plain[length - 1] = '.';
    }
    return number_parse_exact((struct slice){plain, length}, value);
}

/* Takes a unit off the end, with the space before it. */
static struct slice without_unit(struct slice text, struct slice unit)
{
    if (unit.length == 0 || text.length <= unit.length ||
        memcmp(text.bytes + text.length - unit.length, unit.bytes, unit.length) != 0)
        return text;
    text.length -= unit.length;
    for (size_t length = 1; length <= strlen(NARROW_SPACE) && length < text.length; length++)
        if (space_length(slice_from(text, text.length - length)) == length)
            return (struct slice){text.bytes, text.length - length};
    return text;
}

static enum cell cell_of(enum number_reading reading)
{
    return reading == NUMBER_OK ? CELL_NUMBER : CELL_OUT_OF_RANGE;
}

static enum cell number_read(struct slice text, const struct notation *notation, struct number *value)
{
    struct slice number = without_unit(slice_trim(text), slice_of(notation->unit));
    char mark = notation->mark == ',' ? ',' : '.';
    struct number other_value = {0};

    enum number_reading reading = marked_parse(number, mark, value);
    if (reading != NUMBER_MALFORMED && notation->mark != 0)
        return cell_of(reading);

    enum number_reading other = marked_parse(number, mark == '.' ? ',' : '.', &other_value);
    if (reading != NUMBER_MALFORMED && (other == NUMBER_MALFORMED || !memchr(number.bytes, ',', number.length)))
        return cell_of(reading);
    if (other != NUMBER_MALFORMED && !cell_is_address(number)) {
        *value = other_value;
        return notation->mark == 0 && (reading == NUMBER_MALFORMED || notation->likely_mark == ',') ? cell_of(other)
                                                                                                    : CELL_OTHER_MARK;
    }
    *value = (struct number){.nearest = slice_is_word(number, "true")};
    if (value->nearest != 0 || slice_is_word(number, "false"))
        return CELL_NUMBER;
    return cell_is_missing(slice_trim(text)) ? CELL_MISSING : CELL_TEXT;
}

enum cell cell_read_exact(struct slice text, const struct notation *notation, struct number *value)
{
    struct slice limit = cell_without_limit(text);

    if (limit.length < text.length) {
        enum cell cell = number_read(limit, notation, value);
        return cell != CELL_NUMBER                                        ? cell
               : text.bytes[0] == '<' || slice_starts_with(text, AT_MOST) ? CELL_BELOW
                                                                          : CELL_ABOVE;
    }
    if (!notation->has_hemisphere || text.length < 2 || !is_digit(text.bytes[0]) ||
        !word_is_in(slice_from(text, text.length - 1), HEMISPHERES))
        return number_read(text, notation, value);

    enum cell cell = number_read((struct slice){text.bytes, text.length - 1}, notation, value);
    if (word_is_in(slice_from(text, text.length - 1), "S W"))
        *value = (struct number){.nearest = -value->nearest};
    return cell;
}

bool cell_fits_mark(struct slice text, char mark)
{
    return marked_parse(text, mark, &(struct number){0}) != NUMBER_MALFORMED;
}

bool cell_is_number(struct slice text)
{
    if (text.length == 0)
        return false;
    return cell_is_integer(text) || cell_fits_mark(text, '.') ||
           ((memchr(text.bytes, '.', text.length) || memchr(text.bytes, ',', text.length)) &&
            cell_fits_mark(text, ','));
}

bool cell_is_integer(struct slice text)
{
    text = slice_from(text, text.length > 1 && text.bytes[0] == '-');
    return text.length > 0 && count_digits(text) == text.length;
}

bool cell_is_address(struct slice text)
{
    for (int part = 0, value = 0; part < ADDRESS_PARTS; part++) {
        if (part > 0 && !take(&text, '.'))
            return false;

        bool leads_with_zero = slice_starts_with(text, "0");
        size_t digits = take_digits_up_to(&text, GROUP_DIGITS, &value);
        if (digits == 0 || (leads_with_zero && digits > 1) || value > UINT8_MAX)
            return false;
    }
    return text.length == 0;
}

struct slice cell_without_zeros(struct slice text)
{
    size_t digits = count_digits(text);

    if (digits > 0 && text.length == digits + strlen(".0") && text.bytes[digits + 1] == '0' &&
        (text.bytes[digits] == '.' || text.bytes[digits] == ','))
        text.length = digits;
    return text;
}

struct slice cell_unit(struct slice text)
{
    size_t length = text.length > 0 && (text.bytes[0] == '-' || text.bytes[0] == '+');
    const struct slice none = {text.bytes, 0};

    while (length < text.length &&
           (is_digit(text.bytes[length]) || text.bytes[length] == '.' || text.bytes[length] == ','))
        length++;

    struct slice number = {text.bytes, length}, unit = slice_from(text, length);
    size_t gap = space_length(unit);
    unit = slice_from(unit, gap);
    if (unit.length == 0 || unit.length >= UNIT_BYTES || !cell_is_number(number) || !is_digit(text.bytes[length - 1]))
        return none;
    for (size_t i = 0; i < unit.length; i++)
        if ((unsigned char)unit.bytes[i] <= ' ' || strchr(".,;:+-_", unit.bytes[i]) ||
            (is_digit(unit.bytes[i]) && (i == 0 || i + 1 < unit.length)))
            return none;

    /* After an integer, letters are a unit only with a space before them, since 3B is more likely a name. */
    bool is_sign = unit.bytes[0] == '%' || (unsigned char)unit.bytes[0] >= 0x80;
    return gap > 0 || is_sign || !cell_is_integer(number) ? unit : none;
}

bool cell_is_missing(struct slice text)
{
    size_t length = 0;

    while (length < text.length && text.bytes[length] != '\0' && strchr("-.,?*#/_ ", text.bytes[length]))
        length++;
    return length == text.length || word_is_in(text, missing_words) || slice_is_word(text, "no data");
}

struct slice cell_without_limit(struct slice text)
{
    struct slice rest = text;

    if (!take(&rest, '<') && !take(&rest, '>') && !take_text(&rest, AT_MOST) && !take_text(&rest, AT_LEAST))
        return text;
    take(&rest, '=');
    rest = slice_trim(rest);
    return cell_is_number(rest) || cell_unit(rest).length > 0 ? rest : text;
}

size_t cell_count_digits(struct slice text)
{
    size_t count = 0;
    uint32_t character = 0;

    for (size_t length = 0; text.length > 0; text = slice_from(text, length + (length == 0))) {
        length = utf8_decode(text, &character);
        count += utf8proc_category((utf8proc_int32_t)character) == UTF8PROC_CATEGORY_ND;
    }
    return count;
}

bool cell_is_near_number(struct slice text)
{
    size_t start = 0, end = 0, digits = 0, letters = 0, capitals = 0;

    for (; start < text.length && !is_digit(text.bytes[start]); start++)
        capitals += text.bytes[start] >= 'A' && text.bytes[start] <= 'Z';
    for (end = start; end < text.length && (is_digit(text.bytes[end]) || strchr(".,", text.bytes[end])); end++)
        digits += is_digit(text.bytes[end]);
    for (size_t i = 0; i < text.length; i++)
        letters += is_ascii_letter(text.bytes[i]) || (unsigned char)text.bytes[i] >= 0x80;

    /* Without an ASCII digit, it may have those of another script. */
    if (digits == 0 || digits != cell_count_digits(text))
        return digits == 0 && cell_count_digits(text) > 0;

    /* With letters, a whole number is more likely a name, as in 5G. So is any that follows one, as in v1.5 and OS 1.5.
     */
    struct slice number = {text.bytes + start, end - start};
    return cell_is_number(number) && !cell_is_address(number) && capitals == 0 &&
           (letters == 0 || (!cell_is_integer(number) && (start == 0 || !is_ascii_letter(text.bytes[start - 1]))));
}

bool cell_is_list(struct slice text)
{
    struct slice rest = text;
    uint64_t least = UINT64_MAX, most = 0;
    size_t items = 0;
    struct decimal item;

    while ((items == 0 || take(&rest, ',')) && take_whole(&rest, &item)) {
        least = item.whole < least ? item.whole : least;
        most = item.whole > most ? item.whole : most;
        items++;
    }
    return rest.length == 0 && items > 2 && (most - least < least / 2 || !cell_fits_mark(text, '.'));
}
