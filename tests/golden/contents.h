/* What the golden files hold. They outlive the code that made them, so nothing here may change. */
#ifndef TESTS_GOLDEN_CONTENTS_H
#define TESTS_GOLDEN_CONTENTS_H

#include "codec_gpu/codec.h"
#include "tests/support/harness.h"
#include "tests/support/oracle.h"

/* chunks.bin is a row of these, each followed by its chunk. */
struct golden_entry {
    uint64_t bytes;
    uint64_t digest;
};

/* Of the series, times, values and remainders that a chunk decodes to. Every decoder must agree. */
uint64_t golden_digest(struct chunk chunk);

/* No point of the database reaches this age before the year 2220. */
#define GOLDEN_RETENTION (DAY * 365 * 200)

/* Plays the database's history to the oracle, and to a handle unless that is NULL. It leaves a merged segment, later
 * ones that overwrite parts of it, and a tombstone. */
void golden_history(tsdb_db *db, struct oracle *oracle);

/* Writes what format 2 adds to names and indexes into the new database "db", unless `writes` is false: a series index,
 * gaps among the ids, a range without names, the trace of a removed name, a tombstone with a value filter, and rules of
 * every kind. */
void golden_churn(bool writes, struct oracle *oracle);
void golden_churn_check(tsdb_db *db, struct oracle *oracle);

/* Adds a series for each mapping that came with format 2, and one on a lattice, and commits them. */
void golden_mappings(tsdb_db *db, struct oracle *oracle);

/* Adds a series of large integers, of which the oracle holds the nearest doubles, and commits it. */
void golden_integers(tsdb_db *db, struct oracle *oracle);
void golden_integers_check(tsdb_db *db);

#endif
