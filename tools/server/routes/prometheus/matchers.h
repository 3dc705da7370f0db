/* A remote read's matchers. They apply to the respelled names that Prometheus sees, which the library does not know.
 * So the library narrows the selection by the stored names, and each series that it yields is tested again here. */
#ifndef TOOLS_SERVER_ROUTES_PROMETHEUS_MATCHERS_H
#define TOOLS_SERVER_ROUTES_PROMETHEUS_MATCHERS_H

#include "tools/server/http/memory_budget.h"
#include "tools/server/routes/prometheus/naming.h"

#include <tsdb.h>
#include <wire.pb-c.h>

struct matchers;

/* The query outlives them. They need freeing after a failure too. */
bool matchers_create(struct memory_budget *budget, const Wire__Query *query, struct matchers **made);

/* The labels of a stored bucket are tested without the bound, which it does not have yet. */
enum matcher_scope { ON_METRIC, ON_LABELS, ON_LABELS_BUT_BOUND };

bool matchers_try(struct matchers *matchers, const struct naming *naming, enum matcher_scope scope, bool *pass);

bool matchers_mention(const struct matchers *matchers, const char *label);

/* The name that the metric must be shown by. Empty if no matcher gives one that the library can look for. */
struct slice matchers_metric(const struct matchers *matchers);

/* Gives the selection matchers that let through every tag that can pass. Sets `loose` if they let through others too.
 */
bool matchers_push_down(struct matchers *matchers, const struct naming *naming, tsdb_selection *selection, bool *loose);

/* NULL is allowed. */
void matchers_free(struct matchers *matchers);

#endif
