/* Finds where the readings in JSON are, by where its times are. */
#ifndef TOOLS_IMPORT_FORMATS_JSON_SHAPE_H
#define TOOLS_IMPORT_FORMATS_JSON_SHAPE_H

#include "tools/import/formats/json/tree.h"
#include "tools/import/options.h"

enum json_shape {
    SHAPE_PLAIN,      /* it holds no series, so it is a record or a part of one */
    SHAPE_LIST,       /* its children are records, or hold series; an object's keys are then times or numbers */
    SHAPE_ROWS,       /* an array of arrays that each have a time */
    SHAPE_COLUMNS,    /* an object with an array of times, and other arrays that run parallel to it */
    SHAPE_GROUP,      /* an object with members that hold series */
    SHAPE_PROMETHEUS, /* see exports.h */
    SHAPE_INFLUX
};

struct json_view {
    const struct tree *tree;
    const struct import_options *options;
};

enum json_shape json_shape_of(struct json_view view, struct node *node);

/* Whether a scalar is a time, under this name. */
bool json_node_is_time(struct json_view view, struct slice name, const struct node *node);

/* Returns the first child that is a time, or NULL. With `is_deep`, it looks into objects too. */
struct node *json_time_find(struct json_view view, struct node *parent, bool is_deep);

/* Whether a node is a column: an array of scalars, or an object of them whose keys are numbers or times. */
bool json_is_column(const struct tree *tree, struct node *node);

/* Returns the member of an object that is a column of times, or else one whose keys are times, or NULL. */
struct node *json_times_find(struct json_view view, struct node *object);

/* Whether the object's first key is a time. */
bool json_is_keyed_by_time(const struct tree *tree, struct node *node);

#endif
