/* Stores records in a database, all that came since the last commit or none of them. */
#ifndef TOOLS_IMPORT_SINK_H
#define TOOLS_IMPORT_SINK_H

#include "tools/import/record.h"
#include "tools/import/status.h"

#include <tsdb.h>

/* Gives the database, which stays the caller's. The sink asks only when it has records to hand over, so input that
 * fails early never creates one. */
typedef tsdb_status (*sink_opener)(void *context, tsdb_db **db);

struct sink;

/* NULL if memory runs out. */
struct sink *sink_create(sink_opener open, void *context);

/* After a failure of this or of a commit, only discard or free the sink. */
import_status sink_add(struct sink *sink, const struct record *record, struct problem *problem);

/* `expired` receives how many of the records the database's retention left out. */
import_status sink_commit(struct sink *sink, uint64_t *expired, struct problem *problem);

/* Forgets what was added since the last commit. */
void sink_discard(struct sink *sink);

/* The time spent in the library so far. */
double sink_seconds(const struct sink *sink);

/* Discards, too. NULL is allowed. */
void sink_free(struct sink *sink);

#endif
