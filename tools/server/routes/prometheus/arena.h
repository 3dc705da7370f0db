/* Unpacks Protocol Buffers into memory that is counted, and is given back all at once. */
#ifndef TOOLS_SERVER_ROUTES_PROMETHEUS_ARENA_H
#define TOOLS_SERVER_ROUTES_PROMETHEUS_ARENA_H

#include "tools/server/http/memory_budget.h"

#include <protobuf-c/protobuf-c.h>

/* Set the budget and zero the rest. */
struct arena {
    struct memory_budget *budget;
    struct arena_block *first, *current;
    size_t used; /* of the current block */
};

/* Gives the struct that `type` describes, or answers and gives NULL. */
void *arena_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type, struct slice packed);

/* Gives memory that suits any field of a message, or answers and gives NULL. */
void *arena_allocate(struct arena *arena, size_t wanted);

/* Copies a buffer's contents, or answers and returns false. */
bool arena_copy(struct arena *arena, const struct buffer *text, struct slice *copy);

/* Forgets what was unpacked, and keeps the memory for more. */
void arena_rewind(struct arena *arena);
void arena_free(struct arena *arena);

static inline struct slice slice_of_field(ProtobufCBinaryData field)
{
    return (struct slice){field.len > 0 ? (const char *)field.data : "", field.len};
}

#endif
