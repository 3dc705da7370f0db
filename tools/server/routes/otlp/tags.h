/* Makes the tag of a series from the attributes of its resource, its scope and its data point. A call that returns
 * false has answered the request. */
#ifndef TOOLS_SERVER_ROUTES_OTLP_TAGS_H
#define TOOLS_SERVER_ROUTES_OTLP_TAGS_H

#include "tools/server/ingest/parser_context.h"
#include "tools/server/routes/prometheus/arena.h"
#include "tools/text/label_set.h"

#include <otlp.pb-c.h>

/* Set the first three fields and the arenas' budgets, and zero the rest. */
struct tagger {
    struct memory_budget *budget;
    struct parsed_batch *batch;
    struct memo *memo; /* numbers resources and scopes as they were sent, and leads from a point's key to its tag */

    struct arena of_resource, of_point;
    uint32_t resource, scope; /* in the memo */
    struct buffer shared;     /* what all series of the scope have: first the resource's part, of `resource_bytes` */
    size_t resource_bytes;
    struct buffer target; /* what target_info has; empty if the resource needs none */
    struct buffer key, attributes, labels, text;
};

/* These hold for the calls that follow. */
bool tagger_enter_resource(struct tagger *tagger, struct slice packed);
bool tagger_enter_scope(struct tagger *tagger, const Otlp__ScopeMetrics *scope);

/* A data point's attributes, as they were sent. */
struct attributes {
    const ProtobufCBinaryData *packed;
    size_t count;
};

/* The batch's number for a tag, or else what keeps it from being stored. */
struct tagging {
    uint32_t tag;
    const char *fault;
};

/* `own` is a label such as `le`, or has an empty name. With an empty value it only keeps attributes from that name.
 * tagger.key then identifies the tag. */
bool tagger_find(struct tagger *tagger, struct attributes attributes, struct label own, struct tagging *tagging);

/* Likewise for the resource's target_info, if tagger.target is not empty. */
bool tagger_find_target(struct tagger *tagger, struct tagging *tagging);

void tagger_free(struct tagger *tagger);

#endif
