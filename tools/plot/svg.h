/* Draws a chart as an SVG document. */
#ifndef TOOLS_PLOT_SVG_H
#define TOOLS_PLOT_SVG_H

#include "tools/plot/chart.h"

/* The document stands alone: it has no script, and refers to no other file. */
void svg_draw(const struct chart *chart, struct buffer *out);

#endif
