/* Reads points for a caller that opens the cursor's query itself. */
#ifndef QUERY_REQUESTS_READ_H
#define QUERY_REQUESTS_READ_H

#include "query/requests/cursor.h"

extern const struct request reading_request;

/* Adds the columns to a cursor of that request, and cuts its query into partitions. */
tsdb_status reading_start(tsdb_cursor *cursor, const tsdb_reading *wanted);

#endif
