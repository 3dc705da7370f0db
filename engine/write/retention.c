/* Stores the rules of retention, and turns them into tombstones as time passes. */
#include "engine/write/retention.h"

#include "engine/core/arguments.h"
#include "engine/write/deletion.h"
#include "engine/write/retention_clock.h"

#define SECOND NANOSECONDS_PER_SECOND
/* Each enforcement rewrites the chunks that straddle the cutoff, so there are only this many in a span. Points may
 * outlive their span by that part of it. */
#define ENFORCEMENTS_PER_SPAN 32

/* The rules, with their clocks moved on to the present. */
struct retention {
    rule_list rules;
    clock_list clocks;
    struct clock_reading now;
    bool leapt; /* since the clocks were stored */
};

static void retention_free(struct retention *retention)
{
    free(retention->rules.items);
    free(retention->clocks.items);
}

static struct retention_clock *clock_of(const clock_list *clocks, int64_t span)
{
    for (size_t i = 0; i < clocks->count; i++) {
        if (clocks->items[i].span == span)
            return &clocks->items[i];
    }
    return NULL;
}

static int64_t rule_cutoff(const struct retention *retention, const struct retention_rule *rule)
{
    if (!rule || rule->span == TSDB_RETAIN_FOREVER)
        return INT64_MIN;
    const struct retention_clock *clock = clock_of(&retention->clocks, rule->span);
    return MAX(retention->now.time - (clock ? clock_lag(clock) : 0), 0) - rule->span;
}

/* A rule is due once its cutoff has moved far enough either way. If a move back were not stored, the rule would not be
 * due again until the clock had caught up. */
