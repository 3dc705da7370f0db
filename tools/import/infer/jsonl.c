/* Infers a table from JSON Lines. Its columns are the fields that occur in the sample. */
#include "tools/import/formats/json/jsonl.h"
#include "tools/import/infer/columns/naming.h"
#include "tools/import/infer/inference.h"
#include "tools/import/infer/sample/grid_builder.h"
#include "tools/import/infer/schema.h"
#include "tools/import/infer/time/time_format.h"

#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

/* A torn first line, as in a rotated log, does not hide the format. */
#define RECOGNISED_LINES 3

static bool jsonl_recognise(struct block sample)
{
    for (size_t lines = 0; lines < RECOGNISED_LINES && sample.text.length > 0;) {
        struct slice rest = sample.text, line = slice_trim(jsonl_take_line(&sample.text));
        if (line.length == 0 || line.bytes[0] == '#')
            continue;
        /* A table's preamble may have a line of JSON too, but then the table follows. */
        if (json_starts_object(rest) && (lines == 0 || sample.text.length == 0 || json_starts_object(sample.text)))
            return true;
        lines++;
    }
    return false;
}

static import_status jsonl_disambiguate(struct reader *reader, struct block block, struct problem *problem)
{
    struct jsonl_reader *jsonl = (struct jsonl_reader *)reader;
    struct jsonl_parser *parser = syntax_jsonl.parser_create(reader);
    bool settled = false, failed = !parser;
    struct flat_line flat;

    while (!settled && !failed && block.text.length > 0) {
        struct slice line = jsonl_take_line(&block.text);
        failed = !flatten(parser->flattener, line, &flat);
        settled = flat.count > 0 && time_format_disambiguate(&jsonl->rows.schema.time,
                                                             jsonl_place_cells(jsonl, parser, &flat, &line).fields);
    }
    syntax_jsonl.parser_free(parser);
    reader->proven_order = jsonl->rows.schema.time.proven_order;
    return failed ? PROBLEM_NO_MEMORY(problem) : settled ? IMPORT_OK : IMPORT_AMBIGUOUS;
}

/* Fails with the first line's fault if no line has a field. */
static import_status columns_find(struct jsonl_reader *jsonl, struct flattener *flattener,
                                  const struct reader_request *request, struct problem *problem)
{
    uint64_t line = request->line;
    bool has_fault = false;
    struct flat_line flat;
    uint32_t column = 0;

    problem_describe(problem, "no line holds a JSON object with a field in it");
    for (struct slice rest = request->sample.text; rest.length > 0; line++) {
        if (!flatten(flattener, jsonl_take_line(&rest), &flat))
            return PROBLEM_NO_MEMORY(problem);
        if (flat.fault && !has_fault)
            problem_describe(problem, "line %" PRIu64 ", column %zu: %s", line, flat.fault_column, flat.fault);
        /* An object that is spread over lines may have whole ones inside it, which are not its records. */
        if (flat.cut_short && !has_fault && jsonl->columns.count == 0 && !json_starts_object(rest))
            return IMPORT_BAD_FILE;
        has_fault |= flat.fault != NULL;
        for (size_t i = 0; i < flat.count && jsonl->columns.count < JSONL_COLUMNS_MAX; i++)
            if (!name_index_add(&jsonl->columns, flat.fields[i].name, &column))
                return PROBLEM_NO_MEMORY(problem);
    }
    return jsonl->columns.count > 0 ? IMPORT_OK : IMPORT_BAD_FILE;
}

/* Returns whether the sample has every line of the text. */
static bool sample_fill(const struct jsonl_reader *jsonl, struct flattener *flattener, struct slice text,
                        struct grid_builder *sample)
{
    struct flat_line flat;

    grid_begin(sample, text, jsonl->columns.count);
    sample->grid.is_sparse = true;
    for (uint32_t i = 0; i < jsonl->columns.count; i++)
        grid_set(sample, GRID_NAMES, i, name_index_at(&jsonl->columns, i));
    while (text.length > 0 && !grid_is_full(sample)) {
        size_t offset = sample->grid.text.length - text.length;
        sample->failed |= !flatten(flattener, jsonl_take_line(&text), &flat);

        size_t row = flat.count > 0 ? grid_add_row(sample, offset) : 0;
        uint32_t column = 0;
        for (size_t i = 0; i < flat.count; i++, column++)
            if (jsonl_find_column(&jsonl->columns, flat.fields[i].name, &column))
                grid_set(sample, row, column, flat.fields[i].value);
    }
    return text.length == 0;
}

static import_status jsonl_open(const struct reader_request *request, struct reader **reader, struct problem *problem)
{
    struct jsonl_reader *jsonl = calloc(1, sizeof *jsonl);
    struct flattener *flattener = flattener_create();
    struct grid_builder sample = {0};
    bool skipped[JSONL_COLUMNS_MAX] = {false};
    struct schema_request wanted = {.grid = &sample.grid, .options = request->options, .skipped = skipped};

    *reader = NULL;
    import_status status =
        jsonl && flattener ? columns_find(jsonl, flattener, request, problem) : PROBLEM_NO_MEMORY(problem);
    if (status == IMPORT_OK) {
        wanted.is_whole = sample_fill(jsonl, flattener, request->sample.text, &sample) && request->sample.last;
        sample.grid.first_line = request->line;
        status = sample.failed ? PROBLEM_NO_MEMORY(problem) : IMPORT_OK;
    }
    if (status == IMPORT_OK && request->options->columns)
        status = columns_override(&sample, request->options->columns, skipped, problem);
    if (status == IMPORT_OK)
        status = schema_infer(&jsonl->rows.schema, &wanted, problem);
    grid_free(&sample);
    flattener_free(flattener);
    if (status != IMPORT_OK && status != IMPORT_AMBIGUOUS) {
        syntax_jsonl.close((struct reader *)jsonl);
        return status;
    }
    jsonl->rows.reader.syntax = &syntax_jsonl;
    for (uint32_t i = 0; i < jsonl->columns.count; i++) {
        struct slice name = name_index_at(&jsonl->columns, i);
        jsonl->rows.reader.signature = XXH3_64bits_withSeed(name.bytes, name.length, jsonl->rows.reader.signature);
    }
    jsonl->is_key_field = name_identifies;
    *reader = &jsonl->rows.reader;
    return schema_publish(&jsonl->rows.schema, request->sample.last, status, *reader, problem);
}

const struct inference infer_jsonl = {&syntax_jsonl, jsonl_recognise, jsonl_open, jsonl_disambiguate};
