/* Sorts a command line into options and operands, checks them against a command, and lists options for --help. */
#ifndef TOOLS_CLI_INVOCATION_ARGUMENTS_H
#define TOOLS_CLI_INVOCATION_ARGUMENTS_H

#include "tools/cli/invocation/report.h"
#include "tools/request/options.h"

/* Free the arguments even if this fails. */
tool_status arguments_parse(struct arguments *arguments, int argc, char **argv);

/* Refuses unknown options, those that the command does not take, and repeats that would contradict each other.
 * With `imports`, the command also takes those of the importer's table. */
tool_status arguments_check(const struct arguments *arguments, const char *command, option_set allowed, bool imports);

/* Lists the options on stdout. `own_help` is NULL, or has texts by option that replace the usual ones. */
void options_print(option_set options, bool imports, const char *const *own_help);

#endif
