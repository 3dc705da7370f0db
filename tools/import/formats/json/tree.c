/* Builds the tree from YAJL's events. */
#include "tools/import/formats/json/tree.h"

#include "tools/import/block.h"
#include "tools/import/formats/json/respell.h"
#include "tools/import/input/bytes.h"

#include <inttypes.h>
#include <yajl/yajl_parse.h>

/* Tens of thousands of records. */
#define LARGE_ARRAY_BYTES ((size_t)4 << 20)

static struct node *node_at(const struct tree *tree, size_t number)
{
    return (struct node *)(void *)tree->nodes.bytes + number;
}

static uint32_t node_count(const struct tree *tree)
{
    return (uint32_t)(tree->nodes.length / sizeof(struct node));
}

size_t node_count_children(struct node *parent)
{
    size_t count = 0;

    FOR_CHILDREN (child, parent)
        count++;
    return count;
}

struct node *node_member(const struct tree *tree, struct node *object, const char *key, enum node_type type)
{
    if (object->type != NODE_OBJECT)
        return NULL;
    FOR_CHILDREN (member, object)
        if (member->type == type && slices_are_equal(node_key(tree, member), slice_of(key)))
            return member;
    return NULL;
}

static uint32_t line_at(struct tree *tree, size_t offset)
{
    if (offset > tree->counted && offset <= tree->respelled.length) {
        tree->line_ends +=
            (uint32_t)bytes_count((struct slice){tree->respelled.bytes + tree->counted, offset - tree->counted}, '\n');
        tree->counted = offset;
    }
    return tree->line_ends + 1;
}

static import_status refuse_text(struct tree *tree, struct slice cause)
{
    tree->is_malformed = true;
    return PROBLEM(tree->problem, IMPORT_BAD_FILE, "line %" PRIu32 ": the JSON cannot be read (%.*s)",
                   line_at(tree, yajl_get_bytes_consumed(tree->parser)), (int)cause.length, cause.bytes);
}

static import_status root_give(struct tree *tree, bool is_last)
{
    import_status status = tree->nodes.length > 0 ? tree->value(tree->context, node_at(tree, 0), is_last) : IMPORT_OK;

    tree->nodes.length = tree->texts.length = tree->key = 0;
    return status;
}

/* This comes before a further element, so an array that was pruned is never empty. */
static import_status array_prune(struct tree *tree, struct node *array)
{
    uint32_t kept = tree->open[tree->depth - 1] + 1;
    size_t text = array->text + array->key_length;

    if (array->is_held || (node_count(tree) - kept) * sizeof *array + tree->texts.length - text < LARGE_ARRAY_BYTES)
        return IMPORT_OK;
    for (size_t i = 0; i < tree->depth; i++)
        node_at(tree, tree->open[i])->size = node_count(tree) - tree->open[i];

    import_status status = tree->large_array(tree->context, node_at(tree, 0), array);
    array->is_held = status == IMPORT_AGAIN;
    if (status != IMPORT_OK)
        return status == IMPORT_AGAIN ? IMPORT_OK : status;
    for (size_t i = 0; i < tree->depth; i++)
        node_at(tree, tree->open[i])->is_pruned = true;
    tree->nodes.length = kept * sizeof *array;
    tree->texts.length = tree->key = text;
    return IMPORT_OK;
}

static import_status node_add(struct tree *tree, enum node_type type, const void *text, size_t length)
{
    _Static_assert(JSON_DEPTH_MAX == 64, "the message gives the limit");
    struct node *parent = tree->depth > 0 ? node_at(tree, tree->open[tree->depth - 1]) : NULL;
    bool is_container = type >= NODE_OBJECT;

    if (!parent && !is_container)
        return refuse_text(tree, slice_of("a value stands outside any object or array"));
    if (is_container && tree->depth == JSON_DEPTH_MAX)
        return refuse_text(tree, slice_of("it is nested deeper than 64 levels, which is the limit"));

    import_status status = !parent                                      ? root_give(tree, false)
                           : is_container && parent->type == NODE_ARRAY ? array_prune(tree, parent)
                                                                        : IMPORT_OK;
    struct node node = {.text = (uint32_t)tree->key,
                        .key_length = (uint32_t)(tree->texts.length - tree->key),
                        .type = type,
                        .is_open = is_container,
                        .is_late = parent && parent->is_pruned,
                        .length =
                            is_container ? line_at(tree, yajl_get_bytes_consumed(tree->parser)) : (uint32_t)length,
                        .size = 1};
    if (is_container)
        tree->open[tree->depth++] = node_count(tree);
    buffer_add(&tree->nodes, &node, sizeof node);
    buffer_add(&tree->texts, text, length);
    tree->key = tree->texts.length;
    tree->silent_bytes = 0;
    if (tree->nodes.failed || tree->texts.failed)
        return PROBLEM_NO_MEMORY(tree->problem);
    return status == IMPORT_OK && tree->nodes.length + tree->texts.length > tree->bytes_max ? IMPORT_AGAIN : status;
}

