/* The syntax tree of a PromQL expression, with its types checked and its durations worked out. */
#ifndef QUERY_PROMQL_SYNTAX_AST_H
#define QUERY_PROMQL_SYNTAX_AST_H

#include "codec_gpu/runtime/memory.h"
#include "engine/core/status.h"
#include "query/promql/ops/functions.h"
#include "query/scan/progress.h"

enum expression_kind {
    EXPRESSION_NUMBER,
    EXPRESSION_STRING,
    EXPRESSION_SELECTOR,  /* with a range, a range selector */
    EXPRESSION_SUBQUERY,  /* of its one argument */
    EXPRESSION_CALL,      /* also a unary minus, as FUNCTION_NEGATE */
    EXPRESSION_AGGREGATE, /* its arguments are any parameter, and then the vector */
    EXPRESSION_BINARY,
};

/* The labels of `by` or `on`, or with `inverted` those of `without` or `ignoring`. They may repeat. */
struct label_list {
    const char **names;
    size_t count;
    bool inverted;
};

enum matching { MATCH_ONE_TO_ONE, MATCH_GROUP_LEFT, MATCH_GROUP_RIGHT };

/* Parentheses and a unary plus leave no trace. Times and spans are in nanoseconds, and are whole milliseconds. */
struct expression {
    enum expression_kind kind;
    tsdb_promql_type type;
    size_t place; /* the offset in the text that an error about it points at */
    enum function function;
    struct expression **arguments; /* as written, without defaults; a binary operator has its two sides */
    size_t argument_count;
    unsigned depth; /* 1 without arguments, and at most TSDB_PROMQL_DEPTH_MAX */

    double number;
    const char *string; /* without quotes and escapes */

    /* A selector's. A metric that is written before the braces, or alone within them, is among these. */
    tsdb_matcher *matchers;
    size_t matcher_count;

    /* These belong to a selector or a subquery. */
    int64_t range; /* above 0, or 0 for an instant selector */
    int64_t step;  /* of a subquery; 0 for the default */
    int64_t offset;
    bool has_at;
    int64_t at; /* with start() and end() replaced by their times */

    struct label_list labels; /* an aggregate's, or a binary operator's, for which none means `ignoring ()` */
    enum matching matching;
    struct label_list included; /* by group_left or group_right */
    bool returns_bool;
};

/* It owns all of its expressions and their texts. */
struct syntax_tree {
    const char *text;
    struct expression *root;
    LIST(void *) allocations;
};

/* The request's text must outlive the tree. The tree starts as all zeros, and needs freeing after a failure too.
 * Regular expressions can be slow to compile, so `progress` may cancel between them. */
tsdb_status syntax_parse(const tsdb_promql_request *request, struct progress *progress, struct syntax_tree *tree);
void syntax_tree_free(struct syntax_tree *tree);

/* Fails with a message that starts with the line and the column of a place, and sets the request's `error_at`. */
__attribute__((format(printf, 4, 5))) tsdb_status syntax_fail(const tsdb_promql_request *request, tsdb_status status,
                                                              size_t place, const char *format, ...);

#endif
