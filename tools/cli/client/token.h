/* The secrets that a server and its clients share. */
#ifndef TOOLS_CLI_CLIENT_TOKEN_H
#define TOOLS_CLI_CLIENT_TOKEN_H

#include "tools/cli/invocation/report.h"
#include "tools/server/http/daemon.h"

/* Reads a file with one word of printable ASCII on each line that is not blank. It gives at least one word, and puts a
 * line feed between them. */
tool_status tokens_read(const char *path, char tokens[TOKEN_BYTES]);

#endif
