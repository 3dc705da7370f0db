/* Keeps delete from taking an empty or mistyped selection for everything. */
#ifndef TOOLS_CLI_SAFEGUARD_H
#define TOOLS_CLI_SAFEGUARD_H

#include "tools/cli/removal.h"
#include "tools/cli/selection.h"

/* Demands either --all or a selection, and one without blank values. */
cli_status safeguard_arguments(const struct arguments *arguments);

/* For a selection that has the points `selected`: refuses it if it has them for want of narrowing anything. */
cli_status safeguard_selection(struct database *database, const tsdb_selection *points, struct removal selected);

#endif
