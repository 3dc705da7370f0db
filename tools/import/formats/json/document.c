/* Walks down to the records, and gives each the members of the objects around it, as a join would.
 *
 * An object around records is a wrapper if it is the only one at its level, as in {"count":2,"data":[...]}. It passes
 * on only its own texts and ids. One of several, as in [{"station":7,"readings":[...]},...], passes on all but its
 * times, since any of them may be what tells it from the others. */
#include "tools/import/formats/json/document.h"

#include "engine/util/civil.h"
#include "tools/import/formats/json/exports.h"
#include "tools/import/formats/json/jsonl.h"
#include "tools/import/name_words.h"
#include "tools/text/number.h"

#include <math.h>
#include <stdio.h>

/* The inference takes a field of this name for a part of the tag. */
#define LABEL_NAME "series"

#define ID_WORDS "id station sensor device node channel"

/* Arrays of numbers that may stand beside columns without being one. */
#define POSITION_WORDS "coordinates bbox position location"

/* Open-Meteo shifts all times by this, whatever the clocks of the zone that it also names do. */
#define OFFSET_KEY "utc_offset_seconds"

/* More than a record has, so that the first one's keys are among them. */
#define NODES_COMPARED 256

/* An object with this many members that are all records is a list, as Firebase writes one. */
#define KEYED_RECORDS_LEAST 3

struct json_column {
    struct node *node, *cell;
    size_t name, name_length; /* in document.path */
};

static import_status node_write(struct document *document, struct node *node, struct node *parent, bool is_listed);

static struct slice text_of(const struct buffer *buffer)
{
    return (struct slice){buffer->length > 0 ? buffer->bytes : "", buffer->length};
}

static void key_add(struct buffer *out, struct slice key)
{
    buffer_add_byte(out, '"');
    json_add_string(out, key);
    buffer_add_text(out, "\":");
}

static void text_member_add(struct buffer *out, const char *key, struct slice text)
{
    buffer_add_format(out, "\"%s\":\"", key);
    json_add_string(out, text);
    buffer_add_text(out, "\",");
}

static void member_add(struct document *document, struct buffer *out, struct slice key, struct node *value)
{
    key_add(out, key);
    json_add_value(out, &document->tree, value);
    buffer_add_byte(out, ',');
}

static void path_extend(struct buffer *path, size_t start, struct slice name)
{
    buffer_add(path, ".", path->length > start);
    buffer_add(path, name.bytes, name.length);
}

/* ---- Records ----------------------------------------------------------------------------------------------------- */

static struct buffer *record_begin(struct document *document)
{
    struct buffer *line = &document->writer.line;

    buffer_add_byte(line, '{');
    if (document->label.length > 0)
        text_member_add(line, LABEL_NAME, text_of(&document->label));
    buffer_add(line, document->inherited.bytes, document->inherited.length);
    return line;
}

static import_status record_end(struct document *document, const struct node *container)
{
    struct buffer *line = &document->writer.line;

    line->failed |= document->inherited.failed || document->label.failed || document->path.failed;
    line->length -= !line->failed && line->bytes[line->length - 1] == ',';
    buffer_add_byte(line, '}');
    return line_write(&document->writer, container, INPUT_JSONL, UNIT_NONE);
}

static import_status refuse_size(struct document *document, const struct node *container)
{
    return WRITER_REFUSE(&document->writer, container, "%s",
                         "a list of over 4 MiB must come last in its object, and be the only one; pick it out with jq");
}

/* A record's key in a list that is an object becomes a member. */
static import_status record_write(struct document *document, struct node *record, const char *name_of_key)
{
    struct buffer *line = record_begin(document);

    if (record->is_open || record->is_pruned)
        return refuse_size(document, record);
    if (name_of_key)
        text_member_add(line, name_of_key, node_key(&document->tree, record));
    FOR_CHILDREN (member, record)
        member_add(document, line, node_key(&document->tree, member), member);
    return record_end(document, record);
}

/* ---- Inherited members ------------------------------------------------------------------------------------------- */

