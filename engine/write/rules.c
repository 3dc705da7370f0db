/* Reads, changes and writes the record of rules, which docs/format.md specifies. */
#include "engine/write/rules.h"

#include <string.h>

#include "codec_gpu/runtime/inline.h"
#include "engine/write/retention_clock.h"
#include "engine/write/retention_queries.h"

#define SECOND NANOSECONDS_PER_SECOND
/* The record starts with this word, which no rule of format 1 starts with. */
static const uint64_t record_mark = UINT64_C(1) << 63;

#define HEADER_BYTES offsetof(struct rules, list)
#define RULE_BYTES offsetof(struct retention_rule, match)
#define FORMAT_1_RULE_BYTES offsetof(struct retention_rule, selected)
/* A bucket of up to a year keeps the times of its points apart, as seconds in a double, to a few nanoseconds. */
#define LONGEST_BUCKET (INT64_C(366) * 86400 * SECOND)

static bool span_is_possible(int64_t span)
{
    return span == TSDB_RETAIN_FOREVER || span >= SECOND;
}

tsdb_status rule_check(const struct retention_rule *rule)
{
    if (!span_is_possible(rule->span) && (rule->span != TSDB_RETAIN_DEFAULT || rule->metric == RULE_OF_DATABASE))
        return FAIL(TSDB_INVALID,
                    "a retention is a second or more in nanoseconds, forever, or for a metric the default");
    if (rule->rollup_count > TSDB_ROLLUPS_MAX && rule->rollup_count != ROLLUPS_AS_BEFORE)
        return FAIL(TSDB_INVALID, "a rule may have up to %d rollups", TSDB_ROLLUPS_MAX);
    for (size_t i = 0; rule->rollup_count != ROLLUPS_AS_BEFORE && i < rule->rollup_count; i++) {
        const int64_t every = rule->rollups[i].every, shorter = i > 0 ? rule->rollups[i - 1].every : 0;
        if (every < SECOND || every > LONGEST_BUCKET || every % SECOND != 0)
            return FAIL(TSDB_INVALID, "a rollup's buckets last a whole number of seconds, up to 366 days");
        if (i > 0 && (every <= shorter || every % shorter != 0))
            return FAIL(TSDB_INVALID, "each rollup's buckets must be a longer multiple of those of the one before");
        if (!span_is_possible(rule->rollups[i].nanoseconds))
            return FAIL(TSDB_INVALID, "a rollup is kept for a second or more in nanoseconds, or forever");
    }
    return TSDB_OK;
}

static bool rule_is_sound(const struct retention_rule *rule, const struct retention_rule *previous)
{
    const bool may_repeat = rule->metric == RULE_OF_ROLLUPS || rule->metric == RULE_OF_MATCHERS;

    return (!previous || previous->metric < rule->metric + may_repeat) &&
           (rule->metric < PROVISIONAL_ID || rule->metric >= RULE_OF_ROLLUPS) && span_is_possible(rule->span) &&
           rule->rollup_count <= TSDB_ROLLUPS_MAX && rule_check(rule) == TSDB_OK;
}

/* The copy has a terminator after its last byte. */
static tsdb_status record_parse(struct rules *rules, size_t size)
{
    size_t at = 0, rule_bytes = FORMAT_1_RULE_BYTES;

    if (size >= sizeof record_mark + HEADER_BYTES && memcmp(rules->record, &record_mark, sizeof record_mark) == 0) {
        memcpy(rules, rules->record + sizeof record_mark, HEADER_BYTES);
        at = sizeof record_mark + HEADER_BYTES;
        rule_bytes = RULE_BYTES;
    }
    while (at + rule_bytes <= size) {
        struct retention_rule rule = {0};
        memcpy(&rule, rules->record + at, rule_bytes);
        if (!rule_is_sound(&rule, rules->list.count > 0 ? &rules->list.items[rules->list.count - 1] : NULL))
            break;
        at += rule_bytes;
        if (rule.metric == RULE_OF_MATCHERS) {
            rule.match = rules->record + at;
            at += strlen(rule.match) + 1;
        }
        if (LIST_PUSH(&rules->list, rule) != CODEC_OK)
            return TSDB_NO_MEMORY;
    }
    return at == size ? TSDB_OK : FAIL_DAMAGED("its rules of retention are impossible from byte %zu", at);
}

