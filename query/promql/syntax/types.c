/* The signatures of the functions and aggregations, and the checks of types and modifiers. */
#include "query/promql/syntax/parser.h"
#include "query/select/quoted.h"

static const struct signature signatures[] = {
    {"abs", FUNCTION_ABS, 'v', "v"},
    {"ceil", FUNCTION_CEIL, 'v', "v"},
    {"floor", FUNCTION_FLOOR, 'v', "v"},
    {"sgn", FUNCTION_SGN, 'v', "v"},
    {"sqrt", FUNCTION_SQRT, 'v', "v"},
    {"exp", FUNCTION_EXP, 'v', "v"},
    {"ln", FUNCTION_LN, 'v', "v"},
    {"log2", FUNCTION_LOG2, 'v', "v"},
    {"log10", FUNCTION_LOG10, 'v', "v"},
    {"sin", FUNCTION_SIN, 'v', "v"},
    {"cos", FUNCTION_COS, 'v', "v"},
    {"tan", FUNCTION_TAN, 'v', "v"},
    {"asin", FUNCTION_ASIN, 'v', "v"},
    {"acos", FUNCTION_ACOS, 'v', "v"},
    {"atan", FUNCTION_ATAN, 'v', "v"},
    {"sinh", FUNCTION_SINH, 'v', "v"},
    {"cosh", FUNCTION_COSH, 'v', "v"},
    {"tanh", FUNCTION_TANH, 'v', "v"},
    {"asinh", FUNCTION_ASINH, 'v', "v"},
    {"acosh", FUNCTION_ACOSH, 'v', "v"},
    {"atanh", FUNCTION_ATANH, 'v', "v"},
    {"deg", FUNCTION_DEG, 'v', "v"},
    {"rad", FUNCTION_RAD, 'v', "v"},
    {"timestamp", FUNCTION_TIMESTAMP, 'v', "v"},
    {"absent", FUNCTION_ABSENT, 'v', "v"},
    {"sort", FUNCTION_SORT, 'v', "v"},
    {"sort_desc", FUNCTION_SORT_DESC, 'v', "v"},
    {"round", FUNCTION_ROUND, 'v', "vn?"},
    {"clamp", FUNCTION_CLAMP, 'v', "vnn"},
    {"clamp_min", FUNCTION_CLAMP_MIN, 'v', "vn"},
    {"clamp_max", FUNCTION_CLAMP_MAX, 'v', "vn"},
    {"minute", FUNCTION_MINUTE, 'v', "v?"},
    {"hour", FUNCTION_HOUR, 'v', "v?"},
    {"day_of_week", FUNCTION_DAY_OF_WEEK, 'v', "v?"},
    {"day_of_month", FUNCTION_DAY_OF_MONTH, 'v', "v?"},
    {"day_of_year", FUNCTION_DAY_OF_YEAR, 'v', "v?"},
    {"days_in_month", FUNCTION_DAYS_IN_MONTH, 'v', "v?"},
    {"month", FUNCTION_MONTH, 'v', "v?"},
    {"year", FUNCTION_YEAR, 'v', "v?"},
    {"first_over_time", FUNCTION_FIRST_OVER_TIME, 'v', "r"},
    {"last_over_time", FUNCTION_LAST_OVER_TIME, 'v', "r"},
    {"count_over_time", FUNCTION_COUNT_OVER_TIME, 'v', "r"},
    {"present_over_time", FUNCTION_PRESENT_OVER_TIME, 'v', "r"},
    {"absent_over_time", FUNCTION_ABSENT_OVER_TIME, 'v', "r"},
    {"min_over_time", FUNCTION_MIN_OVER_TIME, 'v', "r"},
    {"max_over_time", FUNCTION_MAX_OVER_TIME, 'v', "r"},
    {"sum_over_time", FUNCTION_SUM_OVER_TIME, 'v', "r"},
    {"avg_over_time", FUNCTION_AVG_OVER_TIME, 'v', "r"},
    {"stddev_over_time", FUNCTION_STDDEV_OVER_TIME, 'v', "r"},
    {"stdvar_over_time", FUNCTION_STDVAR_OVER_TIME, 'v', "r"},
    {"delta", FUNCTION_DELTA, 'v', "r"},
    {"idelta", FUNCTION_IDELTA, 'v', "r"},
    {"irate", FUNCTION_IRATE, 'v', "r"},
    {"rate", FUNCTION_RATE, 'v', "r"},
    {"increase", FUNCTION_INCREASE, 'v', "r"},
    {"changes", FUNCTION_CHANGES, 'v', "r"},
    {"resets", FUNCTION_RESETS, 'v', "r"},
    {"deriv", FUNCTION_DERIV, 'v', "r"},
    {"quantile_over_time", FUNCTION_QUANTILE_OVER_TIME, 'v', "nr"},
    {"predict_linear", FUNCTION_PREDICT_LINEAR, 'v', "rn"},
    {"sum", FUNCTION_SUM, 'v', "v"},
    {"avg", FUNCTION_AVG, 'v', "v"},
    {"min", FUNCTION_MIN, 'v', "v"},
    {"max", FUNCTION_MAX, 'v', "v"},
    {"count", FUNCTION_COUNT, 'v', "v"},
    {"group", FUNCTION_GROUP, 'v', "v"},
    {"stddev", FUNCTION_STDDEV, 'v', "v"},
    {"stdvar", FUNCTION_STDVAR, 'v', "v"},
    {"quantile", FUNCTION_QUANTILE, 'v', "nv"},
    {"topk", FUNCTION_TOPK, 'v', "nv"},
    {"bottomk", FUNCTION_BOTTOMK, 'v', "nv"},
    {"count_values", FUNCTION_COUNT_VALUES, 'v', "sv"},
    {"time", FUNCTION_TIME, 'n', ""},
    {"pi", FUNCTION_PI, 'n', ""},
    {"scalar", FUNCTION_SCALAR, 'n', "v"},
    {"vector", FUNCTION_VECTOR, 'v', "n"},
    {"label_replace", FUNCTION_LABEL_REPLACE, 'v', "vssss"},
    {"label_join", FUNCTION_LABEL_JOIN, 'v', "vsss*"},
    {"histogram_quantile", FUNCTION_HISTOGRAM_QUANTILE, 'v', "nv"},
    {"histogram_fraction", FUNCTION_HISTOGRAM_FRACTION, 'v', "nnv"},
    {"histogram_avg", FUNCTION_OF_NATIVE_HISTOGRAMS, 'v', "v"},
    {"histogram_count", FUNCTION_OF_NATIVE_HISTOGRAMS, 'v', "v"},
    {"histogram_stddev", FUNCTION_OF_NATIVE_HISTOGRAMS, 'v', "v"},
    {"histogram_stdvar", FUNCTION_OF_NATIVE_HISTOGRAMS, 'v', "v"},
    {"histogram_sum", FUNCTION_OF_NATIVE_HISTOGRAMS, 'v', "v"},
};

