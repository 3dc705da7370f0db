/* The parts of the CPU's executor. */
#ifndef QUERY_PROMQL_CPU_EXECUTOR_H
#define QUERY_PROMQL_CPU_EXECUTOR_H

#include "query/promql/run/evaluator.h"

/* Compiles a function for wider registers too, and has the loader choose. That changes no result. The loader does so
 * before ThreadSanitizer is ready, and under AddressSanitizer it would only lengthen the build. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__) &&               \
    !defined(__SANITIZE_ADDRESS__)
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif

/* Runs an operation's items on up to so many threads. Any thread may call it. */
tsdb_status cpu_items_run(const struct evaluator *evaluator, const struct operation *operation, unsigned threads);

void cpu_scan_source(struct evaluator *evaluator, struct selector_source *source, struct row_span rows,
                     const struct operation *operation);

#endif
