/* The part of fuzz_import for what is unpacked or rewritten before it is read. */
#ifndef TESTS_TOOLS_FUZZ_IMPORT_PACKED_H
#define TESTS_TOOLS_FUZZ_IMPORT_PACKED_H

#include "tools/text/slice.h"

#include <stdio.h>
#include <stdlib.h>

#define DEMAND(condition) ((condition) ? (void)0 : give_up(#condition))
static inline _Noreturn void give_up(const char *condition)
{
    (void)fprintf(stderr, "fuzz_import: this does not hold: %s\n", condition);
    abort();
}

void packed_fuzz(struct slice input);

#endif
