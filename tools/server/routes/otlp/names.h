/* Turns OpenTelemetry's names into those that Prometheus gives them by default. */
#ifndef TOOLS_SERVER_ROUTES_OTLP_NAMES_H
#define TOOLS_SERVER_ROUTES_OTLP_NAMES_H

#include "tools/text/buffer.h"

enum metric_kind { METRIC_GAUGE, METRIC_COUNTER, METRIC_OTHER };

/* Replaces the buffer's contents. A counter `http.sent` in `By` becomes http_sent_bytes_total. It is left empty if the
 * name has no ASCII letter or digit. */
void otlp_metric_name(struct buffer *out, struct slice name, struct slice unit, enum metric_kind kind);

/* Replaces the buffer's contents with the prefix, which may be empty, and an attribute's key as a label's name. */
void otlp_label_name(struct buffer *out, const char *prefix, struct slice key);

#endif
