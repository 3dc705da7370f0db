/* Parses expressions by precedence climbing. */
#include "query/promql/syntax/parser.h"

#include "query/select/quoted.h"

/* A unary sign binds as tightly as a product does, so -a^b is -(a^b). */
enum precedence {
    PRECEDENCE_OR,
    PRECEDENCE_AND,
    PRECEDENCE_COMPARE,
    PRECEDENCE_SUM,
    PRECEDENCE_PRODUCT,
    PRECEDENCE_POWER
};

/* A sign comes before any that it starts with. */
static const struct infix {
    const char *sign;
    enum function function;
    enum precedence precedence;
} infixes[] = {
    {"or", FUNCTION_OR, PRECEDENCE_OR},
    {"and", FUNCTION_AND, PRECEDENCE_AND},
    {"unless", FUNCTION_UNLESS, PRECEDENCE_AND},
    {"==", FUNCTION_EQUAL, PRECEDENCE_COMPARE},
    {"!=", FUNCTION_NOT_EQUAL, PRECEDENCE_COMPARE},
    {"<=", FUNCTION_LESS_OR_EQUAL, PRECEDENCE_COMPARE},
    {"<", FUNCTION_LESS, PRECEDENCE_COMPARE},
    {">=", FUNCTION_GREATER_OR_EQUAL, PRECEDENCE_COMPARE},
    {">", FUNCTION_GREATER, PRECEDENCE_COMPARE},
    {"+", FUNCTION_ADD, PRECEDENCE_SUM},
    {"-", FUNCTION_SUBTRACT, PRECEDENCE_SUM},
    {"*", FUNCTION_MULTIPLY, PRECEDENCE_PRODUCT},
    {"/", FUNCTION_DIVIDE, PRECEDENCE_PRODUCT},
    {"%", FUNCTION_MODULO, PRECEDENCE_PRODUCT},
    {"atan2", FUNCTION_ATAN2, PRECEDENCE_PRODUCT},
    {"^", FUNCTION_POWER, PRECEDENCE_POWER},
};

/* NOLINTBEGIN(misc-no-recursion): parser_descend limits the depth */

/* Reads up to the first operator that binds less tightly than `least`. */
static struct expression *expression_read(struct parser *parser, enum precedence least);

/* The same, one level of nesting further down. */
static struct expression *nested_read(struct parser *parser, enum precedence least)
{
    if (!parser_descend(parser))
        return NULL;
    struct expression *nested = expression_read(parser, least);
    parser->nesting--;
    return nested;
}

/* Reads the list after either keyword, if one comes next. */
static bool labels_take(struct parser *parser, const char *keyword, const char *inverse, struct label_list *list)
{
    bool plain = token_take(parser, keyword);

    if (!plain && !token_take(parser, inverse))
        return false;
    list->inverted = !plain;
    label_list_read(parser, list);
    return true;
}

/* Reads what follows the name of a function or an aggregation. */
static struct expression *call_read(struct parser *parser, const struct signature *signature, size_t place)
{
    bool aggregates = is_aggregation(signature->function);
    struct expression *call =
        expression_new(parser, aggregates ? EXPRESSION_AGGREGATE : EXPRESSION_CALL, TSDB_PROMQL_VECTOR, place);

    if (!call)
        return NULL;
    call->function = signature->function;
    bool grouped = aggregates && labels_take(parser, "by", "without", &call->labels);
    token_require(parser, "(");
    if (!token_take(parser, ")")) {
        do
            expression_adopt(parser, call, nested_read(parser, PRECEDENCE_OR));
        while (token_take(parser, ","));
        if (!token_take(parser, ")"))
            parser_expected(parser, "an operator, a comma or )");
    }
    if (aggregates && !grouped)
        labels_take(parser, "by", "without", &call->labels);
    call_check(parser, call, signature);
    return call;
}

/* Reads a call or a selector that starts with a word. Most keywords are metrics where they can be nothing else. */
static struct expression *named_read(struct parser *parser, size_t place, size_t length)
{
    static const char *const reserved[] = {"atan2", "bool", "group_left", "group_right", "ignoring", "on"};
    const char *name = parser->scanner.at;

    for (size_t i = 0; i < sizeof reserved / sizeof *reserved; i++) {
        if (keyword_equals(name, length, reserved[i])) {
            PARSER_FAIL(parser, place, "%s is out of place here; a metric of that name is written {\"%.*s\"}",
                        reserved[i], (int)length, name);
            return NULL;
        }
    }
    parser->scanner.at += length;
    bool is_call = token_take(parser, "(") || token_take(parser, "by") || token_take(parser, "without");
    parser->scanner.at = is_call ? name + length : name;
    if (!is_call)
        return selector_read(parser);

