/* Collects records and commits them. A handle has one writer, shared by its threads, and each load is another. */
#ifndef ENGINE_WRITER_H
#define ENGINE_WRITER_H

#include <pthread.h>

#include "engine/batch.h"
#include "engine/name_table.h"
#include "engine/staging.h"

/* Records move from `filling` to `sealed` to `staging`, so the oldest are always furthest along. */
struct tsdb_load {
    tsdb_db *db;

    pthread_mutex_t store_lock; /* over the next three, and taken before the other lock */
    struct staging staging;
    struct batch sealed; /* being encoded, or kept after a failure */
    double full_until;   /* before which an append that needs room takes the disk to be still full */

    pthread_mutex_t append_lock; /* over the rest */
    struct batch filling;
    struct name_table names[KINDS];   /* by provisional id */
    LIST(uint32_t) stored_ids[KINDS]; /* of the first so many of those */
    uint64_t known_names[KINDS];      /* the catalog's counts when last read */
    uint64_t waiting;                 /* the records that no commit has yet taken up */
    double waiting_since;             /* if there is a limit on their age */
    double retry_time;                /* before which no commit is made unasked */
};

void writer_init(struct tsdb_load *writer, tsdb_db *db);
void writer_free(struct tsdb_load *writer);

/* Commits, with no upkeep, and gives the number of records. */
tsdb_status writer_commit(struct tsdb_load *writer, uint64_t *rows);

/* Commits if the options' limit on size or age says so, and logs a failure. Returns when that will next be, by the
 * clock. */
double writer_commit_if_due(struct tsdb_load *writer);

#endif
