/* The PromQL parser: the trees that it makes, and the places and words of its refusals. */
#include <stdio.h>
#include <string.h>

#include "query/promql/syntax/ast.h"
#include "tests/support/harness.h"

static const tsdb_promql_request range_query = {.start = 100 * SECOND, .end = 160 * SECOND, .step = 15 * SECOND};

static void labels_print(FILE *out, const char *keyword, const struct label_list *list)
{
    (void)fprintf(out, " %s", keyword);
    for (size_t i = 0; i < list->count; i++)
        (void)fprintf(out, "%c%s", i > 0 ? ',' : ':', list->names[i]);
}

static void matchers_print(FILE *out, const tsdb_matcher *matchers, size_t count)
{
    static const char *const signs[] = {"=", "!=", "=~", "!~"};

    for (size_t i = 0; i < count; i++) {
        bool is_name = strcmp(matchers[i].label, TSDB_METRIC_LABEL) == 0 && matchers[i].op == TSDB_MATCH_EQUAL;
        (void)fprintf(out, "%s%s%s%s", i > 0 ? "," : "", is_name ? "" : matchers[i].label,
                      is_name ? "" : signs[matchers[i].op], matchers[i].value);
    }
}

static const char *function_name(enum function function)
{
    static const char *const names[FUNCTION_FORBID_TWO] = {"+",
                                                           "-",
                                                           "*",
                                                           "/",
                                                           "%",
                                                           "^",
                                                           "atan2",
                                                           "==",
                                                           "!=",
                                                           "<",
                                                           "<=",
                                                           ">",
                                                           ">=",
                                                           "and",
                                                           "unless",
                                                           "or",
                                                           "negate",
                                                           [FUNCTION_ROUND] = "round",
                                                           [FUNCTION_HOUR] = "hour",
                                                           [FUNCTION_RATE] = "rate",
                                                           [FUNCTION_SUM] = "sum",
                                                           [FUNCTION_TOPK] = "topk",
                                                           [FUNCTION_TIME] = "time",
                                                           [FUNCTION_LABEL_JOIN] = "label_join"};
    return names[function];
}

/* Prints in prefix form, with times in milliseconds. NOLINTNEXTLINE(misc-no-recursion) */
static void tree_print(FILE *out, const struct expression *expression)
{
    const struct label_list *labels = &expression->labels;

    if (expression->kind == EXPRESSION_NUMBER)
        (void)fprintf(out, "%.15g", expression->number);
    else if (expression->kind == EXPRESSION_STRING)
        (void)fprintf(out, "'%s'", expression->string);
    else if (expression->kind == EXPRESSION_SELECTOR)
        matchers_print(out, expression->matchers, expression->matcher_count);
    else
        (void)fprintf(out, "(%s",
                      expression->kind == EXPRESSION_SUBQUERY ? "subquery" : function_name(expression->function));
    (void)fputs(expression->returns_bool ? " bool" : "", out);
    if (expression->kind == EXPRESSION_AGGREGATE && (labels->count > 0 || labels->inverted))
        labels_print(out, labels->inverted ? "without" : "by", labels);
    if (expression->kind == EXPRESSION_BINARY && (labels->count > 0 || !labels->inverted))
        labels_print(out, labels->inverted ? "ignoring" : "on", labels);
    if (expression->matching != MATCH_ONE_TO_ONE)
        labels_print(out, expression->matching == MATCH_GROUP_LEFT ? "left" : "right", &expression->included);
    for (size_t i = 0; i < expression->argument_count; i++) {
        (void)fputc(' ', out);
        tree_print(out, expression->arguments[i]);
    }
    (void)fputs(expression->kind > EXPRESSION_SELECTOR ? ")" : "", out);
    if (expression->range != 0)
        (void)fprintf(out, "[%.15g:%.15g]", (double)expression->range / 1e6, (double)expression->step / 1e6);
    if (expression->offset != 0)
        (void)fprintf(out, "~%.15g", (double)expression->offset / 1e6);
    if (expression->has_at)
        (void)fprintf(out, "@%.15g", (double)expression->at / 1e6);
}

