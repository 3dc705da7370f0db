/* Keeps delete, rename and retain from taking an empty or mistyped selection for everything. */
#ifndef TOOLS_CLI_DELETING_SAFEGUARD_H
#define TOOLS_CLI_DELETING_SAFEGUARD_H

#include "tools/cli/deleting/removal.h"
#include "tools/cli/invocation/command.h"

/* As invocation_select, for the command of that name, and counts the selected points. It demands either --all or a
 * selection, and refuses one that has blank values or fails to narrow anything. */
tool_status safeguard_select(struct invocation *invocation, const char *command, struct selection *selection,
                             struct removal *selected);

/* For a rule that would remove points now: refuses matchers that look mistyped and that every tag meets. */
tool_status safeguard_rule(struct database *database, const char *match);

#endif