    const struct signature *signature = signature_find(name, length);
    if (signature)
        return call_read(parser, signature, place);
    if (is_experimental(name, length))
        PARSER_FAIL(parser, place, "%.*s is experimental in Prometheus, and is not supported", (int)length, name);
    else
        PARSER_FAIL(parser, place, "there is no function %.*s", length < QUOTED_BYTES ? (int)length : QUOTED_BYTES,
                    name);
    return NULL;
}

static struct expression *primary_read(struct parser *parser)
{
    size_t place = parser_place(parser), length = word_length(parser);
    struct expression *primary = NULL;
    double number;

    if (token_take(parser, "(")) {
        primary = nested_read(parser, PRECEDENCE_OR);
        if (!token_take(parser, ")"))
            parser_expected(parser, "an operator or )");
        return time_modifiers_read(parser, primary, false);
    }
    if (number_take(parser, &number)) {
        if ((primary = expression_new(parser, EXPRESSION_NUMBER, TSDB_PROMQL_SCALAR, place)))
            primary->number = number;
    } else if (scanner_at_string(&parser->scanner)) {
        if ((primary = expression_new(parser, EXPRESSION_STRING, TSDB_PROMQL_STRING, place)))
            parser_keep(parser, scanner_string(&parser->scanner, &primary->string));
    } else if (length > 0) {
        primary = named_read(parser, place, length);
    } else if (scanner_peek(&parser->scanner) == '{') {
        primary = selector_read(parser);
    } else {
        parser_expected(parser, "an expression");
    }
    return time_modifiers_read(parser, primary, primary && primary->kind == EXPRESSION_SELECTOR);
}

static struct expression *unary_read(struct parser *parser)
{
    size_t place = parser_place(parser);
    bool minus = token_take(parser, "-");

    if (!minus && !token_take(parser, "+"))
        return primary_read(parser);

    struct expression *operand = nested_read(parser, PRECEDENCE_POWER);
    if (!operand)
        return NULL;
    type_require(parser, operand, "nv", minus ? "-" : "+");
    if (!minus)
        return operand;
    if (operand->kind == EXPRESSION_NUMBER) {
        operand->number = -operand->number;
        operand->place = place;
        return operand;
    }
    struct expression *negation = expression_new(parser, EXPRESSION_CALL, operand->type, place);
    if (negation)
        negation->function = FUNCTION_NEGATE;
    expression_adopt(parser, negation, operand);
    return negation;
}

static void matching_read(struct parser *parser, struct expression *binary)
{
    binary->returns_bool = token_take(parser, "bool");
    binary->labels.inverted = true;
    if (!labels_take(parser, "on", "ignoring", &binary->labels))
        return;
    binary->matching = token_take(parser, "group_left")    ? MATCH_GROUP_LEFT
                       : token_take(parser, "group_right") ? MATCH_GROUP_RIGHT
                                                           : MATCH_ONE_TO_ONE;
    if (binary->matching != MATCH_ONE_TO_ONE && scanner_peek(&parser->scanner) == '(')
        label_list_read(parser, &binary->included);
}

static const struct infix *infix_take(struct parser *parser, enum precedence least)
{
    for (const struct infix *infix = infixes; infix < infixes + sizeof infixes / sizeof *infixes; infix++) {
        if (infix->precedence >= least && token_take(parser, infix->sign))
            return infix;
    }
    return NULL;
}

static struct expression *expression_read(struct parser *parser, enum precedence least)
{
    struct expression *left = unary_read(parser);

    while (parser->status == TSDB_OK) {
        size_t place = parser_place(parser);
        const struct infix *infix = infix_take(parser, least);
        if (!infix)
            return left;

        struct expression *binary = expression_new(parser, EXPRESSION_BINARY, TSDB_PROMQL_VECTOR, place);
        if (!binary)
            break;
        binary->function = infix->function;
        matching_read(parser, binary);
        expression_adopt(parser, binary, left);
        /* Only a power groups to the right. */
        expression_adopt(parser, binary,
                         infix->precedence == PRECEDENCE_POWER ? nested_read(parser, PRECEDENCE_POWER)
                                                               : expression_read(parser, infix->precedence + 1));
        binary_check(parser, binary, infix->sign);
        left = binary;
    }
    return NULL;
}

/* NOLINTEND(misc-no-recursion) */

tsdb_status syntax_parse(const tsdb_promql_request *request, struct progress *progress, struct syntax_tree *tree)
{
    struct parser parser;

    parser_start(&parser, request, tree);
    parser.progress = progress;
    tree->root = nested_read(&parser, PRECEDENCE_OR);
    if (scanner_peek(&parser.scanner) != '\0')
        parser_expected(&parser, "an operator or the end of the query");
    return parser.status;
}
