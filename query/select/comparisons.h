/* Reads the comparisons of tsdb_selection.value. */
#ifndef QUERY_SELECT_COMPARISONS_H
#define QUERY_SELECT_COMPARISONS_H

#include "engine/core/status.h"
#include "engine/segment/value_filter.h"

/* NULL gives the filter that all values pass. */
tsdb_status comparisons_read(const char *text, struct value_filter *filter);

/* The same for the same comparisons, in any order and spelling. It is 0 if there are none. */
uint64_t value_filter_hash(const struct value_filter *filter);

#endif
