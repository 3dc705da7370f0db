/* Makes and frees the expressions of a tree, and limits its depth. */
#include "query/promql/syntax/parser.h"

void *parser_allocate(struct parser *parser, size_t bytes)
{
    struct syntax_tree *tree = parser->tree;

    if (parser->status != TSDB_OK || !parser_keep(parser, LIST_RESERVE(&tree->allocations, 1)))
        return NULL;
    void *memory = calloc(1, bytes);
    tree->allocations.items[tree->allocations.count++] = memory;
    parser_keep(parser, FAIL_UNLESS_ALLOCATED(memory));
    return memory;
}

void parser_append(struct parser *parser, void *array, size_t *count, const void *item, size_t item_size)
{
    char *items;

    memcpy(&items, array, sizeof items);
    /* The capacity is the next power of two. */
    if ((*count & (*count - 1)) == 0) {
        char *larger = parser_allocate(parser, (*count > 0 ? 2 * *count : 1) * item_size);
        if (!larger)
            return;
        items = *count > 0 ? memcpy(larger, items, *count * item_size) : larger;
        memcpy(array, &items, sizeof items);
    }
    memcpy(items + (*count)++ * item_size, item, item_size);
}

struct expression *expression_new(struct parser *parser, enum expression_kind kind, tsdb_promql_type type, size_t place)
{
    struct expression *expression = parser_allocate(parser, sizeof *expression);

    if (expression)
        *expression = (struct expression){.kind = kind, .type = type, .place = place, .depth = 1};
    return expression;
}

static void depth_check(struct parser *parser, unsigned depth, size_t place)
{
    if (depth > TSDB_PROMQL_DEPTH_MAX)
        PARSER_FAIL(parser, place, "a query may be nested %d deep, and each operator of a chain counts as a level",
                    TSDB_PROMQL_DEPTH_MAX);
}

void expression_adopt(struct parser *parser, struct expression *parent, struct expression *argument)
{
    if (!parent || !argument)
        return;
    parser_append(parser, &parent->arguments, &parent->argument_count, &argument, sizeof(struct expression *));
    if (parent->depth <= argument->depth)
        parent->depth = argument->depth + 1;
    depth_check(parser, parent->depth, parent->place);
}

bool parser_descend(struct parser *parser)
{
    depth_check(parser, ++parser->nesting, parser_place(parser));
    return parser->status == TSDB_OK;
}

void syntax_tree_free(struct syntax_tree *tree)
{
    for (size_t i = 0; i < tree->allocations.count; i++)
        free(tree->allocations.items[i]);
    free(tree->allocations.items);
    *tree = (struct syntax_tree){0};
}
