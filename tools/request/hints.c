/* Finds out why a query selects nothing, or groups by a label that no tag has. */
#include "tools/request/hints.h"

#include "tools/request/nearest.h"
#include "tools/text/escape.h"

/* An example is first looked for among this many tags, which spares sorting all of them. */
#define EXAMPLE_TAGS 256

static bool is_wanted(const struct channel *channel)
{
    return channel->progress(channel->context, PROGRESS_UNKNOWN);
}

void hint_at_name(const struct query_context *context, tsdb_kind kind, const char *wanted)
{
    struct buffer letters = {0};

    /* A glob's wildcards are not typing errors. */
    for (const char *byte = wanted; *byte; byte++)
        if (*byte != '*')
            buffer_add_byte(&letters, *byte);

    struct nearest nearest = {.wanted = buffer_text(&letters)};
    struct buffer names = {0};

    nearest_offer_stored(&nearest, context->db, kind);
    for (size_t i = 0; i < nearest.count; i++) {
        buffer_add_text(&names, i == 0 ? "; nearest: '" : ", '");
        buffer_add_text(&names, nearest.names[i]);
        buffer_add_byte(&names, '\'');
    }
    channel_message(context->channel, MESSAGE_HINT, "tsdb-cli: no %s %s '%s'%s", kind == TSDB_TAG ? "tag" : "metric",
                    strpbrk(wanted, "*?[") ? "matches" : "is named", wanted, buffer_text(&names));
    buffer_free(&letters);
    buffer_free(&names);
}

/* Any other failure of the lookup is the query's to report. */
static void hint_at_names(const struct query_context *context, tsdb_kind kind, const char *const *names, size_t count)
{
    size_t found = 0;

    for (size_t i = 0; i < count && is_wanted(context->channel); i++)
        if (tsdb_find(context->db, kind, names[i], NULL, 0, &found) == TSDB_OK && found == 0)
            hint_at_name(context, kind, names[i]);
}

void hint_at_selection(const struct query_context *context, const tsdb_selection *points)
{
    hint_at_names(context, TSDB_TAG, points->tags, points->tag_count);
    hint_at_names(context, TSDB_METRIC, points->metrics, points->metric_count);
    if (points->from && points->to && *points->from == *points->to)
        channel_message(context->channel, MESSAGE_HINT,
                        "tsdb-cli: --from equals --to, which is exclusive, so nothing is selected");
}

tsdb_status selection_first_tag(tsdb_db *db, const tsdb_selection *points, const char **tag)
{
    const tsdb_reading first = {.size = sizeof first, .limit = 1};
    tsdb_cursor *cursor = NULL;
    size_t rows = 0;

    *tag = NULL;
    tsdb_status status = tsdb_read(db, points, &first, &cursor);
    if (status == TSDB_OK)
        status = tsdb_next(cursor, &rows);
    if (status == TSDB_OK && rows > 0)
        status = tsdb_name(db, TSDB_TAG, tsdb_column_at(cursor, COLUMN_TAG)->ids[0], tag);
    tsdb_cursor_close(cursor);
    return status;
}

static const char *example_tag(tsdb_db *db, const tsdb_selection *points)
{
    const char *names[EXAMPLE_TAGS], *tag = NULL;
    tsdb_selection few = *points;
    uint32_t ids[EXAMPLE_TAGS];
    size_t count = 0;

    few.tags = names;
    few.tag_count = 0;
    if (points->tag_count == 0)
        tsdb_complete(db, TSDB_TAG, "", ids, EXAMPLE_TAGS, &count);
    while (few.tag_count < count && tsdb_name(db, TSDB_TAG, ids[few.tag_count], &names[few.tag_count]) == TSDB_OK)
        few.tag_count++;
    if (few.tag_count < EXAMPLE_TAGS || (selection_first_tag(db, &few, &tag) == TSDB_OK && !tag))
        selection_first_tag(db, points, &tag);
    return tag;
}

/* A failure here costs only the hint. */
void hint_at_nothing(const struct query_context *context, const tsdb_selection *points)
{
    tsdb_selection wider = *points;
    const char *tag = NULL;

    if ((!points->match && !points->value) || selection_first_tag(context->db, points, &tag) != TSDB_OK || tag)
        return;
    wider.value = NULL;
    if (points->value && selection_first_tag(context->db, &wider, &tag) == TSDB_OK && tag) {
        channel_message(context->channel, MESSAGE_CLOSING_HINT, "tsdb-cli: no selected point passes --value '%s'%s",
                        points->value, strchr(points->value, ',') ? "; a value must pass all of its comparisons" : "");
        return;
    }
    wider.match = NULL;
    tag = points->match ? example_tag(context->db, &wider) : NULL;
    if (tag)
        channel_message(context->channel, MESSAGE_CLOSING_HINT,
                        "tsdb-cli: --match '%s' selects nothing; without it there are tags such as '%s'%s",
                        points->match, tag, *tag == '{' ? "" : ", whose one label is named tag");
}

/* Adds a condition in front of the selection's. A failure here costs only the hint. */
static bool no_tag_has_label(tsdb_db *db, tsdb_selection points, const char *name)
{
    const char *others = points.match ? points.match + strspn(points.match, " \t\r\n") : "", *tag = NULL;
    bool has_braces = *others == '{';
    struct buffer match = {0};

    buffer_add_text(&match, has_braces ? "{" : "");
    escape_json(&match, slice_of(name));
    buffer_add_format(&match, "!=\"\",%s", others + has_braces);
    points.match = buffer_text(&match);

    bool none = !match.failed && selection_first_tag(db, &points, &tag) == TSDB_OK && !tag;
    buffer_free(&match);
    return none;
}

static bool is_blank_label(const tsdb_column *column, size_t rows)
{
    for (size_t row = 0; column->type == TSDB_TYPE_LABEL && row < rows; row++)
        if (*column->texts[row] != '\0')
            return false;
    return column->type == TSDB_TYPE_LABEL;
}

static void hint_at_label(const struct query_context *context, const tsdb_selection *points, const char *name)
{
    if (no_tag_has_label(context->db, *points, name))
        channel_message(context->channel, MESSAGE_CLOSING_HINT, "tsdb-cli: no selected tag has the label '%s'; %s",
                        name,
                        strcmp(name, "hour") == 0 || strcmp(name, "weekday") == 0 || strcmp(name, "month") == 0
                            ? "to group by that part of the time, use --cycle in place of --by"
                            : "tsdb-cli labels lists the labels");
}

void hint_at_labels(const struct result *result, const struct request *request)
{
    const tsdb_selection *points = &request->selection.points;
    const tsdb_column *column = NULL;
    struct buffer by = {0};

    if (result->rows_ahead == 0 || result->rows_ahead == result->limit)
        return;
    for (size_t i = 0; (column = tsdb_column_at(result->cursor, i)); i++)
        if (is_blank_label(column, result->rows_ahead))
            hint_at_label(result->context, points, column->name);

    /* A wide table has no column for a key. */
    if (request->is_wide && request->grouping.by && !strpbrk(request->grouping.by, "\"'`"))
        buffer_add(&by, request->grouping.by, strlen(request->grouping.by) + 1);
    for (char *rest = by.failed ? NULL : by.bytes, *key = NULL; (key = strsep(&rest, ", "));)
        if (*key && strcmp(key, "tag") != 0 && strcmp(key, "metric") != 0 && strcmp(key, "none") != 0)
            hint_at_label(result->context, points, key);
    buffer_free(&by);
}
