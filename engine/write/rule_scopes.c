/* Hands the series out to the rules in the order in which those win. What is left at the end is the database's. */
#include "engine/write/rule_scopes.h"

#include "engine/index/inverted_index.h"
#include "engine/write/retention_queries.h"
#include "engine/write/rollup_names.h"

static const struct id_choice all_ids = {.negated = true};

tsdb_status id_choice_meet(struct id_choice a, struct id_choice b, bool without, struct id_choice *both)
{
    uint32_t *ids = array_new((size_t)a.count + b.count, sizeof *ids);

    b.negated ^= without;
    *both = (struct id_choice){ids, 0, a.negated && b.negated};
    for (uint32_t i = 0, j = 0; ids && (i < a.count || j < b.count);) {
        const uint32_t id = MIN(i < a.count ? a.ids[i] : NO_ID, j < b.count ? b.ids[j] : NO_ID);
        const bool in_a = i < a.count && a.ids[i] == id, in_b = j < b.count && b.ids[j] == id;
        if ((in_a != a.negated && in_b != b.negated) != both->negated)
            ids[both->count++] = id;
        i += in_a;
        j += in_b;
    }
    return FAIL_UNLESS_ALLOCATED(ids);
}

static void choices_free(const struct id_choice kinds[KINDS])
{
    free((void *)kinds[TSDB_TAG].ids);
    free((void *)kinds[TSDB_METRIC].ids);
}

void rule_scopes_free(scope_list *scopes)
{
    for (size_t i = 0; i < scopes->count; i++)
        choices_free(scopes->items[i].kinds);
    free(scopes->items);
    *scopes = (scope_list){0};
}

/* Adds the part of a scope that has, or with `without` lacks, the tags and the metrics, unless that is empty. */
static tsdb_status part_add(scope_list *scopes, const struct rule_scope *whole, const struct id_choice kinds[KINDS],
                            const bool without[KINDS], const struct retention_rule *rule)
{
    struct rule_scope part = {.rule = rule};
    tsdb_status status = TSDB_OK;
    bool is_empty = false;

    for (int kind = 0; status == TSDB_OK && kind < KINDS; kind++) {
        status = id_choice_meet(whole->kinds[kind], kinds[kind], without[kind], &part.kinds[kind]);
        is_empty |= part.kinds[kind].count == 0 && !part.kinds[kind].negated;
    }
    if (status != TSDB_OK || is_empty || (status = LIST_PUSH(scopes, part)) != TSDB_OK)
        choices_free(part.kinds);
    return status;
}

/* Moves the selected series from `left` to the rule. Those that are left have other metrics, or else other tags. */
static tsdb_status series_take(scope_list *left, const struct id_choice kinds[KINDS], const struct retention_rule *rule,
                               scope_list *scopes)
{
    const struct id_choice metrics[KINDS] = {all_ids, kinds[TSDB_METRIC]};
    scope_list before = *left;
    tsdb_status status = TSDB_OK;

    *left = (scope_list){0};
    for (size_t i = 0; status == TSDB_OK && i < before.count; i++) {
        status = part_add(scopes, &before.items[i], kinds, (bool[]){false, false}, rule);
        if (status == TSDB_OK)
            status = part_add(left, &before.items[i], metrics, (bool[]){false, true}, NULL);
        if (status == TSDB_OK)
            status = part_add(left, &before.items[i], kinds, (bool[]){true, false}, NULL);
    }
    rule_scopes_free(&before);
    return status;
}

tsdb_status rollup_metrics_find(struct transaction *transaction, const struct manifest *manifest, int64_t every,
                                struct id_choice *metrics)
{
    struct name_view view = name_view_open(transaction, manifest, TSDB_METRIC);
    uint32_t *ids = NULL, count = 0;
    tsdb_status status = stored_ids_list(&view, &ids);

    for (uint32_t i = 0; status == TSDB_OK && i < name_view_stored(&view); i++) {
        struct bytes name;
        int64_t own = (status = name_view_read(&view, ids[i], &name)) == TSDB_OK ? rollup_name_every(name) : 0;
        if (own != 0 && (every == 0 || own == every))
            ids[count++] = ids[i];
    }
    *metrics = (struct id_choice){ids, count, false};
    return status;
}

struct handing {
    const struct rules *rules;
    struct transaction *transaction;
    const struct manifest *manifest;
    scope_list left, *scopes;
};

