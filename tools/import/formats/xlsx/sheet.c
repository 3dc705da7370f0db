/* Parses a sheet twice. The first pass surveys it, because its width and its merged cells are known only at its end.
 * The second writes its rows. */
#include "tools/import/formats/xlsx/sheet.h"

#include "tools/import/block.h"
#include "tools/import/formats/xlsx/number_format.h"
#include "tools/text/number.h"
#include "tools/text/scan.h"

#include <inttypes.h>
#include <stdlib.h>

/* The columns of Excel, and the rows of LibreOffice's largest sheets. */
#define COLUMNS_MAX 16384
#define ROWS_MAX (1 << 24)

/* A million rows of fifty columns. */
#define SHEET_BYTES_MAX ((uint64_t)2 << 30)

#define MERGES_MAX (1 << 20)

/* More than any time or number has. */
#define GLANCE_BYTES 40

/* Cells that are merged over several rows. Rows count from 1, and columns from 0. */
struct merge {
    uint32_t first_row, last_row, column;
};

struct row {
    uint32_t number;
    bool is_heading;
    struct buffer text;
    struct place {
        uint32_t start, length;
    } cells[COLUMNS_MAX];
};

struct conversion {
    const struct package *package;
    const struct shared_parts *shared;
    bool is_writing, in_rows;

    size_t width;
    bool has_readings;
    int32_t clock_votes[COLUMNS_MAX]; /* the dates with a time of day, less those at midnight */
    struct buffer merges;

    /* The cell in hand. */
    uint32_t row_number, column;
    char type; /* the first letter of the attribute t, with f for a formula's string */
    enum format_kind format;
    bool has_formula, has_value, in_phonetics;
    struct buffer value;

    /* The cells of the row in hand. */
    struct tally {
        size_t words, with_digits, numeric; /* one that is numeric has more digits than letters */
        size_t uncalculated;
        uint32_t uncalculated_column;
    } tally;

    struct row rows[2], *row, *above; /* a row is written once the next is known */
    struct merge covering[COLUMNS_MAX];
    size_t next_merge;
    struct buffer line;
};

/* Takes a reference such as C5. */
static bool reference_take(struct slice *text, uint32_t *column, uint32_t *row)
{
    uint32_t letters = 0;
    struct decimal number;

    for (; text->length > 0 && text->bytes[0] >= 'A' && text->bytes[0] <= 'Z' && letters <= COLUMNS_MAX;
         *text = slice_from(*text, 1))
        letters = letters * ('Z' - 'A' + 1) + (uint32_t)(text->bytes[0] - 'A' + 1);
    if (letters == 0 || letters > COLUMNS_MAX || !take_whole(text, &number) || number.whole > ROWS_MAX)
        return false;
    *column = letters - 1;
    *row = (uint32_t)number.whole;
    return true;
}

/* ---- Cells ------------------------------------------------------------------------------------------------------- */

static import_status cell_begin(struct conversion *sheet, const char **attributes)
{
    const struct buffer *formats = &sheet->shared->formats;
    struct slice reference = slice_of(xml_attribute(attributes, "r"));
    const char *type = xml_attribute(attributes, "t");
    size_t style = strtoul(xml_attribute(attributes, "s"), NULL, 10);
    uint32_t row = sheet->row_number;

    if ((reference.length > 0 && !reference_take(&reference, &sheet->column, &row)) || row != sheet->row_number)
        return package_refuse(sheet->package, "a cell is out of place");
    sheet->type = (char)(strcmp(type, "str") == 0 ? 'f' : *type ? *type : 'n');
    sheet->format = style < formats->length ? (enum format_kind)formats->bytes[style] : FORMAT_NUMBER;
    sheet->has_formula = sheet->has_value = false;
    sheet->value.length = 0;
    return IMPORT_OK;
}

static void text_tally(struct tally *tally, struct slice text)
{
    size_t digits = 0, letters = 0;

    for (size_t i = 0; i < text.length && i < GLANCE_BYTES; i++) {
        digits += is_digit(text.bytes[i]);
        letters += (text.bytes[i] | ' ') >= 'a' && (text.bytes[i] | ' ') <= 'z';
    }
    tally->words += digits == 0 && letters > 0;
    tally->with_digits += digits > 0;
    tally->numeric += digits > letters || starts_with_digit(text);
}

