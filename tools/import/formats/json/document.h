/* Rewrites JSON that does not have a record on each line into text that has: JSON Lines, or for a database's export
 * that database's own protocol. */
#ifndef TOOLS_IMPORT_FORMATS_JSON_DOCUMENT_H
#define TOOLS_IMPORT_FORMATS_JSON_DOCUMENT_H

#include "tools/import/formats/json/shape.h"
#include "tools/import/formats/json/writer.h"

struct document {
    struct tree tree; /* the caller gives it the text, with tree_parse */
    struct line_writer writer;
    struct json_view view;

    char origin[EXCERPT_BYTES]; /* the key under which the first records were found, or "" */
    uint64_t plain_records;     /* the top-level objects that were written as they stand */

    enum { ROOTS_UNSEEN, ROOTS_WRAP, ROOTS_ARE_LISTED } roots;
    bool is_only_line;       /* it is being recognised by a line that nothing follows */
    struct buffer group_key; /* the key of the list in each of several groups */
    struct buffer inherited; /* the members that records get from the objects around them, each followed by a comma */
    struct buffer label;     /* the keys of the lists around them, where an object has several */
    struct buffer path, columns;
};

/* The writer needs only its first three fields. The document must not move. */
void document_begin(struct document *document, const struct import_options *options, size_t bytes_max,
                    struct line_writer writer);

void document_free(struct document *document);

/* Whether the sample is JSON that needs rewriting. */
bool document_recognise(struct slice sample, const struct import_options *options);

#endif
