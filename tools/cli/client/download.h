/* Makes a backup through a server. */
#ifndef TOOLS_CLI_CLIENT_DOWNLOAD_H
#define TOOLS_CLI_CLIENT_DOWNLOAD_H

#include "tools/cli/invocation/command.h"

/* Makes the directory `copy`, which must be missing or empty, a checked copy of the server's database. */
tool_status download_backup(const struct invocation *invocation, const char *copy);

#endif
