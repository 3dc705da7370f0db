/* Writes the lines that JSON is rewritten into, and keeps their numbers close to those of the JSON. */
#ifndef TOOLS_IMPORT_FORMATS_JSON_WRITER_H
#define TOOLS_IMPORT_FORMATS_JSON_WRITER_H

#include "tools/import/formats/json/tree.h"
#include "tools/import/options.h"

#include <inttypes.h>

/* Set the first three fields, and zero the others. */
struct line_writer {
    /* Receives the text. If it is NULL, the text is dropped. */
    import_status (*write)(void *context, struct slice text, struct problem *problem);
    void *context;
    struct problem *problem;

    struct buffer line; /* the user fills it */
    uint64_t count;
    enum input_format format;
    enum time_unit unit;
    bool is_renumbered; /* some line has another number than it had in the JSON */
};

/* Refuses the JSON for a fault in a container. The format must be a literal. */
#define WRITER_REFUSE(writer, container, format, ...)                                                                  \
    PROBLEM((writer)->problem, IMPORT_BAD_FILE, "line %" PRIu32 ": " format, (container)->line, __VA_ARGS__)

/* Writes the line, which comes from this container, and empties it. All lines must have one format and one unit. */
import_status line_write(struct line_writer *writer, const struct node *container, enum input_format format,
                         enum time_unit unit);

/* Adds text, with a backslash before each of the bytes in `escaped`. */
void line_add_escaped(struct buffer *out, struct slice text, const char *escaped);

/* Adds a JSON string, without its quotes. Bytes that are not UTF-8 stay, for the reader to refuse in a name. */
void json_add_string(struct buffer *out, struct slice text);

/* Adds a node's value as JSON. */
void json_add_value(struct buffer *out, const struct tree *tree, struct node *node);

#endif
