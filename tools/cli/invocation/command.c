/* Reads the options and operands that all commands share. */
#include "tools/cli/invocation/command.h"

#include "tools/cli/invocation/plot_target.h"
#include "tools/request/run.h"
#include "tools/text/clock.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

bool is_url(const char *text)
{
    const char *end = text;

    while (isalnum((unsigned char)*end) || *end == '+')
        end++;
    return end > text && slice_starts_with(slice_of(end), "://");
}

static bool takes_url(const struct command *command)
{
    return command->is_served || command->run_takes_url;
}

static tool_status prepare_local(struct invocation *invocation, const struct command *command)
{
    if (takes_url(command) && option_value(invocation->arguments, OPTION_TOKEN_FILE))
        return FAIL(TOOL_USAGE, "--token-file is for a server; give its URL in place of '%s', or drop the option",
                    invocation->database.path);

    tool_status status = device_read(invocation->arguments, &invocation->database.device, &channel_stdout);
    if (status == TOOL_OK)
        status = database_prepare(&invocation->database);
    if (status == TOOL_OK)
        status = style_read(invocation->arguments, &invocation->style, &invocation->zone);
    if (status == TOOL_OK)
        status = unit_read(invocation->arguments, OPTION_TIME_UNIT, &invocation->time_unit, &channel_stdout);
    invocation->now = clock_now();
    return status;
}

/* The server reads the other options, by its own clock and time zones. */
static tool_status prepare_remote(struct invocation *invocation, const struct command *command)
{
    if (!takes_url(command))
        return FAIL(TOOL_USAGE, "%s needs a database directory, and takes no URL", command->name);
    if (option_value(invocation->arguments, OPTION_DEVICE))
        return FAIL(TOOL_USAGE, "with a URL the server chooses the device; give --device to tsdb-cli serve");
    invocation->url = invocation->database.path;
    return format_read(invocation->arguments, &invocation->style);
}

tool_status invocation_prepare(struct invocation *invocation, const struct command *command,
                               const struct arguments *arguments)
{
    const struct words *operands = &arguments->operands;

    if (operands->count < 2 || *operands->items[1] == '\0')
        return FAIL(TOOL_USAGE, "%s needs a database directory; see tsdb-cli %s --help", command->name, command->name);
    for (size_t i = 1; operands->count > 2 && option_value(arguments, OPTION_PLOT) && i < operands->count; i++)
        if (names_svg_file(operands->items[i]))
            return FAIL(TOOL_USAGE, "--plot takes its file after =; write --plot=%s", operands->items[i]);
    if (operands->count - 2 > command->most_operands)
        return FAIL(TOOL_USAGE, "unexpected argument '%s'; see tsdb-cli %s --help",
                    operands->items[2 + command->most_operands], command->name);

    *invocation = (struct invocation){
        .arguments = arguments,
        .operands = {operands->items + 2, operands->count - 2},
        .database = {.path = operands->items[1], .access = command->access},
        .style = {.format = isatty(STDOUT_FILENO) ? FORMAT_TABLE : FORMAT_CSV, .channel = &invocation->channel},
        .channel = plot_channel(arguments),
        .canvas = plot_canvas(arguments)};
    if (command == &command_promql)
        report_errors_within(invocation_operand(invocation));
    invocation->database.queries.channel = &invocation->channel;
    return is_url(operands->items[1]) ? prepare_remote(invocation, command) : prepare_local(invocation, command);
}

tool_status invocation_end(struct invocation *invocation)
{
    tsdb_zone_close(invocation->zone.rules);
    return database_close(&invocation->database);
}

static struct time_reference reference_of(const struct invocation *invocation)
{
    return (struct time_reference){invocation->time_unit, invocation->now, invocation->style.zone};
}

tool_status invocation_time(const struct invocation *invocation, const char *what, const char *text, int64_t *time)
{
    return time_read(what, text, reference_of(invocation), time, &channel_stdout);
}

tool_status invocation_select(struct invocation *invocation, struct selection *selection)
{
    tool_status status =
        selection_read(selection, invocation->arguments, reference_of(invocation), &invocation->channel);
    if (status == TOOL_OK)
        status = database_open(&invocation->database);
    if (status == TOOL_OK)
        hint_at_selection(&invocation->database.queries, &selection->points);
    return status;
}

tool_status invocation_read_request(const struct invocation *invocation, enum request_kind kind,
                                    struct request *request)
{
    return request_read(request, kind, invocation_operand(invocation), invocation->arguments, reference_of(invocation),
                        &invocation->channel);
}

tool_status invocation_run_request(struct invocation *invocation, enum request_kind kind)
{
    struct request request;

    tool_status status = invocation_read_request(invocation, kind, &request);
    if (status == TOOL_OK)
        status = plot_check(invocation->arguments);
    if (status == TOOL_OK)
        status = database_open(&invocation->database);
    return status == TOOL_OK
               ? request_run(&request, &invocation->database.queries, invocation->style, invocation->canvas)
               : status;
}
