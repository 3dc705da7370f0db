/* The parts of the CPU's executor. */
#ifndef QUERY_PROMQL_CPU_EXECUTOR_H
#define QUERY_PROMQL_CPU_EXECUTOR_H

#include "query/promql/run/evaluator.h"

/* Runs an operation's items on up to so many threads. Any thread may call it. */
tsdb_status cpu_items_run(const struct evaluator *evaluator, const struct operation *operation, unsigned threads);

void cpu_scan_source(struct evaluator *evaluator, struct selector_source *source, struct row_span rows,
                     const struct operation *operation);

#endif
