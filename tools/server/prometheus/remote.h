/* The routes that Prometheus uses for remote storage. */
#ifndef TOOLS_SERVER_PROMETHEUS_REMOTE_H
#define TOOLS_SERVER_PROMETHEUS_REMOTE_H

#include "tools/server/exchange.h"

void prometheus_write(struct exchange *exchange);
void prometheus_read(struct exchange *exchange);

#endif
