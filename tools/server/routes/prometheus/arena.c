/* A bump allocator over a chain of blocks. */
#include "tools/server/routes/prometheus/arena.h"

#include <stdlib.h>

/* Holds any usual series, and stays below the size that malloc maps afresh each time. */
#define BLOCK_BYTES ((size_t)64 << 10)

struct arena_block {
    struct arena_block *next;
    size_t size;
    uint64_t words[]; /* no field of a message needs more alignment */
};

/* Moves to the next block, or to a new one in front of it if that is too small. */
static bool advance(struct arena *arena, size_t bytes)
{
    struct arena_block **link = arena->current ? &arena->current->next : &arena->first;

    if (!*link || (*link)->size < bytes) {
        size_t size = bytes > BLOCK_BYTES ? bytes : BLOCK_BYTES;
        struct arena_block *block = budget_take(arena->budget, size) ? malloc(sizeof *block + size) : NULL;
        if (!block)
            return budget_fail(arena->budget);
        block->next = *link;
        block->size = size;
        *link = block;
    }
    arena->current = *link;
    arena->used = 0;
    return true;
}

void *arena_allocate(struct arena *arena, size_t wanted)
{
    size_t bytes = (wanted + sizeof(uint64_t) - 1) & ~(sizeof(uint64_t) - 1);

    if ((!arena->current || bytes > arena->current->size - arena->used) && !advance(arena, bytes))
        return NULL;
    arena->used += bytes;
    return (char *)arena->current->words + arena->used - bytes;
}

static void *allocate(void *arena, size_t bytes)
{
    return arena_allocate(arena, bytes);
}

static void keep(void *context, void *memory)
{
    (void)context;
    (void)memory;
}

void *arena_unpack(struct arena *arena, const ProtobufCMessageDescriptor *type, struct slice packed)
{
    ProtobufCAllocator allocator = {allocate, keep, arena};
    void *message = protobuf_c_message_unpack(type, &allocator, packed.length, (const uint8_t *)packed.bytes);

    if (message)
        return message;
    if (!arena->budget->refused)
        http_error(arena->budget->http, HTTP_BAD_REQUEST,
                   "the body is not a request for this path: the Protocol Buffers of a %s are malformed",
                   type->short_name);
    arena->budget->refused = true;
    return NULL;
}

bool arena_copy(struct arena *arena, const struct buffer *text, struct slice *copy)
{
    char *bytes = text->failed ? NULL : allocate(arena, text->length);

    if (!bytes)
        return budget_fail(arena->budget);
    if (text->length > 0)
        memcpy(bytes, text->bytes, text->length);
    *copy = (struct slice){bytes, text->length};
    return true;
}

void arena_rewind(struct arena *arena)
{
    arena->current = NULL;
}

void arena_free(struct arena *arena)
{
    while (arena->first) {
        struct arena_block *next = arena->first->next;
        free(arena->first);
        arena->first = next;
    }
    arena->current = NULL;
}