/* Texts, and their trees as tree_print writes them. */
static const char *const trees[][2] = {
    {"1_000.5e-1_0", "1.0005e-07"},
    {".5", "0.5"},
    {"5.", "5"},
    {"1E+3", "1000"},
    {"0x_Ff", "255"},
    {"0x1e+5", "(+ 30 5)"},
    {"017", "15"},
    {"0_17", "15"},
    {"018", "18"},
    {"017.5", "17.5"},
    {"1e-400", "0"},
    {"-iNF", "-inf"},
    {"NaN", "nan"},
    {"-0", "-0"},
    {"- + -(2)", "2"},
    {"infinite", "infinite"},
    {"1y2w3d4h5m6s7ms", "33019506.007"},
    {"1ms", "0.001"},
    {"010m", "600"},
    {"\"a\\tb\\x41\\101\\u00e9\\U0001F600\\\"#\"", "'a\tbAAé😀\"#'"},
    {"'\\xc3\\xa9'", "'é'"},
    {"`a\\n\n'`", "'a\\n\n''"},
    {"# one\r\n a # two\n{ # three\nb='c'}[ # four\n1s] #", "a,b=c[1000:0]"},

    {"a:b:c", "a:b:c"},
    {":a", ":a"},
    {"a{}", "a"},
    {"a{b='1',c!='2',d=~'3',e!~'4',}", "a,b=1,c!=2,d=~3,e!~4"},
    {"{'air.co2', \"room-id\"='é'}", "air.co2,room-id=é"},
    {"{a='b', 'c'}", "a=b,c"},
    {"{a!=''}", "a!="},
    {"{a=~'.+'}", "a=~.+"},
    {"{a!~'b*'}", "a!~b*"},
    {"{__name__=~'a|b', __name__!='a'}", "__name__=~a|b,__name__!=a"},
    {"sum", "sum"},
    {"Sum{on='1',bool='2',inf='3'}", "Sum,on=1,bool=2,inf=3"},
    {"rate", "rate"},
    {"offset offset 1", "offset~1000"},
    {"and and or or unless", "(or (and and or) unless)"},
    {"by + without", "(+ by without)"},
    {"start[step()]", "start[15000:0]"},
    {"a or order", "(or a order)"},

    {"a[5m]", "a[300000:0]"},
    {"a[1.001]", "a[1001:0]"},
    {"a[0.0019]", "a[1:0]"},
    {"a[290y1ms]", "a[9145440000001:0]"},
    {"a[5m:]", "(subquery a)[300000:0]"},
    {"(a)[5m:1m]", "(subquery a)[300000:60000]"},
    {"a[1:step()]", "(subquery a)[1000:15000]"},
    {"a[RANGE():1]", "(subquery a)[60000:1000]"},
    {"a[1+2*3-4/8]", "a[6500:0]"},
    {"a[-2^2+2^3^2%500]", "a[8000:0]"},
    {"a[+8-2-1]", "a[5000:0]"},
    {"a[max_of(min_of(step(), 1m), 2) * (1 + 1)]", "a[30000:0]"},
    {"a OFFSET -5m", "a~-300000"},
    {"a offset +1", "a~1000"},
    {"a offset 2 ^ 2", "(^ a~2000 2)"},
    {"a offset -(1m - 1) + 1", "(+ a~-59000 1)"},
    {"a offset -step() * 2", "(* a~-15000 2)"},
    {"a @ 1m40s", "a@100000"},
    {"a @ -1.0006", "a@-1001"},
    {"a @ 0", "a@0"},
    {"a @ start()", "a@100000"},
    {"a[1] @ END ( ) offset 2", "a[1000:0]~2000@160000"},
    {"a[1] offset 2 @ 3", "a[1000:0]~2000@3000"},
    {"a offset 1 @ 2 [3:] offset 4 @ 5", "(subquery a~1000@2000)[3000:0]~4000@5000"},
    {"-a offset 1", "(negate a~1000)"},

    {"a or b and c == d + e * f ^ g", "(or a (and b (== c (+ d (* e (^ f g))))))"},
    {"a ^ b % c - d <= e unless f OR g", "(or (unless (<= (- (% (^ a b) c) d) e) f) g)"},
    {"a - b + c", "(+ (- a b) c)"},
    {"a / b ATAN2 c", "(atan2 (/ a b) c)"},
    {"a ^ b ^ c", "(^ a (^ b c))"},
    {"a < b >= c != d > e", "(> (!= (>= (< a b) c) d) e)"},
    {"-2 ^ 2", "(negate (^ 2 2))"},
    {"2 ^ -1 * 3", "(* (^ 2 -1) 3)"},
    {"-a * +b", "(* (negate a) b)"},
    {"1 < BOOL 2", "(< bool 1 2)"},
    {"a > bool on (b, 'c d',) group_left (e) f", "(> bool on:b,c d left:e a f)"},
    {"a * ignoring (b) GROUP_RIGHT c", "(* ignoring:b right a c)"},
    {"a and on () b", "(and on a b)"},
    {"a * ignoring (b) group_left (b) c", "(* ignoring:b left:b a c)"},
    {"1 + on () group_left (b) a", "(+ 1 a)"},

    {"SUM BY (a, on, b:c) (d)", "(sum by:a,on,b:c d)"},
    {"sum(a) without ()", "(sum without a)"},
    {"topk(1 + 1, a) by (b)", "(topk by:b (+ 1 1) a)"},
    {"time ( )", "(time)"},
    {"hour()", "(hour)"},
    {"round(a, 2)", "(round a 2)"},
    {"rate((a[1]))", "(rate a[1000:0])"},
    {"label_join(a, 'b', '')", "(label_join a 'b' '')"},
    {"label_join(a, ('b'), '', 'c', 'd')", "(label_join a 'b' '' 'c' 'd')"},
};

