/* Counts the series that have a point in the last hour, for /metrics. That takes time in proportion to them, so a
 * thread does it, and only as often as a hundredth of a processor allows. Any thread may ask. */
#ifndef TOOLS_SERVER_ROUTES_OPERATIONS_ACTIVE_SERIES_H
#define TOOLS_SERVER_ROUTES_OPERATIONS_ACTIVE_SERIES_H

#include <tsdb.h>

/* NULL if memory runs out, or a thread cannot start. */
struct active_series *active_series_create(tsdb_db *db);

/* Starts a count if one is due, and waits a moment for it. Gives the latest, or NaN if there is none or it failed. */
double active_series_count(struct active_series *active);

/* NULL is allowed. */
void active_series_free(struct active_series *active);

#endif
