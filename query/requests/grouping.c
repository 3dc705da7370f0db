/* Names the aggregates, parses their text form, and works out what a scan must compute for them. */
#include "query/requests/grouping.h"

#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>

#include "query/ops/aggregates/kinds.h"
#include "query/select/quoted.h"

/* So that a percentile's digits, as a whole number, fit a double. */
#define PERCENTILE_DIGITS 15
/* What is left of them after the three digits of 100. */
#define PERCENTILE_DECIMALS 12
#define PERCENTILE_UNIT 1000000000000LL

uint32_t scan_spec_column(struct scan_spec *spec, enum output output)
{
    uint32_t column = 0;

    while (column < spec->output_count && spec->outputs[column] != output)
        column++;
    spec->outputs[column] = (uint8_t)output;
    spec->output_count += column == spec->output_count;
    return column;
}

/* Adds the outputs that quantiles_fill needs. */
static void quantiles_prepare(struct scan_spec *spec)
{
    const enum output needed[] = {OUTPUT_ROWS, OUTPUT_COUNT, OUTPUT_MIN, OUTPUT_MAX};

    for (size_t i = 0; i < sizeof needed / sizeof *needed; i++)
        scan_spec_column(spec, needed[i]);
}

/* Reads "median" or a percentile, in any locale. */
static bool share_parse(const char *word, double *share)
{
    const char *digits = "0123456789";

    if (strcmp(word, "median") == 0)
        word = "p50";
    if (*word++ != 'p')
        return false;
    size_t whole = strspn(word, digits), decimals = word[whole] == '.' ? strspn(word + whole + 1, digits) : 0;
    if (whole == 0 || whole + decimals > PERCENTILE_DIGITS || word[whole + decimals + (decimals > 0)] != '\0')
        return false;

    double number = 0, unit = 1;
    for (; *word; word++)
        number = *word == '.' ? number : number * 10 + (*word - '0');
    while (decimals-- > 0)
        unit *= 10;
    *share = number / unit / 100;
    return *share <= 1;
}

/* Writes a share as a percentile, in any locale. */
static void share_name(double share, char name[AGGREGATE_NAME_BYTES])
{
    unsigned long long digits = (unsigned long long)llround(share * (100.0 * PERCENTILE_UNIT));
    int length = snprintf(name, AGGREGATE_NAME_BYTES, "p%hhu.%0*llu", (unsigned char)(digits / PERCENTILE_UNIT),
                          PERCENTILE_DECIMALS, digits % PERCENTILE_UNIT);

    while (name[length - 1] == '0')
        length--;
    name[length - (name[length - 1] == '.')] = '\0';
}

/* The spec is valid, and the name fits. */
static tsdb_status aggregate_add(struct grouping *grouping, tsdb_aggregate_spec given, const char *name)
{
    struct scan_spec *spec = &grouping->spec;

    if (grouping->count == TSDB_AGGREGATES_MAX)
        return FAIL(TSDB_INVALID, "a query may have up to %d aggregates", TSDB_AGGREGATES_MAX);
    for (uint32_t i = 0; i < grouping->count; i++) {
        if (strcmp(grouping->aggregates[i].name, name) == 0)
            return FAIL(TSDB_INVALID, "the aggregate %s is listed twice", name);
    }

    struct aggregate *added = &grouping->aggregates[grouping->count++];
    memcpy(added->name, name, strlen(name) + 1);
    added->type = given.kind == TSDB_AGGREGATE_COUNT ? TSDB_TYPE_INTEGER : TSDB_TYPE_RESULT;
    if (given.kind == TSDB_AGGREGATE_QUANTILE) {
        grouping->shares[spec->spare_columns] = given.share;
        added->column = OUTPUTS + spec->spare_columns++;
    } else {
        added->column = scan_spec_column(spec, aggregate_kinds[given.kind].output);
        added->remainder = aggregate_kinds[given.kind].remainder;
        grouping->is_exact |= added->remainder != 0;
        spec->details |= aggregate_kinds[given.kind].details;
        grouping->has_rate |= given.kind == TSDB_AGGREGATE_RATE;
    }
    return TSDB_OK;
}

static tsdb_status struct_read(struct grouping *grouping, tsdb_aggregate_spec given, size_t index)
{
    char name[AGGREGATE_NAME_BYTES];

    if (given.kind == TSDB_AGGREGATE_QUANTILE) {
        if (!(given.share >= 0 && given.share <= 1))
            return FAIL(TSDB_INVALID, "aggregate %zu is a quantile, and needs a share from 0 to 1", index);
        share_name(given.share, name);
        return aggregate_add(grouping, given, name);
    }
    if ((size_t)given.kind >= AGGREGATE_KINDS || !aggregate_kinds[given.kind].name)
        return FAIL(TSDB_INVALID, "aggregate %zu has the unknown kind %d", index, (int)given.kind);
    if (given.share != 0)
        return FAIL(TSDB_INVALID, "aggregate %zu has a share, which only a quantile takes", index);
    return aggregate_add(grouping, given, aggregate_kinds[given.kind].name);
}

