/* Sends a command to a server, and prints its response. */
#ifndef TOOLS_CLI_CLIENT_CLIENT_H
#define TOOLS_CLI_CLIENT_CLIENT_H

#include "tools/cli/invocation/command.h"

/* Takes the place of the command's own run, and of --timing's report, for an invocation with a URL. */
tool_status client_run(const struct command *command, const struct invocation *invocation);

/* Posts a form to a command's route, and passes the answer to the invocation's channel. Unless it `is_binary`, what
 * goes to a terminal is made safe for that. */
tool_status client_fetch(const struct invocation *invocation, const char *command, const char *form, bool is_binary);

#endif
