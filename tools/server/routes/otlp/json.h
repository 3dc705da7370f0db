/* Reads OTLP's JSON as the Protocol Buffers that it stands for, so that one decoder serves both encodings. */
#ifndef TOOLS_SERVER_ROUTES_OTLP_JSON_H
#define TOOLS_SERVER_ROUTES_OTLP_JSON_H

#include "tools/server/http/memory_budget.h"

/* Adds the Export message of the request's body. Or it answers, and returns false. */
bool otlp_json_pack(struct memory_budget *budget, struct buffer *out);

#endif
