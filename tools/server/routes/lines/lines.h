/* Parses a body of lines with the importer's parsers, for the routes of line protocol and of Prometheus's text. */
#ifndef TOOLS_SERVER_ROUTES_LINES_LINES_H
#define TOOLS_SERVER_ROUTES_LINES_LINES_H

#include "tools/import/formats/lines/dialect.h"
#include "tools/server/ingest/ingest.h"

/* What such a protocol caches in a parser context. */
struct body_parser {
    struct line_reader *reader;
    void *parser;
};

/* Prepares for the request's body. If it gives NULL the batch has failed, and ingest_commit sends the error. */
struct body_parser *body_parser_begin(const struct http_context *http, struct parser_context *parser,
                                      enum protocol protocol, const struct dialect *dialect,
                                      struct line_request request);

/* Returns whether the good lines may be stored. If not, or if any line is bad, `problem` says why. */
bool body_parser_run(const struct http_context *http, const struct body_parser *lines, struct parsed_batch *batch,
                     struct problem *problem);

#endif
