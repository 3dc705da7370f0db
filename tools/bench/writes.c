/* Row W1: appending arrays and committing them durably, from one thread. */
#include <stdio.h>

#include "codec_gpu/runtime/timing.h"
#include "tools/bench/fleet.h"
#include "tools/bench/report.h"

#define FULL_POINTS UINT64_C(1000000000)
#define COMMIT_SCRAPES 400 /* 16 million points */

void writes_run(void)
{
    if (!row_wanted("W1"))
        return;
    struct workload *fleet = fleet_new(FLEET_HOSTS, row_points(FULL_POINTS), COMMIT_SCRAPES);
    tsdb_db *db = scratch_open(0);
    tsdb_counters counters = {.size = sizeof counters};
    double seconds = 0;
    char detail[160];

    workload_intern(fleet, db);
    while (fleet->next(fleet)) {
        double start = clock_seconds();
        workload_commit(fleet, db);
        seconds += clock_seconds() - start;
    }
    must(tsdb_get_counters(db, &counters));
    db = scratch_reopen(db);
    workload_verify(fleet, db);

    (void)snprintf(detail, sizeof detail, "%.2f s: allocate %.2f, copy in %.2f, run %.2f, copy out %.2f, store %.2f",
                   seconds, counters.allocate_seconds, counters.copy_in_seconds, counters.run_seconds,
                   counters.copy_out_seconds, counters.store_seconds);
    report((struct measurement){"W1", fleet->name, "append and commit (one run)", fleet->points,
                                (double)fleet->points / seconds / 1e6, "M/s", .detail = detail});
    scratch_close(db);
    workload_free(fleet);
}
