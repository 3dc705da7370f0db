/* The text that a parser is given, and its limits. */
#ifndef TOOLS_IMPORT_BLOCK_H
#define TOOLS_IMPORT_BLOCK_H

#include "tools/text/slice.h"

/* One vector load of the widest kind. */
#define TEXT_PADDING 64

/* Thousands of times a real row, and low enough to stop a runaway quote early. */
#define ROW_BYTES_MAX ((size_t)8 << 20)

struct block {
    struct slice text;
    bool last; /* of the input */
};

#endif
