/* Formats cells, lays out tables, and writes in large pieces. */
#include "tools/cli/printer.h"

#include "tools/text/escape.h"
#include "tools/text/number.h"
#include "tools/text/utf8.h"

#include <errno.h>
#include <inttypes.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>

/* A pipe's capacity. It is also a thousand rows or more, after which a table's columns seldom need to widen. */
#define PAGE_BYTES 65536

#define COLUMN_GAP 2

cli_status stdout_check(void)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return CLI_OK;

    /* A reader that has had enough, as head does, needs no message. */
    return errno == EPIPE ? CLI_FAILED : FAIL(CLI_FAILED, "cannot write to stdout: %s", strerror(errno));
}

void printer_begin(struct printer *printer, struct style style, size_t column_count)
{
    *printer = (struct printer){.style = style, .column_count = column_count};
    printer->columns = calloc(column_count, sizeof *printer->columns);
    if (!printer->columns)
        printer->status = FAIL_NO_MEMORY();

    /* Names are UTF-8 in any locale, and wcwidth knows their widths only in one that says so. */
    if (style.format == FORMAT_TABLE)
        (void)setlocale(LC_CTYPE, "C.UTF-8");
}

/* ---- Tables ------------------------------------------------------------------------------------------------------ */

static size_t display_width(struct slice text)
{
    uint32_t character = 0;
    size_t width = 0;

    while (text.length > 0) {
        size_t length = utf8_decode(text, &character);
        int cells = wcwidth((wchar_t)character);
        width += cells >= 0 ? (size_t)cells : 1;
        text = slice_from(text, length > 0 ? length : 1);
    }
    return width;
}

static void table_measure(struct printer *printer)
{
    for (size_t at = 0, index = 0; at < printer->cells.length; index++) {
        struct printer_column *column = &printer->columns[index % printer->column_count];
        struct slice cell = slice_of(printer->cells.bytes + at);
        size_t width = display_width(cell);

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
        size_t padding = column->width - display_width(cell);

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
        printer->status = FAIL_NO_MEMORY();
        return;
    }
    report_progress_end();
    (void)fwrite(buffer_text(&printer->text), 1, printer->text.length, stdout);
    printer->text.length = 0;
    printer->status = stdout_check();
}

/* Gives the buffer for the cell's text. */
static struct buffer *cell_begin(struct printer *printer)
{
    if (printer->style.format == FORMAT_JSON) {
        buffer_add_byte(&printer->text, printer->column == 0 ? '{' : ',');
        escape_json(&printer->text, slice_of(printer->columns[printer->column].name));
        buffer_add_byte(&printer->text, ':');
    }
    return printer->style.format == FORMAT_TABLE ? &printer->cells : &printer->text;
}

static void cell_end(struct printer *printer)
{
    bool last = ++printer->column == printer->column_count;

    if (printer->style.format == FORMAT_TABLE)
        buffer_add_byte(&printer->cells, '\0');
    else if (printer->style.format == FORMAT_CSV)
        buffer_add_byte(&printer->text, last ? '\n' : ',');
    else if (last)
        buffer_add_text(&printer->text, "}\n");

    if (last)
        printer->column = 0;
    if (last && printer->text.length + printer->cells.length >= PAGE_BYTES)
        write_page(printer);
}

/* For text that no format needs to escape. */
static void plain_cell(struct printer *printer, const char *text, bool numeric, bool json_string)
{
    if (printer->status != CLI_OK)
        return;

    struct buffer *out = cell_begin(printer);
    if (json_string && printer->style.format == FORMAT_JSON)
        escape_json(out, slice_of(text));
    else
        buffer_add_text(out, text);
    printer->columns[printer->column].numeric = numeric;
    cell_end(printer);
}

void printer_heading(struct printer *printer, const char *name)
{
    if (printer->status != CLI_OK)
        return;

    printer->columns[printer->column].name = name;
    if (printer->style.format == FORMAT_JSON)
        printer->column = (printer->column + 1) % printer->column_count;
    else
        printer_name(printer, name);
}

void printer_name(struct printer *printer, const char *name)
{
    static void (*const escapes[])(struct buffer *, struct slice) = {
        [FORMAT_TABLE] = escape_terminal, [FORMAT_CSV] = escape_csv, [FORMAT_JSON] = escape_json};

    if (printer->status != CLI_OK)
        return;
    escapes[printer->style.format](cell_begin(printer), slice_of(name));
    cell_end(printer);
}

void printer_time(struct printer *printer, int64_t time)
{
    char text[TIME_TEXT_BYTES];
    bool numeric = printer->style.epoch != UNIT_NONE;

    time_format(time, printer->style.epoch, text);
    plain_cell(printer, text, numeric, !numeric);
}

void printer_integer(struct printer *printer, int64_t integer)
{
    char text[NUMBER_TEXT_BYTES];

    (void)snprintf(text, sizeof text, "%" PRId64, integer);
    plain_cell(printer, text, true, false);
}

/* JSON has no number for NaN or infinity, so those are strings there. */
void printer_value(struct printer *printer, double value)
{
    char text[NUMBER_TEXT_BYTES];

    number_format(value, text);
    plain_cell(printer, text, true, !isfinite(value));
}

void printer_undefined(struct printer *printer)
{
    plain_cell(printer, printer->style.format == FORMAT_JSON ? "null" : "", true, false);
}

cli_status printer_end(struct printer *printer, cli_status status)
{
    if (status == CLI_OK && printer->status == CLI_OK)
        write_page(printer);

    free(printer->columns);
    buffer_free(&printer->cells);
    buffer_free(&printer->text);
    return status == CLI_OK ? printer->status : status;
}
