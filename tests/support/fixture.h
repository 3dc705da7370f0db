/* A database and its oracle, for tests that need one of each. */
#ifndef TESTS_SUPPORT_FIXTURE_H
#define TESTS_SUPPORT_FIXTURE_H

#include "tests/support/inspection.h"
#include "tests/support/oracle.h"
#include "tests/support/shapes.h"

#define LEAST_MEMORY (1 << 16)
#define EVERY_AGGREGATE                                                                                                \
    "count,sum,min,max,mean,stddev,first,last,median,p0,p25,p99.9,p100,increase,rate,delta,integral,circular_mean"

extern tsdb_db *db;
extern struct oracle oracle;

/* A scratch test that starts with both empty. Each commit stays a segment, here and after the two at_each_ calls. */
#define database_test(test) cmocka_unit_test_setup_teardown(test, database_begin, database_end)
int database_begin(void **state);
int database_end(void **state);

/* Commits too. */
void database_reopen(tsdb_options options);

/* Runs a check with the default budgets, and then with the least memory and a GPU cache of a few chunks. At a
 * TSDB_TEST_PERCENT of 10 or less, that memory is 4 MiB. */
void at_each_budget(void (*check)(void));

/* Commits, and runs a check at once, after reopening, after merging everything, and after reopening again. */
void at_each_stage(void (*check)(void));

/* Appends a random run to both. */
struct run {
    const char *tag, *metric;
    size_t rows;
    int64_t first, step;
    enum time_shape times;
    enum value_shape values;
};

void run_append(struct run run);

#endif
