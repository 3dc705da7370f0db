/* What the parser's files share. The first failure is kept in the parser, which from then on sees the end of the text,
 * so that every loop stops. A function that gives a pointer gives NULL after a failure. */
#ifndef QUERY_PROMQL_SYNTAX_PARSER_H
#define QUERY_PROMQL_SYNTAX_PARSER_H

#include "engine/index/scanner.h"
#include "query/promql/syntax/ast.h"

struct parser {
    const tsdb_promql_request *request;
    struct progress *progress; /* or NULL */
    struct syntax_tree *tree;
    struct scanner scanner;
    tsdb_status status;
    unsigned nesting;
};

/* ---- tree.c ---- */

/* Zeroed memory that the tree owns. */
void *parser_allocate(struct parser *parser, size_t bytes);

/* Adds an item to an array that the tree owns. `array` is the address of the pointer to it. */
void parser_append(struct parser *parser, void *array, size_t *count, const void *item, size_t item_size);

struct expression *expression_new(struct parser *parser, enum expression_kind kind, tsdb_promql_type type,
                                  size_t place);

/* Adds an argument. Either may be NULL after a failure. */
void expression_adopt(struct parser *parser, struct expression *parent, struct expression *argument);

/* Counts a level of recursion, which the caller takes back if this returns true. */
bool parser_descend(struct parser *parser);

/* ---- tokens.c ---- */

void parser_start(struct parser *parser, const tsdb_promql_request *request, struct syntax_tree *tree);

/* Keeps the status if it is the first failure, and tells whether all is still well. */
bool parser_keep(struct parser *parser, tsdb_status status);

#define PARSER_FAIL(parser, place, ...)                                                                                \
    ((void)((parser)->status == TSDB_OK &&                                                                             \
            parser_keep(parser, syntax_fail((parser)->request, TSDB_INVALID, place, __VA_ARGS__))))

/* Fails at the next token, saying what should have stood there. */
void parser_expected(struct parser *parser, const char *wanted);

/* Skips spaces and comments, and gives the offset of the next token. */
size_t parser_place(struct parser *parser);

/* The length of the name or keyword that comes next, or 0. */
size_t word_length(struct parser *parser);

/* Compares a word in either case, and without a terminator, with a keyword in lower case. */
bool keyword_equals(const char *word, size_t length, const char *keyword);

/* Takes a sign, or a keyword in either case, if it comes next. */
bool token_take(struct parser *parser, const char *token);
void token_require(struct parser *parser, const char *token);

/* Takes a keyword and the empty parentheses after it, as in step(). */
bool empty_call_take(struct parser *parser, const char *keyword);

/* ---- numbers.c ---- */

/* Takes a number without a sign, or a duration as its seconds, if one comes next. */
bool number_take(struct parser *parser, double *number);

/* ---- times.c ---- */

/* Reads the ranges, subqueries, offsets and @ after an expression. A selector takes them only if it is `bare`, that is,
 * not in parentheses. */
struct expression *time_modifiers_read(struct parser *parser, struct expression *expression, bool bare);

/* ---- selector.c ---- */

struct expression *selector_read(struct parser *parser);
void label_list_read(struct parser *parser, struct label_list *list);

/* ---- types.c ---- */

/* Each letter is a type: n for a scalar, s for a string, v for an instant vector and r for a range vector. */
struct signature {
    const char *name;
    enum function function;
    char result;
    const char *arguments; /* the last may be left out if a ? follows, and repeated too if a * does */
};

/* These take a name that is not terminated. The first gives NULL for an unknown one. */
const struct signature *signature_find(const char *name, size_t length);
bool is_experimental(const char *name, size_t length);

static inline bool is_aggregation(enum function function)
{
    return function >= FUNCTION_SUM && function <= FUNCTION_COUNT_VALUES;
}

/* These check the arguments and the modifiers of an expression that has been read, and set its type. */
void call_check(struct parser *parser, struct expression *call, const struct signature *signature);
void binary_check(struct parser *parser, struct expression *binary, const char *sign);

/* Fails unless the expression has one of the types whose letters are given. `user` names what needs it. */
void type_require(struct parser *parser, const struct expression *expression, const char *letters, const char *user);

#endif
