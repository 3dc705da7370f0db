/* Formats cells, lays out tables, and writes in large pieces. */
#include "tools/cli/printer.h"

#include "tools/text/escape.h"
#include "tools/text/number.h"
#include "tools/text/width.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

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

static cli_status stdout_write(struct slice text)
{
    report_progress_end();
    (void)fwrite(text.bytes, 1, text.length, stdout);
    return stdout_check();
}

bool stdout_is_abandoned(void)
{
    struct pollfd output = {.fd = STDOUT_FILENO};

    return poll(&output, 1, 0) > 0 && output.revents & (POLLERR | POLLHUP);
}

void printer_begin(struct printer *printer, struct style style, size_t column_count)
{
    *printer = (struct printer){.style = style, .column_count = column_count};
    printer->columns = calloc(column_count, sizeof *printer->columns);
    if (!printer->columns)
        printer->status = FAIL_NO_MEMORY();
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
        printer->status = FAIL_NO_MEMORY();
        return;
    }

    struct slice page = {buffer_text(&printer->text), printer->text.length};
    printer->status = stdout_write(page);
    printer->text.length = 0;
}

/* Gives the buffer for the cell's text. */
static struct buffer *cell_begin(struct printer *printer)
{
    const struct buffer *key = &printer->columns[printer->column].key;

    buffer_add(&printer->text, key->bytes, key->length);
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
static void plain_cell(struct printer *printer, struct slice text, bool numeric, bool json_string)
{
    if (printer->status != CLI_OK)
        return;

    struct buffer *out = cell_begin(printer);
    bool quoted = json_string && printer->style.format == FORMAT_JSON;
    if (quoted)
        buffer_add_byte(out, '"');
    buffer_add(out, text.bytes, text.length);
    if (quoted)
        buffer_add_byte(out, '"');
    printer->columns[printer->column].numeric = numeric;
    cell_end(printer);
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
    } else if (printer->status == CLI_OK) {
        struct buffer *key = &printer->columns[printer->column].key;
        buffer_add_byte(key, printer->column == 0 ? '{' : ',');
        escape_name(printer, key, name);
        buffer_add_byte(key, ':');
        printer->text.failed |= key->failed;
        printer->column = (printer->column + 1) % printer->column_count;
    }
}

void printer_name(struct printer *printer, const char *name)
{
    if (printer->status != CLI_OK)
        return;
    escape_name(printer, cell_begin(printer), name);
    cell_end(printer);
}

void printer_lasting_name(struct printer *printer, const char *name)
{
    if (printer->status != CLI_OK)
        return;

    struct printer_column *column = &printer->columns[printer->column];
    if (column->name != name) {
        column->name = name;
        column->escaped.length = 0;
        escape_name(printer, &column->escaped, name);
        printer->text.failed |= column->escaped.failed;
    }
    buffer_add(cell_begin(printer), column->escaped.bytes, column->escaped.length);
    cell_end(printer);
}

void printer_time(struct printer *printer, int64_t time)
{
    char text[TIME_TEXT_BYTES];
    bool numeric = printer->style.epoch != UNIT_NONE;
    size_t length =
        numeric ? time_format(time, printer->style.epoch, text) : time_format_in_zone(time, printer->style.zone, text);

    plain_cell(printer, (struct slice){text, length}, numeric, !numeric);
}

void printer_integer(struct printer *printer, int64_t integer)
{
    char text[NUMBER_TEXT_BYTES];

    plain_cell(printer, (struct slice){text, integer_format(integer, text)}, true, false);
}

/* JSON has no number for NaN or infinity, so those are strings there. */
void printer_value(struct printer *printer, double value)
{
    char text[NUMBER_TEXT_BYTES];

    plain_cell(printer, (struct slice){text, number_format(value, text)}, true, !isfinite(value));
}

void printer_undefined(struct printer *printer)
{
    plain_cell(printer, slice_of(printer->style.format == FORMAT_JSON ? "null" : ""), true, false);
}

cli_status printer_end(struct printer *printer, cli_status status)
{
    if (status == CLI_OK && printer->status == CLI_OK)
        write_page(printer);

    for (size_t i = 0; printer->columns && i < printer->column_count; i++) {
        buffer_free(&printer->columns[i].key);
        buffer_free(&printer->columns[i].escaped);
    }
    free(printer->columns);
    buffer_free(&printer->cells);
    buffer_free(&printer->text);
    return status == CLI_OK ? printer->status : status;
}