tsdb_status rules_read(struct transaction *transaction, struct rules *rules)
{
    const struct retention_rule forever = {RULE_OF_DATABASE, TSDB_RETAIN_FOREVER, .enforced = INT64_MIN};
    struct bytes record;
    store_status found = store_get(transaction, TABLE_META, META_RETENTION, &record);
    tsdb_status status = found == STORE_NOT_FOUND ? TSDB_OK : from_store(found);

    *rules = (struct rules){0};
    if (found == STORE_OK && (status = FAIL_UNLESS_ALLOCATED(rules->record = calloc(record.size + 1, 1))) == TSDB_OK) {
        memcpy(rules->record, record.data, record.size);
        status = record_parse(rules, record.size);
    }
    return status == TSDB_OK && !rules_find(rules, RULE_OF_DATABASE) ? LIST_PUSH(&rules->list, forever) : status;
}

tsdb_status rules_write(struct transaction *transaction, const struct rules *rules)
{
    const struct retention_rule *const end = rules->list.items + rules->list.count;
    size_t size = sizeof record_mark + HEADER_BYTES;

    for (const struct retention_rule *rule = rules->list.items; rule < end; rule++)
        size += RULE_BYTES + (rule->match ? strlen(rule->match) + 1 : 0);
    uint8_t *record = malloc(size);
    if (!record)
        return FAIL_NO_MEMORY();
    uint8_t *at = mempcpy(mempcpy(record, &record_mark, sizeof record_mark), rules, HEADER_BYTES);
    for (const struct retention_rule *rule = rules->list.items; rule < end; rule++) {
        at = mempcpy(at, rule, RULE_BYTES);
        if (rule->match)
            at = mempcpy(at, rule->match, strlen(rule->match) + 1);
    }
    tsdb_status status = from_store(store_put(transaction, TABLE_META, META_RETENTION, (struct bytes){record, size}));
    free(record);
    return status;
}

void rules_free(struct rules *rules)
{
    free(rules->list.items);
    free(rules->record);
    *rules = (struct rules){0};
}

/* The place of the first rule with this metric, or where that belongs. */
static size_t rule_place(const struct rules *rules, uint64_t metric)
{
    size_t place = 0;

    for (size_t left = rules->list.count + 1; left > 1; left -= left / 2)
        place += rules->list.items[place + left / 2 - 1].metric < metric ? left / 2 : 0;
    return place;
}

const struct retention_rule *rules_find(const struct rules *rules, uint64_t metric)
{
    size_t place = rule_place(rules, metric);

    return place < rules->list.count && rules->list.items[place].metric == metric ? &rules->list.items[place] : NULL;
}

int64_t rules_span(const struct rules *rules, uint32_t metric)
{
    const struct retention_rule *rule = rules_find(rules, metric);

    return (rule ? rule : &rules->list.items[rules->list.count - 1])->span;
}

bool rules_are_plain(const struct rules *rules)
{
    return !rules->has_had_rollups && !rules_find(rules, RULE_OF_MATCHERS);
}

bool rules_are_alike(const struct retention_rule *a, const struct retention_rule *b)
{
    return a->span == b->span && memcmp(a->rollups, b->rollups, sizeof a->rollups) == 0;
}

/* Puts a rule, or with NULL none, in place of so many. */
static tsdb_status rules_splice(struct rules *rules, size_t place, size_t removed, const struct retention_rule *rule)
{
    if (LIST_RESERVE(&rules->list, 1) != CODEC_OK)
        return TSDB_NO_MEMORY;
    struct retention_rule *at = rules->list.items + place;
    memmove(at + (rule != NULL), at + removed, (rules->list.count - place - removed) * sizeof *at);
    rules->list.count = rules->list.count - removed + (rule != NULL);
    if (rule)
        *at = *rule;
    return TSDB_OK;
}

