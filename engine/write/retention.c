/* Turns the rules of retention into tombstones as time passes. */
#include "engine/write/retention.h"

#include "engine/core/arguments.h"
#include "engine/util/civil.h"
#include "engine/write/deletion.h"

#define SECOND NANOSECONDS_PER_SECOND
/* Each enforcement rewrites the chunks that straddle the cutoff, so there are only this many in a span. Points may
 * outlive their span by that part of it. */
#define ENFORCEMENTS_PER_SPAN 32

void retention_free(struct retention *retention)
{
    rules_free(&retention->rules);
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

/* The cap spares rollups, and the series that a rule of their own keeps for ever. */
static bool rule_yields_to_cap(const struct retention_rule *rule)
{
    return rule->metric == RULE_OF_DATABASE || (rule->metric != RULE_OF_ROLLUPS && rule->span != TSDB_RETAIN_FOREVER);
}

int64_t retention_cutoff(const struct retention *retention, const struct retention_rule *rule, int64_t floor)
{
    const struct retention_clock *clock = clock_of(&retention->clocks, rule->span);
    const int64_t every = MAX(rule->rollup_count > 0 ? rule->rollups[rule->rollup_count - 1].every : 0, 1);
    int64_t cutoff = rule_yields_to_cap(rule) ? floor : INT64_MIN;

    if (rule->span != TSDB_RETAIN_FOREVER)
        cutoff = MAX(cutoff, MAX(retention->now.time - (clock ? clock_lag(clock) : 0), 0) - rule->span);
    return cutoff < INT64_MIN + every ? INT64_MIN : cutoff - floor_remainder(cutoff, every);
}

/* A rule is due once its cutoff has moved far enough either way. If a move back were not stored, the rule would not be
 * due again until the clock had caught up. */
static bool rule_has_moved(const struct retention *retention, const struct retention_rule *rule)
{
    int64_t cutoff = retention_cutoff(retention, rule, INT64_MIN);
    uint64_t moved = time_offset(MIN(rule->enforced, cutoff), MAX(rule->enforced, cutoff));

    return rule->span != TSDB_RETAIN_FOREVER && moved >= (uint64_t)rule->span / ENFORCEMENTS_PER_SPAN;
}

bool retention_rule_is_due(const struct retention *retention, const struct retention_rule *rule, int64_t floor)
{
    const struct rules *rules = &retention->rules;
    bool is_due = rule && retention_cutoff(retention, rule, floor) > retention_cutoff(retention, rule, INT64_MIN);

    for (size_t i = 0; rule && !is_due && i < rules->list.count; i++)
        is_due = rules_are_alike(&rules->list.items[i], rule) && rule_has_moved(retention, &rules->list.items[i]);
    return is_due;
}

void retention_note_enforced(const struct retention *retention, bool with_rollups, struct rules *rules)
{
    const struct retention_rule *const seen = retention->rules.list.items;

    for (size_t i = 0; i < rules->list.count; i++) {
        if ((seen[i].rollup_count > 0) != with_rollups || !rule_has_moved(retention, &seen[i]))
            continue;
        for (size_t alike = 0; alike < rules->list.count; alike++) {
            if (rules_are_alike(&seen[i], &seen[alike]))
                rules->list.items[alike].enforced = retention_cutoff(retention, &seen[i], INT64_MIN);
        }
    }
}

/* A span that has no stored clock was last seen when its rule was enforced. */
tsdb_status retention_load(struct transaction *transaction, struct retention *retention)
{
    clock_list stored = {0};
    tsdb_status status = rules_read(transaction, &retention->rules);

    if (status != TSDB_OK || !retention->rules.record)
        return status;
    retention->now = clock_read();
    status = clocks_read(transaction, &stored);
    for (size_t i = 0; status == TSDB_OK && i < retention->rules.list.count; i++) {
        const struct retention_rule *rule = &retention->rules.list.items[i];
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

tsdb_status retention_fetch(struct core *core, struct retention *retention)
{
    struct transaction transaction;
    tsdb_status status = from_store(store_begin(core->store, ACCESS_READ, &transaction));

    if (status == TSDB_OK)
        status = retention_load(&transaction, retention);
    store_abort(&transaction);
    return status;
}

tsdb_status retention_look(struct transaction *transaction, struct retention_outlook *outlook)
{
    struct retention retention = {0};
    tsdb_status status = retention_load(transaction, &retention);

    *outlook = (struct retention_outlook){retention.leapt, false, rules_find(&retention.rules, RULE_OF_ROLLUPS) != NULL,
                                          retention.rules.cap, retention.rules.revision};
    for (size_t i = 0; status == TSDB_OK && i < retention.rules.list.count; i++) {
        const struct retention_rule *rule = &retention.rules.list.items[i];
        *(rule->rollup_count > 0 ? &outlook->rollups_due : &outlook->deletes_due) |= rule_has_moved(&retention, rule);
    }
    retention_free(&retention);
    return status;
}

/* Whoever sets a rule vouches for the system's clock. */
static tsdb_status clock_trust(struct retention *retention, int64_t span, bool if_new)
{
    struct retention_clock *clock = clock_of(&retention->clocks, span);

    retention->now = retention->now.time ? retention->now : clock_read();
    const struct retention_clock trusted = {span, .seen = retention->now};
    if (clock && !if_new)
        *clock = trusted;
    return clock || span < SECOND ? TSDB_OK : LIST_PUSH(&retention->clocks, trusted);
}

tsdb_status retention_change(struct retention *retention, const struct retention_rule *rule)
{
    tsdb_status status = rules_set(&retention->rules, *rule);

    /* The rules of rollups may have new spans too. */
    for (size_t i = 0; status == TSDB_OK && i < retention->rules.list.count; i++) {
        const int64_t span = retention->rules.list.items[i].span;
        status = clock_trust(retention, span, span != rule->span);
    }
    return status;
}

struct update {
    const struct retention_rule *changed; /* or NULL */
    const uint64_t *cap;                  /* likewise */
    uint64_t revision;                    /* for which the next two hold */
    int64_t from, floor;
    int64_t *lag; /* receives the greatest of any clock */
};

/* Writes a tombstone for each scope that is due, and has no rollups to make first. */
static tsdb_status scopes_enforce(const struct update *update, const struct retention *retention,
                                  struct transaction *transaction, struct manifest *manifest)
{
    const int64_t floor = update->revision == retention->rules.revision ? update->floor : INT64_MIN;
    scope_list scopes = {0};
    tsdb_status status = rule_scopes_find(&retention->rules, transaction, manifest, &scopes);

    for (const struct rule_scope *scope = scopes.items; status == TSDB_OK && scope < scopes.items + scopes.count;
         scope++) {
        if (!retention_rule_is_due(retention, scope->rule, floor) || scope->rule->rollup_count > 0)
            continue;
        const int64_t from = retention_rule_is_due(retention, scope->rule, INT64_MIN) ? INT64_MIN : update->from,
                      cutoff = retention_cutoff(retention, scope->rule, floor);
        const struct tombstone tombstone = {{scope->kinds[TSDB_TAG], scope->kinds[TSDB_METRIC]}, from, cutoff - 1, {0}};
        status = from < cutoff ? tombstone_store(transaction, manifest, &tombstone) : TSDB_OK;
    }
    rule_scopes_free(&scopes);
    return status;
}

/* Takes in what has changed, and enforces the rules that are due. */
static tsdb_status rules_update(const void *context, struct transaction *transaction, struct manifest *manifest)
{
    const struct update *update = context;
    struct retention retention = {0};
    tsdb_status status = retention_load(transaction, &retention);

    if (status == TSDB_OK && update->changed)
        status = retention_change(&retention, update->changed);
    if (update->cap) {
        retention.rules.cap = *update->cap;
        retention.rules.revision++;
    }
    for (size_t i = 0; i < retention.clocks.count; i++)
        *update->lag = MAX(*update->lag, clock_lag(&retention.clocks.items[i]));
    if (status == TSDB_OK && (retention.rules.record || retention.rules.revision > 0)) {
        status = scopes_enforce(update, &retention, transaction, manifest);
        retention_note_enforced(&retention, false, &retention.rules);
        if (status == TSDB_OK)
            status = rules_write(transaction, &retention.rules);
        if (status == TSDB_OK)
            status = clocks_write(transaction, &retention.clocks);
    }
    retention_free(&retention);
    return status;
}

static tsdb_status retention_update(struct core *core, struct update update)
{
    int64_t lag = 0;

    update.lag = &lag;
    tsdb_status status = deletion_commit(core, rules_update, &update);
    if (status == TSDB_OK && lag > 0) {
        failure_record("it is %.4g days ahead of the time that is known to have passed; if it is right, set the rule "
                       "again (tsdb-cli retain), or wait until one more span has passed",
                       (double)lag / (double)SECOND / DAY_SECONDS);
        core_warn(core, "retention does not follow a leap of the clock");
    }
    return status;
}

tsdb_status retention_set(struct core *core, const struct retention_rule *rule)
{
    return retention_update(core, (struct update){.changed = rule, .floor = INT64_MIN});
}

tsdb_status retention_set_cap(struct core *core, uint64_t bytes)
{
    return retention_update(core, (struct update){.cap = &bytes, .floor = INT64_MIN});
}

tsdb_status retention_enforce(struct core *core)
{
    return retention_update(core, (struct update){.floor = INT64_MIN});
}

tsdb_status retention_press(struct core *core, uint64_t revision, int64_t from, int64_t floor)
{
    return retention_update(core, (struct update){.revision = revision, .from = from, .floor = floor});
}

tsdb_status retention_filter(struct core *core, struct columns *rows)
{
    struct retention retention = {0};
    const struct rules *rules = &retention.rules;
    tsdb_status status = rows->count ? retention_fetch(core, &retention) : TSDB_OK;
    int64_t latest_cutoff = INT64_MIN;
    size_t kept = 0, count = rows->count;

    for (size_t i = 0; status == TSDB_OK && i < rules->list.count && rules_are_plain(rules); i++)
        latest_cutoff = MAX(latest_cutoff, retention_cutoff(&retention, &rules->list.items[i], INT64_MIN));
    for (size_t row = 0; latest_cutoff != INT64_MIN && row < count; row++) {
        if (rows->times[row] < latest_cutoff) {
            const struct retention_rule *rule = rules_find(rules, series_metric(rows->series[row]));
            if (rows->times[row] <
                retention_cutoff(&retention, rule ? rule : rules_find(rules, RULE_OF_DATABASE), INT64_MIN))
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