static void text_write(struct buffer *out, struct slice text)
{
    size_t quotes = text.length > 0 && memchr(text.bytes, '"', text.length);

    buffer_add(out, "\"", quotes);
    for (size_t i = 0; i < text.length; i++)
        buffer_add(out, text.bytes[i] == '"' ? "\"\"" : text.bytes + i, 1 + (text.bytes[i] == '"'));
    buffer_add(out, "\"", quotes);
}

/* An integer keeps its digits, and any other number its exact value. Beside cells of text with decimal commas, 1.234
 * could pass for 1234, so it gets a further zero. */
static void number_write(struct buffer *out, struct slice text, double value, char mark)
{
    const size_t group = strlen("000");
    char shortest[NUMBER_TEXT_BYTES];
    size_t sign = text.bytes[0] == '-';

    if (sign + count_digits(slice_from(text, sign)) < text.length)
        text = (struct slice){shortest, number_format(value, shortest)};
    sign = text.bytes[0] == '-';

    size_t whole = count_digits(slice_from(text, sign));
    buffer_add(out, text.bytes, sign + whole);
    text = slice_from(text, sign + whole);
    if (take(&text, '.')) {
        size_t places = count_digits(text);
        buffer_add_byte(out, mark);
        buffer_add(out, text.bytes, places);
        buffer_add(out, "0", places == group && whole <= group);
        text = slice_from(text, places);
    }
    buffer_add(out, text.bytes, text.length);
}

static bool shared_string_find(const struct shared_parts *shared, struct slice *text)
{
    const uint32_t *ends = (const void *)shared->string_ends.bytes;
    struct decimal number;

    if (!take_whole(text, &number) || number.whole >= shared->string_ends.length / sizeof *ends)
        return false;

    uint32_t start = number.whole > 0 ? ends[number.whole - 1] : 0;
    *text = start < ends[number.whole] ? (struct slice){shared->strings.bytes + start, ends[number.whole] - start}
                                       : slice_of("");
    return true;
}

static void value_add(struct conversion *sheet, struct slice text)
{
    const struct shared_parts *shared = sheet->shared;
    struct buffer *out = &sheet->row->text;
    struct cell_time time = {0};
    double value = 0;
    bool is_number = sheet->type == 'n' && number_parse(text, &value) == NUMBER_OK;
    bool is_time = is_number ? cell_time_of_days(value, sheet->format, shared->counts_from_1904, &time)
                             : sheet->type == 'd' && cell_time_of_text(text, &time);

    if (!sheet->is_writing) {
        sheet->clock_votes[sheet->column] += !time.has_date ? 0 : cell_time_is_midnight(time) ? -1 : 1;
        sheet->width = sheet->column < sheet->width ? sheet->width : sheet->column + 1;
    } else if (is_time) {
        cell_time_write(out, time, sheet->clock_votes[sheet->column] >= 0);
    } else if (is_number) {
        number_write(out, text, value, shared->decimal);
    } else if (sheet->type == 'b') {
        buffer_add_text(out, slice_is_word(text, "1") || slice_is_word(text, "true") ? "true" : "false");
    } else {
        text_write(out, sheet->type == 'e' ? slice_of("#N/A") : text);
    }
    text_tally(&sheet->tally, text);
}

/* openpyxl saves a formula with no value, and XlsxWriter with 0. */
static bool is_uncalculated(const struct conversion *sheet, struct slice text)
{
    if (!sheet->has_formula)
        return false;
    if (sheet->type != 'n')
        return !sheet->has_value;
    return text.length == 0 || (sheet->shared->is_uncalculated && slice_is_word(text, "0"));
}

static import_status row_check(const struct conversion *sheet)
{
    if (sheet->row->text.failed || sheet->value.failed)
        return PROBLEM_NO_MEMORY(sheet->package->problem);
    if (sheet->row->text.length + sheet->value.length > ROW_BYTES_MAX)
        return PROBLEM(sheet->package->problem, IMPORT_BAD_FILE, "row %" PRIu32 " is longer than the limit of %zu MiB",
                       sheet->row_number, ROW_BYTES_MAX >> 20);
    return IMPORT_OK;
}

static import_status cell_end(struct conversion *sheet)
{
    struct slice text = slice_trim(slice_of(buffer_text(&sheet->value)));
    size_t start = sheet->row->text.length;

    if (sheet->column >= COLUMNS_MAX)
        return package_refuse(sheet->package, "a cell is out of place");
    if (sheet->type == 's' && text.length > 0 && !shared_string_find(sheet->shared, &text))
        return package_refuse(sheet->package, "a cell refers to a string that is missing");
    if (is_uncalculated(sheet, text)) {
        if (sheet->tally.uncalculated++ == 0)
            sheet->tally.uncalculated_column = sheet->column;
        sheet->tally.numeric += sheet->format != FORMAT_NUMBER;
    } else if (text.length > 0) {
        value_add(sheet, text);
        sheet->row->cells[sheet->column] = (struct place){(uint32_t)start, (uint32_t)(sheet->row->text.length - start)};
    }
    sheet->column++;
    return row_check(sheet);
}