static bool has_key_below(const struct tree *tree, struct node *series, const struct node *member)
{
    for (struct node *node = series + 1; node < series + series->size && node < series + NODES_COMPARED; node++)
        if (node != member && slices_are_equal(node_key(tree, node), node_key(tree, member)))
            return true;
    return false;
}

static bool is_inherited(struct document *document, const struct node *member, bool is_listed)
{
    struct slice key = node_key(&document->tree, member), text = node_text(&document->tree, member);

    if (member->type < NODE_NUMBER || json_node_is_time(document->view, key, member))
        return false;
    return is_listed || word_is_in(key, ID_WORDS) || (name_has_word(key, "id") && !name_has_word(key, "statement")) ||
           number_parse(text, &(double){0}) == NUMBER_MALFORMED;
}

/* Adds a member that holds no series, under the name in document.path. */
/* NOLINTNEXTLINE(misc-no-recursion): the tree bounds the depth */
static void member_inherit(struct document *document, struct node *member, bool is_listed)
{
    size_t length = document->path.length;

    path_extend(&document->path, 0, node_key(&document->tree, member));
    if (node_is_scalar(member) && is_inherited(document, member, is_listed) &&
        document->inherited.length < ROW_BYTES_MAX)
        member_add(document, &document->inherited, text_of(&document->path), member);
    if (member->type == NODE_OBJECT && is_listed && !json_is_column(&document->tree, member))
        FOR_CHILDREN (child, member)
            member_inherit(document, child, true);
    document->path.length = length;
}

/* Adds what an object passes on to the records of a series in it. A name that those have too gets a prefix. */
static import_status members_inherit(struct document *document, struct node *object, struct node *series,
                                     bool is_listed)
{
    const struct tree *tree = &document->tree;
    struct node *offset = node_member(tree, object, OFFSET_KEY, NODE_NUMBER);
    double seconds = 0;

    if (offset && offset->is_late)
        return refuse_size(document, object);
    if (offset && number_parse(node_text(tree, offset), &seconds) == NUMBER_OK)
        buffer_add_format(&document->inherited, "\"utc_offset\":\"%c%02.0f:%02.0f\",", seconds < 0 ? '-' : '+',
                          floor(fabs(seconds) / HOUR_SECONDS), fmod(fabs(seconds), HOUR_SECONDS) / MINUTE_SECONDS);
    FOR_CHILDREN (member, object) {
        size_t length = document->inherited.length;

        if (member == offset || (offset && slice_starts_with(node_key(tree, member), "timezone")) ||
            (member->is_late && !is_listed) || json_shape_of(document->view, member) != SHAPE_PLAIN)
            continue;
        document->path.length = 0;
        if (series != object && has_key_below(tree, series, member))
            buffer_add_format(&document->path, "%.*s%s_parent", EXCERPT(node_key(tree, series)));
        member_inherit(document, member, is_listed);
        if (member->is_late && document->inherited.length > length)
            return refuse_size(document, object);
    }
    return IMPORT_OK;
}

/* ---- Rows and columns -------------------------------------------------------------------------------------------- */

/* Returns an array of names for the cells of rows: the first row, or one beside the rows. NULL if there is none. */
static struct node *names_find(struct document *document, struct node *rows, struct node *parent)
{
    size_t width = node_count_children(rows + 1), tried = 0;

    for (struct node *member = parent ? node_next(parent, NULL) : NULL; member && tried++ < NODES_COMPARED;
         member = node_next(parent, member))
        if (member->type == NODE_ARRAY && node_count_children(member) == width && member != rows &&
            name_has_word(node_key(&document->tree, member), "columns column fields header headers names"))
            return member;
    return rows[1].type == NODE_ARRAY && !rows->is_pruned && !json_time_find(document->view, rows + 1, false) &&
                   width > 0 && rows[2].type == NODE_STRING
               ? rows + 1
               : NULL;
}

