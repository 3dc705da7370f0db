/* Looks at the state of the tests' database, and waits for it to change. */
#ifndef TESTS_SUPPORT_INSPECTION_H
#define TESTS_SUPPORT_INSPECTION_H

#include "storage/store.h"
#include "tests/support/harness.h"

tsdb_counters counters_of(tsdb_db *db);
tsdb_stats stats_of(tsdb_db *db);
size_t records_in(tsdb_db *db, enum table table);

uint32_t format_of(tsdb_db *db);

/* Gives a database that has removed no name the format number and the manifest of format 1. */
void format_lower(tsdb_db *db);

/* Takes steps of upkeep until none is due. */
void upkeep_finish(tsdb_db *db);

/* "db" passes tsdb_check, and stores no chunk but those of its segments. No load or merge may be under way. */
void assert_sound(tsdb_db *db);

void milliseconds_sleep(unsigned milliseconds);

/* Polls for what another thread or the clock brings about. Only a hang reaches the limit of two minutes. */
#define assert_eventually(condition)                                                                                   \
    for (unsigned polls = 0; !(condition); polls++)                                                                    \
    poll_pause(polls, #condition)
void poll_pause(unsigned polls, const char *condition);

#endif
