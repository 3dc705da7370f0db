/* Reads one part of the selected points, in the order that they are stored in. */
#ifndef QUERY_REQUESTS_UNSORTED_H
#define QUERY_REQUESTS_UNSORTED_H

#include <tsdb.h>

/* Both structs have been through sized_read, and the reading has parts. Pass the status to cursor_deliver. */
tsdb_status unsorted_open(tsdb_db *db, const tsdb_selection *points, const tsdb_reading *wanted, tsdb_cursor **cursor);

#endif
