/* Resolves the matchers of rules of retention: for the engine among the stored names, and for any one series. */
#include "query/select/rule_matchers.h"

#include "engine/index/labels.h"
#include "engine/write/retention_queries.h"
#include "engine/write/rollup_names.h"
#include "query/select/by_label.h"

/* Unlike in a selection's text, __name__ stands for the metric. */
static tsdb_status rule_matchers_compile(const char *match, struct matchers *matchers)
{
    matcher_list *tags = &matchers->lists[TSDB_TAG];
    tsdb_status status = matchers_compile(&(tsdb_selection){.match = match}, matchers);

    if (status == TSDB_OK && tags->count == 0)
        return FAIL(TSDB_INVALID, "a rule's matchers cannot be empty");
    for (size_t i = tags->count; status == TSDB_OK && i-- > 0;) {
        struct matcher moved = tags->items[i];
        if (strcmp(moved.label, TSDB_METRIC_LABEL) != 0)
            continue;
        moved.label = NULL;
        if ((status = LIST_PUSH(&matchers->lists[TSDB_METRIC], moved)) == TSDB_OK)
            tags->items[i] = tags->items[--tags->count];
    }
    return status;
}

tsdb_status rule_matchers_hash(const char *match, uint64_t *hash)
{
    struct matchers matchers;
    tsdb_status status = rule_matchers_compile(match, &matchers);

    *hash = matchers.hash;
    matchers_free(&matchers);
    return status;
}

tsdb_status rule_matchers_select(const char *match, struct transaction *transaction, const struct manifest *manifest,
                                 struct id_choice choices[KINDS])
{
    struct matchers matchers;
    tsdb_status status = rule_matchers_compile(match, &matchers);

    for (int kind = 0; status == TSDB_OK && kind < KINDS; kind++) {
        struct name_view view = name_view_open(transaction, manifest, kind);
        struct id_set set = {NULL, view.count};
        status = pick_by_label(&view, &matchers.lists[kind], &set);
        choices[kind] = (struct id_choice){set.ids, set.ids ? set.count : 0, !set.ids && set.count == view.count};
    }
    matchers_free(&matchers);
    return status;
}

tsdb_status compiled_rules_read(struct transaction *transaction, struct compiled_rules *compiled)
{
    const struct rules *rules = &compiled->rules;
    tsdb_status status = rules_read(transaction, &compiled->rules);

    for (size_t i = 0; status == TSDB_OK && i < rules->list.count; i++) {
        const struct retention_rule *rule = &rules->list.items[i];
        if (rule->match &&
            (status = LIST_PUSH(&compiled->matching, (struct matching_rule){.span = rule->span})) == TSDB_OK)
            status =
                rule_matchers_compile(rule->match, &compiled->matching.items[compiled->matching.count - 1].matchers);
    }
    return status;
}

void compiled_rules_free(struct compiled_rules *compiled)
{
    for (size_t i = 0; i < compiled->matching.count; i++)
        matchers_free(&compiled->matching.items[i].matchers);
    free(compiled->matching.items);
    rules_free(&compiled->rules);
}

static tsdb_status matchers_hold(const struct matchers *matchers, const struct labels *labels, const char *metric,
                                 bool *hold)
{
    tsdb_status status = TSDB_OK;

    *hold = true;
    for (const matcher_list *list = matchers->lists; list < matchers->lists + KINDS; list++) {
        for (size_t i = 0; status == TSDB_OK && *hold && i < list->count; i++) {
            const struct matcher *matcher = &list->items[i];
            status = matcher_fits(matcher, matcher->label ? labels_value(labels, matcher->label) : metric, hold);
            *hold ^= matcher->negated;
        }
    }
    return status;
}

static int64_t rollups_span(const struct rules *rules, int64_t every)
{
    for (const struct retention_rule *rule = rules_find(rules, RULE_OF_ROLLUPS);
         rule && rule->metric == RULE_OF_ROLLUPS; rule++) {
        if (rule->selected == every)
            return rule->span;
    }
    return TSDB_RETAIN_FOREVER;
}

/* The rules win in the same order as in rule_scopes_find. */
tsdb_status compiled_rules_span(const struct compiled_rules *compiled, const char *tag, const char *metric,
                                uint32_t metric_id, int64_t *span)
{
    const struct rules *rules = &compiled->rules;
    const int64_t every = rollup_name_every((struct bytes){(const uint8_t *)metric, strlen(metric)});
    bool is_ruled = rules_find(rules, metric_id) != NULL;
    tsdb_status status = TSDB_OK;
    struct labels labels;

    if (!is_ruled && every != 0 && rules->has_had_rollups) {
        *span = rollups_span(rules, every);
        return TSDB_OK;
    }
    *span = rules_span(rules, metric_id);
    if (compiled->matching.count > 0)
        labels_parse((struct bytes){(const uint8_t *)tag, strlen(tag)}, &labels);
    for (size_t i = 0; status == TSDB_OK && i < compiled->matching.count; i++) {
        const struct matching_rule *rule = &compiled->matching.items[i];
        bool holds = false;
        if (!is_ruled || span_is_shorter(*span, rule->span))
            status = matchers_hold(&rule->matchers, &labels, metric, &holds);
        *span = holds ? rule->span : *span;
        is_ruled |= holds;
    }
    return status;
}
