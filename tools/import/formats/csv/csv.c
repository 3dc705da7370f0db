/* Parses a block of CSV: rows of data go to the row converter, and other rows are skipped or rejected. */
#include "tools/import/formats/csv/csv.h"
#include "tools/import/schema/describe.h"
#include "tools/import/schema/spell_out.h"

#include <inttypes.h>
#include <stdlib.h>

struct csv_parser {
    struct row_converter converter;
    struct splitter splitter;
};

static void csv_parser_free(void *parser)
{
    struct csv_parser *own = parser;

    if (own) {
        splitter_free(&own->splitter);
        row_converter_free(&own->converter);
    }
    free(own);
}

static void *csv_parser_create(const struct reader *reader)
{
    struct csv_parser *parser = calloc(1, sizeof *parser);

    if (parser && !row_converter_init(&parser->converter, &((const struct row_reader *)reader)->schema, NULL)) {
        csv_parser_free(parser);
        return NULL;
    }
    return parser;
}

/* Empty fields past the last column are only trailing delimiters. */
static size_t filled_extent(const struct splitter *splitter, size_t least)
{
    size_t count = splitter->count;

    while (count > least && splitter->fields[count - 1].length == 0)
        count--;
    return count;
}

bool csv_fit_row(const struct csv_reader *table, struct splitter *splitter, bool *failed)
{
    struct slice cells[ALIGNED_COLUMNS];

    if (splitter->count == table->width && table->least_width <= table->width && !table->alignment.joins)
        return true;
    if (!splitter_pad(splitter, table->width)) {
        *failed = true;
        return false;
    }
    if (table->alignment.width > 0 && alignment_cut(&table->alignment, splitter->raw, cells)) {
        memcpy(splitter->fields, cells, table->width * sizeof *cells);
        /* A truncated last line also has blank cells, but it lacks a line ending. */
        return splitter->raw.bytes + splitter->raw.length < splitter->block.text.bytes + splitter->block.text.length ||
               cells[table->width - 1].length > 0;
    }

    size_t count = splitter->count, extent = filled_extent(splitter, 0);
    if (count >= table->least_width && count <= table->most_width)
        return extent <= table->width;

    /* A delimiter too many or too few moves the later cells. None has moved if the last filled one is where it always
     * is, or where it mostly is in a row that has lost or gained several empty fields. */
    return extent > 0 && extent <= table->width && extent == table->usual_extent &&
           (!table->extents_vary || count + 1 < table->least_width || count > table->most_width + 1);
}

static void reject_width(const struct csv_reader *table, const struct splitter *splitter, struct parsed_batch *batch)
{
    size_t count = splitter->count;
    bool is_short = count < table->least_width;
    size_t wanted = is_short || count > table->most_width ? table->most_width : table->width;
    struct fault fault = {.row = splitter->raw, .column = (is_short ? count : table->width) + 1, .cut_short = is_short};

    parsed_batch_reject(batch, fault, "expected %zu fields but found %zu in '%.*s%s'; %s",
                        filled_extent(splitter, 0) > table->width ? table->width : wanted, count,
                        EXCERPT(splitter->raw),
                        is_short ? "a missing value needs an empty field or a marker"
                                 : "quote cells that hold the delimiter, or check --delimiter and --header-line");
}

/* Skips or rejects a row that was not converted. IMPORT_AGAIN means that a longer block is needed to decide. */
static import_status row_sort_out(const struct csv_reader *table, struct csv_parser *parser, enum split split,
                                  size_t at)
{
    struct splitter *splitter = &parser->splitter;
    struct parsed_batch *batch = parser->converter.batch;

    enum row_kind row_kind = table->classify_row(table, splitter, at);
    if (row_kind == KIND_FOOTER)
        batch->footer = splitter->raw.bytes;
    if (row_kind == KIND_SKIPPED || row_kind == KIND_FOOTER)
        return IMPORT_OK;
    if (row_kind != KIND_DATA)
        return row_kind == KIND_NEW_HEADER ? IMPORT_NEW_LAYOUT : IMPORT_AGAIN;
    if (split != SPLIT_ROW) {
        parsed_batch_reject(batch, (struct fault){.row = splitter->raw, .cut_short = split == SPLIT_UNCLOSED}, "%s",
                            split_fault(split));
    } else if (!csv_fit_row(table, splitter, &batch->failed)) {
        reject_width(table, splitter, batch);
    } else {
        const struct time_format *format = &table->rows.schema.time;
        struct cells row = {.raw = &splitter->raw, .fields = splitter->fields};
        row_converter_reject_time(&parser->converter, &row,
                                  format->columns[format->column_count - (format->column_count > 0)] + 1 >=
                                      splitter->count);
    }
    return IMPORT_OK;
}

