/* Where the bytes of an input are: all that a descriptor has, or a part of a file. */
#ifndef TOOLS_IMPORT_INPUT_EXTENT_H
#define TOOLS_IMPORT_INPUT_EXTENT_H

#include "tools/text/slice.h"

#include <stdint.h>

struct extent {
    int descriptor;
    uint64_t offset, length; /* a length of 0 stands for all from the descriptor's own offset on */
    bool is_spooled;         /* it is text that a spool has compressed */
    struct slice head;       /* bytes that were already read from a pipe, and come first */
};

#endif
