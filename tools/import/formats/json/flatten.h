/* Turns a line that holds a JSON object into fields with dotted names: {"a":{"b":[7]}} has a.b.0, which is 7. */
#ifndef TOOLS_IMPORT_FORMATS_JSON_FLATTEN_H
#define TOOLS_IMPORT_FORMATS_JSON_FLATTEN_H

#include "tools/text/label_set.h"

/* The deepest nesting of objects and arrays. Real records have only a few levels. */
#define JSON_DEPTH_MAX 64

struct flattener;

/* Valid until the flattener's next call. */
struct flat_line {
    const struct label *fields; /* numbers keep their text, null is empty, and each has TEXT_PADDING after it */
    size_t count;

    const char *fault; /* why the line is not valid, or NULL */
    size_t fault_column;
    bool cut_short;
};

/* Strips the brackets and commas by which a list with an object on each line differs from JSON Lines. */
struct slice json_without_list_marks(struct slice line);

/* NULL if memory runs out. */
struct flattener *flattener_create(void);

/* A line with no object, such as a blank one or the bracket of a list, has no fields. False if memory runs out. */
bool flatten(struct flattener *flattener, struct slice line, struct flat_line *flat);

/* NULL is allowed. */
void flattener_free(struct flattener *flattener);

#endif
