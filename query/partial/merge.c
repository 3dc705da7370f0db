/* Merges partial results, two at a time in a tree whose shape depends only on their number. */
#include "engine/core/arguments.h"
#include "engine/util/order.h"
#include "query/partial/partial_result.h"

/* Makes the two partial results' names one list, and gives both the numbers in that. */
static tsdb_status names_join(struct partial_result *into, struct partial_result *other)
{
    struct partial_result *sides[] = {into, other};
    const char *next[] = {into->names.items, other->names.items};
    uint32_t *numbers[] = {array_new(into->name_count, sizeof(uint32_t)),
                           array_new(other->name_count, sizeof(uint32_t))};
    size_t taken[] = {0, 0}, count = 0;
    text_list names = {0};
    tsdb_status status = numbers[0] && numbers[1] ? TSDB_OK : FAIL_NO_MEMORY();

    for (; status == TSDB_OK && (taken[0] < into->name_count || taken[1] < other->name_count); count++) {
        int order = taken[0] == into->name_count ? 1 : taken[1] == other->name_count ? -1 : strcmp(next[0], next[1]);
        status = text_add(&names, next[order > 0]);
        for (int side = order > 0; side <= (order >= 0); side++) {
            numbers[side][taken[side]++] = (uint32_t)count;
            next[side] += strlen(next[side]) + 1;
        }
    }
    for (int side = 0; side < 2; side++) {
        for (size_t row = 0; status == TSDB_OK && row < partial_result_rows(sides[side]); row++)
            partial_result_renumber(sides[side], partial_result_row(sides[side], row), numbers[side]);
        free(numbers[side]);
    }
    free(into->names.items);
    into->names = names;
    into->name_count = count;
    return status;
}

/* Quantiles pass through only where one side has all of the group's values. */
static tsdb_status row_merge(const struct partial_result *part, uint64_t *into, const uint64_t *other)
{
    if (part->question.kind != PARTIAL_AGGREGATE) {
        into[1] += other[1];
        return TSDB_OK;
    }

    const struct scan_spec *spec = &part->grouping.spec;
    struct group_state state = partial_result_state(part, into), more = partial_result_state(part, other);
    size_t quantiles = part->key_words + part->state_words;
    if (spec->spare_columns > 0 && state.full.base.count > 0 && more.full.base.count > 0)
        return FAIL(TSDB_INVALID, "a group has values in several parts, and exact quantiles cannot be merged; group by "
                                  "tag as well, or use a histogram");
    if (more.full.base.count > 0)
        memcpy(into + quantiles, other + quantiles, spec->spare_columns * sizeof *into);
    group_state_merge(&state, &more, details_of_groups(spec->details));
    partial_result_state_put(part, into, &state);
    return TSDB_OK;
}

static tsdb_status rows_merge(struct partial_result *into, const struct partial_result *other)
{
    size_t capacity = into->words.count + other->words.count, left = 0, right = 0;
    uint64_t *words = array_new(capacity, sizeof *words), *row = words;
    tsdb_status status = words ? TSDB_OK : FAIL_NO_MEMORY();

    for (; status == TSDB_OK && (left < partial_result_rows(into) || right < partial_result_rows(other));
         row += into->row_words) {
        int order = left == partial_result_rows(into)     ? 1
                    : right == partial_result_rows(other) ? -1
                                                          : partial_result_compare(into, partial_result_row(into, left),
                                                                                   partial_result_row(other, right));
        memcpy(row, order <= 0 ? partial_result_row(into, left++) : partial_result_row(other, right++),
               into->row_words * sizeof *row);
        if (order == 0)
            status = row_merge(into, row, partial_result_row(other, right++));
    }
    free(into->words.items);
    into->words.items = words;
    into->words.count = (size_t)(row - words);
    into->words.capacity = capacity;
    return status;
}

static tsdb_status sources_join(struct partial_result *into, const struct partial_result *other)
{
    if (LIST_RESERVE(&into->sources, other->sources.count) != CODEC_OK)
        return TSDB_NO_MEMORY;
    uint64_t *sources = into->sources.items;

    memcpy(sources + into->sources.count, other->sources.items, other->sources.count * sizeof *sources);
    into->sources.count += other->sources.count;
    qsort(sources, into->sources.count, sizeof *sources, words_compare);
    for (size_t i = 1; i < into->sources.count; i++) {
        if (sources[i - 1] == sources[i])
            return FAIL(TSDB_INVALID, "two partial results have the same points; give each database's part once");
    }
    return TSDB_OK;
}

static tsdb_status partial_result_merge(struct partial_result *into, struct partial_result *other)
{
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-exp42-c,cert-flp37-c): equal edges have equal bits */
    if (memcmp(&into->question, &other->question, sizeof into->question) != 0 ||
        into->texts.count != other->texts.count ||
        memcmp(into->texts.items, other->texts.items, into->texts.count) != 0)
        return FAIL(TSDB_INVALID, "the partial results answer different questions; give each part the same selection, "
                                  "grouping or binning, and survey");
    for (int kind = 0; kind < KINDS; kind++) {
        if ((into->totals.as_names[kind] & other->totals.as_globs[kind]) ||
            (into->totals.as_globs[kind] & other->totals.as_names[kind]))
            return FAIL(TSDB_INVALID,
                        "one database has a %s whose name another took for a glob; set TSDB_SELECT_EXACT or "
                        "TSDB_SELECT_GLOBS",
                        kind_word(kind));
        into->totals.as_names[kind] |= other->totals.as_names[kind];
        into->totals.as_globs[kind] |= other->totals.as_globs[kind];
    }
    for (int i = 0; i < EXTRA_COUNTERS; i++)
        into->totals.outside[i] += other->totals.outside[i];
    for (int i = 0; i < 2 * TSDB_AXES_MAX; i++) {
        double own = into->totals.extremes[i], more = other->totals.extremes[i];
        into->totals.extremes[i] = i % 2 ? MAX(own, more) : MIN(own, more);
    }

    tsdb_status status = sources_join(into, other);
    if (status == TSDB_OK)
        status = names_join(into, other);
    return status == TSDB_OK ? rows_merge(into, other) : status;
}

/* NOLINTNEXTLINE(misc-no-recursion): the depth is the logarithm of the count */
static tsdb_status parts_merge(const tsdb_partial *parts, size_t count, struct partial_result *merged)
{
    if (count == 1)
        return partial_result_read(merged, parts[0]);

    struct partial_result other = {0};
    tsdb_status status = parts_merge(parts, count / 2, merged);
    if (status == TSDB_OK)
        status = parts_merge(parts + count / 2, count - count / 2, &other);
    if (status == TSDB_OK)
        status = partial_result_merge(merged, &other);
    partial_result_free(&other);
    return status;
}

tsdb_status tsdb_partial_merge(const tsdb_partial *parts, size_t count, tsdb_partial *merged)
{
    REQUIRE(parts && count > 0 && merged);
    struct partial_result part = {0};
    tsdb_status status = parts_merge(parts, count, &part);

    *merged = (tsdb_partial){0};
    if (status == TSDB_OK)
        status = partial_result_write(&part, merged);
    partial_result_free(&part);
    return status;
}
