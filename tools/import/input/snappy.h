/* The members of struct coding for framed Snappy. */
#ifndef TOOLS_IMPORT_INPUT_SNAPPY_H
#define TOOLS_IMPORT_INPUT_SNAPPY_H

#include "tools/import/input/codings.h"

bool snappy_matches(struct slice start);
void *snappy_create(tsdb_snappy *snappy, bool is_file);
import_status snappy_step(void *state, struct flow *flow, struct problem *problem);
void snappy_free(void *state);

#endif
