/* The loops that see every byte are shaped for the compiler to vectorise. */
#include "tools/import/input/bytes.h"

#include "tools/text/utf8.h"

#include <stdint.h>

/* A whole number of vectors, whose count of matches fits a byte. */
#define STRIDE_BYTES 192

/* Some dozens of rows, and enough for any binary format to give itself away. */
#define GLANCE_BYTES 4096

/* A serial protocol frames its lines with a few control characters, and a loss of power leaves a run of zeros. */
#define TEXT_CONTROL_KINDS_MAX 7
#define TEXT_ZERO_RUNS_MAX 4

/* A row with a time and a value has a digit for every few letters. */
#define PROSE_LETTERS_PER_DIGIT 20

#define CONTROL_Z '\x1a'

size_t bytes_count(struct slice text, char wanted)
{
    size_t count = 0, at = 0;

    for (; text.length - at >= STRIDE_BYTES; at += STRIDE_BYTES) {
        uint8_t matches = 0;
        for (size_t i = 0; i < STRIDE_BYTES; i++)
            matches += text.bytes[at + i] == wanted;
        count += matches;
    }
    for (; at < text.length; at++)
        count += text.bytes[at] == wanted;
    return count;
}

size_t bytes_ascii_length(struct slice text)
{
    const uint8_t *bytes = (const uint8_t *)text.bytes;
    size_t at = 0;

    for (; text.length - at >= STRIDE_BYTES; at += STRIDE_BYTES) {
        uint8_t bits = 0;
        for (size_t i = 0; i < STRIDE_BYTES; i++)
            bits |= bytes[at + i];
        if (bits >= 0x80)
            break;
    }
    while (at < text.length && bytes[at] < 0x80)
        at++;
    return at;
}

size_t bytes_padding_length(struct slice text)
{
    size_t end = text.length;

    while (end > 0 && (text.bytes[end - 1] == '\0' || text.bytes[end - 1] == CONTROL_Z))
        end--;
    return text.length - end;
}

static struct slice glance_at(struct slice text)
{
    text.length -= bytes_padding_length(text);
    text.length = text.length < GLANCE_BYTES ? text.length : GLANCE_BYTES;
    return text;
}

const char *bytes_wide_encoding(struct slice start)
{
    static const struct {
        struct slice mark;
        const char *encoding;
    } marks[] = {{{"\xff\xfe\0\0", 4}, "UTF-32LE"},
                 {{"\0\0\xfe\xff", 4}, "UTF-32BE"},
                 {{"\xff\xfe", 2}, "UTF-16LE"},
                 {{"\xfe\xff", 2}, "UTF-16BE"}};
    size_t lone_zeros[2] = {0};

    for (size_t i = 0; i < sizeof marks / sizeof *marks; i++)
        if (start.length >= marks[i].mark.length && memcmp(start.bytes, marks[i].mark.bytes, marks[i].mark.length) == 0)
            return marks[i].encoding;

    /* In any script, most of a table is digits and separators, whose high bytes are zero. */
    start = glance_at(start);
    size_t units = start.length / 2;
    for (size_t i = 0; i < 2 * units; i++)
        lone_zeros[i % 2] += start.bytes[i] == '\0' && start.bytes[i ^ 1] != '\0';
    if (units < TEXT_ZERO_RUNS_MAX)
        return NULL;
    return 2 * lone_zeros[1] > units ? "UTF-16LE" : 2 * lone_zeros[0] > units ? "UTF-16BE" : NULL;
}

bool bytes_look_like_utf8(struct slice text)
{
    size_t valid = 0, invalid = 0;
    uint32_t character = 0;

    if (utf8_decode(text, &character) > 0)
        return true;

    /* One damaged byte must not garble every name after it. */
    while (text.length > 0) {
        size_t length = utf8_decode(text, &character);
        valid += length > 1;
        invalid += length == 0;
        text = slice_from(text, length + (length == 0));
    }
    return valid > invalid;
}

