/* tsdb-cli: finds the command and runs it, or answers --help and --version. */
#include "tools/cli/client/client.h"
#include "tools/cli/invocation/command.h"
#include "tools/cli/invocation/signals.h"
#include "tools/request/nearest.h"
#include "tools/text/clock.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static const struct command *const commands[] = {
    &command_insert, &command_import,  &command_query,  &command_promql, &command_hist,   &command_series,
    &command_labels, &command_gaps,    &command_stats,  &command_export, &command_delete, &command_rename,
    &command_retain, &command_compact, &command_backup, &command_check,  &command_serve,  NULL};

static tool_status print_overview(void)
{
    printf("Usage:\n  tsdb-cli COMMAND DB [OPTION]...\n\n"
           "Stores and queries time series, on the GPU or the CPU. DB is a directory, which\n"
           "the first write creates. query, promql, hist, series, labels, gaps, stats and\n"
           "backup also take a server's URL.\n\nCommands:\n");
    for (const struct command *const *command = commands; *command; command++)
        printf("  %-9s%s\n", (*command)->name, (*command)->summary);
    printf("\nOptions of every command:\n");
    options_print(WITH_COMMON, false, NULL);
    printf("\nExamples:\n"
           "  tsdb-cli import db log.csv\n"
           "  tsdb-cli query db --metric temperature --every 1d --agg min,mean,max\n"
           "  tsdb-cli hist db --metric temperature --plot\n"
           "  tsdb-cli query --help\n");
    return stdout_check();
}

static tool_status print_help(const struct command *command)
{
    bool imports = command == &command_import;

    printf("Usage:\n%s\n%s.\n\n%s\nOptions:\n", command->usage, command->summary, command->details);
    options_print(command->options | WITH_COMMON, imports, command->own_help);
    if (command->options & WITH(OPTION_FROM) || imports || command == &command_insert)
        printf("\nTIME is RFC 3339 (2024-03-01T12:00:00Z), a date, now, a span before now (-6h),\n"
               "epoch seconds after @ (@-61.5), or an epoch number for a time in 1980-2100.\n");
    if (command->options & WITH(OPTION_TZ) || imports)
        printf("With --tz, a date or a time without an offset is in that zone, as is the output.\n");
    printf("\nExamples:\n%s", command->examples);
    return stdout_check();
}

static tool_status print_version(void)
{
    const char *gpu = NULL;

    printf("tsdb-cli %s\n", tsdb_version());
    printf("back ends: %s\n", tsdb_backends());
    if (tsdb_gpu_name(&gpu) == TSDB_OK)
        printf("GPU: %s\n", gpu);
    else
        printf("GPU: none (%s)\n", tsdb_last_error());
    return stdout_check();
}

static tool_status find_command(const char *name, const struct command **found)
{
    struct nearest nearest = {.wanted = name};

    for (const struct command *const *command = commands; *command; command++) {
        if (strcmp(name, (*command)->name) == 0) {
            *found = *command;
            return TOOL_OK;
        }
        nearest_offer(&nearest, (*command)->name);
    }
    return FAIL(TOOL_USAGE, "unknown command '%s'; did you mean %s? See tsdb-cli --help", name, nearest.names[0]);
}

static tool_status run_command(const struct command *command, const struct arguments *arguments)
{
    struct invocation invocation = {0};
    double start = clock_seconds();

    /* A command defers them from the moment that it has something to finish or to undo. */
    signals_end_at_once();

    tool_status status = invocation_prepare(&invocation, command, arguments);
    if (status == TOOL_OK)
        status = !command->is_served ? command->run(&invocation)
                 : invocation.url    ? client_run(command, &invocation)
                                     : invocation_run_request(&invocation, command->request);
    report_closing_hints(status);
    if (status == TOOL_OK && !invocation.url && option_value(arguments, OPTION_TIMING))
        database_report_timing(&invocation.database, clock_seconds() - start);

    tool_status closed = invocation_end(&invocation);
    return status == TOOL_OK ? closed : status;
}

static tool_status dispatch(const struct arguments *arguments)
{
    const struct command *command = NULL;

    /* The value of an unknown option may stand where the command should, so the option is the first thing to mend. */
    tool_status status = TOOL_OK;
    if (arguments->operands.count > 0 && !arguments->unknown_is_first)
        status = find_command(arguments->operands.items[0], &command);
    if (status != TOOL_OK)
        return status;

    if (option_value(arguments, OPTION_HELP))
        return command ? print_help(command) : print_overview();
    status = command
                 ? arguments_check(arguments, command->name, command->options | WITH_COMMON, command == &command_import)
                 : arguments_check(arguments, "", ~(option_set)0, true);
    if (status != TOOL_OK)
        return status;
    if (option_value(arguments, OPTION_VERSION))
        return print_version();
    return command ? run_command(command, arguments) : FAIL(TOOL_USAGE, "give a command; tsdb-cli --help lists them");
}

/* A database file would otherwise take the number of a closed stream, and receive its output. Each stand-in is open
 * the wrong way round, so that using it still fails. */
static tool_status hold_standard_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0 && open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY) != stream)
            return FAIL(TOOL_FAILED, "descriptor %d is closed; redirect it to a file", stream);
    return TOOL_OK;
}

int main(int argc, char **argv)
{
    struct arguments arguments = {0};

    signals_ignore_write_faults();
    tool_status status = hold_standard_streams();
    if (status == TOOL_OK)
        status = arguments_parse(&arguments, argc, argv);
    if (status == TOOL_OK)
        status = dispatch(&arguments);

    arguments_free(&arguments);
    signals_deliver();
    return (int)status;
}
