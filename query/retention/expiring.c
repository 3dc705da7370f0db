/* Counts what setting a rule would remove. */
#include "engine/api/rule_arguments.h"
#include "engine/core/arguments.h"
#include "engine/write/retention.h"
#include "engine/write/retention_queries.h"
#include "query/retention/scoped.h"

/* Counts the expired points of a scope that are among the series which the changed rule selects. */
static tsdb_status scope_count(tsdb_db *db, const struct retention *retention, const struct rule_scope *scope,
                               const struct id_choice selected[KINDS], uint64_t *points)
{
    const int64_t cutoff = retention_cutoff(retention, scope->rule, INT64_MIN);
    struct id_choice both[KINDS] = {{0}};
    tsdb_status status = TSDB_OK;

    for (int kind = 0; status == TSDB_OK && kind < KINDS; kind++)
        status = id_choice_meet(scope->kinds[kind], selected[kind], false, &both[kind]);
    if (status == TSDB_OK && cutoff > INT64_MIN) {
        const struct tombstone expired = points_of(both, INT64_MIN, cutoff);
        status = scoped_count(db, NULL, &expired, points);
    }
    free((void *)both[TSDB_TAG].ids);
    free((void *)both[TSDB_METRIC].ids);
    return status;
}

static tsdb_status changed_count(tsdb_db *db, const struct retention_rule *rule, uint64_t *points)
{
    const uint32_t metric = (uint32_t)rule->metric;
    struct id_choice selected[KINDS] = {{.negated = true}, {.negated = true}};
    struct retention retention = {0};
    scope_list scopes = {0};
    struct snapshot names;
    tsdb_status status = snapshot_open(&db->snapshots, &names);

    if (status == TSDB_OK)
        status = retention_load(&names.transaction, &retention);
    if (status == TSDB_OK)
        status = retention_change(&retention, rule);
    if (status == TSDB_OK)
        status = rule_scopes_find(&retention.rules, &names.transaction, &names.manifest, &scopes);
    if (status == TSDB_OK && rule->match)
        status = rule_matchers_select(rule->match, &names.transaction, &names.manifest, selected);
    snapshot_close(&names);

    const struct id_choice own[KINDS] = {selected[TSDB_TAG], rule->metric < PROVISIONAL_ID
                                                                 ? (struct id_choice){&metric, 1, false}
                                                                 : selected[TSDB_METRIC]};
    for (size_t i = 0; status == TSDB_OK && i < scopes.count; i++) {
        const struct retention_rule *winner = scopes.items[i].rule;
        /* A rule may shorten the keeping of all rollups with its length of bucket. */
        if (winner && winner->metric == RULE_OF_ROLLUPS)
            status = scope_count(db, &retention, &scopes.items[i], scopes.items[i].kinds, points);
        else if (winner && (rule->metric != RULE_OF_DATABASE || winner->metric == RULE_OF_DATABASE))
            status = scope_count(db, &retention, &scopes.items[i], own, points);
    }
    free((void *)selected[TSDB_TAG].ids);
    free((void *)selected[TSDB_METRIC].ids);
    rule_scopes_free(&scopes);
    retention_free(&retention);
    return status;
}

tsdb_status tsdb_count_expiring(tsdb_db *db, const tsdb_rule *rule, uint64_t *points)
{
    REQUIRE(db && rule && points);
    struct retention_rule wanted;
    const char *metric = NULL;
    uint32_t id = NO_ID;
    tsdb_status status = rule_argument_read(rule, &wanted, &metric);

    *points = 0;
    if (status != TSDB_OK || !metric)
        return status == TSDB_OK ? changed_count(db, &wanted, points) : status;
    status = catalog_lookup(&db->catalog, TSDB_METRIC, metric, ID_FOR_LIBRARY, &id);
    wanted.metric = id;
    return status == TSDB_OK && id != NO_ID ? changed_count(db, &wanted, points) : status;
}
