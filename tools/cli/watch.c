/* Joins the library's progress calls to the bar and to signals. */
#include "tools/cli/watch.h"

#include "tools/cli/output/report.h"
#include "tools/cli/signals.h"

static bool show_until_signal(void *context, double done)
{
    (void)context;
    report_share(done);
    return !signals_pending();
}

tsdb_watch watch_begin(void)
{
    signals_defer();
    return (tsdb_watch){.size = sizeof(tsdb_watch), .progress = show_until_signal};
}
