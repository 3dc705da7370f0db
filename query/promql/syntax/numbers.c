/* Reads literal numbers, such as 1_000, 0x1f, 017 and 2.5e-3, and literal durations, such as 1h30m. */
#include <locale.h>
#include <math.h>

#include "query/promql/syntax/parser.h"

#define DIGITS "0123456789"

static bool is_one_of(char character, const char *set)
{
    return character != '\0' && strchr(set, character);
}

static bool is_hexadecimal(const char *text)
{
    return text[0] == '0' && is_one_of(text[1], "xX");
}

/* A literal runs on through letters, so that 5x is refused as a whole. */
static size_t literal_length(const char *text)
{
    size_t length = 1;

    while (is_one_of(text[length], DIGITS "._abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") ||
           (is_one_of(text[length], "+-") && is_one_of(text[length - 1], "eE") && !is_hexadecimal(text)))
        length++;
    return length;
}

/* Whole numbers with units, from the largest unit down, and each at most once. */
static bool duration_convert(const char *text, double *seconds)
{
    static const struct {
        const char *name;
        double milliseconds;
    } units[] = {{"y", 365 * 86400e3}, {"w", 7 * 86400e3}, {"d", 86400e3}, {"h", 3600e3},
                 {"m", 60e3},          {"s", 1e3},         {"ms", 1}};
    double milliseconds = 0;

    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        size_t digits = strspn(text, DIGITS), letters = strcspn(text + digits, DIGITS);
        if (digits > 0 && letters == strlen(units[i].name) && memcmp(text + digits, units[i].name, letters) == 0) {
            milliseconds += (double)strtoull(text, NULL, 10) * units[i].milliseconds;
            text += digits + letters;
        }
    }
    *seconds = milliseconds * 1e6 < 0x1p63 ? milliseconds / 1e3 : INFINITY;
    return *text == '\0';
}

/* An underscore may stand before a digit that follows another, or follows 0x. */
static bool underscores_remove(char *text)
{
    const char *digits = is_hexadecimal(text) ? DIGITS "abcdefABCDEF" : DIGITS;
    char *out = text + (is_hexadecimal(text) ? 2 : 0);

    for (const char *in = out; *in != '\0'; in++) {
        if (*in != '_')
            *out++ = *in;
        else if (!is_one_of(in[1], digits) ||
                 !(is_one_of(out[-1], digits) || (is_hexadecimal(text) && out == text + 2)))
            return false;
    }
    *out = '\0';
    return true;
}

static bool number_convert(char *text, locale_t plain, double *number)
{
    char *end;

    if (!underscores_remove(text) || (is_hexadecimal(text) && strpbrk(text, ".pP")))
        return false;
    /* As in Prometheus, digits that are too many for an octal integer are decimal. */
    unsigned long long octal = strtoull(text, &end, 8);
    *number = text[0] == '0' && *end == '\0' && octal <= INT64_MAX ? (double)octal : strtod_l(text, &end, plain);
    return *end == '\0';
}

bool number_take(struct parser *parser, double *number)
{
    size_t place = parser_place(parser);
    const char *start = parser->scanner.at;

    *number = token_take(parser, "inf") ? INFINITY : token_take(parser, "nan") ? NAN : 0;
    if (!is_one_of(start[*start == '.'], DIGITS))
        return !isfinite(*number);

    char *text = (char *)scanner_word(&parser->scanner, literal_length(start));
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!parser_keep(parser, FAIL_UNLESS_ALLOCATED(plain)))
        return true;
    if (!duration_convert(text, number) && !number_convert(text, plain, number))
        PARSER_FAIL(parser, place,
                    "this is neither a number nor a duration; a duration has whole numbers with the units y, w, d, h, "
                    "m, s and ms, in that order");
    else if (isinf(*number))
        PARSER_FAIL(parser, place, "this number is too large");
    freelocale(plain);
    return true;
}
