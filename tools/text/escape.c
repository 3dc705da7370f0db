/* The escaping rules of CSV, JSON, XML and the terminal. */
#include "tools/text/escape.h"

#include "tools/text/utf8.h"

#include <stdio.h>

static bool is_formula_after_guards(struct slice name)
{
    while (slice_starts_with(name, "'"))
        name = slice_from(name, 1);
    return name.length > 0 && name.bytes[0] != '\0' && strchr("=+-@\t\r\n", name.bytes[0]) != NULL;
}

/* Readers drop blanks around a bare field and a byte-order mark before it, and some also split at ; and tab. */
static bool needs_quotes(struct slice name)
{
    for (size_t i = 0; i < name.length; i++) {
        char byte = name.bytes[i];
        if (byte == ',' || byte == '"' || byte == '\n' || byte == '\r' || byte == ';' || byte == '\t')
            return true;
    }
    return slice_trim(name).length != name.length || slice_starts_with(name, UTF8_BYTE_ORDER_MARK);
}

void escape_csv(struct buffer *out, struct slice name)
{
    bool quoted = needs_quotes(name);

    if (quoted)
        buffer_add_byte(out, '"');
    if (is_formula_after_guards(name))
        buffer_add_byte(out, '\'');
    if (!quoted) {
        buffer_add(out, name.bytes, name.length);
        return;
    }
    for (size_t i = 0; i < name.length; i++) {
        if (name.bytes[i] == '"')
            buffer_add_byte(out, '"');
        buffer_add_byte(out, name.bytes[i]);
    }
    buffer_add_byte(out, '"');
}

struct slice csv_unguard(struct slice field)
{
    return slice_starts_with(field, "'") && is_formula_after_guards(field) ? slice_from(field, 1) : field;
}

/* C0 and C1 controls, and the characters that break a line or reverse the text after them. */
static bool is_control(uint32_t character)
{
    return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
           (character >= 0x2028 && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069);
}

static void add_control(struct buffer *out, uint32_t character, bool as_byte)
{
    char code[sizeof "\\u00000000"];

    if (character == '\n')
        buffer_add_text(out, "\\n");
    else if (character == '\r')
        buffer_add_text(out, "\\r");
    else if (character == '\t')
        buffer_add_text(out, "\\t");
    else
        buffer_add(out, code, (size_t)snprintf(code, sizeof code, as_byte ? "\\x%02x" : "\\u%04x", character));
}

void escape_json(struct buffer *out, struct slice name)
{
    uint32_t character = 0;
    size_t plain = 0;

    while (plain < name.length && name.bytes[plain] >= ' ' && name.bytes[plain] <= '~' && name.bytes[plain] != '"' &&
           name.bytes[plain] != '\\')
        plain++;
    buffer_add_byte(out, '"');
    buffer_add(out, name.bytes, plain);
    for (name = slice_from(name, plain); name.length > 0;) {
        size_t length = utf8_decode(name, &character);
        if (character == '"' || character == '\\')
            buffer_add_byte(out, '\\');
        if (length == 0)
            buffer_add_text(out, "\\ufffd");
        else if (is_control(character))
            add_control(out, character, false);
        else
            buffer_add(out, name.bytes, length);
        name = slice_from(name, length > 0 ? length : 1);
    }
    buffer_add_byte(out, '"');
}

void escape_terminal(struct buffer *out, struct slice text)
{
    uint32_t character = 0;

    while (text.length > 0) {
        size_t length = utf8_decode(text, &character);
        if (length == 0 || is_control(character))
            add_control(out, character, length <= 1);
        else
            buffer_add(out, text.bytes, length);
        text = slice_from(text, length > 0 ? length : 1);
    }
}

void escape_xml(struct buffer *out, struct slice text)
{
    uint32_t character = 0;

    while (text.length > 0) {
        size_t length = utf8_decode(text, &character);
        bool is_forbidden = character == 0xfffe || character == 0xffff;
        if (length == 0 || is_control(character) || is_forbidden)
            add_control(out, character, length <= 1);
        else if (length == 1 && strchr("<>&\"'", (int)character))
            buffer_add_format(out, "&#%u;", character);
        else
            buffer_add(out, text.bytes, length);
        text = slice_from(text, length > 0 ? length : 1);
    }
}
