/* Reads the rule or the cap that a command line of retain sets. */
#ifndef TOOLS_CLI_DELETING_RULE_OPTIONS_H
#define TOOLS_CLI_DELETING_RULE_OPTIONS_H

#include "tools/cli/invocation/command.h"

/* It has at most one of the two. The rule lacks its metric, and points into this struct. */
struct rule_options {
    bool has_rule, has_cap;
    tsdb_rule rule;
    tsdb_rollup rollups[TSDB_ROLLUPS_MAX];
    uint64_t cap;
};

tool_status rule_options_read(const struct invocation *invocation, struct rule_options *options);

#endif
