/* Looks for the traces that a typing error or an unset shell variable leaves in a selection. */
#include "tools/cli/deleting/safeguard.h"

#define BLANKS " \t\r\n\v\f"
#define QUOTES "\"'`"

/* The length of each of !=, =~ and !~. */
#define OPERATOR_BYTES 2

/* One condition of --match, with its label and value as they are written, quotes included. */
struct condition {
    struct slice whole, label, value;
    bool negated, is_regex;
};

static tool_status arguments_guard(const struct arguments *arguments, const char *command)
{
    static const enum option narrowing[] = {OPTION_TAG,  OPTION_METRIC, OPTION_MATCH,
                                            OPTION_FROM, OPTION_TO,     OPTION_VALUE};
    bool all = option_value(arguments, OPTION_ALL) != NULL, narrowed = false;

    for (size_t i = 0; i < sizeof narrowing / sizeof *narrowing; i++) {
        const struct words *values = &arguments->options[narrowing[i]];
        const char *name = option_name(narrowing[i]), *void_bytes = narrowing[i] == OPTION_MATCH   ? BLANKS "{},"
                                                                    : narrowing[i] == OPTION_VALUE ? BLANKS ","
                                                                                                   : "";

        for (size_t j = 0; j < values->count; j++)
            if (values->items[j][strspn(values->items[j], void_bytes)] == '\0')
                return FAIL(TOOL_USAGE, "%s is empty; give it a value, or use --all to %s every point", name, command);
        if (all && values->count > 0)
            return FAIL(TOOL_USAGE, "--all contradicts %s; keep one of them", name);
        narrowed |= values->count > 0;
    }
    if (!all && !narrowed)
        return FAIL(TOOL_USAGE, "%s needs a selection, such as --tag or --to, or else --all for every point", command);
    return TOOL_OK;
}

/* "$prefix*" comes to this when the variable is empty. A stored name is no glob. */
static bool has_bare_star(tsdb_db *db, tsdb_kind kind, const char *const *globs, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (globs[i][strspn(globs[i], "*")] == '\0' && tsdb_lookup(db, kind, globs[i], &(uint32_t){0}) != TSDB_OK)
            return true;
    return false;
}

static bool is_only_stars(tsdb_db *db, const tsdb_selection *points)
{
    return !points->match && !points->from && !points->to && !points->value &&
           points->tag_count + points->metric_count > 0 &&
           (points->tag_count == 0 || has_bare_star(db, TSDB_TAG, points->tags, points->tag_count)) &&
           (points->metric_count == 0 || has_bare_star(db, TSDB_METRIC, points->metrics, points->metric_count));
}

/* Takes a quoted text, or an identifier. */
static struct slice take_word(const char **text)
{
    const char *start = *text + strspn(*text, BLANKS), *end = start + strcspn(start, BLANKS "=!,}");

    if (*start && strchr(QUOTES, *start)) {
        for (end = start + 1; *end && *end != *start; end++)
            end += *end == '\\' && *start != '`' && end[1];
        end += *end != '\0';
    }
    *text = end + strspn(end, BLANKS);
    return (struct slice){start, (size_t)(end - start)};
}

/* The library has accepted the text, so this only has to find the parts. */
static bool take_condition(const char **text, struct condition *condition)
{
    *text += strspn(*text, BLANKS "{,");
    condition->label = take_word(text);
    if (**text != '=' && **text != '!')
        return false;
    condition->negated = **text == '!';
    condition->is_regex = (*text)[1] == '~';
    *text += condition->negated || condition->is_regex ? OPERATOR_BYTES : 1;
    condition->value = take_word(text);
    condition->whole = (struct slice){
        condition->label.bytes, (size_t)(condition->value.bytes - condition->label.bytes) + condition->value.length};
    return true;
}

static tool_status any_tag_meets(struct database *database, struct slice label, const char *operator,
                                 struct slice value, bool *met)
{
    struct buffer match = {0};
    const char *tag = NULL;

    buffer_add(&match, label.bytes, label.length);
    buffer_add_text(&match, operator);
    buffer_add(&match, value.bytes, value.length);

    tsdb_selection points = {.size = sizeof points, .match = buffer_text(&match)};
    tool_status status = match.failed
                             ? FAIL_NO_MEMORY()
                             : QUERY_CALL(&database->queries, selection_first_tag(database->db, &points, &tag));
    *met = tag != NULL;
    buffer_free(&match);
    return status;
}

