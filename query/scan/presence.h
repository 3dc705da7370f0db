/* Finds out whether series have any points, from the chunks' directories. */
#ifndef QUERY_SCAN_PRESENCE_H
#define QUERY_SCAN_PRESENCE_H

#include "query/scan/row_estimate.h"

/* Gives the row estimate, by series, of the first vector that has live rows and meets the filter. If there is no such
 * vector, the estimate has no rows. */
tsdb_status presence_find(struct snapshot *snapshot, const struct filter *filter, struct row_estimate *first);

#endif