static void cells_add(struct document *document, struct node *row, struct node *names, size_t time_place)
{
    const struct tree *tree = &document->tree;
    struct node *name = names ? node_next(names, NULL) : NULL;
    char numbered[sizeof "column" + NUMBER_TEXT_BYTES];
    size_t place = 0;

    FOR_CHILDREN (cell, row) {
        struct node *text = name && !node_is_scalar(name) ? node_member(tree, name, "name", NODE_STRING) : name;

        place++;
        if (!text)
            (void)snprintf(numbered, sizeof numbered, place == time_place ? "time" : "column%zu", place);
        member_add(document, &document->writer.line, text ? node_text(tree, text) : slice_of(numbered), cell);
        name = name ? node_next(names, name) : NULL;
    }
}

/* `index` is the column of times that pandas keeps apart from the rows, or NULL. */
static import_status rows_write(struct document *document, struct node *rows, struct node *parent, struct node *index)
{
    struct node *names = names_find(document, rows, parent), *time = index ? node_next(index, NULL) : NULL;
    struct node *first_time = json_time_find(document->view, rows + 1, false);
    size_t width = node_count_children(rows + 1), time_place = first_time ? (size_t)(first_time - rows - 1) : 0;
    import_status status = IMPORT_OK;

    /* A value may look like a Unix time too, so a cell is named as the time only if no other could be. */
    FOR_CHILDREN (cell, rows + 1)
        if (cell != first_time && cell->type == NODE_NUMBER && json_node_is_time(document->view, slice_of(""), cell))
            time_place = first_time && first_time->type == NODE_STRING ? time_place : 0;
    if (names && names->is_late)
        return refuse_size(document, rows);
    for (struct node *row = node_next(rows, names == rows + 1 ? names : NULL); row && status == IMPORT_OK;
         row = node_next(rows, row)) {
        if (row->type != NODE_ARRAY || node_count_children(row) != width)
            return WRITER_REFUSE(&document->writer, node_is_scalar(row) ? rows : row,
                                 "a row does not have the %zu cells of the first; correct it", width);

        struct buffer *line = record_begin(document);
        if (time)
            member_add(document, line, slice_of("time"), time);
        time = time ? node_next(index, time) : NULL;
        cells_add(document, row, names, time_place);
        status = record_end(document, row);
    }
    return status;
}

/* Lists the columns below a node, with their names one after the other in `names`. */
/* NOLINTNEXTLINE(misc-no-recursion): the tree bounds the depth */
static import_status columns_gather(struct document *document, struct node *parent, size_t length, struct buffer *names)
{
    struct buffer *path = &document->path;
    size_t start = path->length, place = 0;
    import_status status = IMPORT_OK;
    char digits[NUMBER_TEXT_BYTES];

    for (struct node *node = node_next(parent, NULL); node && status == IMPORT_OK; node = node_next(parent, node)) {
        struct slice key = parent->type == NODE_ARRAY ? (struct slice){digits, integer_format((int64_t)place++, digits)}
                                                      : node_key(&document->tree, node);
        if (node_is_scalar(node) || name_has_word(key, POSITION_WORDS))
            continue;
        path_extend(path, 0, key);
        if (!json_is_column(&document->tree, node)) {
            status = columns_gather(document, node, length, names);
        } else if (node_count_children(node) == length && parent->type == NODE_OBJECT &&
                   names->length < ROW_BYTES_MAX) {
            buffer_add(&document->columns, &(struct json_column){node, NULL, names->length, path->length},
                       sizeof(struct json_column));
            buffer_add(names, path->bytes, path->length);
        } else if (node[1].type != NODE_STRING ||
                   number_parse(node_text(&document->tree, node + 1), &(double){0}) != NUMBER_MALFORMED) {
            status = WRITER_REFUSE(&document->writer, node,
                                   "'%.*s%s' is not a named array with a value for each of the %zu times; correct it, "
                                   "or leave it out with jq",
                                   EXCERPT(text_of(path)), length);
        }
        path->length = start;
    }
    return status;
}

