/* Prints results as they come, as a table or as JSON lines. */
#ifndef TOOLS_BENCH_REPORT_H
#define TOOLS_BENCH_REPORT_H

#include <stdint.h>

struct measurement {
    const char *row, *workload, *what;
    uint64_t points;
    double figure;
    const char *unit;
    const char *peer; /* NULL if there is none */
    double peer_figure;
    const char *detail; /* or NULL */
};

void report_begin(void);
void report(struct measurement measurement);

#endif
