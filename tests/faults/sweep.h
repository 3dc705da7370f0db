/* Runs an operation again and again, with its first call failing, then its second, and so on. Each run must succeed
 * with the right result, or fail with a fitting status and change nothing; and the same handle must then succeed. */
#ifndef TESTS_FAULTS_SWEEP_H
#define TESTS_FAULTS_SWEEP_H

#include "tests/faults/countdown.h"
#include "tests/faults/operations.h"
#include "tests/faults/specimen.h"

struct sweep {
    const struct operation *operation;
    const struct specimen *specimen;
    tsdb_options options;
    struct fault fault;
    tsdb_status failure; /* what a failed run returns; TSDB_OK if none may fail */
    unsigned most;       /* runs, which are spread evenly if there are more calls; 0 for no limit */
};

struct sweep_totals {
    uint64_t calls; /* in a run with no fault */
    unsigned struck, failed, logged;
};

struct sweep_totals sweep_run(struct sweep sweep);

/* Runs a scratch test for each operation and question that `wanted` accepts, with the operation as its state. */
int sweep_tests_run(const char *group, CMUnitTestFunction test, bool (*wanted)(const struct operation *));

#endif
