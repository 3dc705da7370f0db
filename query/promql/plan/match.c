/* Matches the rows of two vectors by their signatures, which are the labels that `on` or `ignoring` leaves.
 *
 * Rows that share a signature may never have values at the same step, as when one pod replaces another. So the plan
 * pairs every row that could match, and has the device check each step for what Prometheus forbids. */
#include "query/promql/ops/values.h"
#include "query/promql/plan/planner.h"

struct match {
    struct planner *planner;
    const struct expression *binary;
    struct node *node;
    struct name_list names;
    struct groups *signatures; /* of each input */
    uint32_t *partners[2];     /* for each signature of an input, the same one of the other input, or NO_ROW */
};

static uint32_t *partners_find(struct planner *planner, const struct groups *own, const struct groups *other)
{
    uint32_t *partners = planner_allocate(planner, own->count, sizeof *partners);
    uint32_t *by_set = partners ? calloc(planner->labels.sets.count, sizeof *by_set) : NULL;

    if (partners)
        planner_note(planner, FAIL_UNLESS_ALLOCATED(by_set));
    for (uint32_t group = 0; by_set && group < other->count; group++)
        by_set[other->sets[group]] = group + 1;
    for (uint32_t group = 0; by_set && group < own->count; group++)
        partners[group] = by_set[own->sets[group]] - 1;
    free(by_set);
    return partners;
}

static uint32_t partner_of_row(const struct match *match, unsigned side, uint32_t row)
{
    return match->partners[side][match->signatures[side].of_row[row]];
}

static void pairing_add(struct node *node, struct pairing pairing)
{
    node->pairings[node->pairing_count++] = pairing;
}

/* Keeps each row of one input where the other has, or has not, a value under the same signature. */
static void presence_pair(struct match *match, enum function function, unsigned side)
{
    const uint32_t count = match->node->inputs[side]->labels.count;
    uint32_t *partners = planner_allocate(match->planner, count, sizeof *partners);

    for (uint32_t row = 0; partners && row < count; row++)
        partners[row] = partner_of_row(match, side, row);
    pairing_add(match->node,
                (struct pairing){
                    function, count, {{.input = side}, {!side, &match->signatures[!side], FUNCTION_GROUP, partners}}});
}

static struct node *plan_union(struct match *match)
{
    struct node *node = match->node;
    struct row_labels *left = &node->inputs[0]->labels, *right = &node->inputs[1]->labels;

    pairing_add(node, (struct pairing){FUNCTION_COPY, left->count, {{.input = 0}, {.input = 0}}});
    presence_pair(match, FUNCTION_UNLESS, 1);
    labels_read(match->planner, left);
    labels_read(match->planner, right);
    uint32_t *sets = planner_allocate(match->planner, (size_t)left->count + right->count, sizeof *sets);
    if (!sets)
        return NULL;
    memcpy(sets, left->sets, left->count * sizeof *sets);
    memcpy(sets + left->count, right->sets, right->count * sizeof *sets);
    node->labels = (struct row_labels){.count = left->count + right->count, .sets = sets};
    return node_relabel(match->planner, node->place, node, sets);
}

/* The side of one may not have two values under a signature while the other side has any value. Without a group
 * modifier, neither may the side of many under a signature that matches. */
static void checks_add(struct match *match, unsigned many)
{
    const struct groups *ones = &match->signatures[!many], *manies = &match->signatures[many];

    if (ones->largest > 1 && manies->count > 0) {
        struct groups *all = planner_allocate(match->planner, 0, sizeof *all);
        const uint32_t *zeros = planner_allocate(match->planner, ones->count, sizeof *zeros);
        if (!all || !zeros)
            return;
        *all = groups_by_names(match->planner, &match->node->inputs[many]->labels, &(struct name_list){0});
        pairing_add(match->node,
                    (struct pairing){FUNCTION_FORBID_TWO,
                                     ones->count,
                                     {{!many, ones, FUNCTION_COUNT, NULL}, {many, all, FUNCTION_GROUP, zeros}}});
    }
    if (manies->largest > 1 && match->binary->matching == MATCH_ONE_TO_ONE)
        pairing_add(match->node, (struct pairing){FUNCTION_FORBID_TWO,
                                                  manies->count,
                                                  {{many, manies, FUNCTION_COUNT, NULL},
                                                   {!many, ones, FUNCTION_GROUP, match->partners[many]}}});
}