static void texts_give_their_trees(void **state)
{
    (void)state;

    for (size_t i = 0; i < COUNT_OF(trees); i++) {
        tsdb_promql_request request = range_query;
        struct syntax_tree tree = {0};
        char printed[256];

        request.text = trees[i][0];
        if (syntax_parse(&request, NULL, &tree) != TSDB_OK)
            fail_msg("%s: %s", request.text, tsdb_last_error());
        FILE *out = fmemopen(printed, sizeof printed, "w");
        tree_print(out, tree.root);
        (void)fclose(out);
        assert_string_equal(printed, trees[i][1]);
        syntax_tree_free(&tree);
    }
}

static tsdb_status parse(const char *text, size_t *place, tsdb_promql_type *type)
{
    const tsdb_promql_request request = {.text = text, .error_at = place};
    struct syntax_tree tree = {0};

    tsdb_status status = syntax_parse(&request, NULL, &tree);
    if (status == TSDB_OK && type)
        *type = tree.root->type;
    syntax_tree_free(&tree);
    return status;
}

static void expressions_have_their_types(void **state)
{
    static const char *const cases[][4] = {
        [TSDB_PROMQL_SCALAR] = {"-time()", "1 + pi()", "scalar(a)", "1 > bool 2"},
        [TSDB_PROMQL_STRING] = {"'a'", "(`a`)"},
        [TSDB_PROMQL_VECTOR] = {"-a", "1 + a", "vector(1)", "count_values('a', b)"},
        [TSDB_PROMQL_MATRIX] = {"a[1]", "(a[1] offset 1)", "(-a)[1:]"},
    };
    (void)state;

    for (size_t wanted = 0; wanted < COUNT_OF(cases); wanted++) {
        for (size_t i = 0; i < COUNT_OF(*cases) && cases[wanted][i]; i++) {
            tsdb_promql_type type = TSDB_PROMQL_SCALAR;
            assert_ok(parse(cases[wanted][i], NULL, &type));
            assert_int_equal(type, wanted);
        }
    }
}