bool bytes_look_binary(struct slice start)
{
    const uint32_t spacing = 1U << '\t' | 1U << '\n' | 1U << '\f' | 1U << '\r';
    uint32_t controls = 0;
    size_t zero_runs = 0;

    start = glance_at(start);
    for (size_t i = 0; i < start.length; i++) {
        uint8_t byte = (uint8_t)start.bytes[i];
        if (byte >= ' ')
            continue;
        if (byte == '\0' && (controls & (1U << '\n' | 1U << '\r')) == 0)
            return true;
        zero_runs += byte == '\0' && start.bytes[i - 1] != '\0';
        controls |= 1U << byte;
    }
    return zero_runs > TEXT_ZERO_RUNS_MAX || __builtin_popcount(controls & ~spacing) > TEXT_CONTROL_KINDS_MAX;
}

bool bytes_look_like_prose(struct slice start)
{
    size_t digits = 0, letters = 0;

    for (size_t i = 0; i < start.length; i++) {
        uint8_t lower = (uint8_t)start.bytes[i] | 0x20;
        digits += is_digit(start.bytes[i]);
        letters += (lower >= 'a' && lower <= 'z') || lower >= 0x80;
    }
    return digits * PROSE_LETTERS_PER_DIGIT < letters;
}

bool bytes_end_lines_in_cr(struct slice start)
{
    size_t first = 0;

    for (bool quoted = false; first < start.length && start.bytes[first] != '\n'; first++) {
        if (start.bytes[first] == '\r' && !quoted)
            break;
        quoted ^= start.bytes[first] == '"';
    }
    if (first == start.length || start.bytes[first] == '\n')
        return false;

    /* CRLF, and the CR CR LF of a file that was converted twice, are left to the parsers. */
    size_t lone = 0;
    for (size_t i = first; i < start.length; i++)
        lone += start.bytes[i] == '\r' &&
                (i + 1 == start.length || (start.bytes[i + 1] != '\n' && start.bytes[i + 1] != '\r'));
    return lone > bytes_count(start, '\n');
}

void bytes_add_latin1(struct buffer *out, struct slice text)
{
    static const uint16_t from_0x80[] = {0x20ac, 0x81,   0x201a, 0x192,  0x201e, 0x2026, 0x2020, 0x2021,
                                         0x2c6,  0x2030, 0x160,  0x2039, 0x152,  0x8d,   0x17d,  0x8f,
                                         0x90,   0x2018, 0x2019, 0x201c, 0x201d, 0x2022, 0x2013, 0x2014,
                                         0x2dc,  0x2122, 0x161,  0x203a, 0x153,  0x9d,   0x17e,  0x178};

    for (;;) {
        size_t plain = bytes_ascii_length(text);
        buffer_add(out, text.bytes, plain);
        if (plain == text.length)
            return;

        unsigned code = (uint8_t)text.bytes[plain];
        code = code < 0xa0 ? from_0x80[code - 0x80] : code;
        if (code >= 0x800)
            buffer_add_byte(out, (char)(0xe0 | code >> 12));
        buffer_add_byte(out, (char)(code >= 0x800 ? 0x80 | (code >> 6 & 0x3f) : 0xc0 | code >> 6));
        buffer_add_byte(out, (char)(0x80 | (code & 0x3f)));
        text = slice_from(text, plain + 1);
    }
}

void bytes_mend_line_ends(struct buffer *text, size_t from, bool *after_cr)
{
    char *bytes = text->bytes;
    size_t kept = from;
    bool was_cr = *after_cr;

    for (size_t i = from, length = text->length; i < length; i++) {
        char byte = bytes[i];
        bytes[kept] = (char)(byte == '\r' ? '\n' : byte);
        kept += byte != '\n' || !was_cr;
        was_cr = byte == '\r';
    }
    text->length = kept;
    *after_cr = was_cr;
}