static import_status csv_parse(const struct reader *reader, void *parser, struct block block,
                               struct parsed_batch *batch)
{
    const struct csv_reader *table = (const struct csv_reader *)reader;
    struct csv_parser *own = parser;
    struct splitter *splitter = &own->splitter;
    import_status status = IMPORT_OK;

    splitter_begin(splitter, block, table->delimiter);
    row_converter_begin(&own->converter, &table->rows.history.progress, batch);
    while (status == IMPORT_OK && !parsed_batch_is_stopped(batch)) {
        enum conversion conversion = ROW_HAS_NO_TIME;
        enum split split = splitter_next(splitter);

        batch->failed |= split == SPLIT_NO_MEMORY;
        if (split == SPLIT_END) /* A byte order mark may have been left. */
            batch->consumed = block.text.length;
        if (split == SPLIT_END || split == SPLIT_OPEN || split == SPLIT_NO_MEMORY)
            break;
        if (split == SPLIT_ROW && csv_fit_row(table, splitter, &batch->failed))
            conversion =
                row_convert(&own->converter, &(struct cells){.raw = &splitter->raw, .fields = splitter->fields});
        if (conversion == ROW_HAS_NO_TIME)
            status = row_sort_out(table, own, split, batch->consumed);
        if (conversion == ROW_HAS_NEW_KEY)
            status = IMPORT_REREAD;
        if (status == IMPORT_OK)
            batch->consumed = splitter->at;
    }
    return batch->failed ? IMPORT_FAILED : status == IMPORT_AGAIN ? IMPORT_OK : status;
}

static void csv_close(struct reader *reader)
{
    struct csv_reader *table = (struct csv_reader *)reader;

    if (table) {
        row_reader_free(&table->rows);
        buffer_free(&table->heading);
        name_index_free(&table->heading_rows);
    }
    free(table);
}

static void csv_describe(const struct reader *reader, struct buffer *out)
{
    const struct csv_reader *table = (const struct csv_reader *)reader;
    const struct schema *schema = &table->rows.schema;
    const char *kind = schema->is_annotated ? "annotated" : schema->metric != NO_COLUMN ? "long" : "wide";

    if (table->delimiter == DELIMITER_BLANKS)
        buffer_add_format(out, "%s table between blanks", kind);
    else
        buffer_add_format(out, "%s %s", kind, table->delimiter == '\t' ? "TSV" : "CSV");
    if (!strchr(",\t ", table->delimiter))
        buffer_add_format(out, " with '%c'", table->delimiter);
    if (table->header_line == 0)
        buffer_add_text(out, schema->is_native && !table->is_renamed ? ", no header, read as tag,metric,time,value"
                                                                     : ", no header");
    if (table->header_line > 1)
        buffer_add_format(out, ", header on line %" PRIu64, table->header_line);
    if (table->units_line > 0)
        buffer_add_format(out, ", units on line %" PRIu64, table->units_line);
    if (table->header_line == 0 && table->preamble_rows > 0)
        buffer_add_format(out, ", after a preamble of %zu row%s", table->preamble_rows,
                          table->preamble_rows == 1 ? "" : "s");
    schema_describe(schema, out);
}

static void csv_heading(const struct reader *reader, struct buffer *out)
{
    const struct csv_reader *table = (const struct csv_reader *)reader;

    buffer_add(out, table->heading.bytes, table->heading.length);
}

static void csv_spell_out(const struct reader *reader, struct buffer *out)
{
    const struct csv_reader *table = (const struct csv_reader *)reader;
    const char delimiter[] = {table->delimiter, '\0'};

    spell_option(out, "delimiter",
                 table->delimiter == '\t'               ? "tab"
                 : table->delimiter == DELIMITER_BLANKS ? "space"
                                                        : delimiter);
    /* A header that the time's name shows may come after a preamble of any length. */
    if (table->header_line == 0 || !schema_names_time(&table->rows.schema))
        buffer_add_format(out, "header-line = %" PRIu64 "\n", table->header_line);
    row_reader_spell_out(reader, out);
}

const struct syntax syntax_csv = {
    .parser_create = csv_parser_create,
    .parser_free = csv_parser_free,
    .parse = csv_parse,
    .accept = row_reader_accept,
    .conclude = row_reader_conclude,
    .late_key = row_reader_late_key,
    .describe = csv_describe,
    .heading = csv_heading,
    .list_columns = row_reader_list_columns,
    .spell_out = csv_spell_out,
    .close = csv_close,
};
