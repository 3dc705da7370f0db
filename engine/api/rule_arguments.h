/* Reads a caller's rule of retention. */
#ifndef ENGINE_API_RULE_ARGUMENTS_H
#define ENGINE_API_RULE_ARGUMENTS_H

#include "engine/write/rules.h"

/* Checks and copies it. If it gives a metric's name, the caller puts that metric's id in the rule. */
tsdb_status rule_argument_read(const tsdb_rule *given, struct retention_rule *rule, const char **metric);

#endif
