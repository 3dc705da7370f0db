/* What a command is, and what it is given to run with. */
#ifndef TOOLS_CLI_COMMAND_H
#define TOOLS_CLI_COMMAND_H

#include "tools/cli/arguments.h"
#include "tools/cli/database.h"
#include "tools/cli/printer.h"

struct invocation {
    const struct arguments *arguments;
    struct words operands; /* those after DB */
    struct database database;
    struct style style;
    struct zone zone; /* of --tz, if style.zone points here */
    enum time_unit time_unit;
    int64_t now; /* read once, so that --from and --to agree on it */
};

struct command {
    const char *name;
    const char *summary;
    const char *usage; /* a line for each form, indented */
    const char *details;
    const char *examples;
    option_set options;                 /* besides the common ones */
    const char *own_help[OPTION_COUNT]; /* for options that mean something else here */
    size_t most_operands;               /* after DB */
    enum access access;
    cli_status (*run)(struct invocation *invocation);
};

extern const struct command command_insert, command_import, command_query, command_hist, command_series, command_stats,
    command_export, command_delete, command_retain, command_compact, command_backup, command_check, command_serve;

/* Checks the operands and reads the options that commands share. It does not touch the database. End the
 * invocation even if this fails. */
cli_status invocation_prepare(struct invocation *invocation, const struct command *command,
                              const struct arguments *arguments);

cli_status invocation_end(struct invocation *invocation);

/* Reads a time argument. `what` names it in an error. */
cli_status invocation_time(const struct invocation *invocation, const char *what, const char *text, int64_t *time);

#endif