/* ---- Rows -------------------------------------------------------------------------------------------------------- */

static import_status row_begin(struct conversion *sheet, const char **attributes)
{
    const char *text = xml_attribute(attributes, "r");
    unsigned long number = *text ? strtoul(text, NULL, 10) : sheet->row_number + 1;

    if (number <= sheet->row_number || number > ROWS_MAX)
        return package_refuse(sheet->package, "a row is out of place");
    sheet->row_number = (uint32_t)number;
    sheet->column = 0;
    sheet->tally = (struct tally){0};
    return IMPORT_OK;
}

/* Whether the row has a name under a gap in the row above, as under the name of a group that is merged across columns.
 */
static bool is_under_groups(const struct conversion *sheet)
{
    const struct row *row = sheet->row, *above = sheet->above;

    for (size_t i = 0; row->is_heading && above->is_heading && i < sheet->width; i++)
        if (row->cells[i].length > 0 && above->cells[i].length == 0)
            return true;
    return false;
}

/* Only the first of merged cells has their value, which holds for each of their rows. A column's name that reaches up
 * beside the names of groups is moved down, so that the lower row is plainly the header. */
static import_status merged_fill(struct conversion *sheet)
{
    const struct merge *merges = (const void *)sheet->merges.bytes;
    size_t count = sheet->merges.length / sizeof *merges;
    struct row *row = sheet->row, *above = sheet->above;
    bool moves = is_under_groups(sheet);
    import_status status = IMPORT_OK;

    for (; sheet->next_merge < count && merges[sheet->next_merge].first_row <= row->number; sheet->next_merge++)
        sheet->covering[merges[sheet->next_merge].column] = merges[sheet->next_merge];
    for (size_t i = 0; status == IMPORT_OK && count > 0 && i < sheet->width; i++)
        if (sheet->covering[i].first_row <= above->number && row->number <= sheet->covering[i].last_row &&
            row->cells[i].length == 0 && above->cells[i].length > 0) {
            row->cells[i] = (struct place){(uint32_t)row->text.length, above->cells[i].length};
            buffer_add(&row->text, above->text.bytes + above->cells[i].start, above->cells[i].length);
            above->cells[i].length = moves ? 0 : above->cells[i].length;
            status = row_check(sheet);
        }
    return status;
}

/* Writes the row above, and the empty rows before the one with this number. */
static import_status above_write(struct conversion *sheet, uint32_t next)
{
    const struct row *row = sheet->above;
    struct buffer *line = &sheet->line;

    line->length = 0;
    for (size_t i = 0; row->number > 0 && i < sheet->width; i++) {
        buffer_add(line, row->text.bytes + row->cells[i].start, row->cells[i].length);
        buffer_add_byte(line, i + 1 < sheet->width ? '\t' : '\n');
    }
    for (uint32_t empty = row->number + 1; empty < next; empty++)
        buffer_add_byte(line, '\n');
    if (line->failed)
        return PROBLEM_NO_MEMORY(sheet->package->problem);
    return spool_add(sheet->package->spool, (struct slice){line->bytes, line->length}, sheet->package->problem);
}

static import_status row_keep(struct conversion *sheet)
{
    struct row *row = sheet->row;

    row->number = sheet->row_number;
    row->is_heading = sheet->tally.numeric == 0;
    import_status status = merged_fill(sheet);
    if (status == IMPORT_OK)
        status = above_write(sheet, row->number);
    sheet->row = sheet->above;
    sheet->above = row;
    sheet->row->text.length = 0;
    memset(sheet->row->cells, 0, sheet->width * sizeof *row->cells);
    return status;
}

