/* Computes a partial result: runs a query on one database, and keeps its states or counts in place of its answer. */
#include <xxhash.h>

#include "engine/core/arguments.h"
#include "engine/util/text_sort.h"
#include "query/partial/partial_result.h"
#include "query/requests/aggregate.h"
#include "query/requests/cursor.h"
#include "query/requests/histogram.h"
#include "query/scan/presence.h"

/* An aggregate's partial result while it is being built. Names are numbered as they come, and sorted at the end. */
struct builder {
    tsdb_db *db;
    struct partial_result part;
    struct string_table names;
    uint64_t last_ids[KINDS], last_numbers[KINDS]; /* one more than the id that was last numbered, and its number */
};

static uint64_t text_hash(const char *text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text, strlen(text), seed);
}

/* The order of the names does not matter. */
static uint64_t selection_hash(const tsdb_selection *wanted, const struct selection *resolved)
{
    uint64_t hash = text_hash("", KINDS + wanted->flags) + resolved->matchers_hash + resolved->keys.without_hash;

    for (size_t i = 0; i < wanted->tag_count; i++)
        hash += text_hash(wanted->tags[i], TSDB_TAG);
    for (size_t i = 0; i < wanted->metric_count; i++)
        hash += text_hash(wanted->metrics[i], TSDB_METRIC);
    return hash;
}

/* The query's own snapshot may have ended, so this opens another. Ids mean the same in it. */
static tsdb_status source_note(struct partial_result *part, tsdb_db *db, tsdb_snapshot *shared,
                               const struct selection *selection)
{
    struct snapshot snapshot = {0};
    struct row_estimate first = {0};
    const char *tag = NULL, *metric = NULL;
    tsdb_status status = snapshot_open_for(db, shared, &snapshot);

    memcpy(part->totals.as_names, selection->as_names, sizeof selection->as_names);
    memcpy(part->totals.as_globs, selection->as_globs, sizeof selection->as_globs);
    if (status == TSDB_OK && !selection->empty)
        status = presence_find(&snapshot, &selection->filter, &first);
    snapshot_close(&snapshot);
    if (status != TSDB_OK || first.rows == 0)
        return status;
    status = tsdb_name(db, TSDB_TAG, series_tag(first.key), &tag);
    if (status == TSDB_OK)
        status = tsdb_name(db, TSDB_METRIC, series_metric(first.key), &metric);
    return status == TSDB_OK ? LIST_PUSH(&part->sources, text_hash(metric, text_hash(tag, (uint64_t)first.first_time)))
                             : status;
}

/* `cursor` names the columns. */
static tsdb_status question_set(struct partial_result *part, tsdb_db *db, const tsdb_selection *selection,
                                const tsdb_grouping *words, const tsdb_cursor *cursor)
{
    const char *const texts[TEXT_COLUMNS] = {words->aggregates, words->every,  words->zone,  words->closed,
                                             words->fill,       words->offset, words->cycle, words->fill_limit};
    tsdb_selection wanted;
    tsdb_status status = selection_read(selection, &wanted);

    if (status == TSDB_OK)
        status = source_note(part, db, wanted.snapshot, &cursor->query.selection);
    if (status != TSDB_OK)
        return status;
    part->question.names = selection_hash(&wanted, &cursor->query.selection);
    part->question.bounds = (wanted.from ? BOUND_FROM : 0) | (wanted.to ? BOUND_TO : 0);
    part->question.from = wanted.from ? *wanted.from : 0;
    part->question.to = wanted.to ? *wanted.to : 0;
    part->question.flags = words->flags & TSDB_GROUP_WIDE;
    part->question.width = words->width;
    part->question.origin = words->origin;
    for (size_t i = 0; status == TSDB_OK && i < TEXT_COLUMNS + part->question.columns; i++)
        status = text_add(&part->texts, i < TEXT_COLUMNS ? texts[i] : tsdb_column_at(cursor, i - TEXT_COLUMNS)->name);
    return status == TSDB_OK ? partial_result_shape(part) : status;
}

static tsdb_status number_of_text(struct builder *builder, const char *text, uint64_t *word)
{
    uint32_t number = 0;
    tsdb_status status = FAIL_UNLESS_ALLOCATED(string_table_add(&builder->names, text, strlen(text), &number));

    *word = number;
    return status;
}

static tsdb_status number_of_id(struct builder *builder, tsdb_kind kind, uint32_t id, uint64_t *word)
{
    const char *name = NULL;
    tsdb_status status = TSDB_OK;

    if (builder->last_ids[kind] != id + UINT64_C(1) && (status = tsdb_name(builder->db, kind, id, &name)) == TSDB_OK)
        status = number_of_text(builder, name, &builder->last_numbers[kind]);
    builder->last_ids[kind] = id + UINT64_C(1);
    *word = builder->last_numbers[kind];
    return status;
}

