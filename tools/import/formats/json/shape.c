/* Judges each array by its first few elements. */
#include "tools/import/formats/json/shape.h"

#include "tools/import/formats/json/exports.h"
#include "tools/import/formats/json/times.h"

/* Enough to get past a header, or a few sensors that have no readings. */
#define ELEMENTS_TRIED 8

/* A LoRaWAN message lists the gateways that received it, each with a time of its own. */
#define RECEIVER_WORDS "rx gateways"

bool json_node_is_time(struct json_view view, struct slice name, const struct node *node)
{
    const char *named = view.options->time_columns;

    return (node->type == NODE_NUMBER || node->type == NODE_STRING) &&
           ((named && slices_are_equal(name, (struct slice){named, strcspn(named, ",")})) ||
            json_is_time(name, node_text(view.tree, node)));
}

/* NOLINTNEXTLINE(misc-no-recursion): the tree bounds the depth */
struct node *json_time_find(struct json_view view, struct node *parent, bool is_deep)
{
    FOR_CHILDREN (child, parent) {
        struct node *below = is_deep && child->type == NODE_OBJECT ? json_time_find(view, child, true) : NULL;
        if (below || json_node_is_time(view, node_key(view.tree, child), child))
            return below ? below : child;
    }
    return NULL;
}

bool json_is_keyed_by_time(const struct tree *tree, struct node *node)
{
    return node->type == NODE_OBJECT && node->size > 1 && json_is_time(slice_of(""), node_key(tree, node + 1));
}

static bool is_keyed_like_array(const struct tree *tree, struct node *node)
{
    if (node->type != NODE_OBJECT || node->size == 1)
        return node->type == NODE_ARRAY;

    struct slice key = node_key(tree, node + 1);
    return (key.length > 0 && count_digits(key) == key.length) || json_is_keyed_by_time(tree, node);
}

bool json_is_column(const struct tree *tree, struct node *node)
{
    return is_keyed_like_array(tree, node) && node->size > 1 && node_is_scalar(node + 1);
}

struct node *json_times_find(struct json_view view, struct node *object)
{
    struct node *keyed = NULL;

    FOR_CHILDREN (member, object) {
        if (!json_is_column(view.tree, member))
            continue;

        struct slice name = node_key(view.tree, member);
        struct node *last = member + member->size - 1;
        if (json_node_is_time(view, name, member + 1) &&
            (last->type == NODE_NULL || json_node_is_time(view, name, last)))
            return member;
        keyed = !keyed && json_is_keyed_by_time(view.tree, member) ? member : keyed;
    }
    return keyed;
}

static bool has_columns(struct json_view view, struct node *object)
{
    struct node *times = json_times_find(view, object);

    if (!times || json_is_keyed_by_time(view.tree, times))
        return times;
    for (struct node *node = object + 1; node < object + object->size; node++)
        if (node != times && json_is_column(view.tree, node))
            return true;
    return false;
}

/* NOLINTNEXTLINE(misc-no-recursion): the tree bounds the depth */
static enum json_shape list_shape(struct json_view view, struct node *list)
{
    bool is_keyed_by_time = json_is_keyed_by_time(view.tree, list);
    size_t tried = 0;

    if (name_has_word(node_key(view.tree, list), RECEIVER_WORDS))
        return SHAPE_PLAIN;
    for (struct node *item = node_next(list, NULL); item && tried++ < ELEMENTS_TRIED; item = node_next(list, item)) {
        if (item->type == NODE_ARRAY && json_time_find(view, item, false))
            return SHAPE_ROWS;
        if ((item->type == NODE_OBJECT && (is_keyed_by_time || json_time_find(view, item, true))) ||
            json_shape_of(view, item) != SHAPE_PLAIN)
            return SHAPE_LIST;
    }
    return SHAPE_PLAIN;
}

/* NOLINTNEXTLINE(misc-no-recursion): the tree bounds the depth */
enum json_shape json_shape_of(struct json_view view, struct node *node)
{
    if (node->size == 1)
        return SHAPE_PLAIN;
    if (node->type == NODE_ARRAY || (json_is_keyed_by_time(view.tree, node) && node[1].type == NODE_OBJECT))
        return list_shape(view, node);
    if (prometheus_series_matches(view.tree, node))
        return SHAPE_PROMETHEUS;
    if (influx_series_matches(view.tree, node))
        return SHAPE_INFLUX;
    if (has_columns(view, node))
        return SHAPE_COLUMNS;
    FOR_CHILDREN (member, node)
        if (json_shape_of(view, member) != SHAPE_PLAIN)
            return SHAPE_GROUP;
    return SHAPE_PLAIN;
}
