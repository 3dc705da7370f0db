/* The JSON in which other databases give out their series. Each is rewritten into that database's own protocol, so it
 * gives the same series as that does. */
#ifndef TOOLS_IMPORT_FORMATS_JSON_EXPORTS_H
#define TOOLS_IMPORT_FORMATS_JSON_EXPORTS_H

#include "tools/import/formats/json/writer.h"

/* Whether the node is a series from VictoriaMetrics's export, or from the HTTP API of Prometheus. */
bool prometheus_series_matches(const struct tree *tree, struct node *node);
import_status prometheus_series_write(struct line_writer *writer, const struct tree *tree, struct node *series);

/* Whether the node is a series from a query of InfluxDB 1. */
bool influx_series_matches(const struct tree *tree, struct node *node);

/* `tag_columns` names the columns that are tags, and may be NULL. */
import_status influx_series_write(struct line_writer *writer, const struct tree *tree, struct node *node,
                                  const char *tag_columns);

#endif
