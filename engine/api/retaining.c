/* The public calls that set and list the rules of retention. */
#include "engine/api/database.h"
#include "engine/api/rule_arguments.h"
#include "engine/core/arguments.h"
#include "engine/write/retention.h"

tsdb_status rule_argument_read(const tsdb_rule *given, struct retention_rule *rule, const char **metric)
{
    tsdb_rule wanted = {0};
    tsdb_status status = sized_read(&wanted, sizeof wanted, given, "tsdb_rule");

    *metric = wanted.metric;
    *rule = (struct retention_rule){wanted.metric  ? 0
                                    : wanted.match ? RULE_OF_MATCHERS
                                                   : RULE_OF_DATABASE,
                                    wanted.nanoseconds,
                                    .rollup_count = wanted.rollups ? MIN(wanted.rollup_count, TSDB_ROLLUPS_MAX + 1U)
                                                                   : ROLLUPS_AS_BEFORE,
                                    .match = wanted.match};
    if (status != TSDB_OK)
        return status;
    if (wanted.metric && wanted.match)
        return FAIL(TSDB_INVALID, "a rule has a metric or matchers, and not both; add __name__ to the matchers");
    if (wanted.match && strlen(wanted.match) > TSDB_NAME_MAX)
        return FAIL(TSDB_INVALID, "a rule's matchers may have up to %d bytes", TSDB_NAME_MAX);
    if (!wanted.rollups && wanted.rollup_count > 0)
        return FAIL(TSDB_INVALID, "the rule counts %zu rollups, but they are NULL", wanted.rollup_count);
    for (size_t i = 0; wanted.rollups && i < MIN(wanted.rollup_count, (size_t)TSDB_ROLLUPS_MAX); i++)
        rule->rollups[i] = wanted.rollups[i];
    return rule_check(rule);
}

tsdb_status tsdb_set_rule(tsdb_db *db, const tsdb_rule *rule)
{
    REQUIRE(db && rule);
    struct retention_rule wanted;
    const char *metric = NULL;
    uint32_t id = 0;
    int pin = -1;
    tsdb_status status = rule_argument_read(rule, &wanted, &metric);

    if (status == TSDB_OK)
        status = core_check(&db->core, ACCESS_WRITE);
    /* Upkeep must not remove the metric before it has its rule. */
    if (status == TSDB_OK && metric)
        status = from_store(store_pin_names(db->core.store, &pin));
    if (status == TSDB_OK && metric && (status = tsdb_intern(db, TSDB_METRIC, &metric, 1, &id)) == TSDB_OK)
        wanted.metric = id;
    if (status == TSDB_OK)
        status = retention_set(&db->core, &wanted);
    store_unlock(pin);
    if (status == TSDB_OK)
        upkeep_follow(&db->upkeep, 0);
    return status;
}

tsdb_status tsdb_retain(tsdb_db *db, const char *metric, int64_t nanoseconds)
{
    return tsdb_set_rule(db, &(tsdb_rule){sizeof(tsdb_rule), metric, .nanoseconds = nanoseconds});
}

/* Fetches the rules, and gives the id of a metric: NO_ID if it has none, and for NULL that of the database's rule. */
static tsdb_status rules_fetch(tsdb_db *db, const char *metric, struct retention *retention, uint64_t *id)
{
    uint32_t found = NO_ID;
    tsdb_status status = metric ? catalog_lookup(&db->catalog, TSDB_METRIC, metric, ID_FOR_LIBRARY, &found) : TSDB_OK;

    *id = metric ? found : RULE_OF_DATABASE;
    return status == TSDB_OK ? retention_fetch(&db->core, retention) : status;
}

tsdb_status tsdb_get_retention(tsdb_db *db, const char *metric, int64_t *nanoseconds)
{
    REQUIRE(db && nanoseconds);
    struct retention retention = {0};
    uint64_t id;
    tsdb_status status = rules_fetch(db, metric, &retention, &id);
    const struct retention_rule *rule = rules_find(&retention.rules, id);

    *nanoseconds = rule ? rule->span : TSDB_RETAIN_DEFAULT;
    retention_free(&retention);
    return status;
}

tsdb_status tsdb_get_age_limit(tsdb_db *db, const char *metric, int64_t *nanoseconds)
{
    REQUIRE(db && metric && nanoseconds);
    struct retention retention = {0};
    uint64_t id;
    tsdb_status status = rules_fetch(db, metric, &retention, &id);

    *nanoseconds = status == TSDB_OK && rules_are_plain(&retention.rules) ? rules_span(&retention.rules, (uint32_t)id)
                                                                          : TSDB_RETAIN_FOREVER;
    retention_free(&retention);
    return status;
}

tsdb_status tsdb_list_rules(tsdb_db *db, void (*visit)(void *context, const tsdb_rule *rule), void *context)
{
    REQUIRE(db && visit);
    struct retention retention = {0};
    tsdb_status status = retention_fetch(&db->core, &retention);

    for (size_t i = 0; status == TSDB_OK && i < retention.rules.list.count; i++) {
        const struct retention_rule *rule = &retention.rules.list.items[i];
        tsdb_rule shown = {sizeof shown, NULL, rule->match, rule->span, rule->rollups, rule->rollup_count};
        if (rule->metric < PROVISIONAL_ID)
            status = tsdb_name(db, TSDB_METRIC, (uint32_t)rule->metric, &shown.metric);
        if (status == TSDB_OK && rule->metric != RULE_OF_ROLLUPS)
            visit(context, &shown);
    }
    retention_free(&retention);
    return status;
}

tsdb_status tsdb_set_cap(tsdb_db *db, uint64_t bytes)
{
    REQUIRE(db);
    tsdb_status status = core_check(&db->core, ACCESS_WRITE);

    if (bytes != 0 && bytes < TSDB_CAP_LEAST)
        return FAIL(TSDB_INVALID, "a cap is at least %d bytes, or 0 for none", TSDB_CAP_LEAST);
    if (status == TSDB_OK)
        status = retention_set_cap(&db->core, bytes);
    if (status == TSDB_OK)
        upkeep_follow(&db->upkeep, 0);
    return status;
}

tsdb_status tsdb_get_cap(tsdb_db *db, uint64_t *bytes)
{
    REQUIRE(db && bytes);
    struct retention retention = {0};
    tsdb_status status = retention_fetch(&db->core, &retention);

    *bytes = retention.rules.cap;
    retention_free(&retention);
    return status;
}
