/* The server's routes that run a command. */
#ifndef TOOLS_CLI_REMOTE_ROUTES_H
#define TOOLS_CLI_REMOTE_ROUTES_H

#include "tools/server/exchange.h"

/* The command's name follows. */
#define COMMANDS_PATH "/api/v1/tsdb/"

void route_query(struct exchange *exchange);
void route_hist(struct exchange *exchange);
void route_series(struct exchange *exchange);

#endif