/* The rows of the side of one that give the same result are folded into one variant. */
struct variants {
    struct groups *groups;      /* by signature and included labels */
    struct groups by_signature; /* of those groups, and numbered as the signatures are */
    struct name_list included;
    uint32_t *values; /* room for those of the included labels */
};

/* Leaves a set in the draft, and the values of another's included labels in the variants. */
static void included_fetch(struct label_sets *labels, const struct variants *variants, uint32_t set, uint32_t other)
{
    draft_load(labels, variants->included.count > 0 ? other : EMPTY_SET);
    for (size_t i = 0; i < variants->included.count; i++)
        variants->values[i] = draft_get(labels, variants->included.names[i]);
    draft_load(labels, set);
}

static void included_set(struct label_sets *labels, const struct variants *variants)
{
    for (size_t i = 0; i < variants->included.count; i++)
        draft_set(labels, variants->included.names[i], variants->values[i]);
}

static bool variants_find(struct match *match, unsigned one, struct variants *variants)
{
    struct planner *planner = match->planner;
    struct row_labels *labels = &match->node->inputs[one]->labels;
    const struct groups *signatures = &match->signatures[one];
    const uint32_t *own = match->binary->included.count > 0 ? labels_read(planner, labels) : NULL;
    uint32_t *sets = planner_allocate(planner, labels->count, sizeof *sets);

    variants->included = names_of(planner, &match->binary->included);
    variants->values = planner_allocate(planner, variants->included.count, sizeof *variants->values);
    struct groups *groups = variants->groups = planner_allocate(planner, 0, sizeof *groups);
    if (!groups || !sets || !variants->values)
        return false;
    for (uint32_t row = 0; row < labels->count && planner_goes_on(planner, row); row++) {
        included_fetch(&planner->labels, variants, signatures->sets[signatures->of_row[row]],
                       own ? own[row] : EMPTY_SET);
        included_set(&planner->labels, variants);
        sets[row] = draft_save(&planner->labels);
    }
    *groups = groups_by_sets(planner, sets, labels->count);
    for (uint32_t group = 0; group < groups->count; group++)
        sets[group] = signatures->sets[signatures->of_row[groups->members[groups->starts[group]]]];
    variants->by_signature = groups_by_sets(planner, sets, groups->count);
    return planner_ok(planner);
}

static uint32_t result_set(struct match *match, const struct variants *variants, uint32_t many, uint32_t variant)
{
    struct label_sets *labels = &match->planner->labels;

    included_fetch(labels, variants, many, variants->groups->sets[variant]);
    if (!function_compares(match->binary->function))
        draft_drop_metric(labels);
    if (match->binary->matching == MATCH_ONE_TO_ONE)
        draft_keep(labels, &match->names);
    included_set(labels, variants);
    if (match->binary->returns_bool)
        draft_drop_metric(labels);
    return draft_save(labels);
}

/* Included labels can make two rows of the side of many look alike. That is an error even where a comparison then
 * removes one of them, after which the labels of the result no longer show it. */
static void filtered_check_add(struct match *match, unsigned many, const uint32_t *many_rows, const uint32_t *sets,
                               size_t pairs)
{
    struct planner *planner = match->planner;
    const uint32_t rows = match->node->inputs[many]->labels.count;
    uint32_t *by_row = planner_allocate(planner, 2 * (size_t)rows, sizeof *by_row);
    struct groups *alike = &match->node->groups;

    if (!by_row)
        return;
    for (uint32_t row = 0; row < rows; row++)
        by_row[row] = NO_ROW;
    for (size_t pair = 0; pair < pairs; pair++)
        by_row[many_rows[pair]] = sets[pair];
    *alike = groups_by_sets(planner, by_row, rows);
    uint32_t *partners = by_row + rows;
    for (uint32_t group = 0; group < alike->count; group++)
        partners[group] = partner_of_row(match, many, alike->members[alike->starts[group]]);
    if (alike->largest > 1)
        pairing_add(match->node, (struct pairing){FUNCTION_FORBID_TWO,
                                                  alike->count,
                                                  {{many, alike, FUNCTION_COUNT, NULL},
                                                   {!many, &match->signatures[!many], FUNCTION_GROUP, partners}}});
}

