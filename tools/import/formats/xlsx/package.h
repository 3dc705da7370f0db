/* Parses the XML parts of a workbook, which are the members of a zip archive. */
#ifndef TOOLS_IMPORT_FORMATS_XLSX_PACKAGE_H
#define TOOLS_IMPORT_FORMATS_XLSX_PACKAGE_H

#include "tools/import/input/spool.h"

struct package {
    struct extent extent;
    struct spool *spool; /* it counts the XML as unpacked */
    struct problem *problem;
};

/* Names of elements come without their prefixes. A status other than IMPORT_OK ends the parsing. */
struct xml_handlers {
    import_status (*start)(void *context, const char *name, const char **attributes);

    /* Optional. `text` is what has come since the last tag, and has a terminator. */
    import_status (*end)(void *context, const char *name, struct slice text);
};

import_status package_parse(const struct package *package, const char *part, uint64_t bytes_max,
                            struct xml_handlers handlers, void *context);

/* Describes a workbook that breaks the rules of its format, and returns IMPORT_BAD_FILE. */
import_status package_refuse(const struct package *package, const char *cause);

/* Returns the value of the attribute with this name after any prefix, or "". */
const char *xml_attribute(const char **attributes, const char *name);

/* Whether an attribute has a value that means true. */
bool xml_flag(const char **attributes, const char *name);

/* Adds the text of a string on one line: escapes such as _x000D_ are undone, and control characters become spaces. */
void xml_string_add(struct buffer *out, struct slice text);

#endif
