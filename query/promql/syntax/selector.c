/* Reads selectors, and lists of labels. */
#include "engine/core/arguments.h"
#include "query/promql/syntax/parser.h"
#include "query/select/matchers.h"

/* Compiles the matcher to find its faults, and tells whether it needs its label to be there. */
static bool matcher_append(struct parser *parser, struct expression *selector, tsdb_matcher matcher, size_t place)
{
    struct matchers compiled;
    bool needs_label = false;

    if (selector->matcher_count == TSDB_MATCHERS_MAX)
        PARSER_FAIL(parser, place, "a selector may have up to %d matchers", TSDB_MATCHERS_MAX);
    if (parser->status != TSDB_OK || (parser->progress && !parser_keep(parser, progress_report(parser->progress, 0))))
        return false;

    tsdb_status status = matchers_compile(&(tsdb_selection){.matchers = &matcher, .matcher_count = 1}, &compiled);
    if (status == TSDB_INVALID)
        PARSER_FAIL(parser, place, "%s", failure_message());
    if (parser_keep(parser, status)) {
        const struct matcher *only = compiled.lists[compiled.lists[TSDB_TAG].count > 0 ? TSDB_TAG : TSDB_METRIC].items;
        needs_label = only->fits_empty == only->negated;
        parser_append(parser, &selector->matchers, &selector->matcher_count, &matcher, sizeof matcher);
    }
    matchers_free(&compiled);
    return needs_label;
}

/* A string that stands alone is the metric. Returns as matcher_append does. */
static bool matcher_read(struct parser *parser, struct expression *selector, bool has_name)
{
    struct scanner *scanner = &parser->scanner;
    tsdb_matcher matcher = {"", TSDB_MATCH_EQUAL, ""};
    size_t place = parser_place(parser), value_place = place;
    bool quoted = scanner_at_string(scanner);

    if (!parser_keep(parser, scanner_label(scanner, &matcher.label)))
        return false;
    if (quoted && (scanner_peek(scanner) == ',' || scanner_peek(scanner) == '}')) {
        matcher = (tsdb_matcher){TSDB_METRIC_LABEL, TSDB_MATCH_EQUAL, matcher.label};
    } else if (parser_keep(parser, matcher_operator_read(scanner, &matcher.op))) {
        value_place = parser_place(parser);
        parser_keep(parser, scanner_string(scanner, &matcher.value));
    }
    if (has_name && strcmp(matcher.label, TSDB_METRIC_LABEL) == 0)
        PARSER_FAIL(parser, place, "the metric is named twice, here and before the braces");
    return matcher_append(parser, selector, matcher, value_place);
}

struct expression *selector_read(struct parser *parser)
{
    size_t place = parser_place(parser), length = word_length(parser);
    struct expression *selector = expression_new(parser, EXPRESSION_SELECTOR, TSDB_PROMQL_VECTOR, place);
    bool has_name = length > 0, needs_label = has_name;

    if (!selector)
        return NULL;
    if (has_name) {
        tsdb_matcher name = {TSDB_METRIC_LABEL, TSDB_MATCH_EQUAL, scanner_word(&parser->scanner, length)};
        matcher_append(parser, selector, name, place);
    }
    if (token_take(parser, "{")) {
        for (bool more = true; more && scanner_peek(&parser->scanner) != '}'; more = token_take(parser, ","))
            needs_label |= matcher_read(parser, selector, has_name);
        if (!token_take(parser, "}"))
            parser_expected(parser, "a comma or }");
    } else if (!has_name) {
        parser_expected(parser, "a selector");
    }
    if (!needs_label)
        PARSER_FAIL(parser, place,
                    "a selector needs a metric, or a matcher that an empty label fails; {__name__!=\"\"} selects all");
    return parser->status == TSDB_OK ? selector : NULL;
}

void label_list_read(struct parser *parser, struct label_list *list)
{
    struct scanner *scanner = &parser->scanner;

    token_require(parser, "(");
    for (bool more = true; more && scanner_peek(scanner) != ')'; more = token_take(parser, ",")) {
        size_t length = word_length(parser);
        const char *name = length > 0 ? scanner_word(scanner, length) : NULL;
        if (name || (parser->status == TSDB_OK && parser_keep(parser, scanner_label(scanner, &name))))
            parser_append(parser, &list->names, &list->count, &name, sizeof name);
    }
    if (!token_take(parser, ")"))
        parser_expected(parser, "a comma or )");
}

/* One block, with the texts after the matchers. */
static tsdb_status matchers_copy(const struct expression *selector, tsdb_matcher **matchers, size_t *count)
{
    size_t bytes = selector->matcher_count * sizeof **matchers;

    for (size_t i = 0; i < selector->matcher_count; i++)
        bytes += strlen(selector->matchers[i].label) + strlen(selector->matchers[i].value) + 2;
    if (!(*matchers = array_new(bytes, 1)))
        return FAIL_NO_MEMORY();
    *count = selector->matcher_count;

    char *label = (char *)(*matchers + *count);
    for (size_t i = 0; i < *count; i++) {
        char *value = stpcpy(label, selector->matchers[i].label) + 1;
        (*matchers)[i] = (tsdb_matcher){label, selector->matchers[i].op, value};
        label = stpcpy(value, selector->matchers[i].value) + 1;
    }
    return TSDB_OK;
}

tsdb_status tsdb_promql_selector(const char *text, tsdb_matcher **matchers, size_t *count)
{
    REQUIRE(text && matchers && count);
    const tsdb_promql_request request = {.text = text};
    struct syntax_tree tree = {0};
    struct parser parser;

    *matchers = NULL;
    *count = 0;
    parser_start(&parser, &request, &tree);
    const struct expression *selector = selector_read(&parser);
    if (scanner_peek(&parser.scanner) != '\0')
        parser_expected(&parser, "nothing after the selector");

    tsdb_status status = parser.status == TSDB_OK ? matchers_copy(selector, matchers, count) : parser.status;
    syntax_tree_free(&tree);
    return status;
}

void tsdb_matchers_free(tsdb_matcher *matchers)
{
    free(matchers);
}