static tsdb_status word_parse(struct grouping *grouping, const char *word)
{
    tsdb_aggregate_spec quantile = {TSDB_AGGREGATE_QUANTILE, 0};

    for (size_t kind = 0; kind < AGGREGATE_KINDS; kind++) {
        if (aggregate_kinds[kind].name && strcmp(aggregate_kinds[kind].name, word) == 0)
            return aggregate_add(grouping, (tsdb_aggregate_spec){(tsdb_aggregate_kind)kind, 0}, word);
    }
    if (!share_parse(word, &quantile.share))
        return FAIL(TSDB_INVALID,
                    "unknown aggregate \"%.*s\"; use count, sum, min, max, mean, stddev, first, last, median, p0 to "
                    "p100, increase, rate, delta, integral or circular_mean",
                    QUOTED_BYTES, word);
    return aggregate_add(grouping, quantile, word);
}

static tsdb_status text_parse(struct grouping *grouping, const char *list)
{
    char *words = strdup(list), *rest = words;
    tsdb_status status = words ? TSDB_OK : FAIL_NO_MEMORY();

    while (status == TSDB_OK && rest) {
        char *word = strsep(&rest, ",");
        word += strspn(word, " ");
        for (size_t length = strlen(word); length > 0 && word[length - 1] == ' ';)
            word[--length] = '\0';
        status = word_parse(grouping, word);
    }
    free(words);
    return status;
}

static tsdb_status aggregates_read(const tsdb_grouping *wanted, struct grouping *grouping)
{
    tsdb_status status = TSDB_OK;

    if (wanted->aggregate_count == 0)
        status = text_parse(grouping, wanted->aggregates ? wanted->aggregates : "");
    else if (wanted->aggregates)
        return FAIL(TSDB_INVALID, "a grouping takes `aggregates` or `aggregate_specs`, not both");
    else if (!wanted->aggregate_specs)
        return FAIL(TSDB_INVALID, "the grouping counts %zu aggregates, but they are NULL", wanted->aggregate_count);
    for (size_t i = 0; status == TSDB_OK && i < wanted->aggregate_count; i++)
        status = struct_read(grouping, wanted->aggregate_specs[i], i);
    if (grouping->spec.spare_columns > 0)
        quantiles_prepare(&grouping->spec);

    /* The quantiles' columns follow the outputs, whose number is known only now. */
    for (uint32_t i = 0; i < grouping->count; i++) {
        if (grouping->aggregates[i].column >= OUTPUTS)
            grouping->aggregates[i].column -= OUTPUTS - grouping->spec.output_count;
    }
    return status;
}

static tsdb_status fill_parse(const char *word, struct grouping *grouping)
{
    static const char *const names[FILL_KINDS] = {"none", "null", "zero", "previous", "linear"};
    enum fill_kind kind = FILL_NONE;

    while (kind < FILL_KINDS && strcmp(names[kind], word) != 0)
        kind++;
    if (kind == FILL_KINDS)
        return FAIL(TSDB_INVALID, "unknown fill \"%.*s\"; use none, null, zero, previous or linear", QUOTED_BYTES,
                    word);
    if (kind != FILL_NONE && grouping->span.cycle.count > 0)
        return FAIL(TSDB_INVALID, "a fill is for time buckets, and a cycle has none; leave one of them out");
    if (kind != FILL_NONE && !span_is_set(&grouping->span))
        return FAIL(TSDB_INVALID, "there is nothing to fill without time buckets; give their length");
    grouping->fill = (struct fill_rule){kind, UINT64_MAX};
    return TSDB_OK;
}

static tsdb_status fill_limit_parse(const char *text, struct grouping *grouping)
{
    struct length limit;
    tsdb_status status = length_parse(text, "a fill limit", &limit);

    if (status != TSDB_OK)
        return status;
    if (limit.months < 0 || limit.nanoseconds < 0)
        return FAIL(TSDB_INVALID, "a fill limit cannot be negative");
    if (grouping->fill.kind == FILL_NONE)
        return FAIL(TSDB_INVALID, "a fill limit needs a fill; use zero, previous or linear");
    grouping->fill.longest =
        length_in_durations(limit, (struct duration){grouping->span.unit, grouping->span.length, 0});
    return TSDB_OK;
}

