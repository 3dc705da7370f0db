/* A file to import. */
#ifndef TOOLS_IMPORT_INPUT_INPUT_H
#define TOOLS_IMPORT_INPUT_INPUT_H

#include "tools/import/input/extent.h"

#include <sys/stat.h>

struct input {
    char *path; /* NULL for stdin; it leads through any archives, as in logs.zip/north/a.csv */
    struct stat file;
    bool found; /* it was found in a folder or an archive, and not named by the user */
    char *stem;
    char *tag;           /* overrides the tag of the options, or is NULL */
    const char *refusal; /* why it is not to be read, or NULL */

    bool is_open; /* it is read from the extent, and not opened by its path */
    struct extent extent;
    bool is_sheet;           /* it is the text of a workbook's sheet */
    char *unpacking_failure; /* owns the refusal, if that arose in unpacking */
};

static inline const char *input_name(const struct input *input)
{
    return input->path ? input->path : "stdin";
}

#endif
