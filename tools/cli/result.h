/* Prints the table that a cursor yields. */
#ifndef TOOLS_CLI_RESULT_H
#define TOOLS_CLI_RESULT_H

#include "tools/cli/command.h"

cli_status result_print(struct invocation *invocation, tsdb_cursor *cursor);

#endif
