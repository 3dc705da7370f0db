/* Stores the rules of retention, and turns them into tombstones as time passes. */
#include "engine/retention.h"

#include "engine/arguments.h"
#include "engine/database.h"
#include "engine/deletion.h"

#define SECOND INT64_C(1000000000)
/* Each time rewrites the chunks that straddle the cutoff, so points may outlive their span by this part of it. */
#define ENFORCEMENTS_PER_SPAN 32

static int64_t clock_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_REALTIME, &now);
    return MAX((int64_t)now.tv_sec * SECOND + now.tv_nsec, 0);
}

static int64_t rule_cutoff(const struct retention_rule *rule, int64_t now)
{
    return rule && rule->span != TSDB_RETAIN_FOREVER ? now - rule->span : INT64_MIN;
}

/* A cutoff that has gone back, with the clock, is due too: it must be noted, or none would be until the clock caught
 * up. */
static bool rule_is_due(const struct retention_rule *rule, int64_t now)
{
    int64_t cutoff = rule_cutoff(rule, now);
    uint64_t moved = time_offset(MIN(rule->enforced, cutoff), MAX(rule->enforced, cutoff));

    return rule->span != TSDB_RETAIN_FOREVER && moved >= (uint64_t)rule->span / ENFORCEMENTS_PER_SPAN;
}

/* The place of a metric's rule, or where that belongs. */
static size_t rule_place(const rule_list *rules, uint64_t metric)
{
    size_t place = 0;

    for (size_t left = rules->count + 1; left > 1; left -= left / 2)
        place += rules->items[place + left / 2 - 1].metric < metric ? left / 2 : 0;
    return place;
}

static const struct retention_rule *rule_find(const rule_list *rules, uint64_t metric)
{
    size_t place = rule_place(rules, metric);
    return place < rules->count && rules->items[place].metric == metric ? &rules->items[place] : NULL;
}

tsdb_status retention_read(struct transaction *transaction, rule_list *rules)
{
    struct bytes record;
    store_status found = store_get(transaction, TABLE_META, META_RETENTION, &record);

    if (found != STORE_OK)
        return found == STORE_NOT_FOUND ? TSDB_OK : from_store(found);
    if (LIST_RESERVE(rules, record.size / sizeof *rules->items + 1) != CODEC_OK)
        return TSDB_NO_MEMORY;
    memcpy(rules->items, record.data, record.size);
    rules->count = record.size / sizeof *rules->items;

    bool sound = record.size % sizeof *rules->items == 0;
    for (const struct retention_rule *rule = rules->items; rule < rules->items + rules->count; rule++)
        sound &= (rule == rules->items || rule[-1].metric < rule->metric) &&
                 (rule->metric < PROVISIONAL_ID || rule->metric == RULE_OF_DATABASE) &&
                 (rule->span == TSDB_RETAIN_FOREVER || rule->span >= SECOND);
    return sound ? TSDB_OK : FAIL_DAMAGED("its %zu rules of retention are impossible", rules->count);
}

static tsdb_status rules_load(tsdb_db *db, rule_list *rules)
{
    struct transaction transaction;
    tsdb_status status = from_store(store_begin(db->store, ACCESS_READ, &transaction));

    if (status == TSDB_OK)
        status = retention_read(&transaction, rules);
    store_abort(&transaction);
    return status;
}

tsdb_status retention_is_due(struct transaction *transaction, bool *due)
{
    rule_list rules = {0};
    tsdb_status status = retention_read(transaction, &rules);

    *due = false;
    for (size_t i = 0; status == TSDB_OK && i < rules.count; i++)
        *due |= rule_is_due(&rules.items[i], clock_now());
    free(rules.items);
    return status;
}

/* One tombstone serves all the metrics that have this rule's span, or for the database's rule, that have no rule. */
static tsdb_status rule_enforce(rule_list *rules, size_t place, int64_t now, struct transaction *transaction,
                                struct manifest *manifest)
{
    const struct retention_rule own = rules->items[place];
    bool others = own.metric == RULE_OF_DATABASE;
    uint32_t *metrics = array_new(rules->count, sizeof *metrics), count = 0;

    if (!metrics)
        return FAIL_NO_MEMORY();
    for (struct retention_rule *rule = rules->items; rule < rules->items + rules->count; rule++) {
        if (rule->metric != RULE_OF_DATABASE && (others || rule->span == own.span))
            metrics[count++] = (uint32_t)rule->metric;
        if ((rule->metric == RULE_OF_DATABASE) == others && rule->span == own.span)
            rule->enforced = rule_cutoff(&own, now);
    }
    const struct tombstone tombstone = {
        {{.negated = true}, {metrics, count, others}}, INT64_MIN, rule_cutoff(&own, now) - 1};
    tsdb_status status = tombstone_store(transaction, manifest, &tombstone);
    free(metrics);
    return status;
}