/* Gives the metrics that have a rule of their own which is like this one, or with NULL any. */
static tsdb_status ruled_metrics_find(const struct rules *rules, const struct retention_rule *like,
                                      struct id_choice *metrics)
{
    uint32_t *ids = array_new(rules->list.count, sizeof *ids);

    *metrics = (struct id_choice){ids, 0, false};
    for (const struct retention_rule *rule = rules->list.items; ids && rule->metric < PROVISIONAL_ID; rule++) {
        if (!like || rules_are_alike(rule, like))
            ids[metrics->count++] = (uint32_t)rule->metric;
    }
    return FAIL_UNLESS_ALLOCATED(ids);
}

/* Takes the rollups of a rule of rollups, or with NULL all, but for those that have a rule of their own. */
static tsdb_status rollups_take(struct handing *handing, const struct retention_rule *rule)
{
    struct id_choice named = {0}, ruled = {0}, kinds[KINDS] = {all_ids};
    tsdb_status status =
        rollup_metrics_find(handing->transaction, handing->manifest, rule ? rule->selected : 0, &named);

    if (status == TSDB_OK)
        status = ruled_metrics_find(handing->rules, NULL, &ruled);
    if (status == TSDB_OK)
        status = id_choice_meet(named, ruled, true, &kinds[TSDB_METRIC]);
    if (status == TSDB_OK)
        status = series_take(&handing->left, kinds, rule, handing->scopes);
    choices_free((struct id_choice[]){named, ruled});
    choices_free(kinds);
    return status;
}

static tsdb_status selected_take(struct handing *handing, const struct retention_rule *rule)
{
    struct id_choice kinds[KINDS] = {all_ids};
    tsdb_status status = rule->match ? rule_matchers_select(rule->match, handing->transaction, handing->manifest, kinds)
                                     : ruled_metrics_find(handing->rules, rule, &kinds[TSDB_METRIC]);

    if (status == TSDB_OK)
        status = series_take(&handing->left, kinds, rule, handing->scopes);
    choices_free(kinds);
    return status;
}

/* The longer span wins, and then the rule with more rollups. Rules that are alike come together, the metrics' first. */
static int winner_first(const void *left, const void *right)
{
    const struct retention_rule *a = *(const struct retention_rule *const *)left,
                                *b = *(const struct retention_rule *const *)right;
    const int order = memcmp(b->rollups, a->rollups, sizeof a->rollups);

    if (a->span != b->span) /* For ever is 0, which comes out greatest. */
        return (uint64_t)a->span - 1 > (uint64_t)b->span - 1 ? -1 : 1;
    if (a->rollup_count != b->rollup_count)
        return a->rollup_count > b->rollup_count ? -1 : 1;
    return order ? order : (a > b) - (a < b);
}

tsdb_status rule_scopes_find(const struct rules *rules, struct transaction *transaction,
                             const struct manifest *manifest, scope_list *scopes)
{
    const struct retention_rule *const of_database = rules_find(rules, RULE_OF_DATABASE);
    const struct rule_scope everything = {{all_ids, all_ids}, NULL};
    struct handing handing = {rules, transaction, manifest, {0}, scopes};
    const struct retention_rule **order = (const struct retention_rule **)array_new(rules->list.count, sizeof(void *));
    size_t count = 0;

    if (!order)
        return FAIL_NO_MEMORY();
    tsdb_status status = LIST_PUSH(&handing.left, everything);
    for (const struct retention_rule *rule = rules->list.items; status == TSDB_OK && rule < of_database; rule++) {
        if (rule->metric == RULE_OF_ROLLUPS)
            status = rollups_take(&handing, rule);
        else
            order[count++] = rule;
    }
    if (status == TSDB_OK && rules->has_had_rollups)
        status = rollups_take(&handing, NULL);
    qsort((void *)order, count, sizeof(void *), winner_first);
    for (size_t i = 0; status == TSDB_OK && i < count; i++) {
        if (i == 0 || order[i]->match || !rules_are_alike(order[i - 1], order[i]))
            status = selected_take(&handing, order[i]);
    }
    if (status == TSDB_OK)
        status = series_take(&handing.left, everything.kinds, of_database, scopes);
    rule_scopes_free(&handing.left);
    free((void *)order);
    return status;
}