/* In each text, a $ that is taken out marks the place of the error. */
static const char *const refusals[][2] = {
    {" # nothing$", "expected an expression, but the query ends"},
    {"a +\n\n{'é'} $b", "3:7: expected an operator or the end of the query, but found b"},
    {"a $é", "but found é"},
    {"a $= b", "expected an operator"},
    {"(a$", "expected an operator or )"},
    {"a$)", "but found )"},
    {"a + $* b", "expected an expression"},
    {"'a$\xff'", "not UTF-8"},
    {"$1__0", "neither"},
    {"$1_", "neither"},
    {"$1_.0", "neither"},
    {"$1e_1", "neither"},
    {"$1e", "neither"},
    {"$0x", "neither"},
    {"$0x1p4", "neither"},
    {"$0x1.8", "neither"},
    {"$1.2.3", "neither"},
    {"$0b1", "neither"},
    {"a[$1.5h]", "whole numbers"},
    {"a[$1s1m]", "in that order"},
    {"a[$1m1m]", "neither"},
    {"a[$5M]", "neither"},
    {"a[$1m30]", "neither"},
    {"$1e400", "too large"},
    {"$293y", "too large"},
    {"$99999999999999999999s", "too large"},
    {"$'a", "no closing quote"},
    {"'a$\\.'", "unknown escape"},
    {"'a$\\x00b'", "no character"},
    {"'$\\ud800'", "no character"},
    {"$'\\xff'", "not UTF-8"},

    {"${}", "needs a metric"},
    {"${a=''}", "needs a metric"},
    {"${a=~'.*', b!='c', d!~'e'}", "needs a metric"},
    {"a{$__name__='b'}", "named twice"},
    {"a{$'b'}", "named twice"},
    {"a{b$}", "expected =, !="},
    {"a{b=$c}", "expected a string"},
    {"a{b='c' $d='e'}", "expected a comma or }"},
    {"a{$,}", "a label's name"},
    {"a{b$:c='d'}", "goes in quotes"},
    {"{$''='a'}", "cannot be empty"},
    {"a{b=~$'('}", "not a regular expression"},
    {"a{b!~$'(?=c)'}", "not a regular expression"},
    {"$on", "is written {\"on\"}"},
    {"a + $group_left b", "out of place"},

    {"a[$]", "expected a duration"},
    {"a[$0]", "at least 1ms"},
    {"a[$1m-2m]", "at least 1ms"},
    {"a[$0.0001]", "at least 1ms"},
    {"a[1:$0]", "at least 1ms"},
    {"a[$step()]", "at least 1ms"},
    {"a[1$", "expected : or ]"},
    {"a[1:1$:1]", "expected ]"},
    {"a[1$/(1-1)]", "by zero"},
    {"a[1$%0]", "by zero"},
    {"a[$200y*2]", "292 years"},
    {"a[$min_of(1, NaN)]", "292 years"},
    {"a[min_of(1$)]", "expected ,"},
    {"a offset $-1e10", "292 years"},
    {"a @ $1e10", "292 years"},
    {"a @ $Inf", "292 years"},
    {"a @ $time()", "expected a time"},
    {"a offset $b", "expected a duration"},
    {"(a)$[1]", "straight after a selector"},
    {"sum(a)$[1]", "a subquery is written"},
    {"a[1]$[1]", "straight after"},
    {"a offset 1$[1]", "before any offset"},
    {"a @ 1$[1]", "before any offset"},
    {"(a) $offset 1", "offset must come"},
    {"sum(a) $@ 1", "@ must come"},
    {"1 $offset 1", "offset must come"},
    {"a offset 1 @ 1 $offset 1", "twice"},
    {"a[1:] @ 1 $@ end()", "twice"},
    {"$1[1:]", "a subquery needs an instant vector here, not a scalar"},
    {"$a[1][1:]", "not a range vector"},

    {"$'a' + 1", "+ needs a scalar or an instant vector here, not a string"},
    {"a * $b[1]", "not a range vector"},
    {"-$'a'", "not a string"},
    {"+$a[1]", "not a range vector"},
    {"a and $1", "and needs an instant vector"},
    {"1 $== 1", "needs bool"},
    {"a $+ bool b", "only follow a comparison"},
    {"a $or bool b", "only follow"},
    {"a $+ on (b) 1", "on both sides"},
    {"a $or on (b) group_left c", "many to many"},
    {"a $* on (b) group_right (b) c", "both after on and after group_right"},
    {"a + on $b", "expected ("},

    {"$Rate(a[1])", "there is no function Rate"},
    {"$holt_winters(a[1], 1, 1)", "no function"},
    {"rate($a)", "rate needs a range vector here, not an instant vector"},
    {"$rate()", "takes 1 argument, not 0"},
    {"$time(1)", "takes 0 arguments"},
    {"$round(a, 1, 1)", "at most 2"},
    {"$label_join(a, 'b')", "at least 3"},
    {"label_join(a, '', '', '', $1)", "needs a string"},
    {"abs(a,$)", "expected an expression"},
    {"abs(a) $by (b)", "but found by"},
    {"$topk(a)", "takes 2 arguments"},
    {"topk($a, b)", "needs a scalar"},
    {"count_values($1, a)", "needs a string"},
    {"sum($1)", "needs an instant vector"},
    {"sum by (a) (b) $by (c)", "but found by"},
    {"sum by (a $b) (c)", "a comma or )"},
    {"sum by ($'') (a)", "cannot be empty"},
    {"sum by ($1) (a)", "a label's name"},

    {"$mad_over_time(a[1])", "not supported"},
    {"$limitk by (a) (1, b)", "not supported"},
    {"$step()", "not supported"},
    {"rate(a[1] $anchored)", "not supported"},
    {"a $smoothed", "not supported"},
    {"a + on (b) $fill_left(0) c", "not supported"},
};

