/* Infers a table of CSV: its delimiter, then where its header and data are, and then its schema. */
#include "tools/import/infer/check/layout.h"
#include "tools/import/infer/inference.h"
#include "tools/import/infer/layout/header.h"
#include "tools/import/infer/layout/row_kind.h"
#include "tools/import/infer/schema.h"
#include "tools/import/infer/time/time_format.h"
#include "tools/import/input/bytes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

/* Bounds the search, at each bad row, for a header that follows. */
#define PREAMBLE_ROWS_MAX 256

static uint64_t line_at(const struct reader_request *request, size_t offset)
{
    return request->line + bytes_count((struct slice){request->sample.text.bytes, offset}, '\n');
}

static bool heading_keep(struct csv_reader *table, const struct outline *outline, const struct reader_request *request,
                         struct splitter *splitter)
{
    uint32_t number = 0;
    bool kept = true;

    table->rows.reader.start = outline->data;
    table->preamble_rows = outline->preamble_rows < PREAMBLE_ROWS_MAX ? outline->preamble_rows : PREAMBLE_ROWS_MAX;
    if (!outline->has_header)
        return true;
    table->annotations = annotations_digest((struct slice){request->sample.text.bytes, outline->header.at});
    table->may_change = !table->is_renamed;
    table->header_line = line_at(request, outline->header.at);
    table->units_line = outline->units.is_blank ? 0 : line_at(request, outline->units.at);
    for (splitter_seek(splitter, outline->header.at); kept && splitter->at < outline->data;) {
        enum split split = splitter_next(splitter);
        kept = split != SPLIT_NO_MEMORY && split != SPLIT_OPEN &&
               name_index_add(&table->heading_rows, splitter->raw, &number);
        buffer_add(&table->heading, splitter->raw.bytes, splitter->raw.length);
        buffer_add_byte(&table->heading, '\n');
    }
    table->rows.reader.signature = XXH3_64bits(table->heading.bytes, table->heading.length);
    return kept && !table->heading.failed;
}

/* A row that has a digit where the time begins is almost always data, so it needs no classifying. */
static bool is_plainly_data(const struct splitter *splitter, size_t column)
{
    return column < splitter->count && splitter->fields[column].length > 0 &&
           is_digit(splitter->fields[column].bytes[0]);
}

/* Returns whether the rows reach the end of the table. */
static bool rows_gather(struct csv_reader *table, const struct outline *outline, struct splitter *splitter,
                        struct grid_builder *sample)
{
    table->anchor = outline->typical.anchor != NO_COLUMN ? outline->typical.anchor : outline->typical.first_number;
    splitter_seek(splitter, outline->data);
    for (size_t at = splitter->at; !grid_is_full(sample); at = splitter->at) {
        enum split split = splitter_next(splitter);
        sample->failed |= split == SPLIT_NO_MEMORY;
        if (split == SPLIT_END || split == SPLIT_OPEN || split == SPLIT_NO_MEMORY)
            return split == SPLIT_END && splitter->block.last;

        enum row_kind row_kind =
            is_plainly_data(splitter, table->anchor) ? KIND_DATA : csv_classify_row(table, splitter, at);
        if (row_kind == KIND_NEW_HEADER || row_kind == KIND_UNKNOWN)
            return row_kind == KIND_NEW_HEADER;
        if (row_kind == KIND_SKIPPED || row_kind == KIND_FOOTER || split != SPLIT_ROW ||
            !csv_fit_row(table, splitter, &sample->failed))
            continue;

        size_t row = grid_add_row(sample, at);
        for (size_t i = 0; i < table->width; i++)
            grid_set(sample, row, i, splitter->fields[i]);
    }
    return false;
}

static import_status columns_find(struct csv_reader *table, const struct reader_request *request,
                                  const struct outline *outline, struct splitter *splitter, struct problem *problem)
{
    const struct reader *previous = request->previous;
    struct grid_builder sample = {0};

    import_status status = header_read(table, outline, splitter, &sample, problem);
    if (status == IMPORT_OK && !sample.failed && !request->options->columns && !table->has_given_header)
        status = layout_check(table, outline, &sample.grid, request->line, previous != NULL, problem);

    bool *skipped = calloc(table->width + 1, sizeof *skipped);
    if (status == IMPORT_OK && (!skipped || sample.failed))
        status = PROBLEM_NO_MEMORY(problem);
    if (status == IMPORT_OK && request->options->columns)
        status = columns_override(&sample, request->options->columns, skipped, problem);
    if (status == IMPORT_OK) {
        struct schema_request wanted = {.grid = &sample.grid,
                                        .options = request->options,
                                        .previous = previous ? &((const struct row_reader *)previous)->schema : NULL,
                                        .skipped = skipped,
                                        .has_unnamed_values = table->lacks_names,
                                        .header_line = table->header_line,
                                        .delimiter = table->delimiter,
                                        .is_whole = rows_gather(table, outline, splitter, &sample)};
        sample.grid.first_line = request->line;
        sample.grid.preamble =
            (struct slice){request->sample.text.bytes, outline->has_header ? outline->header.at : outline->data};
        status = sample.failed ? PROBLEM_NO_MEMORY(problem) : schema_infer(&table->rows.schema, &wanted, problem);
    }
    free(skipped);
    grid_free(&sample);
    return status;
}

