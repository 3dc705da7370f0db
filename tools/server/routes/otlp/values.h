/* Writes an attribute's value as a label's, in the way of OpenTelemetry's collector. */
#ifndef TOOLS_SERVER_ROUTES_OTLP_VALUES_H
#define TOOLS_SERVER_ROUTES_OTLP_VALUES_H

#include "tools/server/routes/prometheus/arena.h"

#include <otlp.pb-c.h>

/* Adds a string as it is, bytes in Base64, and anything else as JSON. No value adds nothing. If it is malformed, this
 * answers and returns false. */
bool otlp_value_add(struct arena *arena, const Otlp__Value *value, struct buffer *out);

#endif