tsdb_status grouping_parse(const tsdb_grouping *wanted, struct grouping *grouping)
{
    grouping->spec.sink = SINK_STATES;
    tsdb_status status = aggregates_read(wanted, grouping);

    if (status == TSDB_OK && (wanted->flags & ~(uint64_t)(TSDB_GROUP_WITHOUT | TSDB_GROUP_WIDE)))
        status = FAIL(TSDB_INVALID, "tsdb_grouping has an unknown flag");
    if (status == TSDB_OK)
        status = span_read(wanted, &grouping->span);
    grouping->is_wide = wanted->flags & TSDB_GROUP_WIDE;
    if (status == TSDB_OK && grouping->is_wide && !span_is_set(&grouping->span))
        status = FAIL(TSDB_INVALID, "a wide table needs time buckets or a cycle for its rows");
    if (status == TSDB_OK && wanted->fill)
        status = fill_parse(wanted->fill, grouping);
    return status == TSDB_OK && wanted->fill_limit ? fill_limit_parse(wanted->fill_limit, grouping) : status;
}

void grouping_add_remainders(struct grouping *grouping, bool points_have_them)
{
    struct scan_spec *spec = &grouping->spec;
    uint32_t before = spec->output_count;

    for (struct aggregate *one = grouping->aggregates; one < grouping->aggregates + grouping->count; one++) {
        bool is_sum = one->remainder == OUTPUT_SUM_REMAINDER || one->remainder >= OUTPUT_INCREASE_REMAINDER;
        one->remainder_column =
            one->remainder && (is_sum || points_have_them) ? scan_spec_column(spec, one->remainder) : 0;
    }
    for (struct aggregate *one = grouping->aggregates; one < grouping->aggregates + grouping->count; one++)
        one->column += one->column >= before ? spec->output_count - before : 0;
}

#define PART(member) offsetof(struct group_state, member)
#define BIT(output) (UINT64_C(1) << (output))

uint32_t grouping_state_places(const struct grouping *grouping, uint8_t places[STATE_WORDS])
{
    /* Each part ends where the next begins. Deltas need a state's first and last points only until its series is
     * merged, so a partial result leaves those out. */
    static const struct {
        size_t begin;
        uint64_t outputs; /* that depend on it */
    } parts[] = {{0, UINT64_MAX},
                 {PART(full.spread), BIT(OUTPUT_STDDEV)},
                 {PART(full.direction), BIT(OUTPUT_CIRCULAR_MEAN)},
                 {PART(full.first), BIT(OUTPUT_FIRST) | BIT(OUTPUT_LAST)},
                 {PART(full.deltas), BIT(OUTPUT_INCREASE)},
                 {PART(full.area), BIT(OUTPUT_INTEGRAL)},
                 {PART(delta_count), BIT(OUTPUT_INCREASE) | BIT(OUTPUT_RATE)},
                 {PART(change), BIT(OUTPUT_DELTA)},
                 {PART(live), BIT(OUTPUT_RATE)},
                 {sizeof(struct group_state), 0}};
    uint64_t outputs = 0;
    uint32_t count = 0;

    for (uint32_t i = 0; i < grouping->spec.output_count; i++)
        outputs |= BIT(grouping->spec.outputs[i]);
    for (size_t word = 0, part = 0; word < STATE_WORDS; word++) {
        part += word * sizeof(uint64_t) == parts[part + 1].begin;
        if (outputs & parts[part].outputs)
            places[count++] = (uint8_t)word;
    }
    return count;
}

void grouping_show_states(struct grouping *grouping)
{
    struct scan_spec *spec = &grouping->spec;
    uint8_t places[STATE_WORDS];
    uint32_t words = grouping_state_places(grouping, places);

    grouping->fill.kind = FILL_NONE;
    grouping->is_wide = false;
    grouping->count = spec->output_count = 0;
    for (uint32_t i = 0; i < words; i++)
        grouping->aggregates[grouping->count++] = (struct aggregate){
            .type = TSDB_TYPE_INTEGER, .column = scan_spec_column(spec, (enum output)(OUTPUT_WORD + places[i]))};
    if (spec->spare_columns > 0)
        quantiles_prepare(spec);
    for (uint32_t i = 0; i < spec->spare_columns; i++)
        grouping->aggregates[grouping->count++] =
            (struct aggregate){.type = TSDB_TYPE_INTEGER, .column = spec->output_count + i};
}

void grouping_free(struct grouping *grouping)
{
    span_free(&grouping->span);
}
