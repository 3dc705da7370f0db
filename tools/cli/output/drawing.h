/* Where --plot puts its chart: the terminal, or an SVG file. */
#ifndef TOOLS_CLI_OUTPUT_DRAWING_H
#define TOOLS_CLI_OUTPUT_DRAWING_H

#include "tools/cli/command.h"
#include "tools/plot/chart.h"

bool names_svg_file(const char *path);

/* The file that --plot names, or NULL. */
const char *drawing_file(const struct arguments *arguments);

/* Refuses a --plot that cannot succeed, before the query has cost any time. */
cli_status drawing_check(const struct arguments *arguments);

/* What --plot and this process's stdout call for. */
struct canvas drawing_canvas(const struct arguments *arguments);

cli_status drawing_put(const struct invocation *invocation, const struct chart *chart);

cli_status drawing_save(const char *path, const struct buffer *text);

#endif
