/* VictoriaMetrics as a peer, if victoria-metrics is on PATH. */
#ifndef TOOLS_BENCH_PEER_VICTORIA_H
#define TOOLS_BENCH_PEER_VICTORIA_H

#include "tools/bench/senders.h"

/* Sends the fleet's bodies to a new server, and dies unless it then holds every point. The time ends with its last
 * answer, which it gives before it stores anything. All zeros if there is no such program. */
struct delivery victoria_delivery(const struct workload *fleet, const struct bodies *bodies, unsigned connections);

#endif