static import_status refuse_shapeless(const struct reader_request *request, struct splitter *splitter,
                                      struct problem *problem)
{
    size_t at = 0;

    splitter_seek(splitter, 0);
    while (splitter_next(splitter) == SPLIT_ROW && splitter->raw.length == 0)
        at = splitter->at;
    return PROBLEM(problem, IMPORT_BAD_FILE,
                   "line %" PRIu64 ": '%.*s%s' and what follows it show no table of times and numbers, nor any other "
                   "known format; name the format with --input, or the layout with --delimiter and --header-line",
                   line_at(request, at), EXCERPT(splitter->raw));
}

static import_status layout_find(struct csv_reader *table, const struct reader_request *request,
                                 struct splitter *splitter, struct problem *problem)
{
    const struct import_options *options = request->options;
    struct outline outline;
    /* The names in a wide export may look like anything, such as times. */
    const bool is_export = slice_starts_with(request->sample.text, EXPORT_HEADER_START);

    table->delimiter = options->delimiter;
    if (table->delimiter == 0 && is_export)
        table->delimiter = ',';
    if (table->delimiter == 0)
        table->delimiter = delimiter_detect(request->sample, splitter);
    table->is_renamed = options->columns != NULL;
    table->has_given_header = options->header_line != 0 && !request->previous;
    table->new_names = options->columns ? bytes_count(slice_of(options->columns), ',') + 1 : 0;
    splitter_begin(splitter, request->sample, table->delimiter);

    import_status status = outline_find(
        &outline, splitter, request->previous || options->header_line == 0 ? is_export : options->header_line,
        options->time_columns, problem);
    if (status == IMPORT_OK && !outline.has_header && outline.typical.count == 0)
        return refuse_shapeless(request, splitter, problem);
    if (status == IMPORT_OK && !heading_keep(table, &outline, request, splitter))
        return PROBLEM_NO_MEMORY(problem);
    return status == IMPORT_OK ? columns_find(table, request, &outline, splitter, problem) : status;
}

static import_status table_infer(const struct reader_request *request, struct reader **reader, bool *may_lack_header,
                                 struct problem *problem)
{
    struct csv_reader *table = calloc(1, sizeof *table);
    struct splitter splitter = {0};

    *reader = NULL;
    import_status status = table ? layout_find(table, request, &splitter, problem) : PROBLEM_NO_MEMORY(problem);
    splitter_free(&splitter);
    if (status != IMPORT_OK && status != IMPORT_AMBIGUOUS) {
        *may_lack_header = status == IMPORT_BAD_FILE && table->delimiter == DELIMITER_BLANKS &&
                           table->rows.schema.time.column_count == 0 &&
                           comment_length(slice_of(buffer_text(&table->heading))) > 0;
        syntax_csv.close((struct reader *)table);
        return status;
    }
    table->anchor = table->rows.schema.time.columns[0];
    table->rows.reader.syntax = &syntax_csv;
    table->classify_row = csv_classify_row;
    *reader = &table->rows.reader;
    return schema_publish(&table->rows.schema, request->sample.last, status, *reader, problem);
}

/* Between blanks, any comment splits into words that may pass for a header. If those lead to no time, the next layout
 * to try has no header. */
static import_status csv_open(const struct reader_request *request, struct reader **reader, struct problem *problem)
{
    bool may_lack_header = false;
    import_status status = table_infer(request, reader, &may_lack_header, problem);

    if (!may_lack_header || request->previous || request->options->header_line || request->options->time_columns)
        return status;

    struct import_options options = *request->options;
    struct reader_request headless = *request;
    struct problem second;
    options.header_line = HEADER_NONE;
    headless.options = &options;

    import_status retried = table_infer(&headless, reader, &may_lack_header, &second);
    if (retried == IMPORT_AMBIGUOUS || retried == IMPORT_FAILED)
        *problem = second;
    return retried;
}

static import_status csv_disambiguate(struct reader *reader, struct block block, struct problem *problem)
{
    struct csv_reader *table = (struct csv_reader *)reader;
    struct splitter splitter = {0};
    bool settled = false, failed = false;

    /* A quote that is open at the block's end spoils one line at most. */
    block.last = true;
    splitter_begin(&splitter, block, table->delimiter);
    for (enum split split = SPLIT_ROW; !settled && !failed && split != SPLIT_END;) {
        split = splitter_next(&splitter);
        failed = split == SPLIT_NO_MEMORY;
        settled = split == SPLIT_ROW && csv_fit_row(table, &splitter, &failed) &&
                  time_format_disambiguate(&table->rows.schema.time, splitter.fields);
    }
    splitter_free(&splitter);
    reader->proven_order = table->rows.schema.time.proven_order;
    return failed ? PROBLEM_NO_MEMORY(problem) : settled ? IMPORT_OK : IMPORT_AMBIGUOUS;
}

const struct inference infer_csv = {.syntax = &syntax_csv, .open = csv_open, .disambiguate = csv_disambiguate};
