/* Sends query, promql, hist, series or labels to a server, and prints its response. */
#ifndef TOOLS_CLI_CLIENT_CLIENT_H
#define TOOLS_CLI_CLIENT_CLIENT_H

#include "tools/cli/invocation/command.h"

/* Takes the place of the command's own run, and of --timing's report, for an invocation with a URL. */
tool_status client_run(const struct command *command, const struct invocation *invocation);

#endif