/* A row of words and formulas is a total or a remark, which is not imported anyway. */
static import_status row_end(struct conversion *sheet)
{
    const struct tally *tally = &sheet->tally;
    bool lacks_values = tally->uncalculated > 0 && (tally->numeric > 0 || tally->words == 0);

    if (!sheet->is_writing) {
        sheet->has_readings |= (tally->with_digits + tally->uncalculated >= 2) && (tally->numeric > 0 || lacks_values);
        return IMPORT_OK;
    }
    if (lacks_values)
        return PROBLEM(sheet->package->problem, IMPORT_BAD_FILE,
                       "row %" PRIu32 ", column %" PRIu32 ": the formula was saved without its value; recalculate the "
                       "workbook in a spreadsheet program, and save it",
                       sheet->row_number, tally->uncalculated_column + 1);
    return sheet->row->text.length > 0 ? row_keep(sheet) : IMPORT_OK;
}

/* ---- The sheet --------------------------------------------------------------------------------------------------- */

static import_status merge_add(struct conversion *sheet, struct slice range)
{
    _Static_assert(MERGES_MAX == 1048576, "the message gives the limit");
    struct merge merge = {0};

    if (reference_take(&range, &merge.column, &merge.first_row) && take(&range, ':') &&
        reference_take(&range, &(uint32_t){0}, &merge.last_row) && merge.last_row > merge.first_row)
        buffer_add(&sheet->merges, &merge, sizeof merge);
    if (sheet->merges.length > MERGES_MAX * sizeof merge)
        return package_refuse(sheet->package, "it passes the limit of 1048576 merged ranges");
    return sheet->merges.failed ? PROBLEM_NO_MEMORY(sheet->package->problem) : IMPORT_OK;
}

static int merges_compare(const void *left, const void *right)
{
    const struct merge *a = left, *b = right;

    return (a->first_row > b->first_row) - (a->first_row < b->first_row);
}

static import_status sheet_start(void *context, const char *name, const char **attributes)
{
    struct conversion *sheet = context;

    if (strcmp(name, "c") == 0 && sheet->in_rows)
        return cell_begin(sheet, attributes);
    if (strcmp(name, "row") == 0 && sheet->in_rows)
        return row_begin(sheet, attributes);
    if (strcmp(name, "mergeCell") == 0 && !sheet->is_writing)
        return merge_add(sheet, slice_of(xml_attribute(attributes, "ref")));
    sheet->has_formula |= strcmp(name, "f") == 0;
    sheet->in_phonetics |= strcmp(name, "rPh") == 0;
    sheet->in_rows |= strcmp(name, "sheetData") == 0;
    return IMPORT_OK;
}

static import_status sheet_end(void *context, const char *name, struct slice text)
{
    struct conversion *sheet = context;

    if (!sheet->in_rows)
        return IMPORT_OK;
    if (strcmp(name, "c") == 0)
        return cell_end(sheet);
    if (strcmp(name, "row") == 0)
        return row_end(sheet);
    if (strcmp(name, "v") == 0 ? sheet->type != 'i' : strcmp(name, "t") == 0 && !sheet->in_phonetics) {
        sheet->has_value = true;
        xml_string_add(&sheet->value, text);
        return row_check(sheet);
    }
    sheet->in_phonetics &= strcmp(name, "rPh") != 0;
    sheet->in_rows &= strcmp(name, "sheetData") != 0;
    return IMPORT_OK;
}

import_status sheet_convert(const struct package *package, const struct shared_parts *shared, const char *part)
{
    const struct xml_handlers handlers = {sheet_start, sheet_end};
    struct conversion *sheet = calloc(1, sizeof *sheet);

    if (!sheet)
        return PROBLEM_NO_MEMORY(package->problem);
    sheet->package = package;
    sheet->shared = shared;
    sheet->row = &sheet->rows[0];
    sheet->above = &sheet->rows[1];

    import_status status = package_parse(package, part, SHEET_BYTES_MAX, handlers, sheet);
    if (status == IMPORT_OK)
        status = sheet->has_readings ? spool_begin(package->spool, true, package->problem) : IMPORT_END;
    if (sheet->merges.length > 0)
        qsort(sheet->merges.bytes, sheet->merges.length / sizeof(struct merge), sizeof(struct merge), merges_compare);
    sheet->is_writing = true;
    sheet->row_number = 0;
    if (status == IMPORT_OK)
        status = package_parse(package, part, SHEET_BYTES_MAX, handlers, sheet);
    if (status == IMPORT_OK)
        status = above_write(sheet, 0);
    if (status == IMPORT_OK)
        status = spool_end(package->spool, package->problem);

    buffer_free(&sheet->merges);
    buffer_free(&sheet->value);
    buffer_free(&sheet->rows[0].text);
    buffer_free(&sheet->rows[1].text);
    buffer_free(&sheet->line);
    free(sheet);
    return status;
}
