/* A libFuzzer target for PromQL. A text must be refused at a place within it, or give a tree within the limits. */
#include <stdlib.h>
#include <string.h>

#include "engine/util/utf8.h"
#include "query/promql/syntax/ast.h"
#include "tests/support/harness.h"

#define MILLISECOND (SECOND / 1000)

static void demand(bool condition)
{
    if (!condition)
        abort();
}

/* NOLINTNEXTLINE(misc-no-recursion): it checks the depth */
static void tree_check(const struct expression *expression, size_t length, unsigned depth)
{
    bool is_selector = expression->kind == EXPRESSION_SELECTOR;

    demand(depth <= TSDB_PROMQL_DEPTH_MAX && expression->place < length);
    demand(expression->range >= 0 && (expression->range > 0) == (expression->type == TSDB_PROMQL_MATRIX));
    demand(expression->step >= 0 && expression->range % MILLISECOND == 0 && expression->offset % MILLISECOND == 0);
    demand(is_selector == (expression->matcher_count > 0) && expression->matcher_count <= TSDB_MATCHERS_MAX);
    demand(is_selector || expression->kind == EXPRESSION_SUBQUERY || !(expression->offset || expression->has_at));
    demand(!expression->string || !expression->string[utf8_valid_length(expression->string)]);
    for (size_t i = 0; i < expression->argument_count; i++)
        tree_check(expression->arguments[i], length, depth + 1);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    size_t place = SIZE_MAX, count;
    const tsdb_promql_request request = {
        .size = sizeof request, .text = text, .end = MINUTE, .step = size % 2 ? 0 : 20 * SECOND, .error_at = &place};
    struct syntax_tree tree = {0};
    tsdb_matcher *matchers;

    demand(text != NULL);
    tsdb_status status = syntax_parse(&request, &tree);
    if (status == TSDB_OK)
        tree_check(tree.root, strlen(text), 1);
    else
        demand(status == TSDB_INVALID && (place <= strlen(text) || size > TSDB_PROMQL_BYTES_MAX));
    if (tsdb_promql_selector(text, &matchers, &count) == TSDB_OK && status == TSDB_OK &&
        tree.root->kind == EXPRESSION_SELECTOR)
        demand(tree.root->matcher_count == count);
    tsdb_matchers_free(matchers);
    syntax_tree_free(&tree);
    free(text);
    return 0;
}