static int on_node(void *context, enum node_type type, const void *text, size_t length)
{
    struct tree *tree = context;

    tree->status = node_add(tree, type, text, length);
    return tree->status == IMPORT_OK;
}

static int on_null(void *context)
{
    return on_node(context, NODE_NULL, "", 0);
}

static int on_boolean(void *context, int value)
{
    const char *text = value ? "true" : "false";

    return on_node(context, NODE_BOOLEAN, text, strlen(text));
}

static int on_number(void *context, const char *text, size_t length)
{
    return on_node(context, NODE_NUMBER, text, length);
}

static int on_string(void *context, const unsigned char *text, size_t length)
{
    return on_node(context, NODE_STRING, text, length);
}

static int on_object(void *context)
{
    return on_node(context, NODE_OBJECT, "", 0);
}

static int on_array(void *context)
{
    return on_node(context, NODE_ARRAY, "", 0);
}

static int on_key(void *context, const unsigned char *key, size_t length)
{
    buffer_add(&((struct tree *)context)->texts, key, length);
    return true;
}

static int on_end(void *context)
{
    struct tree *tree = context;
    uint32_t number = tree->open[--tree->depth];

    node_at(tree, number)->size = node_count(tree) - number;
    node_at(tree, number)->is_open = false;
    return true;
}

static bool parser_create(struct tree *tree)
{
    static const yajl_callbacks callbacks = {on_null,   on_boolean, NULL,   NULL,     on_number, on_string,
                                             on_object, on_key,     on_end, on_array, on_end};

    tree->parser = yajl_alloc(&callbacks, NULL, tree);
    return tree->parser && yajl_config(tree->parser, yajl_allow_multiple_values, 1) &&
           yajl_config(tree->parser, yajl_dont_validate_strings, 1) && buffer_reserve(&tree->texts, 0) &&
           buffer_reserve(&tree->held, 0) && buffer_reserve(&tree->respelled, 0);
}

static import_status piece_parse(struct tree *tree, struct slice piece)
{
    const struct buffer *text = &tree->respelled;

    (void)specials_quote(surrogates_mark(piece, &tree->marked), &tree->in_string, &tree->respelled);
    if (tree->marked.failed || text->failed)
        return PROBLEM_NO_MEMORY(tree->problem);
    tree->counted = 0;

    yajl_status result = yajl_parse(tree->parser, (const unsigned char *)text->bytes, text->length);
    if (result == yajl_status_error) {
        unsigned char *words = yajl_get_error(tree->parser, 0, NULL, 0);
        const char *cause = words ? strstr((const char *)words, ": ") : NULL;
        cause = cause ? cause + strlen(": ") : "no reason given";
        tree->status = refuse_text(tree, (struct slice){cause, strcspn(cause, ".\n")});
        if (words)
            yajl_free_error(tree->parser, words);
    }
    (void)line_at(tree, text->length);
    return tree->status;
}

/* A piece ends after a comma, so that no word and no escape is cut. */
import_status tree_parse(struct tree *tree, struct slice text, bool is_last)
{
    _Static_assert(ROW_BYTES_MAX == 8 << 20, "the message gives the limit, and a key's length has 24 bits");
    struct buffer *held = &tree->held;
    const char *comma = memrchr(text.bytes, ',', text.length);
    size_t taken = is_last ? text.length : comma ? (size_t)(comma + 1 - text.bytes) : 0;

    if (!tree->parser && !parser_create(tree))
        return PROBLEM_NO_MEMORY(tree->problem);
    tree->silent_bytes += text.length;
    if (tree->silent_bytes > ROW_BYTES_MAX)
        return refuse_text(tree, slice_of("a string or a gap passes the limit of 8 MiB"));

    import_status status = IMPORT_OK;
    if (taken > 0 || is_last) {
        buffer_add(held, text.bytes, taken);
        buffer_add(held, " ", is_last);
        status = piece_parse(tree, (struct slice){held->bytes, held->length});
        held->length = 0;
    }
    buffer_add(held, text.bytes + taken, text.length - taken);
    if (held->failed)
        return PROBLEM_NO_MEMORY(tree->problem);
    if (status != IMPORT_OK || !is_last)
        return status;
    return tree->depth > 0 || tree->in_string ? refuse_text(tree, slice_of("it is truncated; get the whole file"))
                                              : root_give(tree, true);
}

void tree_free(struct tree *tree)
{
    if (tree->parser)
        yajl_free(tree->parser);
    buffer_free(&tree->nodes);
    buffer_free(&tree->texts);
    buffer_free(&tree->held);
    buffer_free(&tree->marked);
    buffer_free(&tree->respelled);
}
