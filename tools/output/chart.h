/* Draws a query's result as a chart, and writes that to a channel in one piece. */
#ifndef TOOLS_OUTPUT_CHART_H
#define TOOLS_OUTPUT_CHART_H

#include "tools/output/result.h"

/* The width of a text chart that goes to a pipe or a file. */
#define CANVAS_USUAL_WIDTH 80

/* Whether a chart is SVG or text. The width and the colour apply to text. */
struct canvas {
    bool svg;
    int width;
    bool colour;
};

/* What a chart needs to know about its query, for its kind and its title. */
struct chart_spec {
    const char *const *metrics; /* as selected; for a histogram, one for each axis */
    size_t metric_count;
    const char *every;      /* NULL without time buckets */
    const char *expression; /* NULL unless it is PromQL */
    int64_t step;           /* of PromQL */
    bool is_latest, has_aggregates;
    struct style style;
    struct canvas canvas;
};

/* Draws lines for points and time buckets, and bars for a result that has one row in each group. */
tool_status chart_query(const struct chart_spec *spec, struct result *result);

/* Draws bars for one metric, and a heat map for two. */
tool_status chart_histogram(const struct chart_spec *spec, struct result *result);

#endif