static struct node *plan_pairs(struct match *match, unsigned many)
{
    struct planner *planner = match->planner;
    struct node *node = match->node;
    const uint32_t rows = node->inputs[many]->labels.count, *own = labels_read(planner, &node->inputs[many]->labels);
    struct variants variants;
    size_t count = 0;

    if (!own || !variants_find(match, !many, &variants))
        return NULL;
    const uint32_t *starts = variants.by_signature.starts;
    for (uint32_t row = 0; row < rows; row++) {
        uint32_t partner = partner_of_row(match, many, row);
        count += partner == NO_ROW ? 0 : starts[partner + 1] - starts[partner];
    }
    uint32_t *sets = planner_allocate(planner, 3 * count, sizeof *sets);
    if (!sets)
        return NULL;
    uint32_t *many_rows = sets + count, *one_rows = many_rows + count;
    for (uint32_t row = 0, pair = 0; row < rows; row++) {
        uint32_t partner = partner_of_row(match, many, row);
        if (partner == NO_ROW)
            continue;
        for (uint32_t i = starts[partner]; i < starts[partner + 1] && planner_goes_on(planner, pair); i++, pair++) {
            many_rows[pair] = row;
            one_rows[pair] = variants.by_signature.members[i];
            sets[pair] = result_set(match, &variants, own[row], one_rows[pair]);
        }
    }
    struct pairing pairing = {.function = match->binary->function, .count = (uint32_t)count};
    pairing.sides[many] = (struct paired_side){.input = many, .rows = many_rows};
    pairing.sides[!many] =
        (struct paired_side){!many, variants.groups->largest > 1 ? variants.groups : NULL, FUNCTION_MAX, one_rows};
    node->many = many;
    checks_add(match, many);
    if (variants.included.count > 0 && function_compares(pairing.function) && !node->returns_bool)
        filtered_check_add(match, many, many_rows, sets, count);
    pairing_add(node, pairing);
    node->labels = (struct row_labels){.count = (uint32_t)count, .sets = sets};
    return node_relabel(planner, node->place, node, sets);
}

static bool has_type_or_unit(struct planner *planner, struct row_labels *labels)
{
    const bool may_have = !labels->nameless && (!planner->db || metadata_is_stored(planner));
    const uint32_t *sets = may_have ? labels_read(planner, labels) : NULL;

    for (uint32_t row = 0; sets && row < labels->count; row++) {
        draft_load(&planner->labels, sets[row]);
        if (draft_get(&planner->labels, SYMBOL_TYPE) || draft_get(&planner->labels, SYMBOL_UNIT))
            return true;
    }
    return false;
}

/* A side that has dropped its type and unit still matches by them where the other side has kept its own, so that
 * `(x + 1) and x` is not empty. */
static struct groups signatures_find(struct match *match, struct row_labels *own, struct row_labels *other)
{
    struct row_labels named = {.count = own->count, .sets = own->named};
    const bool as_named = own->named && match->names.inverted && has_type_or_unit(match->planner, other);

    return groups_by_names(match->planner, as_named ? &named : own, &match->names);
}

struct node *plan_match(struct planner *planner, const struct expression *binary, struct node *left, struct node *right)
{
    struct match match = {.planner = planner,
                          .binary = binary,
                          .names = names_of(planner, &binary->labels),
                          .signatures = planner_allocate(planner, 2, sizeof(struct groups))};

    if (!match.signatures)
        return NULL;
    match.signatures[0] = signatures_find(&match, &left->labels, &right->labels);
    match.signatures[1] = signatures_find(&match, &right->labels, &left->labels);
    for (unsigned side = 0; side < 2; side++)
        match.partners[side] = partners_find(planner, &match.signatures[side], &match.signatures[!side]);
    match.node = node_new(planner, NODE_MATCH, binary->function, binary->place, left);
    if (!match.node)
        return NULL;
    match.node->inputs[1] = right;
    match.node->returns_bool = binary->returns_bool;
    if (binary->function == FUNCTION_OR)
        return plan_union(&match);
    if (binary->function != FUNCTION_AND && binary->function != FUNCTION_UNLESS)
        return plan_pairs(&match, binary->matching == MATCH_GROUP_RIGHT);
    presence_pair(&match, binary->function, 0);
    return planner_ok(planner) ? match.node : NULL;
}
