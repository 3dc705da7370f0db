/* What delete, rename and retain share: counting the points that go, and freeing their space. */
#ifndef TOOLS_CLI_DELETING_REMOVAL_H
#define TOOLS_CLI_DELETING_REMOVAL_H

#include "tools/cli/invocation/database.h"

struct removal {
    uint64_t points;
    uint64_t series;
    bool is_uncounted; /* as some of the points are damaged */
};

/* Adds the selected points, and the series that they are in. */
tool_status removal_count(struct database *database, const tsdb_selection *points, struct removal *removal);

static inline bool removal_has_points(struct removal removal)
{
    return removal.points > 0 || removal.is_uncounted;
}

/* Says how many points were or would be removed, and with `of_series` of how many series. */
void removal_report(struct removal removal, bool dry_run, bool of_series);

/* Runs upkeep until no more is due or a deferred signal comes. The points are gone already, so a full disk or damage is
 * only warned of. `done` says what has become of them, such as "removed". */
tool_status removal_free_space(struct database *database, const char *done);

#endif
