/* Tells comments, totals, footers and headers from damaged data. */
#include "tools/import/infer/layout/row_kind.h"
#include "tools/import/infer/layout/shape.h"
#include "tools/import/infer/time/heading.h"

#include <xxhash.h>

/* The most that is passed over at the end of an input. */
#define FOOTER_BYTES_MAX 16384
#define FOOTER_ROWS_MAX 256

/* Each kind of annotation once, and some constants. */
#define ANNOTATION_ROWS_MAX 16

/* A row with fewer digits has no time, however it is damaged. */
#define TIME_DIGITS 8

/* A time that is cut short has no word of this many letters. */
#define WORD_LETTERS 4

static const char summary_words[] = "total totals sum average avg mean median min minimum max maximum count std "
                                    "summe mittelwert gesamt end";

static bool is_annotation(struct slice row)
{
    struct slice rest = row, kind = name_next_word(&rest);

    return row.length > 0 && row.bytes[0] == '#' && kind.bytes == row.bytes + 1 &&
           word_is_in(kind, "group datatype default constant concat");
}

uint64_t annotations_digest(struct slice text)
{
    uint64_t digest = 0;

    for (size_t at = 0; at < text.length;) {
        const char *ending = memchr(text.bytes + at, '\n', text.length - at);
        struct slice line = {text.bytes + at, ending ? (size_t)(ending - text.bytes) - at : text.length - at};

        digest = is_annotation(line) ? XXH3_64bits_withSeed(line.bytes, line.length, digest) : digest;
        at += line.length + 1;
    }
    return digest;
}

/* Such as "Total,,5" and "(20 rows)". */
static bool is_summary(const struct splitter *splitter)
{
    struct slice rest = splitter->raw, word = name_next_word(&rest);
    const char *digit = splitter->raw.bytes;

    while (digit < word.bytes && !is_digit(*digit))
        digit++;
    return digit == word.bytes ? word_is_in(word, summary_words)
                               : splitter->raw.bytes[0] == '(' && word_is_in(word, "row rows");
}

/* A message such as "Restarted, time synced" speaks of the time too, but has no cell that is just a name for it. */
static bool has_time_name(const struct csv_reader *table, const struct splitter *splitter)
{
    for (size_t i = 0; i < splitter->count; i++) {
        struct slice cell = splitter->fields[i];
        if (names_time(cell) && (heading_read(cell, slice_of("")).stem == 0 ||
                                 memmem(table->heading.bytes, table->heading.length, cell.bytes, cell.length)))
            return true;
    }
    return false;
}

static enum row_kind heading_kind(const struct csv_reader *table, const struct splitter *splitter,
                                  const struct shape *shape)
{
    uint32_t number = 0;

    if (name_index_find(&table->heading_rows, splitter->raw, &number))
        return KIND_SKIPPED;
    if (!table->may_change || !shape_is_heading(shape) || !shape->names_time || shape->numbers > 0 ||
        !has_time_name(table, splitter) ||
        /* Between blanks, every word of a message is a cell. */
        (splitter->delimiter == DELIMITER_BLANKS && !shape->is_comment && !names_time(splitter->fields[0]) &&
         shape->count + 2 < table->width))
        return KIND_DATA;

    /* A comment is a header only if it begins as this table's does. */
    struct slice first = splitter->fields[0];
    bool begins_alike = first.length > comment_length(first) && first.length < table->heading.length &&
                        memcmp(first.bytes, table->heading.bytes, first.length) == 0;
    return !shape->is_comment || begins_alike ? KIND_NEW_HEADER : KIND_DATA;
}

/* False while the table's time format is still to be found. */
static bool has_time(const struct csv_reader *table, const struct splitter *splitter)
{
    const struct time_format *format = &table->rows.schema.time;
    struct time_cache memory = {0};
    struct moment moment;

    for (size_t i = 0; i < format->column_count; i++)
        if (format->columns[i] >= splitter->count)
            return false;
    return format->column_count > 0 && time_format_read(format, &memory, splitter->fields, &moment) == TIME_OK;
}

/* Whether the row could be part of a preamble. A row that has a time, or begins as one does, is data. */
static bool may_introduce(const struct csv_reader *table, const struct splitter *splitter)
{
    size_t column = table->anchor;

    if (splitter->count >= table->least_width && has_time(table, splitter))
        return false;
    return column >= splitter->count || splitter->count < table->least_width
               ? splitter->raw.length == 0 || !is_digit(splitter->raw.bytes[0])
               : splitter->fields[column].length == 0 || !is_digit(splitter->fields[column].bytes[0]);
}

/* Looks for a header after the row, since each of several joined files has a preamble. It moves the splitter. A later
 * table may have more annotations than this one. */
static enum row_kind preamble_pass(const struct csv_reader *table, struct splitter *splitter)
{
    const size_t most = table->preamble_rows + (is_annotation(splitter->raw) ? ANNOTATION_ROWS_MAX : 0);

