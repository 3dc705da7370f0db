/* Compiles matchers, parses their text form, and tries them on values. */
#include "query/select/matchers.h"

#include <string.h>
#include <xxhash.h>

#include "engine/util/utf8.h"
#include "query/select/quoted.h"

tsdb_status matcher_fits(const struct matcher *matcher, const char *value, bool *fits)
{
    *fits = literal_prefixes_cover(&matcher->literals, value);
    return *fits && matcher->regex ? tsdb_regex_match(matcher->regex, value, strlen(value), fits) : TSDB_OK;
}

static tsdb_status room_check(const struct matchers *matchers)
{
    return matchers->lists[TSDB_TAG].count + matchers->lists[TSDB_METRIC].count < TSDB_MATCHERS_MAX
               ? TSDB_OK
               : FAIL(TSDB_INVALID, "a selection may have up to %d matchers", TSDB_MATCHERS_MAX);
}

/* TSDB_INVALID means a malformed regular expression. A list of plain alternatives never reaches RE2, so it may be
 * longer than RE2 allows. */
static tsdb_status matcher_add(struct matchers *matchers, tsdb_kind kind, tsdb_matcher given)
{
    matcher_list *list = &matchers->lists[kind];
    bool is_regex = given.op == TSDB_MATCH_REGEX || given.op == TSDB_MATCH_NOT_REGEX;

    if (LIST_PUSH(list, ((struct matcher){0})) != CODEC_OK)
        return TSDB_NO_MEMORY;
    struct matcher *matcher = &list->items[list->count - 1];
    matcher->label = kind == TSDB_TAG ? given.label : NULL;
    matcher->negated = given.op == TSDB_MATCH_NOT_EQUAL || given.op == TSDB_MATCH_NOT_REGEX;

    uint64_t seed = XXH3_64bits_withSeed(given.label, strlen(given.label), (uint64_t)given.op * KINDS + kind);
    matchers->hash += XXH3_64bits_withSeed(given.value, strlen(given.value), seed);

    tsdb_status status =
        (is_regex ? literal_prefixes_of_regex : literal_prefixes_of_text)(given.value, &matcher->literals);
    if (status == TSDB_OK && !matcher->literals.certain)
        status = tsdb_regex_open(given.value, strlen(given.value), &matcher->regex);
    return status == TSDB_OK ? matcher_fits(matcher, "", &matcher->fits_empty) : status;
}

static tsdb_status struct_read(struct matchers *matchers, tsdb_matcher given, size_t index)
{
    if (!given.label || !*given.label || !given.value)
        return FAIL(TSDB_INVALID, "matcher %zu needs a label's name and a value", index);
    if ((unsigned)given.op > TSDB_MATCH_NOT_REGEX)
        return FAIL(TSDB_INVALID, "matcher %zu has the unknown operator %d", index, (int)given.op);
    if (given.label[utf8_valid_length(given.label)] || given.value[utf8_valid_length(given.value)])
        return FAIL(TSDB_INVALID, "matcher %zu is not UTF-8", index);

    tsdb_status status = matcher_add(matchers, strcmp(given.label, TSDB_METRIC_LABEL) ? TSDB_TAG : TSDB_METRIC, given);
    return status == TSDB_INVALID
               ? FAIL(TSDB_INVALID, "the matcher for %.*s is invalid: %s", QUOTED_BYTES, given.label, failure_message())
               : status;
}

tsdb_status matcher_operator_read(struct scanner *scanner, tsdb_match_op *op)
{
    static const char *const operators[] = {[TSDB_MATCH_EQUAL] = "=",
                                            [TSDB_MATCH_NOT_EQUAL] = "!=",
                                            [TSDB_MATCH_REGEX] = "=~",
                                            [TSDB_MATCH_NOT_REGEX] = "!~"};

    /* From the last, so that =~ is tried before =. */
    for (*op = TSDB_MATCH_NOT_REGEX; !scanner_take(scanner, operators[*op]); --*op) {
        if (*op == TSDB_MATCH_EQUAL)
            return scanner_fail(scanner, "expected =, !=, =~ or !~; a label's name with other characters than letters, "
                                         "digits and _ goes in quotes");
    }
    return TSDB_OK;
}

static tsdb_status matcher_read(struct scanner *scanner, struct matchers *matchers)
{
    tsdb_matcher parsed = {"", TSDB_MATCH_EQUAL, ""};
    tsdb_status status = room_check(matchers);

    if (status == TSDB_OK)
        status = scanner_label(scanner, &parsed.label);
    if (status == TSDB_OK)
        status = matcher_operator_read(scanner, &parsed.op);
    if (status != TSDB_OK)
        return status;
    scanner_peek(scanner);
    const struct scanner opening = *scanner;
    if ((status = scanner_string(scanner, &parsed.value)) != TSDB_OK)
        return status;
    status = matcher_add(matchers, TSDB_TAG, parsed);
    return status == TSDB_INVALID ? scanner_fail(&opening, failure_message()) : status;
}

static tsdb_status text_read(const char *match, struct matchers *matchers)
{
    struct scanner scanner;

    matchers->texts = array_new(scanner_room(strlen(match)), 1);
    tsdb_status status = scanner_start(&scanner, "the matchers", match, matchers->texts);
    if (status != TSDB_OK)
        return status;

    char closer = scanner_take(&scanner, "{") ? '}' : '\0';
    for (bool more = true; more && scanner_peek(&scanner) != closer && *scanner.at != '\0';) {
        status = matcher_read(&scanner, matchers);
        if (status != TSDB_OK)
            return status;
        more = scanner_take(&scanner, ",");
    }
    if (closer && !scanner_take(&scanner, "}"))
        return scanner_fail(&scanner, "expected a comma or }");
    if (scanner_peek(&scanner) != '\0')
        return scanner_fail(&scanner, closer ? "expected nothing after }" : "expected a comma");
    return TSDB_OK;
}

tsdb_status matchers_compile(const tsdb_selection *wanted, struct matchers *matchers)
{
    *matchers = (struct matchers){0};
    if (wanted->matcher_count > 0 && !wanted->matchers)
        return FAIL(TSDB_INVALID, "the selection counts %zu matchers, but they are NULL", wanted->matcher_count);

    tsdb_status status = wanted->match ? text_read(wanted->match, matchers) : TSDB_OK;
    for (size_t i = 0; status == TSDB_OK && i < wanted->matcher_count; i++) {
        status = room_check(matchers);
        if (status == TSDB_OK)
            status = struct_read(matchers, wanted->matchers[i], i);
    }
    return status;
}

void matchers_free(struct matchers *matchers)
{
    for (matcher_list *list = matchers->lists; list < matchers->lists + KINDS; list++) {
        for (size_t i = 0; i < list->count; i++) {
            literal_prefixes_free(&list->items[i].literals);
            tsdb_regex_close(list->items[i].regex);
        }
        free(list->items);
    }
    free(matchers->texts);
}
