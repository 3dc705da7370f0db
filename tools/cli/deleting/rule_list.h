/* Prints the rules of retention. */
#ifndef TOOLS_CLI_DELETING_RULE_LIST_H
#define TOOLS_CLI_DELETING_RULE_LIST_H

#include "tools/cli/invocation/command.h"

/* Prints the database's rule, and then those of the named metrics, or with none named all others. */
tool_status rule_list_print(struct invocation *invocation, const struct words *named);

#endif