/* Has the rollups with one length of bucket kept for at least so long. */
static tsdb_status rollups_keep(struct rules *rules, tsdb_rollup rollup)
{
    struct retention_rule *rule = &rules->list.items[rule_place(rules, RULE_OF_ROLLUPS)];

    while (rule->metric == RULE_OF_ROLLUPS && rule->selected != rollup.every)
        rule++;
    rules->has_had_rollups = true;
    if (rule->metric != RULE_OF_ROLLUPS)
        return rules_splice(
            rules, (size_t)(rule - rules->list.items), 0,
            &(struct retention_rule){RULE_OF_ROLLUPS, rollup.nanoseconds, INT64_MIN, .selected = rollup.every});
    if (rule->span != TSDB_RETAIN_FOREVER &&
        (rollup.nanoseconds == TSDB_RETAIN_FOREVER || rollup.nanoseconds > rule->span))
        rule->span = rollup.nanoseconds;
    return TSDB_OK;
}

/* Makes the rules of rollups anew. They are put in before the other rules that have no metric, which so move on. */
static tsdb_status rollup_rules_renew(struct rules *rules)
{
    const size_t first = rule_place(rules, RULE_OF_ROLLUPS), end = rule_place(rules, RULE_OF_MATCHERS);
    tsdb_status status = rules_splice(rules, first, end - first, NULL);

    for (size_t i = 0, count = rules->list.count; status == TSDB_OK && i < count; i++) {
        const struct retention_rule rule = rules->list.items[i < first ? i : i + rules->list.count - count];
        for (size_t rollup = 0; status == TSDB_OK && rollup < rule.rollup_count; rollup++)
            status = rollups_keep(rules, rule.rollups[rollup]);
    }
    return status;
}

/* Gives the place of the rule with the same matchers, in any order and spelling, or else the place after them all. */
static tsdb_status matchers_place(const struct rules *rules, const char *match, size_t *place)
{
    uint64_t wanted = 0, own = 0;
    tsdb_status status = rule_matchers_hash(match, &wanted);

    while (status == TSDB_OK && rules->list.items[*place].match &&
           (status = rule_matchers_hash(rules->list.items[*place].match, &own)) == TSDB_OK && own != wanted)
        ++*place;
    return status;
}

tsdb_status rules_set(struct rules *rules, struct retention_rule rule)
{
    const size_t first = rule_place(rules, rule.metric);
    const bool removes = rule.span == TSDB_RETAIN_DEFAULT;
    size_t place = first;
    tsdb_status status = rule.match ? matchers_place(rules, rule.match, &place) : TSDB_OK;

    if (status != TSDB_OK)
        return status;
    const struct retention_rule *old = &rules->list.items[place];
    const bool replaces = old->metric == rule.metric;
    if (!replaces && !removes && place - first >= TSDB_MATCH_RULES_MAX)
        return FAIL(TSDB_INVALID, "a database may have up to %d rules with matchers", TSDB_MATCH_RULES_MAX);
    if (rule.rollup_count == ROLLUPS_AS_BEFORE) {
        rule.rollup_count = replaces ? old->rollup_count : 0;
        memcpy(rule.rollups, old->rollups, rule.rollup_count * sizeof *rule.rollups);
    }
    rule.enforced = INT64_MIN;
    rules->revision++;
    /* The series of a rule that goes may fall to any other. */
    for (size_t i = 0; removes && i < rules->list.count; i++)
        rules->list.items[i].enforced = INT64_MIN;
    status = rules_splice(rules, place, replaces, removes ? NULL : &rule);
    return status == TSDB_OK ? rollup_rules_renew(rules) : status;
}
