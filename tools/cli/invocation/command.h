/* What a command is, and what it is given to run with. */
#ifndef TOOLS_CLI_INVOCATION_COMMAND_H
#define TOOLS_CLI_INVOCATION_COMMAND_H

#include "tools/cli/invocation/arguments.h"
#include "tools/cli/invocation/database.h"
#include "tools/output/chart.h"
#include "tools/request/hints.h"
#include "tools/request/request.h"

/* It points into itself, so it cannot be copied. */
struct invocation {
    const struct arguments *arguments;
    struct words operands; /* those after DB */
    struct database database;
    const char *url; /* of a server, if DB is one; the database is then never opened */
    struct style style;
    struct channel channel; /* to stdout, or to the file of --plot */
    struct canvas canvas;
    struct zone zone; /* of --tz, if style.zone points here */
    enum time_unit time_unit;
    int64_t now; /* read once, so that --from and --to agree on it */
};

/* For the commands that take a URL. */
#define TOKEN_FILE_HELP "holds the secret for a URL (default: $TSDB_TOKEN)"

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
    bool is_served;                                    /* a server has a route for it, so DB may be a URL */
    enum request_kind request;                         /* what a served command runs */
    tool_status (*run)(struct invocation *invocation); /* of any other */
    bool run_takes_url;                                /* `run` asks a server itself */
};

extern const struct command command_insert, command_import, command_query, command_hist, command_series, command_labels,
    command_gaps, command_promql, command_stats, command_export, command_delete, command_rename, command_retain,
    command_compact, command_backup, command_check, command_serve;

/* Checks the operands and reads the options that commands share. It does not touch the database. End the
 * invocation even if this fails. */
tool_status invocation_prepare(struct invocation *invocation, const struct command *command,
                               const struct arguments *arguments);

tool_status invocation_end(struct invocation *invocation);

/* Reads a time argument. `what` names it in an error. */
tool_status invocation_time(const struct invocation *invocation, const char *what, const char *text, int64_t *time);

/* Reads the options that select points, opens the database, and hints at names that match nothing. */
tool_status invocation_select(struct invocation *invocation, struct selection *selection);

/* The one operand of a served command, or NULL. */
static inline const char *invocation_operand(const struct invocation *invocation)
{
    return invocation->operands.count > 0 ? invocation->operands.items[0] : NULL;
}

tool_status invocation_read_request(const struct invocation *invocation, enum request_kind kind,
                                    struct request *request);

/* Runs a served command on the local database. */
tool_status invocation_run_request(struct invocation *invocation, enum request_kind kind);

/* Whether the text begins with a scheme and ://, as no folder's name does. */
bool is_url(const char *text);

#endif
