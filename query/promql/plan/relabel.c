/* Plans label_replace and label_join, which change only labels. */
#include "query/promql/plan/planner.h"
#include "query/select/guarded_re2.h"

struct rewriter {
    struct planner *planner;
    const struct expression *call;
    tsdb_regex *regex;
    char value[TSDB_NAME_MAX];
    size_t length;
};

static void value_add(struct rewriter *rewriter, const char *text, size_t length)
{
    struct planner *planner = rewriter->planner;

    if (length <= sizeof rewriter->value - rewriter->length) {
        memcpy(rewriter->value + rewriter->length, text, length);
        rewriter->length += length;
    } else if (planner_ok(planner)) {
        planner_note(planner, syntax_fail(planner->request, TSDB_UNANSWERABLE, rewriter->call->place,
                                          "this makes a label of over %d bytes", TSDB_NAME_MAX));
    }
}

static const char *draft_text(struct label_sets *labels, const char *name)
{
    return symbol_text(labels, draft_get(labels, symbol_of(labels, name)));
}

/* Expands $1, ${name} and $$ as Go does. A name is as long as it can be, and any other $ stays. */
static void replacement_expand(struct rewriter *rewriter, const char *source)
{
    static const char name_bytes[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

    for (const char *at = rewriter->call->arguments[2]->string; *at && planner_ok(rewriter->planner);) {
        const bool braced = *at == '$' && at[1] == '{';
        const char *name = at + 1 + braced;
        const size_t length = *at == '$' ? strspn(name, name_bytes) : 0;
        size_t span[2] = {0, 0};

        if (length == 0 || (braced && name[length] != '}')) {
            value_add(rewriter, at, 1);
            at += at[0] == '$' && at[1] == '$' ? 2 : 1;
            continue;
        }
        if (guarded_re2_group(rewriter->regex, source, strlen(source), name, length, span) != TSDB_OK)
            planner_note(rewriter->planner, FAIL_NO_MEMORY());
        value_add(rewriter, source + span[0], span[1]);
        at = name + length + braced;
    }
}

/* Makes the new value from the draft's labels, and tells whether there is one. */
static bool value_make(struct rewriter *rewriter)
{
    struct label_sets *labels = &rewriter->planner->labels;
    struct expression *const *arguments = rewriter->call->arguments;
    bool matches = true;

    rewriter->length = 0;
    for (size_t i = 3; !rewriter->regex && i < rewriter->call->argument_count; i++) {
        const char *text = draft_text(labels, arguments[i]->string);
        value_add(rewriter, arguments[2]->string, i > 3 ? strlen(arguments[2]->string) : 0);
        value_add(rewriter, text, strlen(text));
    }
    if (rewriter->regex) {
        const char *source = draft_text(labels, arguments[3]->string);
        if (planner_note(rewriter->planner, tsdb_regex_match(rewriter->regex, source, strlen(source), &matches)) &&
            matches)
            replacement_expand(rewriter, source);
    }
    return matches;
}

static tsdb_status arguments_check(struct rewriter *rewriter)
{
    const struct expression *call = rewriter->call;
    const tsdb_promql_request *request = rewriter->planner->request;
    const bool joins = call->function == FUNCTION_LABEL_JOIN;

    for (size_t i = 1; i < (joins ? call->argument_count : 2); i++) {
        if (i != 2 && !*call->arguments[i]->string)
            return syntax_fail(request, TSDB_UNANSWERABLE, call->arguments[i]->place, "a label's name cannot be empty");
    }
    tsdb_status status =
        joins ? TSDB_OK
              : tsdb_regex_open(call->arguments[4]->string, strlen(call->arguments[4]->string), &rewriter->regex);
    return status == TSDB_INVALID
               ? syntax_fail(request, TSDB_UNANSWERABLE, call->arguments[4]->place, "%s", failure_message())
               : status;
}

struct node *plan_label_call(struct planner *planner, const struct expression *call, struct node *input)
{
    struct rewriter rewriter = {.planner = planner, .call = call};
    const uint32_t name = symbol_of(&planner->labels, call->arguments[1]->string);

    if (planner_ok(planner))
        planner_note(planner, arguments_check(&rewriter));
    const uint32_t *own = labels_read(planner, &input->labels);
    uint32_t *sets = planner_allocate(planner, input->labels.count, sizeof *sets);
    for (uint32_t row = 0; own && sets && row < input->labels.count && planner_goes_on(planner, row); row++) {
        draft_load(&planner->labels, own[row]);
        if (value_make(&rewriter))
            draft_set(&planner->labels, name, symbol_of_bytes(&planner->labels, rewriter.value, rewriter.length));
        sets[row] = draft_save(&planner->labels);
    }
    tsdb_regex_close(rewriter.regex);
    return node_relabel(planner, call->place, input, sets);
}
