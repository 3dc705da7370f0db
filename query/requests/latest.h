/* Finds the chunks that hold some series' latest point. */
#ifndef QUERY_REQUESTS_LATEST_H
#define QUERY_REQUESTS_LATEST_H

#include "query/query.h"

/* Drops the others from the query's plan, whose overlaps are not yet known. */
tsdb_status latest_prune(struct query *query);

#endif
