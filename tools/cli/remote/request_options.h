/* A command's options as the parameters of a request, in both directions. */
#ifndef TOOLS_CLI_REMOTE_REQUEST_OPTIONS_H
#define TOOLS_CLI_REMOTE_REQUEST_OPTIONS_H

#include "tools/cli/command.h"
#include "tools/server/exchange.h"

/* Fills the arguments, which start zeroed and then point into the exchange, and the canvas. */
cli_status request_options_read(const struct exchange *exchange, const struct command *command,
                                struct arguments *arguments, struct canvas *canvas);

/* Adds the form that asks a server for what the invocation would print. */
void request_options_write(const struct invocation *invocation, struct buffer *form);

#endif