    for (size_t rows = 0; rows < most && may_introduce(table, splitter);) {
        size_t at = splitter->at;
        enum split split = splitter_next(splitter);
        if (split == SPLIT_END || split == SPLIT_OPEN)
            return splitter->block.last ? KIND_DATA : KIND_UNKNOWN;

        struct shape shape = shape_of(splitter, at);
        enum row_kind kind = split == SPLIT_ROW && !shape.is_blank ? heading_kind(table, splitter, &shape) : KIND_DATA;
        if (kind != KIND_DATA)
            return kind;
        rows += !shape.is_blank || split == SPLIT_NO_MEMORY;
    }
    return KIND_DATA;
}

static void row_reload(struct splitter *splitter, size_t at)
{
    splitter_seek(splitter, at);
    splitter_next(splitter);
}

/* Whether the splitter's row could be a line of a footer. Unless something sets the footer off from the data, a row
 * that has numbers may be damaged data. */
static bool may_close(const struct csv_reader *table, const struct splitter *splitter, const struct shape *shape,
                      bool is_set_off)
{
    struct slice rest = splitter->raw;

    if (shape->is_comment)
        return heading_kind(table, splitter, shape) == KIND_DATA;
    if ((shape->times > 0 && shape->numbers > 0) || heading_kind(table, splitter, shape) != KIND_DATA ||
        (!may_introduce(table, splitter) &&
         (shape->times > 0 || name_next_word(&rest).length < WORD_LETTERS || splitter->count >= table->least_width)))
        return false;
    size_t digits = 0;
    for (size_t i = 0; i < splitter->raw.length; i++)
        digits += is_digit(splitter->raw.bytes[i]);
    return is_set_off || is_summary(splitter) ||
           (digits < TIME_DIGITS && (shape->numbers + shape->times == 0 ||
                                     (splitter->count == 2 && table->width > 3 && shape->first_number != 0)));
}

/* Looks for the end of the input after rows that are no data, from an offset on. Returns KIND_DATA if it is not there.
 * It moves the splitter. */
static enum row_kind footer_pass(const struct csv_reader *table, struct splitter *splitter, size_t at)
{
    struct slice first = {0};
    bool is_set_off = false;

    if (splitter->block.text.length - at > FOOTER_BYTES_MAX)
        return KIND_DATA;
    splitter_seek(splitter, at);
    for (size_t rows = 0; rows <= FOOTER_ROWS_MAX; rows++, at = splitter->at) {
        enum split split = splitter_next(splitter);
        if (split == SPLIT_END || split == SPLIT_OPEN) {
            /* A last line with no line ending may be torn. */
            struct slice text = splitter->block.text;
            bool is_torn = rows == 1 && first.bytes && first.bytes + first.length == text.bytes + text.length;
            splitter->raw = first;
            return !splitter->block.last ? KIND_UNKNOWN : first.bytes && !is_torn ? KIND_FOOTER : KIND_DATA;
        }

        struct shape shape = shape_of(splitter, at);
        if (split != SPLIT_ROW || (!shape.is_blank && !may_close(table, splitter, &shape, is_set_off)))
            break;
        first = first.bytes || shape.is_blank ? first : splitter->raw;
        is_set_off |= shape.is_blank || is_summary(splitter);
    }
    return KIND_DATA;
}

enum row_kind csv_classify_row(const struct csv_reader *table, struct splitter *splitter, size_t at)
{
    const struct schema *schema = &table->rows.schema;
    const bool lists_points = schema->is_native && !schema->is_wide_export;
    enum row_kind footer = lists_points || schema->is_annotated ? KIND_DATA : footer_pass(table, splitter, at);

    if (footer != KIND_DATA)
        return footer;
    row_reload(splitter, at);

    struct shape shape = shape_of(splitter, at);
    enum row_kind row_kind = shape.is_blank ? KIND_SKIPPED : heading_kind(table, splitter, &shape);
    if (row_kind == KIND_SKIPPED || (row_kind == KIND_DATA && shape.is_comment && !table->rows.schema.is_annotated))
        return KIND_SKIPPED;

    /* A title may look like a header, so the one that follows it decides. */
    enum row_kind later = preamble_pass(table, splitter);
    if (later == KIND_SKIPPED) {
        /* The same header under other annotations is another table's. */
        uint64_t annotations = annotations_digest((struct slice){splitter->block.text.bytes + at, splitter->at - at});
        if (annotations == 0 || annotations == table->annotations)
            return later;
        later = KIND_NEW_HEADER;
    }
    row_reload(splitter, at);
    if (later != KIND_DATA || row_kind != KIND_DATA)
        return later != KIND_DATA ? later : row_kind;

    /* With nothing for a time and no number, a row only describes the columns. */
    bool is_legend =
        shape.numbers == 0 && table->anchor < splitter->count && splitter->fields[table->anchor].length == 0;
    return shape.is_comment || (shape.times == 0 && !lists_points && (is_legend || is_summary(splitter))) ? KIND_SKIPPED
                                                                                                          : KIND_DATA;
}