const struct signature *signature_find(const char *name, size_t length)
{
    for (const struct signature *entry = signatures; entry < signatures + sizeof signatures / sizeof *entry; entry++) {
        /* Aggregations are keywords, and only keywords may be written in either case. */
        if (keyword_equals(name, length, entry->name) &&
            (is_aggregation(entry->function) || memcmp(name, entry->name, length) == 0))
            return entry;
    }
    return NULL;
}

bool is_experimental(const char *name, size_t length)
{
    static const char *const names[] = {"double_exponential_smoothing",
                                        "end",
                                        "fill",
                                        "fill_left",
                                        "fill_right",
                                        "histogram_quantiles",
                                        "info",
                                        "limit_ratio",
                                        "limitk",
                                        "mad_over_time",
                                        "max_of",
                                        "min_of",
                                        "range",
                                        "sort_by_label",
                                        "sort_by_label_desc",
                                        "start",
                                        "start_timestamp",
                                        "step",
                                        "ts_of_first_over_time",
                                        "ts_of_last_over_time",
                                        "ts_of_max_over_time",
                                        "ts_of_min_over_time"};

    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (keyword_equals(name, length, names[i]))
            return true;
    }
    return false;
}

/* In the order of tsdb_promql_type. */
static const char type_letters[] = "nsvr";
static const char *const type_names[] = {"a scalar", "a string", "an instant vector", "a range vector"};

