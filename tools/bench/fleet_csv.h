/* The fleet as a CSV file, with RFC 3339 times. */
#ifndef TOOLS_BENCH_FLEET_CSV_H
#define TOOLS_BENCH_FLEET_CSV_H

#include "tools/bench/fleet.h"

/* Writes all of a new fleet, durably, and returns the file's size. A long file has the columns tag, metric, time and
 * value. A wide one has time, host and a column for each metric. */
uint64_t fleet_csv_write(struct workload *fleet, bool wide, const char *path);

#endif
