/* Decides which options a client may set, and spells them as parameters. */
#include "tools/request/parameters.h"

#include "tools/plot/terminal.h"
#include "tools/request/nearest.h"

#include <ctype.h>

/* The options whose values travel as they are. --plot may name a file, so only the kind of chart travels. */
#define PASSED(options) ((WITH(OPTION_FORMAT) | WITH(OPTION_EPOCH) | (options)) & ~WITH(OPTION_PLOT))

static const struct {
    const char *name;
    option_set options;
    const char *operand; /* the parameter that carries it, if there is one */
} kinds[] = {[REQUEST_QUERY] = {"query", WITH_SELECTION | WITH_QUERY, NULL},
             [REQUEST_HIST] = {"hist", WITH_SELECTION | WITH_HIST, NULL},
             [REQUEST_SERIES] = {"series", WITH_SELECTION, NULL},
             [REQUEST_LABELS] = {"labels", WITH_NAMES_AND_TIMES, "name"},
             [REQUEST_PROMQL] = {"promql", WITH_PROMQL, "query"},
             [REQUEST_GAPS] = {"gaps", WITH_SELECTION | WITH_GAPS, NULL}};

/* ---- Reading ----------------------------------------------------------------------------------------------------- */

static tool_status flag_set(struct parameter_reader *reader, enum option option)
{
    return words_add(&reader->arguments.options[option], option_name(option), reader->channel);
}

static tool_status read_flag(struct parameter_reader *reader, const char *name, const char *value, bool *flag)
{
    *flag = !value || *value == '\0' || strcmp(value, "true") == 0;
    if (*flag || strcmp(value, "false") == 0)
        return TOOL_OK;
    return CHANNEL_FAIL(reader->channel, TOOL_USAGE, "%s is '%s'; give it alone, or as true or false", name, value);
}

static tool_status read_plot(struct parameter_reader *reader, const char *kind)
{
    reader->canvas.svg = strcmp(kind, "svg") == 0;
    if (!reader->canvas.svg && *kind != '\0' && strcmp(kind, "text") != 0)
        return CHANNEL_FAIL(reader->channel, TOOL_USAGE,
                            "plot is '%s'; choose text or svg, since a server writes no file", kind);
    return flag_set(reader, OPTION_PLOT);
}

static tool_status read_width(struct parameter_reader *reader, const char *text)
{
    uint64_t width = 0;

    if (!parse_count(slice_of(text), &width))
        return CHANNEL_FAIL(reader->channel, TOOL_USAGE, "width is '%s'; give a whole number of columns, such as 120",
                            text);
    reader->canvas.width = width < TERMINAL_WIDTH_MOST ? (int)width : TERMINAL_WIDTH_MOST;
    return TOOL_OK;
}

static tool_status read_colour(struct parameter_reader *reader, const char *text)
{
    return read_flag(reader, "colour", text, &reader->canvas.colour);
}

static const struct chart_parameter {
    const char *name;
    tool_status (*read)(struct parameter_reader *reader, const char *text);
} chart_parameters[] = {{"plot", read_plot}, {"width", read_width}, {"colour", read_colour}, {0}};

static tool_status read_option(struct parameter_reader *reader, enum option option, const char *value)
{
    bool flag = false;

    if (option_table[option].value)
        return value ? words_add(&reader->arguments.options[option], value, reader->channel)
                     : CHANNEL_FAIL(reader->channel, TOOL_USAGE, "%s needs a value, after =", option_bare_name(option));

    tool_status status = read_flag(reader, option_bare_name(option), value, &flag);
    return status == TOOL_OK && flag ? flag_set(reader, option) : status;
}

tool_status parameter_read(struct parameter_reader *reader, const char *name, const char *value)
{
    const option_set options = kinds[reader->kind].options;
    const char *operand = kinds[reader->kind].operand;
    const enum option named = option_named(name);
    struct nearest nearest = {.wanted = name};

    if (PASSED(options) & WITH(named))
        return read_option(reader, named, value);
    if (operand && strcmp(name, operand) == 0) {
        if (reader->operand || !value)
            return CHANNEL_FAIL(reader->channel, TOOL_USAGE,
                                "%s takes one %s, with a value after =", kinds[reader->kind].name, name);
        reader->operand = value;
        return TOOL_OK;
    }
    if (operand)
        nearest_offer(&nearest, operand);
    for (enum option option = 0; option < OPTION_COUNT; option++)
        if (PASSED(options) & WITH(option))
            nearest_offer(&nearest, option_bare_name(option));
    for (const struct chart_parameter *own = chart_parameters; options & WITH(OPTION_PLOT) && own->name; own++) {
        if (strcmp(name, own->name) == 0)
            return own->read(reader, value ? value : "");
        nearest_offer(&nearest, own->name);
    }
    return CHANNEL_FAIL(reader->channel, TOOL_USAGE, "%s has no parameter '%s'; did you mean %s?",
                        kinds[reader->kind].name, name, nearest.names[0]);
}

/* ---- Writing ----------------------------------------------------------------------------------------------------- */

static void add_parameter(struct buffer *form, const char *name, const char *value)
{
    buffer_add_format(form, "&%s=", name);
    for (const unsigned char *byte = (const unsigned char *)value; *byte; byte++)
        if (isalnum(*byte) || strchr("-._~", *byte))
            buffer_add_byte(form, (char)*byte);
        else
            buffer_add_format(form, "%%%02X", *byte);
}

void parameters_write(enum request_kind kind, const char *operand, const struct arguments *arguments,
                      enum format format, struct canvas canvas, struct buffer *form)
{
    if (!option_value(arguments, OPTION_PLOT))
        buffer_add_format(form, "format=%s", format_names[format]);
    else if (canvas.svg)
        buffer_add_text(form, "plot=svg");
    else
        buffer_add_format(form, "plot=text&width=%d%s", canvas.width, canvas.colour ? "&colour" : "");
    if (operand)
        add_parameter(form, kinds[kind].operand, operand);

    for (enum option option = 0; option < OPTION_COUNT; option++) {
        const struct words *values = &arguments->options[option];
        for (size_t i = 0; PASSED(kinds[kind].options) & WITH(option) && option != OPTION_FORMAT && i < values->count;
             i++)
            add_parameter(form, option_bare_name(option), option_table[option].value ? values->items[i] : "true");
    }
}