/* The cursor's columns are the words of a row. */
static tsdb_status word_take(struct builder *builder, const tsdb_cursor *cursor, uint32_t index, size_t row,
                             uint64_t *word)
{
    const tsdb_column *column = tsdb_column_at(cursor, index);

    if (column->texts)
        return number_of_text(builder, column->texts[row], word);
    if (column->ids)
        return number_of_id(builder, column->type == TSDB_TYPE_TAG ? TSDB_TAG : TSDB_METRIC, column->ids[row], word);
    *word = (uint64_t)column->integers[row];
    return TSDB_OK;
}

static tsdb_status states_take(struct builder *builder, tsdb_cursor *cursor)
{
    struct partial_result *part = &builder->part;
    tsdb_status status = TSDB_OK;

    for (size_t rows = 1; status == TSDB_OK && rows > 0;) {
        status = tsdb_next(cursor, &rows);
        if (status == TSDB_OK)
            status = LIST_RESERVE(&part->words, rows * part->row_words);
        for (size_t row = 0; status == TSDB_OK && row < rows; row++)
            for (uint32_t i = 0; status == TSDB_OK && i < part->row_words; i++)
                status = word_take(builder, cursor, i, row, &part->words.items[part->words.count++]);
    }
    return status;
}

/* A row identifies its bucket by the start. Two buckets share a start if one that is closed on the right ends at the
 * earliest time, so that case is refused. */
static tsdb_status starts_check(struct partial_result *part)
{
    struct buckets buckets = {0};
    bool has_earliest = false;

    for (size_t row = 0; part->grouping.span.closed_right && row < partial_result_rows(part); row++)
        has_earliest |= (int64_t)partial_result_row(part, row)[part->name_words] == INT64_MIN;

    tsdb_status status =
        has_earliest ? span_buckets(&part->grouping.span, INT64_MIN, INT64_MIN + 1, &buckets) : TSDB_OK;
    if (status == TSDB_OK && buckets_between(buckets, INT64_MIN, INT64_MIN + 1) > 0)
        return FAIL(TSDB_INVALID,
                    "two buckets start at the earliest time, and a partial result cannot tell them apart; "
                    "close them on the left, or select later times");
    return status;
}

/* Renumbers the names in their bytewise order. The rows came in that order, so they are then sorted by their
 * numbers. */
static tsdb_status names_sort(struct builder *builder)
{
    struct partial_result *part = &builder->part;
    size_t count = part->name_count = builder->names.count;
    struct numbered_text *sorted = array_new(count, sizeof *sorted);
    uint32_t *numbers = array_new(count, sizeof *numbers);
    tsdb_status status = sorted && numbers ? TSDB_OK : FAIL_NO_MEMORY();

    for (uint32_t i = 0; status == TSDB_OK && i < count; i++)
        sorted[i] = (struct numbered_text){string_table_get(&builder->names, i), i};
    if (status == TSDB_OK)
        texts_sort(sorted, count);
    for (uint32_t i = 0; status == TSDB_OK && i < count; i++) {
        numbers[sorted[i].number] = i;
        status = text_add(&part->names, sorted[i].text);
    }
    for (size_t row = 0; status == TSDB_OK && row < partial_result_rows(part); row++)
        partial_result_renumber(part, partial_result_row(part, row), numbers);
    free(sorted);
    free(numbers);
    return status;
}

/* A question lists its aggregates by name, in whichever form they were given. */
static tsdb_status aggregates_spell(const tsdb_grouping *wanted, char list[TSDB_AGGREGATES_MAX * AGGREGATE_NAME_BYTES])
{
    struct grouping parsed = {0};
    tsdb_status status = grouping_parse(wanted, &parsed);

    for (uint32_t i = 0; status == TSDB_OK && i < parsed.count; i++) {
        list = stpcpy(list, parsed.aggregates[i].name);
        *list++ = i + 1 < parsed.count ? ',' : '\0';
    }
    grouping_free(&parsed);
    return status;
}