static tsdb_promql_type type_of(char letter)
{
    return (tsdb_promql_type)(strchr(type_letters, letter) - type_letters);
}

void type_require(struct parser *parser, const struct expression *expression, const char *letters, const char *user)
{
    if (parser->status == TSDB_OK && !strchr(letters, type_letters[expression->type]))
        PARSER_FAIL(parser, expression->place, "%s needs %s%s%s here, not %s", user, type_names[type_of(letters[0])],
                    letters[1] ? " or " : "", letters[1] ? type_names[type_of(letters[1])] : "",
                    type_names[expression->type]);
}

void call_check(struct parser *parser, struct expression *call, const struct signature *signature)
{
    size_t listed = strcspn(signature->arguments, "?*"), given = call->argument_count;
    char mark = signature->arguments[listed];
    size_t least = mark ? listed - 1 : listed, most = mark == '*' ? SIZE_MAX : listed;

    if (given < least || given > most) {
        size_t bound = given < least ? least : most;
        PARSER_FAIL(parser, call->place, "%s takes %s%zu argument%s, not %zu", signature->name,
                    !mark           ? ""
                    : given < least ? "at least "
                                    : "at most ",
                    bound, bound == 1 ? "" : "s", given);
        return;
    }
    for (size_t i = 0; i < given; i++) {
        const char letters[] = {signature->arguments[i < listed ? i : listed - 1], '\0'};
        type_require(parser, call->arguments[i], letters, signature->name);
    }
    call->type = type_of(signature->result);
}

static void included_check(struct parser *parser, const struct expression *binary)
{
    for (size_t i = 0; !binary->labels.inverted && i < binary->labels.count; i++) {
        for (size_t j = 0; j < binary->included.count; j++) {
            if (strcmp(binary->labels.names[i], binary->included.names[j]) == 0)
                PARSER_FAIL(parser, binary->place, "the label %.*s cannot be listed both after on and after %s",
                            QUOTED_BYTES, binary->labels.names[i],
                            binary->matching == MATCH_GROUP_LEFT ? "group_left" : "group_right");
        }
    }
}

void binary_check(struct parser *parser, struct expression *binary, const char *sign)
{
    bool is_set = binary->function >= FUNCTION_AND, compares = !is_set && binary->function >= FUNCTION_EQUAL;
    size_t vectors = 0;

    for (size_t i = 0; i < binary->argument_count; i++) {
        type_require(parser, binary->arguments[i], is_set ? "v" : "nv", sign);
        vectors += binary->arguments[i]->type == TSDB_PROMQL_VECTOR;
    }
    if (binary->returns_bool && !compares)
        PARSER_FAIL(parser, binary->place, "bool can only follow a comparison");
    if (compares && vectors == 0 && !binary->returns_bool)
        PARSER_FAIL(parser, binary->place, "a comparison of two scalars needs bool after its %s", sign);
    if (vectors < 2 && binary->labels.count > 0)
        PARSER_FAIL(parser, binary->place, "on and ignoring need an instant vector on both sides");
    if (is_set && binary->matching != MATCH_ONE_TO_ONE)
        PARSER_FAIL(parser, binary->place, "%s matches many to many, and takes no group_left or group_right", sign);
    included_check(parser, binary);

    binary->type = vectors > 0 ? TSDB_PROMQL_VECTOR : TSDB_PROMQL_SCALAR;
    if (vectors < 2) {
        binary->labels = (struct label_list){.inverted = true};
        binary->matching = MATCH_ONE_TO_ONE;
        binary->included = (struct label_list){0};
    }
}
