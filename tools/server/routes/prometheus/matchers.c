/* Tests respelled labels against a query's matchers, and derives the library's matchers for the stored labels. */
#include "tools/server/routes/prometheus/matchers.h"

#include "tools/import/status.h"
#include "tools/server/routes/prometheus/arena.h"
#include "tools/server/routes/prometheus/buckets.h"
#include "tools/text/utf8.h"

#include <stdlib.h>

struct matcher {
    tsdb_match_op op; /* numbered as on the wire */
    struct slice name, value;
    tsdb_regex *regex;
    bool passes_missing;
    struct buffer texts; /* of the library's matcher */
};

struct matchers {
    struct memory_budget *budget;
    size_t count;
    struct matcher list[TSDB_MATCHERS_MAX];
    tsdb_matcher pushed[TSDB_MATCHERS_MAX];
};

static bool is_negated(const struct matcher *matcher)
{
    return matcher->op == TSDB_MATCH_NOT_EQUAL || matcher->op == TSDB_MATCH_NOT_REGEX;
}

static bool is_bound(const struct matcher *matcher)
{
    return slices_are_equal(matcher->name, slice_of(BOUND_LABEL));
}

static bool matcher_try(struct matchers *matchers, const struct matcher *matcher, struct slice value, bool *pass)
{
    bool fits = value.length == matcher->value.length && memcmp(value.bytes, matcher->value.bytes, value.length) == 0;

    if (matcher->regex && tsdb_regex_match(matcher->regex, value.bytes, value.length, &fits) != TSDB_OK)
        return budget_fail(matchers->budget);
    *pass = fits != is_negated(matcher);
    return true;
}

static bool matcher_add(struct matchers *matchers, const Wire__Matcher *sent)
{
    if (sent->kind < TSDB_MATCH_EQUAL || sent->kind > TSDB_MATCH_NOT_REGEX) {
        http_error(matchers->budget->http, HTTP_BAD_REQUEST, "a matcher has the unknown type %d", sent->kind);
        return false;
    }

    struct matcher *matcher = &matchers->list[matchers->count++];
    *matcher = (struct matcher){
        .op = (tsdb_match_op)sent->kind, .name = slice_of_field(sent->name), .value = slice_of_field(sent->value)};
    if (matcher->op == TSDB_MATCH_REGEX || matcher->op == TSDB_MATCH_NOT_REGEX) {
        tsdb_status status = tsdb_regex_open(matcher->value.bytes, matcher->value.length, &matcher->regex);
        if (status == TSDB_NO_MEMORY)
            return budget_fail(matchers->budget);
        if (status != TSDB_OK) {
            http_error(matchers->budget->http, HTTP_BAD_REQUEST, "the matcher for %.*s%s is invalid: %s",
                       EXCERPT(matcher->name), tsdb_last_error());
            return false;
        }
    }
    return matcher_try(matchers, matcher, slice_of(""), &matcher->passes_missing);
}

bool matchers_create(struct memory_budget *budget, const Wire__Query *query, struct matchers **made)
{
    struct matchers *matchers = *made = calloc(1, sizeof *matchers);
    bool going = true;

    if (!matchers)
        return budget_fail(budget);
    matchers->budget = budget;
    if (query->n_matchers > TSDB_MATCHERS_MAX) {
        http_error(budget->http, HTTP_BAD_REQUEST, "a query may have up to %d matchers", TSDB_MATCHERS_MAX);
        return false;
    }
    for (size_t i = 0; going && i < query->n_matchers; i++)
        going = matcher_add(matchers, query->matchers[i]);
    return going;
}

bool matchers_try(struct matchers *matchers, const struct naming *naming, enum matcher_scope scope, bool *pass)
{
    bool going = true;

    *pass = true;
    for (size_t i = 0; going && *pass && i < matchers->count; i++) {
        const struct matcher *matcher = &matchers->list[i];
        if (is_metric_label(matcher->name) == (scope == ON_METRIC) &&
            !(scope == ON_LABELS_BUT_BOUND && is_bound(matcher)))
            going = matcher_try(matchers, matcher, naming_value(naming, matcher->name), pass);
    }
    return going;
}

bool matchers_mention(const struct matchers *matchers, const char *label)
{
    for (size_t i = 0; i < matchers->count; i++)
        if (slices_are_equal(matchers->list[i].name, slice_of(label)))
            return true;
    return false;
}

/* ---- For the library --------------------------------------------------------------------------------------------- */

static bool can_be_spelled(struct slice text)
{
    return text.length <= TSDB_NAME_MAX && !memchr(text.bytes, '\0', text.length) && utf8_is_valid(text);
}

struct slice matchers_metric(const struct matchers *matchers)
{
    for (const struct matcher *matcher = matchers->list; matcher < matchers->list + matchers->count; matcher++)
        if (matcher->op == TSDB_MATCH_EQUAL && is_metric_label(matcher->name) && can_be_spelled(matcher->value))
            return matcher->value;
    return slice_of("");
}

/* Makes the library's matcher. A widened one also passes a tag that lacks the label. */
static tsdb_matcher matcher_push(struct matcher *matcher, bool widened)
{
    struct buffer *texts = &matcher->texts;
    bool escapes = widened && matcher->op == TSDB_MATCH_EQUAL;

    buffer_add(texts, matcher->name.bytes, matcher->name.length);
    buffer_add_byte(texts, '\0');
    buffer_add_text(texts, widened ? "|" : "");
    for (size_t i = 0; i < matcher->value.length; i++) {
        buffer_add_text(texts, escapes && strchr("\\.+*?()|[]{}^$", matcher->value.bytes[i]) ? "\\" : "");
        buffer_add_byte(texts, matcher->value.bytes[i]);
    }

    const char *label = buffer_text(texts);
    return (tsdb_matcher){label, widened ? TSDB_MATCH_REGEX : matcher->op,
                          texts->failed ? "" : label + matcher->name.length + 1};
}

bool matchers_push_down(struct matchers *matchers, const struct naming *naming, tsdb_selection *selection, bool *loose)
{
    selection->matchers = matchers->pushed;
    for (struct matcher *matcher = matchers->list; matcher < matchers->list + matchers->count; matcher++) {
        if (is_metric_label(matcher->name))
            continue;

        /* A tag may be shown with this label though it is stored without it, so such a tag must get through. */
        bool widened = (naming_may_invent(matcher->name) || is_bound(matcher)) && !matcher->passes_missing;
        bool left_out = (widened && is_negated(matcher)) || matcher->name.length == 0 ||
                        !naming_suits(naming, matcher->name, false) || !can_be_spelled(matcher->name) ||
                        !can_be_spelled(matcher->value);
        *loose |= widened || left_out;
        if (!left_out)
            matchers->pushed[selection->matcher_count++] = matcher_push(matcher, widened);
        if (matcher->texts.failed)
            return budget_fail(matchers->budget);
    }
    return true;
}

void matchers_free(struct matchers *matchers)
{
    if (!matchers)
        return;
    for (size_t i = 0; i < matchers->count; i++) {
        tsdb_regex_close(matchers->list[i].regex);
        buffer_free(&matchers->list[i].texts);
    }
    free(matchers);
}
