/* The warning that insert and import give for integers that lost digits. */
#ifndef TOOLS_CLI_ROUNDING_H
#define TOOLS_CLI_ROUNDING_H

#include "tools/cli/report.h"

#include <inttypes.h>

static inline void warn_of_rounding(uint64_t integers)
{
    if (integers > 0)
        report("tsdb-cli: warning: %" PRIu64 " integer%s rounded, since a double holds only 53 bits", integers,
               plural(integers));
}

#endif
