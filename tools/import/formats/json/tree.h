/* Parses a stream of JSON values into a tree, from which the user takes what is complete. Its memory is thus bounded by
 * the largest part that must be seen whole. */
#ifndef TOOLS_IMPORT_FORMATS_JSON_TREE_H
#define TOOLS_IMPORT_FORMATS_JSON_TREE_H

#include "tools/import/formats/json/flatten.h"
#include "tools/import/status.h"

#include <stdint.h>

enum node_type { NODE_NULL, NODE_BOOLEAN, NODE_NUMBER, NODE_STRING, NODE_OBJECT, NODE_ARRAY };

/* Nodes lie in the order of the text, so each is followed by its descendants. */
struct node {
    uint32_t text; /* where its key starts in tree.texts; its value follows */
    uint32_t key_length : 24, type : 3;
    uint32_t is_open : 1;   /* its end is yet to come */
    uint32_t is_pruned : 1; /* elements have been removed from it, or from an array below it */
    uint32_t is_late : 1;   /* it began after its parent was pruned */
    uint32_t is_held : 1;   /* its elements stay, however large it grows */
    uint32_t is_taken : 1;  /* for the user */
    union {
        uint32_t length; /* of a scalar's text */
        uint32_t line;   /* on which a container starts */
    };
    uint32_t size; /* in nodes, with itself */
};

/* Set the first five fields, and zero the others. */
struct tree {
    void *context;

    /* Receives each top-level value when the next begins, or with `is_last` when the text ends. */
    import_status (*value)(void *context, struct node *root, bool is_last);

    /* Is offered the unfinished tree whenever an array in it has grown large. Gives IMPORT_OK if it has taken the
     * array's elements, which are then removed, and IMPORT_AGAIN if they are to stay. */
    import_status (*large_array)(void *context, struct node *root, struct node *array);

    size_t bytes_max; /* more than this in the tree gives IMPORT_AGAIN */
    struct problem *problem;

    struct buffer nodes, texts;
    uint32_t open[JSON_DEPTH_MAX], depth;
    size_t key; /* where the text of the next node starts */
    bool is_malformed;

    struct yajl_handle_t *parser;
    import_status status;
    struct buffer held, marked, respelled; /* the text after the last comma, and copies of that before it */
    bool in_string;
    size_t counted, silent_bytes; /* of `respelled`, the bytes whose lines are counted; those since the last node */
    uint32_t line_ends;
};

/* The text may be cut anywhere. */
import_status tree_parse(struct tree *tree, struct slice text, bool is_last);

void tree_free(struct tree *tree);

static inline bool node_is_scalar(const struct node *node)
{
    return node->type < NODE_OBJECT;
}

static inline struct slice node_key(const struct tree *tree, const struct node *node)
{
    return (struct slice){tree->texts.bytes + node->text, node->key_length};
}

/* Numbers keep their digits. It is empty for null and for a container. */
static inline struct slice node_text(const struct tree *tree, const struct node *node)
{
    return (struct slice){tree->texts.bytes + node->text + node->key_length, node_is_scalar(node) ? node->length : 0};
}

/* Returns the parent's child after this one, or with NULL its first. NULL at the end. */
static inline struct node *node_next(struct node *parent, struct node *child)
{
    child = child ? child + child->size : parent + 1;
    return child < parent + parent->size ? child : NULL;
}

#define FOR_CHILDREN(child, parent)                                                                                    \
    for (struct node * (child) = node_next(parent, NULL); (child); (child) = node_next(parent, child))

size_t node_count_children(struct node *parent);

/* Returns the member with this key and this type, or NULL. */
struct node *node_member(const struct tree *tree, struct node *object, const char *key, enum node_type type);

#endif
