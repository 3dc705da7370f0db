/* The options of a request as the parameters of a URL or a form: the server reads them, and the client writes them. */
#ifndef TOOLS_REQUEST_PARAMETERS_H
#define TOOLS_REQUEST_PARAMETERS_H

#include "tools/output/chart.h"
#include "tools/request/request.h"

/* Set `kind` and `channel`, give the canvas its default width, and zero the rest. */
struct parameter_reader {
    enum request_kind kind;
    const struct channel *channel;
    struct arguments arguments;
    struct canvas canvas;
    const char *operand; /* as for request_read */
};

/* Adds one parameter, whose strings must outlive the reader. The value is NULL if the name stands alone. */
tool_status parameter_read(struct parameter_reader *reader, const char *name, const char *value);

/* Adds the form that asks a server for the result of these options. The operand may be NULL. */
void parameters_write(enum request_kind kind, const char *operand, const struct arguments *arguments,
                      enum format format, struct canvas canvas, struct buffer *form);

#endif
