/* Parses a block of JSON Lines. */
#include "tools/import/formats/json/jsonl.h"
#include "tools/import/schema/describe.h"

#include <stdlib.h>

static const char nothing[TEXT_PADDING];

struct slice jsonl_take_line(struct slice *text)
{
    const char *end = memchr(text->bytes, '\n', text->length);
    struct slice line = {text->bytes, end ? (size_t)(end - text->bytes) : text->length};

    *text = slice_from(*text, line.length + (end != NULL));
    line.length -= line.length > 0 && line.bytes[line.length - 1] == '\r';
    return line;
}

bool json_starts_object(struct slice text)
{
    const char *at = text.bytes, *end = at + text.length;

    for (const char *wanted = "{\"\":"; *wanted; wanted++, at++) {
        bool in_string = wanted[0] == '"' && wanted[1] == ':';
        while (at < end && *at != *wanted && (in_string ? *at != '\n' : *at != '\0' && strchr(" \t\r\n[\x1e", *at)))
            at += 1 + (*at == '\\' && at + 1 < end);
        if (at == end || *at != *wanted)
            return false;
    }
    return true;
}

static void jsonl_parser_free(void *parser)
{
    struct jsonl_parser *own = parser;

    if (own) {
        flattener_free(own->flattener);
        row_converter_free(&own->converter);
        buffer_free(&own->extras);
    }
    free(own);
}

static void *jsonl_parser_create(const struct reader *reader)
{
    const struct jsonl_reader *jsonl = (const struct jsonl_reader *)reader;
    struct jsonl_parser *parser = calloc(1, sizeof *parser);

    if (!parser)
        return NULL;
    for (size_t i = 0; i < JSONL_COLUMNS_MAX; i++)
        parser->fields[i] = (struct slice){nothing, 0};
    parser->flattener = flattener_create();
    if (parser->flattener && row_converter_init(&parser->converter, &jsonl->rows.schema, jsonl->is_key_field))
        return parser;
    jsonl_parser_free(parser);
    return NULL;
}

bool jsonl_find_column(const struct name_index *columns, struct slice name, uint32_t *column)
{
    struct slice guess = *column < columns->count ? name_index_at(columns, *column) : (struct slice){0};

    return (guess.bytes && guess.length == name.length && memcmp(guess.bytes, name.bytes, name.length) == 0) ||
           name_index_find(columns, name, column);
}

struct cells jsonl_place_cells(const struct jsonl_reader *jsonl, struct jsonl_parser *parser,
                               const struct flat_line *flat, const struct slice *line)
{
    uint32_t column = 0;

    while (parser->present_count > 0)
        parser->fields[parser->present[--parser->present_count]] = (struct slice){nothing, 0};
    parser->extras.length = 0;
    for (size_t i = 0; i < flat->count; i++, column++) {
        if (!jsonl_find_column(&jsonl->columns, flat->fields[i].name, &column)) {
            buffer_add(&parser->extras, &flat->fields[i], sizeof flat->fields[i]);
            continue;
        }
        if (parser->fields[column].bytes == nothing)
            parser->present[parser->present_count++] = column;
        parser->fields[column] = flat->fields[i].value;
    }
    return (struct cells){line,
                          parser->fields,
                          parser->present,
                          parser->present_count,
                          (const struct label *)parser->extras.bytes,
                          parser->extras.length / sizeof(struct label)};
}

static import_status jsonl_parse(const struct reader *reader, void *parser, struct block block,
                                 struct parsed_batch *batch)
{
    struct jsonl_parser *own = parser;
    struct flat_line flat;

    row_converter_begin(&own->converter, &((const struct row_reader *)reader)->history.progress, batch);
    for (struct slice rest = block.text; rest.length > 0 && !parsed_batch_is_stopped(batch);) {
        struct slice line = jsonl_take_line(&rest);

        batch->failed |= !flatten(own->flattener, line, &flat);
        if (flat.fault) {
            parsed_batch_reject(batch,
                                (struct fault){.row = line, .column = flat.fault_column, .cut_short = flat.cut_short},
                                "%s", flat.fault);
        } else if (flat.count > 0) {
            struct cells cells = jsonl_place_cells((const struct jsonl_reader *)reader, own, &flat, &line);
            enum conversion conversion = row_convert(&own->converter, &cells);
            batch->failed |= own->extras.failed;
            if (conversion == ROW_HAS_NO_TIME)
                row_converter_reject_time(&own->converter, &cells, false);
            if (conversion == ROW_HAS_NEW_KEY && !batch->failed)
                return IMPORT_REREAD;
        }
        batch->consumed = block.text.length - rest.length;
    }
    return batch->failed ? IMPORT_FAILED : IMPORT_OK;
}

static void jsonl_close(struct reader *reader)
{
    struct jsonl_reader *jsonl = (struct jsonl_reader *)reader;

    if (jsonl) {
        row_reader_free(&jsonl->rows);
        name_index_free(&jsonl->columns);
    }
    free(jsonl);
}

static void jsonl_describe(const struct reader *reader, struct buffer *out)
{
    buffer_add_text(out, "JSON Lines");
    schema_describe(&((const struct row_reader *)reader)->schema, out);
}

const struct syntax syntax_jsonl = {
    .parser_create = jsonl_parser_create,
    .parser_free = jsonl_parser_free,
    .parse = jsonl_parse,
    .accept = row_reader_accept,
    .conclude = row_reader_conclude,
    .late_key = row_reader_late_key,
    .describe = jsonl_describe,
    .list_columns = row_reader_list_columns,
    .spell_out = row_reader_spell_out,
    .close = jsonl_close,
};
