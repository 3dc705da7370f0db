/* Formats cells, lays out tables, and writes in large pieces. */
#include "tools/output/printer.h"

#include "tools/text/escape.h"
#include "tools/text/width.h"

#include <math.h>
#include <stdlib.h>

/* A pipe's capacity. It is also a thousand rows or more, after which a table's columns seldom need to widen. */
#define PAGE_BYTES 65536

#define COLUMN_GAP 2

/* The size of the cache of escaped names. The same metrics recur for each tag, and few tags have nearly this many. */
#define SPELLING_BITS 10
#define SPELLINGS ((size_t)1 << SPELLING_BITS)

/* 2^64 over the golden ratio, which spreads evenly spaced addresses. */
#define HASH_FACTOR UINT64_C(0x9e3779b97f4a7c15)

/* What may go around a cell's text, at most. */
#define CELL_MARGIN_BYTES (sizeof "\"\"}\n")

const char *const format_names[] = {[FORMAT_TABLE] = "table", [FORMAT_CSV] = "csv", [FORMAT_JSON] = "json"};

void printer_begin(struct printer *printer, struct style style, size_t column_count)
{
    *printer = (struct printer){.style = style, .column_count = column_count};
    printer->columns = calloc(column_count, sizeof *printer->columns);
    printer->spellings = calloc(SPELLINGS, sizeof *printer->spellings);
    if (!printer->columns || !printer->spellings)
        printer->status = CHANNEL_NO_MEMORY(printer->style.channel);
}

/* ---- Tables ------------------------------------------------------------------------------------------------------ */

static void table_measure(struct printer *printer)
{
    for (size_t at = 0, index = 0; at < printer->cells.length; index++) {
        struct printer_column *column = &printer->columns[index % printer->column_count];
        struct slice cell = slice_of(printer->cells.bytes + at);
        size_t width = text_width(cell);

        if (width > column->width)
            column->width = width;
        at += cell.length + 1;
    }
}

static void table_lay_out(struct printer *printer)
{
    size_t owed = 0; /* spaces wait for the next text, so that no line ends in them */

    for (size_t at = 0, index = 0; at < printer->cells.length; index++) {
        const struct printer_column *column = &printer->columns[index % printer->column_count];
        struct slice cell = slice_of(printer->cells.bytes + at);
        size_t padding = column->width - text_width(cell);

        for (owed += column->numeric ? padding : 0; owed > 0 && cell.length > 0; owed--)
            buffer_add_byte(&printer->text, ' ');
        buffer_add(&printer->text, cell.bytes, cell.length);
        owed += COLUMN_GAP + (column->numeric ? 0 : padding);
        if ((index + 1) % printer->column_count == 0) {
            buffer_add_byte(&printer->text, '\n');
            owed = 0;
        }
        at += cell.length + 1;
    }
    printer->cells.length = 0;
}

/* ---- Cells ------------------------------------------------------------------------------------------------------- */

static void write_page(struct printer *printer)
{
    if (!printer->cells.failed) {
        table_measure(printer);
        table_lay_out(printer);
    }
    if (printer->cells.failed || printer->text.failed) {
        printer->status = CHANNEL_NO_MEMORY(printer->style.channel);
        return;
    }

    struct slice page = {buffer_text(&printer->text), printer->text.length};
    printer->status = channel_write(printer->style.channel, page);
    printer->text.length = 0;
}

static inline struct buffer *cell_buffer(struct printer *printer)
{
    return printer->style.format == FORMAT_TABLE ? &printer->cells : &printer->text;
}

/* Gives the place for a cell of up to `room` bytes, or NULL after a failure. */
static inline char *cell_begin(struct printer *printer, size_t room)
{
    if (printer->status != TOOL_OK)
        return NULL;

    const struct buffer *key = &printer->columns[printer->column].key;
    struct buffer *out = cell_buffer(printer);
    if (!buffer_reserve(out, key->length + room + CELL_MARGIN_BYTES)) {
        printer->status = CHANNEL_NO_MEMORY(printer->style.channel);
        return NULL;
    }
    return key->length > 0 ? mempcpy(out->bytes + out->length, key->bytes, key->length) : out->bytes + out->length;
}

static inline void cell_end(struct printer *printer, char *at, bool numeric)
{
    struct buffer *out = cell_buffer(printer);

    printer->columns[printer->column].numeric = numeric;
    bool last = ++printer->column == printer->column_count;
    if (printer->style.format == FORMAT_CSV)
        *at++ = last ? '\n' : ',';
    else if (printer->style.format == FORMAT_TABLE)
        *at++ = '\0';
    else if (last)
        at = stpcpy(at, "}\n");
    out->length = (size_t)(at - out->bytes);

    if (last)
        printer->column = 0;
    if (last && out->length >= PAGE_BYTES)
        write_page(printer);
}

