/* Keeps a reader and its parser from one request to the next, and describes a body's first bad line. */
#include "tools/server/routes/lines/lines.h"

#include "tools/import/input/bytes.h"

#include <stdlib.h>

static void body_parser_free(void *state)
{
    struct body_parser *lines = state;

    lines_parser_free(lines->parser);
    if (lines->reader)
        lines_close(&lines->reader->base);
    free(lines);
}

struct body_parser *body_parser_begin(const struct http_context *http, struct parser_context *parser,
                                      enum protocol protocol, const struct dialect *dialect,
                                      struct line_request request)
{
    static const int64_t any_time = 0;
    const struct import_options options = {.time_unit = UNIT_NS, .at = &any_time, .stem = "", .keep_nan = true};
    struct body_parser *lines = parser->caches[protocol].state;

    if (!lines) {
        lines = calloc(1, sizeof *lines);
        if (lines && (lines->reader = lines_create(dialect, &options)))
            lines->parser = lines_parser_create(&lines->reader->base);
        parser->caches[protocol] = (struct protocol_cache){lines, body_parser_free};
    }
    if (lines && lines->parser &&
        lines_begin_request(&lines->reader->base, lines->parser, request, (struct block){http->body, true}))
        return lines;
    parser->batch.failed = true;
    return NULL;
}

static size_t line_of(const struct http_context *http, const char *place)
{
    return bytes_count((struct slice){http->body.bytes, (size_t)(place - http->body.bytes)}, '\n') + 1;
}

/* Describes the first malformed line, or else the first line that passes a limit. */
static void fault_describe(const struct http_context *http, const struct parsed_batch *batch, struct problem *problem)
{
    const struct fault *fault = batch->faults;

    while (batch->bad_rows[false] > 0 && fault->is_limit)
        fault++;
    problem_describe(problem, "unable to %s '%.*s%s' on line %zu: %s", fault->is_limit ? "store" : "parse",
                     EXCERPT(fault->row), line_of(http, fault->row.bytes), parsed_batch_fault_words(batch, fault));
}

bool body_parser_run(const struct http_context *http, const struct body_parser *lines, struct parsed_batch *batch,
                     struct problem *problem)
{
    const struct reader *reader = &lines->reader->base;
    const struct block body = {slice_from(http->body, reader->start), true};

    if (reader->syntax->parse(reader, lines->parser, body, batch) == IMPORT_NEW_LAYOUT)
        return PROBLEM(problem, false,
                       "unable to parse line %zu: its comment begins another export or database; send each by itself, "
                       "or use tsdb-cli import",
                       line_of(http, body.text.bytes + batch->consumed));
    if (!batch->failed && batch->fault_count > 0)
        fault_describe(http, batch, problem);
    return true;
}