static bool rule_is_due(const struct retention *retention, const struct retention_rule *rule)
{
    int64_t cutoff = rule_cutoff(retention, rule);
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

int64_t retention_span(const rule_list *rules, uint32_t metric)
{
    const struct retention_rule *rule = rule_find(rules, metric);

    rule = rule ? rule : rule_find(rules, RULE_OF_DATABASE);
    return rule ? rule->span : TSDB_RETAIN_FOREVER;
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

/* A span that has no stored clock was last seen when its rule was enforced. */
static tsdb_status retention_load(struct transaction *transaction, struct retention *retention)
{
    clock_list stored = {0};
    tsdb_status status = retention_read(transaction, &retention->rules);

    if (status != TSDB_OK || retention->rules.count == 0)
        return status;
    retention->now = clock_read();
    status = clocks_read(transaction, &stored);
    for (size_t i = 0; status == TSDB_OK && i < retention->rules.count; i++) {
        const struct retention_rule *rule = &retention->rules.items[i];
        if (rule->span == TSDB_RETAIN_FOREVER || clock_of(&retention->clocks, rule->span))
            continue;
        const struct retention_clock *known = clock_of(&stored, rule->span);
        int64_t seen = MIN(MAX(rule->enforced, -rule->span), INT64_MAX - rule->span) + rule->span;
        struct retention_clock clock =
            known ? *known : (struct retention_clock){rule->span, .seen = {seen, retention->now.uptime}};
        retention->leapt |= clock_advance(&clock, retention->now);
        status = LIST_PUSH(&retention->clocks, clock);
    }
    free(stored.items);
    return status;
}

static tsdb_status retention_fetch(struct core *core, struct retention *retention)
{
    struct transaction transaction;
    tsdb_status status = from_store(store_begin(core->store, ACCESS_READ, &transaction));

    if (status == TSDB_OK)
        status = retention_load(&transaction, retention);
    store_abort(&transaction);
    return status;
}

tsdb_status retention_is_due(struct transaction *transaction, bool *due)
{
    struct retention retention = {0};
    tsdb_status status = retention_load(transaction, &retention);

    *due = retention.leapt;
    for (size_t i = 0; status == TSDB_OK && i < retention.rules.count; i++)
        *due |= rule_is_due(&retention, &retention.rules.items[i]);
    retention_free(&retention);
    return status;
}

/* Writes one tombstone for all the metrics whose rule has this span. For the database's rule, it covers the metrics
 * that have no rule. */
static tsdb_status rule_enforce(struct retention *retention, size_t place, struct transaction *transaction,
                                struct manifest *manifest)
{
    const rule_list *rules = &retention->rules;
    const struct retention_rule own = rules->items[place];
    const int64_t cutoff = rule_cutoff(retention, &own);
    bool others = own.metric == RULE_OF_DATABASE;
    uint32_t *metrics = array_new(rules->count, sizeof *metrics), count = 0;

    if (!metrics)
        return FAIL_NO_MEMORY();
    for (struct retention_rule *rule = rules->items; rule < rules->items + rules->count; rule++) {
        if (rule->metric != RULE_OF_DATABASE && (others || rule->span == own.span))
            metrics[count++] = (uint32_t)rule->metric;
        if ((rule->metric == RULE_OF_DATABASE) == others && rule->span == own.span)
            rule->enforced = cutoff;
    }
    const struct tombstone tombstone = {{{.negated = true}, {metrics, count, others}}, INT64_MIN, cutoff - 1, {0}};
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

/* Whoever sets a rule vouches for the system's clock. */
static tsdb_status clock_trust(struct retention *retention, int64_t span)
{
    struct retention_clock *clock = clock_of(&retention->clocks, span);

    retention->now = retention->now.time ? retention->now : clock_read();
    const struct retention_clock trusted = {span, .seen = retention->now};
    if (clock)
        *clock = trusted;
    return clock || span < SECOND ? TSDB_OK : LIST_PUSH(&retention->clocks, trusted);
}

struct update {
    const struct retention_rule *changed; /* or NULL */
    int64_t *lag;                         /* receives the greatest of any clock */
};

/* Takes in a changed rule, if there is one, and enforces those that are due. */
static tsdb_status rules_update(const void *context, struct transaction *transaction, struct manifest *manifest)
{
    const struct update *update = context;
    struct retention retention = {0};
    const rule_list *rules = &retention.rules;
    tsdb_status status = retention_load(transaction, &retention);

    if (status == TSDB_OK && update->changed)
        status = rule_set(&retention.rules, *update->changed);
    if (status == TSDB_OK && update->changed)
        status = clock_trust(&retention, update->changed->span);
    for (size_t i = 0; status == TSDB_OK && i < rules->count; i++) {
        const struct retention_clock *clock = clock_of(&retention.clocks, rules->items[i].span);
        *update->lag = MAX(*update->lag, clock ? clock_lag(clock) : 0);
        if (rule_is_due(&retention, &rules->items[i]))
            status = rule_enforce(&retention, i, transaction, manifest);
    }
    if (status == TSDB_OK && rules->items)
        status =
            from_store(store_put(transaction, TABLE_META, META_RETENTION,
                                 (struct bytes){(const uint8_t *)rules->items, rules->count * sizeof *rules->items}));
    if (status == TSDB_OK && rules->items)
        status = clocks_write(transaction, &retention.clocks);
    retention_free(&retention);
    return status;
}

static tsdb_status retention_update(struct core *core, const struct retention_rule *changed)
{
    enum { SECONDS_PER_DAY = 86400 };
    int64_t lag = 0;
    tsdb_status status = deletion_commit(core, rules_update, &(struct update){changed, &lag});

    if (status == TSDB_OK && lag > 0) {
        failure_record("it is %.4g days ahead of the time that is known to have passed; if it is right, set the rule "
                       "again (tsdb-cli retain), or wait until one more span has passed",
                       (double)lag / (double)SECOND / SECONDS_PER_DAY);
        core_warn(core, "retention does not follow a leap of the clock");
    }
    return status;
}

tsdb_status retention_enforce(struct core *core)
{
    return retention_update(core, NULL);
}

tsdb_status retention_filter(struct core *core, struct columns *rows)
{
    struct retention retention = {0};
    const rule_list *rules = &retention.rules;
    tsdb_status status = rows->count ? retention_fetch(core, &retention) : TSDB_OK;
    int64_t latest_cutoff = INT64_MIN;
    size_t kept = 0, count = rows->count;

    for (size_t i = 0; status == TSDB_OK && i < rules->count; i++)
        latest_cutoff = MAX(latest_cutoff, rule_cutoff(&retention, &rules->items[i]));
    for (size_t row = 0; latest_cutoff != INT64_MIN && row < count; row++) {
        if (rows->times[row] < latest_cutoff) {
            const struct retention_rule *rule = rule_find(rules, series_metric(rows->series[row]));
            if (rows->times[row] < rule_cutoff(&retention, rule ? rule : rule_find(rules, RULE_OF_DATABASE)))
                continue;
        }
        columns_move_row(rows, row, kept++);
    }
    retention_free(&retention);
    if (latest_cutoff != INT64_MIN && kept < count) {
        rows->count = kept;
        CORE_COUNT(core, expired_points, count - kept);
        failure_record("%zu of a batch's %zu records are older than the retention", count - kept, count);
        core_warn(core, "not stored");
    }
    return status;
}

tsdb_status retention_set(struct core *core, uint64_t metric, int64_t span)
{
    return retention_update(core, &(struct retention_rule){metric, span, INT64_MIN});
}

tsdb_status retention_get(struct core *core, uint64_t metric, int64_t *span)
{
    struct retention retention = {0};
    tsdb_status status = retention_fetch(core, &retention);
    const struct retention_rule *rule = rule_find(&retention.rules, metric);

    *span = rule ? rule->span : metric == RULE_OF_DATABASE ? TSDB_RETAIN_FOREVER : TSDB_RETAIN_DEFAULT;
    retention_free(&retention);
    return status;
}