static inline void text_cell(struct printer *printer, struct slice text, bool numeric)
{
    char *at = cell_begin(printer, text.length);

    if (at)
        cell_end(printer, mempcpy(at, text.bytes, text.length), numeric);
}

static void escape_name(const struct printer *printer, struct buffer *out, const char *name)
{
    static void (*const escapes[])(struct buffer *, struct slice) = {
        [FORMAT_TABLE] = escape_terminal, [FORMAT_CSV] = escape_csv, [FORMAT_JSON] = escape_json};

    escapes[printer->style.format](out, slice_of(name));
}

void printer_heading(struct printer *printer, const char *name)
{
    if (printer->style.format != FORMAT_JSON) {
        printer_name(printer, name);
    } else if (printer->status == TOOL_OK) {
        struct buffer *key = &printer->columns[printer->column].key;
        buffer_add_byte(key, printer->column == 0 ? '{' : ',');
        escape_name(printer, key, name);
        buffer_add_byte(key, ':');
        printer->text.failed |= key->failed;
        printer->column = (printer->column + 1) % printer->column_count;
    }
}

static void spell(struct printer *printer, struct spelling *spelling, const char *name)
{
    spelling->name = name;
    spelling->escaped.length = 0;
    escape_name(printer, &spelling->escaped, name);
    if (!buffer_reserve(&spelling->escaped, 0) || spelling->escaped.failed)
        printer->status = CHANNEL_NO_MEMORY(printer->style.channel);
}

void printer_name(struct printer *printer, const char *name)
{
    struct spelling spelling = {0};

    if (printer->status == TOOL_OK)
        spell(printer, &spelling, name);
    text_cell(printer, (struct slice){spelling.escaped.bytes, spelling.escaped.length}, false);
    buffer_free(&spelling.escaped);
}

void printer_lasting_name(struct printer *printer, const char *name)
{
    if (printer->status != TOOL_OK)
        return;

    struct spelling *spelling = &printer->spellings[(uintptr_t)name * HASH_FACTOR >> (64 - SPELLING_BITS)];
    if (spelling->name != name)
        spell(printer, spelling, name);
    text_cell(printer, (struct slice){spelling->escaped.bytes, spelling->escaped.length}, false);
}

void printer_text(struct printer *printer, struct slice text)
{
    text_cell(printer, text, false);
}

void printer_time(struct printer *printer, int64_t time)
{
    const struct style *style = &printer->style;
    bool numeric = style->epoch != UNIT_NONE, quoted = !numeric && style->format == FORMAT_JSON;
    char *at = cell_begin(printer, TIME_TEXT_BYTES);

    if (!at)
        return;
    at = put_time(put_quote_if(at, quoted), *style, time);
    cell_end(printer, put_quote_if(at, quoted), numeric);
}

void printer_integer(struct printer *printer, int64_t integer)
{
    char *at = cell_begin(printer, NUMBER_TEXT_BYTES);

    if (at)
        cell_end(printer, at + integer_format(integer, at), true);
}

/* JSON has no number for NaN or infinity, so those are strings there. */
void printer_number(struct printer *printer, struct number number)
{
    bool quoted = !isfinite(number.nearest) && printer->style.format == FORMAT_JSON;
    char *at = cell_begin(printer, EXACT_TEXT_BYTES);

    if (!at)
        return;
    at = put_quote_if(at, quoted);
    cell_end(printer, put_quote_if(at + number_format_exact(number, at), quoted), true);
}

void printer_undefined(struct printer *printer)
{
    text_cell(printer, slice_of(printer->style.format == FORMAT_JSON ? "null" : ""), true);
}

tool_status printer_end(struct printer *printer, tool_status status)
{
    if (status == TOOL_OK && printer->status == TOOL_OK)
        write_page(printer);

    for (size_t i = 0; printer->columns && i < printer->column_count; i++)
        buffer_free(&printer->columns[i].key);
    for (size_t i = 0; printer->spellings && i < SPELLINGS; i++)
        buffer_free(&printer->spellings[i].escaped);
    free(printer->spellings);
    free(printer->columns);
    buffer_free(&printer->cells);
    buffer_free(&printer->text);
    return status == TOOL_OK ? printer->status : status;
}