static void refusals_point_at_their_place(void **state)
{
    (void)state;

    for (size_t i = 0; i < COUNT_OF(refusals); i++) {
        size_t wanted = strcspn(refusals[i][0], "$"), place = SIZE_MAX;
        char text[128];

        (void)snprintf(text, sizeof text, "%.*s%s", (int)wanted, refusals[i][0], refusals[i][0] + wanted + 1);
        if (parse(text, &place, NULL) != TSDB_INVALID || place != wanted || !strstr(tsdb_last_error(), refusals[i][1]))
            fail_msg("%s: at %zu: %s", refusals[i][0], place, tsdb_last_error());
    }
}

static void limits_are_exact(void **state)
{
    static const struct {
        const char *start, *before, *middle, *after, *end;
        size_t most; /* repeats of what comes before and after the middle */
        const char *words;
    } cases[] = {
        {"", "(", "a", ")", "", TSDB_PROMQL_DEPTH_MAX - 1, "nested 256 deep"},
        {"", "abs(", "a", ")", "", TSDB_PROMQL_DEPTH_MAX - 1, "nested"},
        {"", "-", "a", "", "", TSDB_PROMQL_DEPTH_MAX - 1, "nested"},
        {"", "a+", "a", "", "", TSDB_PROMQL_DEPTH_MAX - 1, "nested"},
        {"", "a^", "a", "", "", TSDB_PROMQL_DEPTH_MAX - 1, "nested"},
        {"", "a or a*(", "a", ")", "", TSDB_PROMQL_DEPTH_MAX / 2 - 1, "nested"},
        {"", "rate(", "a", "[1:])", "", TSDB_PROMQL_DEPTH_MAX / 2 - 1, "nested"},
        {"a[", "(", "1", ")", "]", TSDB_PROMQL_DEPTH_MAX - 2, "nested"},
        {"a{", "b='c',", "", "", "}", TSDB_MATCHERS_MAX - 1, "up to 64 matchers"},
        {"", " ", "a", "", "", TSDB_PROMQL_BYTES_MAX - 1, "up to 65536 bytes"},
    };
    static char text[2 * TSDB_PROMQL_BYTES_MAX];
    (void)state;

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (size_t repeats = cases[i].most; repeats <= cases[i].most + 1; repeats++) {
            char *end = stpcpy(text, cases[i].start);
            for (size_t j = 0; j < repeats; j++)
                end = stpcpy(end, cases[i].before);
            end = stpcpy(end, cases[i].middle);
            for (size_t j = 0; j < repeats; j++)
                end = stpcpy(end, cases[i].after);
            stpcpy(end, cases[i].end);
            assert_status(parse(text, NULL, NULL), repeats > cases[i].most ? TSDB_INVALID : TSDB_OK);
        }
        assert_error_says(cases[i].words);
    }
}

static void lone_selector_gives_matchers(void **state)
{
    static const char *const refused[] = {"",       "a[1]",   "a offset 1", "(a)",      "a + b",
                                          "sum(a)", "{a=''}", "1",          "a{b=~'('}"};
    tsdb_matcher *matchers;
    size_t count;
    char printed[64];
    (void)state;

    assert_ok(tsdb_promql_selector(" up{'a.b'!~\"c\\n\", d=''} # e", &matchers, &count));
    FILE *out = fmemopen(printed, sizeof printed, "w");
    matchers_print(out, matchers, count);
    (void)fclose(out);
    assert_string_equal(printed, "up,a.b!~c\n,d=");
    tsdb_matchers_free(matchers);

    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        assert_status(tsdb_promql_selector(refused[i], &matchers, &count), TSDB_INVALID);
        assert_error_says("1:");
        assert_null(matchers);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(texts_give_their_trees),        cmocka_unit_test(expressions_have_their_types),
        cmocka_unit_test(refusals_point_at_their_place), cmocka_unit_test(limits_are_exact),
        cmocka_unit_test(lone_selector_gives_matchers),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
