/* Resolves the matchers of rules of retention, for the engine. */
#include "engine/write/retention_queries.h"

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
