/* The sweep of the Snappy calls, which have no database. */
#ifndef TESTS_FAULTS_SNAPPY_SWEEP_H
#define TESTS_FAULTS_SNAPPY_SWEEP_H

#include "tests/faults/sweep.h"

enum snappy_call { SNAPPY_CALL_COMPRESS, SNAPPY_CALL_DECOMPRESS };

/* Opens a handle and passes so many plain bytes through the call. The sweep has no operation and no specimen. A failure
 * must leave the stream as it was. */
struct sweep_totals snappy_sweep_run(struct sweep sweep, enum snappy_call call, size_t plain_bytes);

#endif
