/* Splits a text into tokens, and undoes the escapes of its strings. */
#include "engine/index/scanner.h"

#include <string.h>

#include "engine/index/labels.h"
#include "engine/util/utf8.h"

tsdb_status scanner_start(struct scanner *scanner, const char *what, const char *text, char *storage)
{
    size_t length = strlen(text), valid = utf8_valid_length(text);

    *scanner = (struct scanner){.what = what, .start = text, .at = text, .out = storage};
    if (!storage)
        return FAIL_NO_MEMORY();
    if (valid == length)
        return TSDB_OK;
    scanner->at += valid;
    return scanner_fail(scanner, "this is not UTF-8");
}

char scanner_peek(struct scanner *scanner)
{
    for (;; scanner->at += strcspn(scanner->at, "\r\n")) {
        scanner->at += strspn(scanner->at, " \t\r\n");
        if (*scanner->at != '#' || !scanner->has_comments)
            return *scanner->at;
    }
}

bool scanner_take(struct scanner *scanner, const char *token)
{
    size_t length = strlen(token);
    bool next = scanner_peek(scanner) == *token && strncmp(scanner->at, token, length) == 0;

    scanner->at += next ? length : 0;
    return next;
}

bool scanner_at_string(struct scanner *scanner)
{
    char next = scanner_peek(scanner);
    return next == '"' || next == '\'' || next == '`';
}

/* The value of exactly `count` digits, or UINT64_MAX. */
static uint64_t digits_value(const char *text, unsigned count, unsigned base)
{
    static const char digits[] = "0123456789abcdef";
    uint64_t value = 0;

    for (unsigned i = 0; i < count; i++) {
        const char *digit = memchr(digits, text[i] >= 'A' && text[i] <= 'F' ? text[i] - 'A' + 'a' : text[i], base);
        if (!digit)
            return UINT64_MAX;
        value = value * base + (uint64_t)(digit - digits);
    }
    return value;
}

static tsdb_status escape_read(struct scanner *scanner)
{
    static const char letters[] = "abfnrtv\\\"'", meanings[] = "\a\b\f\n\r\t\v\\\"'";
    char letter = scanner->at[1];
    const char *simple = memchr(letters, letter, sizeof letters - 1);
    bool octal = letter >= '0' && letter <= '7', is_byte = octal || letter == 'x';
    unsigned count = octal ? 3 : letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;

    if (simple) {
        *scanner->out++ = meanings[simple - letters];
        scanner->at += 2;
        return TSDB_OK;
    }
    if (count == 0)
        return scanner_fail(scanner, "unknown escape; write a backslash as \\\\, or put the string in back quotes");

    const char *digits = scanner->at + (octal ? 1 : 2);
    uint64_t value = digits_value(digits, count, octal ? 8 : 16);
    if (value == 0 || (is_byte ? value > UINT8_MAX : !utf8_is_character(value)))
        return scanner_fail(scanner, "this escape stands for no character that a name can have");
    if (is_byte)
        *scanner->out++ = (char)value;
    else
        scanner->out += utf8_put((uint32_t)value, scanner->out);
    scanner->at = digits + count;
    return TSDB_OK;
}

tsdb_status scanner_string(struct scanner *scanner, const char **text)
{
    if (!scanner_at_string(scanner))
        return scanner_fail(scanner, "expected a string in quotes");

    const struct scanner opening = *scanner;
    char quote = *scanner->at++;
    tsdb_status status = TSDB_OK;

    *text = scanner->out;
    while (status == TSDB_OK && *scanner->at != quote) {
        if (*scanner->at == '\0')
            status = scanner_fail(&opening, "this string has no closing quote");
        else if (*scanner->at == '\\' && quote != '`')
            status = escape_read(scanner);
        else
            *scanner->out++ = *scanner->at++;
    }
    if (status != TSDB_OK)
        return status;
    scanner->at++;
    *scanner->out++ = '\0';
    return (*text)[utf8_valid_length(*text)] ? scanner_fail(&opening, "this string's escapes are not UTF-8") : TSDB_OK;
}

tsdb_status scanner_quoted_label(struct scanner *scanner, const char **label)
{
    const struct scanner opening = *scanner;
    tsdb_status status = scanner_string(scanner, label);

    return status == TSDB_OK && !**label ? scanner_fail(&opening, "a label's name cannot be empty") : status;
}

tsdb_status scanner_label(struct scanner *scanner, const char **label)
{
    if (scanner_at_string(scanner))
        return scanner_quoted_label(scanner, label);

    size_t length = label_name_span(scanner->at, SIZE_MAX);
    *label = scanner_word(scanner, length);
    return length > 0 ? TSDB_OK : scanner_fail(scanner, "expected a label's name");
}

const char *scanner_word(struct scanner *scanner, size_t length)
{
    char *word = memcpy(scanner->out, scanner->at, length);

    word[length] = '\0';
    scanner->at += length;
    scanner->out += length + 1;
    return word;
}

tsdb_status scanner_fail(const struct scanner *scanner, const char *problem)
{
    size_t column = 1;

    if (scanner->report)
        return scanner->report(scanner, problem);
    for (const char *byte = scanner->start; byte < scanner->at; byte++)
        column += !utf8_continues(*byte);
    return FAIL(TSDB_INVALID, "in %s, at column %zu: %s", scanner->what, column, problem);
}
