/* Keeps a parser context's caches, and the roles of its points. */
#include "tools/server/ingest/parser_context.h"

#include <stdlib.h>

static void memo_release(void *memo)
{
    memo_free(memo);
    free(memo);
}

struct memo *parser_memo(struct parser_context *parser, enum protocol protocol)
{
    if (!parser->caches[protocol].state)
        parser->caches[protocol] = (struct protocol_cache){calloc(1, sizeof(struct memo)), memo_release};
    return parser->caches[protocol].state;
}

void parser_set_role(struct parser_context *parser, size_t first, enum role role)
{
    while (!parser->roles.failed && parser->roles.length < parser->batch.count) {
        size_t at = parser->roles.length;
        buffer_add_byte(&parser->roles, (char)(at < first ? ROLE_SAMPLE : at == first ? role : ROLE_PART));
    }
    parser->batch.failed |= parser->roles.failed;
}

void parser_context_clear(struct parser_context *parser)
{
    for (struct protocol_cache *cache = parser->caches; cache < parser->caches + PROTOCOL_COUNT; cache++)
        if (cache->state)
            cache->free(cache->state);
    parsed_batch_free(&parser->batch);
    buffer_free(&parser->roles);
    *parser = (struct parser_context){0};
}