static import_status columns_write(struct document *document, struct node *object)
{
    const struct tree *tree = &document->tree;
    struct node *times = json_times_find(document->view, object), *rows = node_member(tree, object, "data", NODE_ARRAY);
    bool is_keyed = json_is_keyed_by_time(tree, times);
    size_t length = node_count_children(times);
    struct buffer names = {0};

    if (object->is_open || object->is_pruned)
        return refuse_size(document, object);
    if (rows && node_count_children(rows) == length && rows[1].type == NODE_ARRAY && names_find(document, rows, object))
        return rows_write(document, rows, object, times);
    document->path.length = document->columns.length = 0;

    import_status status = columns_gather(document, object, length, &names);
    struct json_column *columns = (void *)document->columns.bytes;
    document->writer.line.failed |= document->columns.failed || names.failed;
    for (struct node *time = node_next(times, NULL); time && status == IMPORT_OK; time = node_next(times, time)) {
        struct buffer *line = record_begin(document);

        if (is_keyed)
            text_member_add(line, "time", node_key(tree, time));
        for (size_t i = 0; i < document->columns.length / sizeof *columns && !line->failed; i++) {
            struct json_column *column = &columns[i];
            column->cell = node_next(column->node, column->cell);
            if (!slices_are_equal(node_key(tree, column->cell), node_key(tree, time)))
                status = WRITER_REFUSE(&document->writer, column->node, "%s",
                                       "the columns do not have the same keys; write a list of records");
            member_add(document, line, (struct slice){text_of(&names).bytes + column->name, column->name_length},
                       column->cell);
        }
        status = status == IMPORT_OK ? record_end(document, times) : status;
    }
    buffer_free(&names);
    return status;
}

/* ---- Lists and groups -------------------------------------------------------------------------------------------- */

/* Remembers the key of a group's list, by which a group with one reading or none is then known. */
static void group_remember(struct document *document, struct node *group)
{
    if (group->type != NODE_OBJECT || document->group_key.length > 0)
        return;
    FOR_CHILDREN (member, group)
        if (member->type == NODE_ARRAY && document->group_key.length == 0 &&
            json_shape_of(document->view, member) != SHAPE_PLAIN &&
            (node_next(member, member + 1) || !json_time_find(document->view, group, false)))
            buffer_add(&document->group_key, node_key(&document->tree, member).bytes, member->key_length);
}

static struct node *group_list_find(struct document *document, struct node *object)
{
    return document->group_key.length > 0
               ? node_member(&document->tree, object, buffer_text(&document->group_key), NODE_ARRAY)
               : NULL;
}

static bool is_keyed_list(struct document *document, struct node *object)
{
    FOR_CHILDREN (member, object)
        if (member->type != NODE_OBJECT || !json_time_find(document->view, member, true))
            return false;
    return node_count_children(object) >= KEYED_RECORDS_LEAST;
}

/* NOLINTNEXTLINE(misc-no-recursion): the tree bounds the depth */
static import_status list_write(struct document *document, struct node *list)
{
    const char *name_of_key = list->type == NODE_ARRAY                       ? NULL
                              : json_is_keyed_by_time(&document->tree, list) ? "time"
                                                                             : "key";
    import_status status = IMPORT_OK;

    FOR_CHILDREN (item, list)
        group_remember(document, item);
    for (struct node *item = node_next(list, NULL); item && status == IMPORT_OK; item = node_next(list, item))
        if (item->type == NODE_OBJECT && name_of_key)
            status = record_write(document, item, name_of_key);
        else if (!node_is_scalar(item) && !name_of_key)
            status = node_write(document, item, NULL, true);
        else if (item->type != NODE_NULL)
            status = WRITER_REFUSE(&document->writer, list, "%s", "the list has a value that is no record; correct it");
    return status;
}

/* NOLINTNEXTLINE(misc-no-recursion): the tree bounds the depth */
static import_status group_write(struct document *document, struct node *group, bool is_listed)
{
    size_t label = document->label.length, count = 0;
    struct node *first = NULL;
    bool has_late = false;

    FOR_CHILDREN (member, group)
        if (json_shape_of(document->view, member) != SHAPE_PLAIN) {
            first = first ? first : member;
            has_late |= member->is_late && count == 1;
            count++;
        }
    if (!first || has_late)
        return refuse_size(document, group);

    import_status status = members_inherit(document, group, first, is_listed);
    for (struct node *member = first; member && status == IMPORT_OK; member = node_next(group, member)) {
        if (json_shape_of(document->view, member) == SHAPE_PLAIN)
            continue;
        if (count > 1)
            path_extend(&document->label, 0, node_key(&document->tree, member));
        status = node_write(document, member, group, is_listed);
        document->label.length = label;
    }
    return status;
}

