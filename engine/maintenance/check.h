/* A verification of one snapshot, as tsdb_check and tsdb_backup make it. */
#ifndef ENGINE_MAINTENANCE_CHECK_H
#define ENGINE_MAINTENANCE_CHECK_H

#include "codec_gpu/runtime/memory.h"
#include "engine/core/manifest.h"
#include "engine/index/id_bitmap.h"
#include "engine/segment/segment.h"

/* A check stops after this many problems. */
#define CHECK_MAX_PROBLEMS 100
#define SERIES_INDEX_AFFECTS "listing series and labels"

struct check {
    tsdb_watch watch;
    double share, done; /* of the caller's progress: what the check stands for, and what was last reported */
    struct transaction transaction;
    uint64_t used_bytes;
    struct manifest manifest;
    LIST(uint64_t) chunks;         /* the ids that the segments list; in the end sorted */
    struct id_bitmap named[KINDS]; /* the ids that have names, or may have where that cannot be read */

    /* Where LMDB's own pages are damaged, nothing may be read. */
    LIST(struct store_damage) unreachable;
    bool broken[TABLES];

    unsigned problems;
    char first_problem[FAILURE_MESSAGE_BYTES];
    tsdb_status failure; /* what ended the check early */
};

/* Starts with a check that is all zeros but for its watch and share. Leaves the transaction open until check_free. */
tsdb_status check_run(struct check *check, struct store *store);
void check_free(struct check *check);

/* As tsdb_check, and as tsdb_backup. */
tsdb_status check_path(const char *path, tsdb_watch watch);
tsdb_status backup_make(struct store *store, const char *path, tsdb_watch watch);

/* Whether an id has a name, as far as check_names could tell. */
bool check_has_name(const struct check *check, tsdb_kind kind, uint64_t id);

/* Whether a segment lists the chunk. */
bool check_lists_chunk(const struct check *check, uint64_t id);

/* Tells the watch, and fails the check if that cancels. Both return whether to go on. */
bool check_progress(struct check *check, double done);
bool check_goes_on(const struct check *check);

/* Returns whether a step succeeded. Damage is reported, with what it affects; any other failure ends the check. */
bool check_step(struct check *check, tsdb_status status, const char *affected);

/* Verifies the checksums of a table's records, and reports it unless there are as many as expected. The traces of
 * removed names do not count. */
void check_records(struct check *check, enum table table, uint64_t expected, const char *affected);

/* The same for the records from one key to another. */
void check_records_between(struct check *check, enum table table, uint64_t first, uint64_t last, uint64_t expected,
                           const char *affected);

/* These check the names and the segments, and report progress from `begin` to `end`. */
void check_names(struct check *check, double begin, double end);
void check_segments(struct check *check, double begin, double end);

/* Compares a segment's series index, if it has one, with its chunks. Returns the number of its records. */
uint64_t check_series_index(struct check *check, const struct segment *segment);

#endif
