/* Reads ranges, subqueries, offsets and @, and works out the arithmetic in their durations. */
#include <math.h>

#include "query/promql/syntax/parser.h"

/* NOLINTBEGIN(misc-no-recursion): parser_descend limits the depth */

static double sum_read(struct parser *parser);

/* A duration that needs no parentheses around it. */
static double atom_read(struct parser *parser)
{
    const tsdb_promql_request *request = parser->request;
    double seconds = 0;

    if (number_take(parser, &seconds))
        return seconds;
    if (empty_call_take(parser, "step"))
        return (double)request->step / 1e9;
    if (empty_call_take(parser, "range"))
        return request->step == 0 ? 0 : (double)((uint64_t)request->end - (uint64_t)request->start) / 1e9;

    bool least = token_take(parser, "min_of"), is_call = least || token_take(parser, "max_of");
    if (!token_take(parser, "(")) {
        parser_expected(parser, is_call ? "(" : "a duration");
        return 0;
    }
    seconds = sum_read(parser);
    if (is_call) {
        token_require(parser, ",");
        double other = sum_read(parser);
        seconds = isnan(other) || (least ? other < seconds : other > seconds) ? other : seconds;
    }
    token_require(parser, ")");
    return seconds;
}

static double factor_read(struct parser *parser)
{
    double seconds;

    if (!parser_descend(parser))
        return 0;
    if (token_take(parser, "-")) {
        seconds = -factor_read(parser);
    } else if (token_take(parser, "+")) {
        seconds = factor_read(parser);
    } else {
        seconds = atom_read(parser);
        if (token_take(parser, "^"))
            seconds = pow(seconds, factor_read(parser));
    }
    parser->nesting--;
    return seconds;
}

static double product_read(struct parser *parser)
{
    double seconds = factor_read(parser);

    for (char sign; (sign = scanner_peek(&parser->scanner)) == '*' || sign == '/' || sign == '%';) {
        size_t place = parser_place(parser);
        parser->scanner.at++;
        double factor = factor_read(parser);
        if (sign != '*' && factor == 0)
            PARSER_FAIL(parser, place, "this divides a duration by zero");
        else
            seconds = sign == '*' ? seconds * factor : sign == '/' ? seconds / factor : fmod(seconds, factor);
    }
    return seconds;
}

static double sum_read(struct parser *parser)
{
    double seconds = product_read(parser);

    for (bool minus; (minus = token_take(parser, "-")) || token_take(parser, "+");)
        seconds += minus ? -product_read(parser) : product_read(parser);
    return seconds;
}

/* NOLINTEND(misc-no-recursion) */

static double sign_read(struct parser *parser)
{
    if (token_take(parser, "-"))
        return -1;
    token_take(parser, "+");
    return 1;
}

static int64_t nanoseconds_of(struct parser *parser, size_t place, double whole_milliseconds)
{
    if (fabs(whole_milliseconds) <= (double)(INT64_MAX / 1000000))
        return (int64_t)whole_milliseconds * 1000000;
    PARSER_FAIL(parser, place, "a duration, or a time since 1970, must be a number within 292 years of 0");
    return 0;
}

/* Drops any part of a millisecond, after rounding away the error in a double such as 1.001. */
static int64_t span_of(struct parser *parser, size_t place, double seconds)
{
    return nanoseconds_of(parser, place, trunc(round(seconds * 1e5) / 100));
}

static int64_t positive_span_read(struct parser *parser)
{
    size_t place = parser_place(parser);
    int64_t span = span_of(parser, place, sum_read(parser));

    if (span <= 0)
        PARSER_FAIL(parser, place, "a range or a step must be at least 1ms");
    return span;
}

/* Arithmetic needs parentheses here, since `a offset 5m * 2` multiplies the values. */
static int64_t offset_read(struct parser *parser)
{
    size_t place = parser_place(parser);
    double sign = sign_read(parser);

    return span_of(parser, place, sign * atom_read(parser));
}

static int64_t at_read(struct parser *parser)
{
    const tsdb_promql_request *request = parser->request;
    size_t place = parser_place(parser);
    double seconds = 0;

    if (empty_call_take(parser, "start"))
        return request->start;
    if (empty_call_take(parser, "end"))
        return request->step == 0 ? request->start : request->end;

    double sign = sign_read(parser);
    if (!number_take(parser, &seconds))
        parser_expected(parser, "a time in seconds, start() or end()");
    return nanoseconds_of(parser, place, round(sign * seconds * 1e3));
}

/* Reads what follows the [ at `place`. */
static struct expression *brackets_read(struct parser *parser, struct expression *inner, size_t place, bool takes_range)
{
    int64_t range = positive_span_read(parser);

    if (token_take(parser, "]")) {
        if (!takes_range)
            PARSER_FAIL(parser, place,
                        "a range must come straight after a selector, before any offset or @; a subquery is written "
                        "[range:step] or [range:]");
        inner->range = range;
        inner->type = TSDB_PROMQL_MATRIX;
        return inner;
    }
    if (!token_take(parser, ":"))
        parser_expected(parser, ": or ]");
    int64_t step = scanner_peek(&parser->scanner) == ']' ? 0 : positive_span_read(parser);
    token_require(parser, "]");
    type_require(parser, inner, "v", "a subquery");

    struct expression *subquery = expression_new(parser, EXPRESSION_SUBQUERY, TSDB_PROMQL_MATRIX, place);
    if (subquery) {
        subquery->range = range;
        subquery->step = step;
    }
    expression_adopt(parser, subquery, inner);
    return subquery;
}

static void modifier_check(struct parser *parser, size_t place, const char *name, bool allowed, bool repeated)
{
    if (!allowed)
        PARSER_FAIL(parser, place, "%s must come straight after a selector or a subquery", name);
    if (repeated)
        PARSER_FAIL(parser, place, "%s is given twice", name);
}

struct expression *time_modifiers_read(struct parser *parser, struct expression *expression, bool bare)
{
    bool takes_range = bare, takes_modifiers = bare, has_offset = false;

    for (; expression && parser->status == TSDB_OK; takes_range = false) {
        size_t place = parser_place(parser);

        if (token_take(parser, "[")) {
            expression = brackets_read(parser, expression, place, takes_range);
            takes_modifiers = true;
            has_offset = false;
        } else if (token_take(parser, "offset")) {
            modifier_check(parser, place, "offset", takes_modifiers, has_offset);
            expression->offset = offset_read(parser);
            has_offset = true;
        } else if (token_take(parser, "@")) {
            modifier_check(parser, place, "@", takes_modifiers, expression->has_at);
            expression->at = at_read(parser);
            expression->has_at = true;
        } else if (token_take(parser, "anchored") || token_take(parser, "smoothed")) {
            PARSER_FAIL(parser, place, "anchored and smoothed are experimental in Prometheus, and are not supported");
        } else {
            return expression;
        }
    }
    return NULL;
}
