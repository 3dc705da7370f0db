/* A sink that stores points in a database. A commit stores all points since the previous commit, or none of them. */
#ifndef TOOLS_IMPORT_PIPELINE_DB_SINK_H
#define TOOLS_IMPORT_PIPELINE_DB_SINK_H

#include "tools/import/pipeline/sink.h"
#include "tools/import/record.h"

/* Gives the database, which stays the caller's. The sink asks only when it has records to hand over, so input that
 * fails early never creates one. */
typedef tsdb_status (*db_sink_opener)(void *context, tsdb_db **db);

struct db_sink;

/* NULL if memory runs out. */
struct db_sink *db_sink_create(db_sink_opener open, void *context);

/* Returns the struct sink, which takes whole batches. The ids that it gives are valid until the next commit. */
struct sink *db_sink_base(struct db_sink *sink);

/* Adds one record. After any failure, the only calls allowed are `discard` and db_sink_free. */
import_status db_sink_add(struct db_sink *sink, const struct record *record, struct problem *problem);

/* Counts the points of a batch, not yet translated, that the database's retention would leave out just now. */
import_status db_sink_count_expired(struct db_sink *sink, const struct parsed_batch *batch, uint64_t *expired,
                                    struct problem *problem);

/* `expired` receives how many of the records the database's retention left out. Unless `clashes` is NULL, the commit is
 * checked: after IMPORT_CLASH, discard the records, or commit them without the check. That status also stands for
 * damage that the check met, and then `clashes` counts none and the problem is described. */
import_status db_sink_commit(struct db_sink *sink, uint64_t *expired, tsdb_clashes *clashes, struct problem *problem);

/* NULL until the first points have opened it. */
tsdb_db *db_sink_database(const struct db_sink *sink);

/* The time spent so far in handing records over and in commits. */
double db_sink_seconds(const struct db_sink *sink);

/* Forgets what was added since the last commit. NULL is allowed. */
void db_sink_free(struct db_sink *sink);

#endif