/* Whether some list below the object has several elements. */
static bool has_several_times(struct document *document, struct node *object)
{
    const struct tree *tree = &document->tree;

    for (struct node *node = object + 1; node < object + object->size; node++) {
        enum json_shape shape = node->type == NODE_ARRAY || json_is_keyed_by_time(tree, node)
                                    ? json_shape_of(document->view, node)
                                    : SHAPE_PLAIN;
        if (shape != SHAPE_PLAIN && node_next(node, node + 1))
            return true;
    }
    return false;
}

/* One of several objects may have a time of its own as well as a series. It is then a record if the series is of one
 * point, or if --time names its own time, and a group if --time names another. */
static import_status shape_settle(struct document *document, struct node *object, enum json_shape *shape)
{
    struct node *own = json_time_find(document->view, object, false);
    const char *named = document->view.options->time_columns;

    if (!own)
        return IMPORT_OK;

    struct slice key = node_key(&document->tree, own);
    if (named) {
        FOR_CHILDREN (member, object)
            if (node_is_scalar(member) && slices_are_equal(node_key(&document->tree, member), slice_of(named)))
                *shape = SHAPE_PLAIN;
        return IMPORT_OK;
    }
    if (*shape == SHAPE_GROUP && !has_several_times(document, object)) {
        *shape = group_list_find(document, object) ? SHAPE_GROUP : SHAPE_PLAIN;
        return IMPORT_OK;
    }
    return WRITER_REFUSE(
        &document->writer, object,
        "the object has the time '%.*s%s', and also lists other times; name the time of the readings with --time",
        EXCERPT(key));
}

/* A sensor with no readings, or a query with no result, is no bad record. */
static bool is_empty_group(struct document *document, struct node *object)
{
    struct node *list = group_list_find(document, object);

    if (object->size == 2 && node_member(&document->tree, object, "statement_id", NODE_NUMBER))
        return true;
    return object->size == 1 || (list && list->size == 1);
}

/* `is_listed` is set at and below the elements of a list. */
/* NOLINTNEXTLINE(misc-no-recursion): the tree bounds the depth */
static import_status node_write(struct document *document, struct node *node, struct node *parent, bool is_listed)
{
    const struct tree *tree = &document->tree;
    size_t inherited = document->inherited.length;
    enum json_shape shape = json_shape_of(document->view, node);
    import_status status = IMPORT_OK;

    if (node->is_taken)
        return IMPORT_OK;
    node->is_taken = !node->is_open;
    if (document->writer.count == 0 && node->key_length > 0)
        (void)snprintf(document->origin, sizeof document->origin, "%.*s", (int)node->key_length,
                       node_key(tree, node).bytes);
    if (is_listed && !parent && (shape == SHAPE_GROUP || shape == SHAPE_COLUMNS))
        status = shape_settle(document, node, &shape);
    if (status != IMPORT_OK)
        return status;
    if (shape == SHAPE_PLAIN &&
        (node->type == NODE_ARRAY || ((!is_listed || document->is_only_line) && is_keyed_list(document, node))))
        shape = SHAPE_LIST;

    if (shape == SHAPE_PROMETHEUS)
        status = prometheus_series_write(&document->writer, tree, node);
    else if (shape == SHAPE_INFLUX)
        status = influx_series_write(&document->writer, tree, node, document->view.options->tag_columns);
    else if (shape == SHAPE_LIST)
        status = list_write(document, node);
    else if (shape == SHAPE_ROWS)
        status = rows_write(document, node, parent, NULL);
    else if (shape == SHAPE_GROUP)
        status = group_write(document, node, is_listed);
    else if (shape == SHAPE_COLUMNS && (status = members_inherit(document, node, node, is_listed)) == IMPORT_OK)
        status = columns_write(document, node);
    else if (shape == SHAPE_PLAIN && !is_empty_group(document, node))
        status = record_write(document, node, NULL);
    document->plain_records += shape == SHAPE_PLAIN && node == (struct node *)(void *)tree->nodes.bytes;
    document->inherited.length = inherited;
    return status;
}

