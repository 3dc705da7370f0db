/* A record on its way from a reader to a sink. */
#ifndef TOOLS_IMPORT_RECORD_H
#define TOOLS_IMPORT_RECORD_H

#include "tools/text/number.h"

#include <stdint.h>

struct record {
    struct slice tag, metric;
    int64_t time;
    struct number value;
};

/* Why the library would refuse a name, worded to follow the quoted name, or NULL. Checking first lets an error name its
 * line, and keeps a bad name from creating a database. */
const char *record_name_fault(struct slice name);

#endif
