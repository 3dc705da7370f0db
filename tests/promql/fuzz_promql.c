/* A libFuzzer target for PromQL. A text must be refused at a place within it, or give a tree within the limits.
 * That is then evaluated on a few series, where it may only be refused or run out of time. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "engine/util/utf8.h"
#include "query/promql/syntax/ast.h"
#include "tests/support/harness.h"

#define MILLISECOND (SECOND / 1000)
#define MEMORY_BYTES 65536

static tsdb_db *db;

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

static void database_remove(void)
{
    demand(tsdb_close(db) == TSDB_OK && scratch_leave(NULL) == 0);
}

/* It has the names of the seeds, and lies in a scratch folder. libFuzzer's paths may be relative, so it goes back. */
static void database_make(void)
{
    static const char *const tags[] = {"cellar", "{instance=\"a\",job=\"api\",le=\"1\"}",
                                       "{instance=\"a\",job=\"api\",le=\"+Inf\"}", "{__unit__=\"celsius\",job=\"db\"}"};
    static const char *const metrics[] = {"requests_total", "temperature", "odd", "latency_bucket"};
    const double values[] = {0, 1, 2.5, 7, 1e308, NAN, -INFINITY};
    char *folder = getcwd(NULL, 0);

    demand(folder && scratch_enter(NULL) == 0);
    db = db_open((tsdb_options){.threads = 1, .memory_bytes = MEMORY_BYTES});
    for (int i = 0; i < 200; i++)
        assert_ok(tsdb_append(db, RANDOM_OF(tags), RANDOM_OF(metrics), (i - 100) * SECOND, RANDOM_OF(values)));
    demand(tsdb_commit(db) == TSDB_OK && chdir(folder) == 0 && atexit(database_remove) == 0);
    free(folder);
}

static void evaluate(const tsdb_promql_request *request)
{
    tsdb_cursor *cursor;
    size_t rows = 1;

    if (!db)
        database_make();
    tsdb_status status = tsdb_promql(db, request, NULL, &cursor);
    demand(status == TSDB_OK || status == TSDB_INVALID || status == TSDB_UNANSWERABLE || status == TSDB_CANCELLED);
    while (status == TSDB_OK && rows > 0)
        demand(tsdb_next(cursor, &rows) == TSDB_OK);
    tsdb_cursor_close(cursor);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    size_t place = SIZE_MAX, count;
    const tsdb_promql_request request = {.size = sizeof request,
                                         .text = text,
                                         .end = MINUTE,
                                         .step = size % 2 ? 0 : 20 * SECOND,
                                         .timeout = 50 * MILLISECOND,
                                         .error_at = &place};
    struct syntax_tree tree = {0};
    tsdb_matcher *matchers;

    demand(text != NULL);
    tsdb_status status = syntax_parse(&request, NULL, &tree);
    if (status == TSDB_OK) {
        tree_check(tree.root, strlen(text), 1);
        evaluate(&request);
    } else {
        demand(status == TSDB_INVALID && (place <= strlen(text) || size > TSDB_PROMQL_BYTES_MAX));
    }
    if (tsdb_promql_selector(text, &matchers, &count) == TSDB_OK && status == TSDB_OK &&
        tree.root->kind == EXPRESSION_SELECTOR)
        demand(tree.root->matcher_count == count);
    tsdb_matchers_free(matchers);
    syntax_tree_free(&tree);
    free(text);
    return 0;
}
