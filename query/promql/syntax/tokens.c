/* Reads signs and keywords, and reports failures by their line and column. */
#include <stdarg.h>
#include <stdio.h>

#include "engine/index/labels.h"
#include "engine/util/utf8.h"
#include "query/promql/syntax/parser.h"
#include "query/select/quoted.h"

tsdb_status syntax_fail(const tsdb_promql_request *request, tsdb_status status, size_t place, const char *format, ...)
{
    char problem[FAILURE_MESSAGE_BYTES];
    size_t line = 1, column = 1;
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(problem, sizeof problem, format, arguments);
    va_end(arguments);
    for (const char *byte = request->text; byte < request->text + place && *byte != '\0'; byte++) {
        line += *byte == '\n';
        column = *byte == '\n' ? 1 : column + !utf8_continues(*byte);
    }
    if (request->error_at)
        *request->error_at = place;
    return FAIL(status, "%zu:%zu: %s", line, column, problem);
}

static tsdb_status scanner_report(const struct scanner *scanner, const char *problem)
{
    struct parser *parser = scanner->context;

    PARSER_FAIL(parser, (size_t)(scanner->at - scanner->start), "%s", problem);
    return parser->status;
}

void parser_start(struct parser *parser, const tsdb_promql_request *request, struct syntax_tree *tree)
{
    const char *text = request->text ? request->text : "";
    size_t length = strnlen(text, TSDB_PROMQL_BYTES_MAX + 1);

    *parser = (struct parser){.request = request, .tree = tree};
    parser->scanner =
        (struct scanner){.start = text, .at = text, .has_comments = true, .report = scanner_report, .context = parser};
    tree->text = text;
    if (!request->text)
        parser_keep(parser, FAIL(TSDB_INVALID, "the query's text is NULL"));
    else if (length > TSDB_PROMQL_BYTES_MAX)
        parser_keep(parser, FAIL(TSDB_INVALID, "a query may have up to %d bytes", TSDB_PROMQL_BYTES_MAX));
    else if (utf8_valid_length(text) < length)
        PARSER_FAIL(parser, utf8_valid_length(text), "this is not UTF-8");
    parser->scanner.out = parser_allocate(parser, scanner_room(length));
}

bool parser_keep(struct parser *parser, tsdb_status status)
{
    if (parser->status == TSDB_OK)
        parser->status = status;
    if (parser->status != TSDB_OK)
        parser->scanner.at += strlen(parser->scanner.at);
    return parser->status == TSDB_OK;
}

size_t parser_place(struct parser *parser)
{
    scanner_peek(&parser->scanner);
    return (size_t)(parser->scanner.at - parser->scanner.start);
}

size_t word_length(struct parser *parser)
{
    char first = scanner_peek(&parser->scanner);

    if (first >= '0' && first <= '9')
        return 0;
    return strspn(parser->scanner.at, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_:");
}

void parser_expected(struct parser *parser, const char *wanted)
{
    size_t place = parser_place(parser), length = word_length(parser);
    const char *found = parser->scanner.at;
    uint32_t point;

    if (*found == '\0')
        PARSER_FAIL(parser, place, "expected %s, but the query ends", wanted);
    else
        PARSER_FAIL(parser, place, "expected %s, but found %.*s", wanted,
                    (int)(length > QUOTED_BYTES ? QUOTED_BYTES
                          : length > 0          ? length
                                                : utf8_get(found, &point)),
                    found);
}

bool keyword_equals(const char *word, size_t length, const char *keyword)
{
    /* strncasecmp would follow the locale, in which I need not be the capital of i. */
    for (size_t i = 0; i < length; i++) {
        if ((word[i] >= 'A' && word[i] <= 'Z' ? word[i] - 'A' + 'a' : word[i]) != keyword[i])
            return false;
    }
    return keyword[length] == '\0';
}

bool token_take(struct parser *parser, const char *token)
{
    if (label_name_span(token, SIZE_MAX) == 0)
        return scanner_take(&parser->scanner, token);

    size_t length = word_length(parser);
    bool next = keyword_equals(parser->scanner.at, length, token);
    parser->scanner.at += next ? length : 0;
    return next;
}

void token_require(struct parser *parser, const char *token)
{
    if (!token_take(parser, token))
        parser_expected(parser, token);
}

bool empty_call_take(struct parser *parser, const char *keyword)
{
    if (!token_take(parser, keyword))
        return false;
    token_require(parser, "(");
    token_require(parser, ")");
    return true;
}