/* ---- The document ------------------------------------------------------------------------------------------------ */

static import_status root_write(void *context, struct node *root, bool is_last)
{
    struct document *document = context;

    if (document->roots == ROOTS_UNSEEN)
        document->roots = is_last ? ROOTS_WRAP : ROOTS_ARE_LISTED;
    if (document->roots == ROOTS_ARE_LISTED)
        group_remember(document, root);
    return node_write(document, root, NULL, document->roots == ROOTS_ARE_LISTED);
}

/* Rows are held if the first of them names their cells, or if their times are in a column apart. */
static import_status large_array_write(void *context, struct node *root, struct node *array)
{
    struct document *document = context;
    enum json_shape shape = json_shape_of(document->view, array);

    if (shape == SHAPE_ROWS ? !json_time_find(document->view, array + 1, false) : shape != SHAPE_LIST && array != root)
        return IMPORT_AGAIN;
    return root_write(document, root, true);
}

void document_begin(struct document *document, const struct import_options *options, size_t bytes_max,
                    struct line_writer writer)
{
    *document =
        (struct document){.tree = {document, root_write, large_array_write, bytes_max, .problem = writer.problem},
                          .writer = writer,
                          .view = {&document->tree, options}};
}

void document_free(struct document *document)
{
    tree_free(&document->tree);
    buffer_free(&document->writer.line);
    buffer_free(&document->inherited);
    buffer_free(&document->group_key);
    buffer_free(&document->label);
    buffer_free(&document->path);
    buffer_free(&document->columns);
}

enum line_kind { LINE_RECORD, LINE_MALFORMED, LINE_OTHER };

static enum line_kind line_kind_of(struct slice line, bool is_only_line, const struct import_options *options)
{
    struct problem problem;
    struct document document;

    document_begin(&document, options, SIZE_MAX, (struct line_writer){.problem = &problem});
    document.roots = ROOTS_ARE_LISTED;
    document.is_only_line = is_only_line;

    bool is_record = tree_parse(&document.tree, line, true) == IMPORT_OK && document.plain_records == 1;
    enum line_kind kind = is_record ? LINE_RECORD : document.tree.is_malformed ? LINE_MALFORMED : LINE_OTHER;
    document_free(&document);
    return kind;
}

/* Whether it starts with two brackets and then a time or a name, as a list of rows does and no line of a log. */
static bool starts_rows(struct slice text)
{
    size_t brackets = 0;

    for (; text.length > 0 && text.bytes[0] != '\0' && strchr("[ \t\r\n", text.bytes[0]); text = slice_from(text, 1))
        brackets += text.bytes[0] == '[';
    return brackets > 1 && text.length > 0 && (is_digit(text.bytes[0]) || text.bytes[0] == '"');
}

/* JSON Lines need no rewriting, even if the first is damaged or they are in brackets. Their reader skips bad lines. */
bool document_recognise(struct slice sample, const struct import_options *options)
{
    struct slice line = {0}, first = {0};

    if (!json_starts_object(sample))
        return starts_rows(sample) || slices_are_equal(slice_trim(jsonl_take_line(&sample)), slice_of("[]"));
    while (sample.length > 0 && first.length == 0)
        first = json_without_list_marks(line = slice_trim(jsonl_take_line(&sample)));

    enum line_kind kind = line_kind_of(first, sample.length == 0, options);
    if (kind != LINE_MALFORMED || line.length == 0 || line.bytes[0] == '[' || strchr("[{", line.bytes[line.length - 1]))
        return kind != LINE_RECORD;
    line = jsonl_take_line(&sample);
    return !slice_starts_with(line, "{") || line_kind_of(line, false, options) != LINE_RECORD;
}