/* A changed rule is due at once, as is the database's when a metric returns to it. */
static tsdb_status rule_set(rule_list *rules, struct retention_rule rule)
{
    size_t place = rule_place(rules, rule.metric), after = place + (rule_find(rules, rule.metric) != NULL);
    bool removed = rule.span == (rule.metric == RULE_OF_DATABASE ? TSDB_RETAIN_FOREVER : TSDB_RETAIN_DEFAULT);

    if (LIST_RESERVE(rules, 1) != CODEC_OK)
        return TSDB_NO_MEMORY;
    memmove(rules->items + place + !removed, rules->items + after, (rules->count - after) * sizeof rule);
    rules->count = place + !removed + (rules->count - after);
    if (!removed)
        rules->items[place] = rule;
    else if (rule_find(rules, RULE_OF_DATABASE))
        rules->items[rules->count - 1].enforced = INT64_MIN;
    return TSDB_OK;
}

/* Takes in a changed rule, if there is one, and enforces those that are due. */
static tsdb_status rules_update(const void *changed, struct transaction *transaction, struct manifest *manifest)
{
    rule_list rules = {0};
    int64_t now = clock_now();
    tsdb_status status = retention_read(transaction, &rules);

    if (status == TSDB_OK && changed)
        status = rule_set(&rules, *(const struct retention_rule *)changed);
    for (size_t i = 0; status == TSDB_OK && i < rules.count; i++) {
        if (rule_is_due(&rules.items[i], now))
            status = rule_enforce(&rules, i, now, transaction, manifest);
    }
    if (status == TSDB_OK && rules.items)
        status = from_store(store_put(transaction, TABLE_META, META_RETENTION,
                                      (struct bytes){(const uint8_t *)rules.items, rules.count * sizeof *rules.items}));
    free(rules.items);
    return status;
}

tsdb_status retention_enforce(tsdb_db *db)
{
    return deletion_commit(db, rules_update, NULL);
}

tsdb_status retention_filter(tsdb_db *db, struct columns *rows)
{
    rule_list rules = {0};
    tsdb_status status = rows->count ? rules_load(db, &rules) : TSDB_OK;
    int64_t now = clock_now(), latest_cutoff = INT64_MIN;
    size_t kept = 0, count = rows->count;

    for (size_t i = 0; status == TSDB_OK && i < rules.count; i++)
        latest_cutoff = MAX(latest_cutoff, rule_cutoff(&rules.items[i], now));
    for (size_t row = 0; latest_cutoff != INT64_MIN && row < count; row++) {
        if (rows->times[row] < latest_cutoff) {
            const struct retention_rule *rule = rule_find(&rules, series_metric(rows->series[row]));
            if (rows->times[row] < rule_cutoff(rule ? rule : rule_find(&rules, RULE_OF_DATABASE), now))
                continue;
        }
        rows->series[kept] = rows->series[row];
        rows->times[kept] = rows->times[row];
        rows->values[kept++] = rows->values[row];
    }
    free(rules.items);
    if (latest_cutoff != INT64_MIN && kept < count) {
        rows->count = kept;
        pthread_mutex_lock(&db->devices.lock);
        db->devices.counters.expired_points += count - kept;
        pthread_mutex_unlock(&db->devices.lock);
        failure_record("%zu of a batch's %zu records are older than the retention", count - kept, count);
        database_warn(db, "not stored");
    }
    return status;
}

tsdb_status tsdb_retain(tsdb_db *db, const char *metric, int64_t nanoseconds)
{
    REQUIRE(db);
    uint32_t id = 0;

    if (nanoseconds < SECOND && nanoseconds != TSDB_RETAIN_FOREVER && !(metric && nanoseconds == TSDB_RETAIN_DEFAULT))
        return FAIL(TSDB_INVALID,
                    "a retention is a second or more in nanoseconds, forever, or for a metric the default");
    tsdb_status status = metric ? tsdb_intern(db, TSDB_METRIC, &metric, 1, &id) : database_check(db, ACCESS_WRITE);
    const struct retention_rule rule = {metric ? id : RULE_OF_DATABASE, nanoseconds, INT64_MIN};
    if (status == TSDB_OK)
        status = deletion_commit(db, rules_update, &rule);
    if (status == TSDB_OK)
        upkeep_follow(db, 0);
    return status;
}

tsdb_status tsdb_get_retention(tsdb_db *db, const char *metric, int64_t *nanoseconds)
{
    REQUIRE(db && nanoseconds);
    rule_list rules = {0};
    uint32_t id = NO_ID;
    tsdb_status status = metric ? tsdb_lookup(db, TSDB_METRIC, metric, &id) : TSDB_OK;

    if (status == TSDB_OK || status == TSDB_NOT_FOUND)
        status = rules_load(db, &rules);
    const struct retention_rule *rule = rule_find(&rules, metric ? id : RULE_OF_DATABASE);
    *nanoseconds = rule ? rule->span : metric ? TSDB_RETAIN_DEFAULT : TSDB_RETAIN_FOREVER;
    free(rules.items);
    return status;
}