tsdb_status tsdb_partial_aggregate(tsdb_db *db, const tsdb_selection *selection, const tsdb_grouping *grouping,
                                   tsdb_partial *partial)
{
    REQUIRE(db && grouping && partial);
    struct builder builder = {.db = db};
    tsdb_cursor *cursor = NULL;
    char aggregates[TSDB_AGGREGATES_MAX * AGGREGATE_NAME_BYTES];
    tsdb_grouping wanted;
    tsdb_status status = sized_read(&wanted, sizeof wanted, grouping, "tsdb_grouping");

    *partial = (tsdb_partial){0};
    if (status == TSDB_OK)
        status = aggregate_open(db, selection, &wanted, true, &cursor);
    if (status == TSDB_OK)
        status = aggregates_spell(&wanted, aggregates);
    if (status == TSDB_OK) {
        wanted.aggregates = aggregates;
        builder.part.question.columns = cursor->query.selection.keys.count;
        status = question_set(&builder.part, db, selection, &wanted, cursor);
    }
    if (status == TSDB_OK)
        status = states_take(&builder, cursor);
    if (status == TSDB_OK)
        status = starts_check(&builder.part);
    if (status == TSDB_OK)
        status = names_sort(&builder);
    if (status == TSDB_OK)
        status = partial_result_write(&builder.part, partial);

    tsdb_cursor_close(cursor);
    partial_result_free(&builder.part);
    string_table_free(&builder.names);
    return status;
}

/* ---- Histograms -------------------------------------------------------------------------------------------------- */

/* The cursor's result has the folded bins of the batch just before its position. */
static tsdb_status counts_take(struct partial_result *part, tsdb_cursor *cursor)
{
    tsdb_status status = TSDB_OK;

    for (size_t rows = 1; status == TSDB_OK && rows > 0;) {
        status = tsdb_next(cursor, &rows);
        if (status == TSDB_OK)
            status = LIST_RESERVE(&part->words, rows * part->row_words);
        for (size_t row = cursor->position - rows; status == TSDB_OK && row < cursor->position; row++) {
            part->words.items[part->words.count++] = cursor->result.keys[row];
            part->words.items[part->words.count++] = result_column(&cursor->result, 0)[row];
        }
    }
    memcpy(part->totals.outside, cursor->outside, sizeof cursor->outside);
    return status;
}

static tsdb_status survey_read(const tsdb_partial *survey, struct shared_ranges *shared)
{
    struct partial_result part = {0};
    tsdb_status status = partial_result_read(&part, *survey);

    if (status == TSDB_OK && part.question.kind != PARTIAL_SURVEY)
        status = FAIL(TSDB_INVALID, "the partial result that was given as a survey is none");
    shared->known_axes = (uint32_t)part.question.columns / 2;
    memcpy(shared->extremes, part.totals.extremes, sizeof shared->extremes);
    partial_result_free(&part);
    return status;
}

static tsdb_status histogram_take(tsdb_db *db, const tsdb_selection *selection, const struct histogram_options *options,
                                  const tsdb_partial *survey, tsdb_partial *partial)
{
    struct shared_ranges shared = {0};
    struct partial_result part = {0};
    tsdb_cursor *cursor = NULL;

    tsdb_status status = survey ? survey_read(survey, &shared) : TSDB_OK;
    if (status == TSDB_OK)
        status = histogram_open(db, selection, options, &shared, &cursor);
    if (status == TSDB_OK) {
        part.question = (struct question){.kind = shared.is_survey ? PARTIAL_SURVEY : PARTIAL_HISTOGRAM,
                                          .columns = 2 * (uint64_t)cursor->axes->axis_count};
        for (size_t axis = 0; !shared.is_survey && axis < cursor->axes->axis_count; axis++) {
            part.question.bins[axis] = cursor->axes->axes[axis].count;
            part.question.ranges[2 * axis] = cursor->axes->axes[axis].lo;
            part.question.ranges[2 * axis + 1] = cursor->axes->axes[axis].hi;
        }
        if (shared.is_survey)
            memcpy(part.totals.extremes, shared.extremes, sizeof shared.extremes);
        status = question_set(&part, db, selection, &options->buckets, cursor);
    }
    if (status == TSDB_OK)
        status = counts_take(&part, cursor);
    if (status == TSDB_OK)
        status = partial_result_write(&part, partial);
    tsdb_cursor_close(cursor);
    partial_result_free(&part);
    return status;
}

tsdb_status tsdb_partial_histogram(tsdb_db *db, const tsdb_selection *selection, const tsdb_binning *binning,
                                   const tsdb_partial *survey, tsdb_partial *partial)
{
    REQUIRE(db && partial);
    struct histogram_options options;
    tsdb_status status = histogram_options_single(binning, &options);

    *partial = (tsdb_partial){0};
    return status == TSDB_OK ? histogram_take(db, selection, &options, survey, partial) : status;
}

tsdb_status tsdb_partial_joint_histogram(tsdb_db *db, const tsdb_selection *selection,
                                         const tsdb_joint_binning *binning, const tsdb_partial *survey,
                                         tsdb_partial *partial)
{
    REQUIRE(db && partial);
    struct histogram_options options;
    tsdb_status status = histogram_options_joint(binning, &options);

    *partial = (tsdb_partial){0};
    return status == TSDB_OK ? histogram_take(db, selection, &options, survey, partial) : status;
}