static bool is_quoted(struct slice value, const char *text)
{
    return value.length == strlen(text) + 2 && memcmp(value.bytes + 1, text, value.length - 2) == 0;
}

/* Gives the reason to doubt that a condition is meant, or NULL. */
static tool_status find_doubt(struct database *database, const struct condition *condition, const char **doubt)
{
    bool has_label = true, has_value = true;

    tool_status status = any_tag_meets(database, condition->label, "!=", slice_of("\"\""), &has_label);
    if (status == TOOL_OK && has_label && condition->negated)
        status =
            any_tag_meets(database, condition->label, condition->is_regex ? "=~" : "=", condition->value, &has_value);

    *doubt = NULL;
    if (!has_label)
        *doubt = "no tag has that label";
    else if (is_quoted(condition->value, ""))
        *doubt = "the value is empty";
    else if (!has_value)
        *doubt = "no tag has that value";
    else if (condition->is_regex && is_quoted(condition->value, ".*"))
        *doubt = "that holds for every tag";
    return status;
}

static tool_status hint_at_condition(struct database *database, const struct condition *condition, bool *doubted)
{
    const char *doubt = NULL;
    tool_status status = find_doubt(database, condition, &doubt);

    if (status == TOOL_OK && doubt) {
        report("tsdb-cli: --match has %.*s, but %s", (int)condition->whole.length, condition->whole.bytes, doubt);
        *doubted = true;
    }
    return status;
}

static tool_status selection_guard(struct database *database, const tsdb_selection *points, struct removal selected)
{
    tsdb_selection unmatched = *points;
    struct removal without_match = {0};
    struct condition condition;
    bool doubted = false;

    if (is_only_stars(database->db, points))
        return FAIL(TOOL_USAGE, "'*' selects every point; if that is meant, use --all");

    tool_status status = TOOL_OK;
    for (const char *rest = points->match; status == TOOL_OK && rest && take_condition(&rest, &condition);)
        status = hint_at_condition(database, &condition, &doubted);
    if (status != TOOL_OK || !doubted)
        return status;

    /* Series are compared, since a writer changes the count of points all the time. */
    unmatched.match = NULL;
    status = removal_count(database, &unmatched, &without_match);
    if (status == TOOL_OK && without_match.is_uncounted)
        return FAIL(TOOL_USAGE,
                    "--match may spare no series, so nothing is changed; mend it, leave it out, or use --all");
    if (status == TOOL_OK && without_match.series <= selected.series)
        return FAIL(TOOL_USAGE, "--match spares no series, so nothing is changed; mend it, leave it out, or use --all");
    return status;
}

tool_status safeguard_select(struct invocation *invocation, const char *command, struct selection *selection,
                             struct removal *selected)
{
    struct database *database = &invocation->database;
    tool_status status = arguments_guard(invocation->arguments, command);

    if (status == TOOL_OK)
        status = invocation_select(invocation, selection);
    if (status != TOOL_OK)
        return status;
    selection->points.flags |= TSDB_SELECT_AS_DELETE;
    status = removal_count(database, &selection->points, selected);
    if (status == TOOL_OK && removal_has_points(*selected))
        return selection_guard(database, &selection->points, *selected);
    if (status == TOOL_OK)
        hint_at_nothing(&database->queries, &selection->points);
    return status;
}

tool_status safeguard_rule(struct database *database, const char *match)
{
    static const char *const opposites[2][2] = {{"!=", "!~"}, {"=", "=~"}};
    struct condition condition;
    tool_status status = TOOL_OK;
    bool doubted = false, spares = false;

    while (status == TOOL_OK && !spares && take_condition(&match, &condition)) {
        if (slices_are_equal(condition.label, slice_of(TSDB_METRIC_LABEL)) ||
            is_quoted(condition.label, TSDB_METRIC_LABEL))
            continue;
        status = any_tag_meets(database, condition.label, opposites[condition.negated][condition.is_regex],
                               condition.value, &spares);
        if (status == TOOL_OK && !spares)
            status = hint_at_condition(database, &condition, &doubted);
    }
    if (status == TOOL_OK && doubted && !spares)
        return FAIL(TOOL_USAGE, "--match spares no tag, so nothing is changed; mend it, or leave it out");
    return status;
}
