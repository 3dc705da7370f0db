/* Does the work that depends on earlier blocks, or on the whole table: repeated hours, leaps between blocks, and
 * sentinels. */
#include "tools/import/formats/row_reader.h"

#include "tools/import/schema/describe.h"
#include "tools/import/schema/spell_out.h"
#include "tools/text/number.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

static bool folds_resolve(struct row_history *history, const struct row_converter *converter)
{
    for (size_t at = 0; at < converter->folded.length; at += sizeof(struct folded_row)) {
        struct folded_row row;
        int64_t time = 0;

        memcpy(&row, converter->folded.bytes + at, sizeof row);
        if (!folds_choose(&history->folds, row.sensor, row.moment, converter->schema->descending,
                          converter->schema->repeats, &time))
            return false;
        for (size_t i = row.first; i < row.end; i++)
            converter->batch->times[i] = time;
    }
    return true;
}

static uint64_t series_hash(const struct schema *schema, const struct parsed_batch *batch, size_t point)
{
    struct slice tag = name_index_at(&batch->names[TSDB_TAG], batch->tags[point]);
    struct slice metric = name_index_at(&batch->names[TSDB_METRIC], batch->metrics[point]);

    return schema->is_interleaved ? 0
                                  : XXH3_64bits_withSeed(metric.bytes, schema->metric == NO_COLUMN ? 0 : metric.length,
                                                         XXH3_64bits(tag.bytes, tag.length));
}

/* Holds a block's first row against the last row before the block. */
static void seam_check(struct row_history *history, const struct row_converter *converter)
{
    const struct schema *schema = converter->schema;
    struct parsed_batch *batch = converter->batch;

    if (history->has_point && history->last_series == series_hash(schema, batch, 0) &&
        row_converter_reject_leap(converter, converter->first_row, history->last_time, batch->times[0]) &&
        !batch->failed) {
        /* Faults are in the order of their rows. */
        struct fault leap = batch->faults[batch->fault_count - 1];
        size_t at = batch->fault_count - 1;
        for (; at > 0 && batch->faults[at - 1].row.bytes > leap.row.bytes; at--)
            batch->faults[at] = batch->faults[at - 1];
        batch->faults[at] = leap;
    }
    history->has_point = true;
    history->last_time = batch->times[batch->count - 1];
    history->last_series = series_hash(schema, batch, batch->count - 1);
}

bool row_reader_accept(struct reader *reader, void *parser, struct parsed_batch *batch)
{
    struct row_history *history = &((struct row_reader *)reader)->history;
    const struct row_converter *converter = parser;
    size_t width = converter->schema->width;

    if (!history->evidence && !(history->evidence = calloc(width + 1, sizeof *history->evidence)))
        return false;
    for (size_t i = 0; i < width; i++)
        sentinels_merge(&history->evidence[i], &converter->evidence[i]);
    history->progress = converter->memory.progress;
    if (converter->schema->is_ordered && batch->count > 0)
        seam_check(history, converter);
    return !batch->failed && folds_resolve(history, converter);
}

/* Keeps a column's evidence for the next pass. */
static bool finding_add(struct findings *findings, struct slice name, const struct sentinel_evidence *evidence)
{
    uint32_t known = findings->columns.count, number = 0;

    if (!buffer_reserve(&findings->sentinels, sizeof *evidence) || !name_index_add(&findings->columns, name, &number))
        return false;
    if (number == known)
        buffer_add(&findings->sentinels, evidence, sizeof *evidence);
    sentinels_merge((struct sentinel_evidence *)(void *)findings->sentinels.bytes + number, evidence);
    return true;
}

static void sentinel_ask(const struct schema *schema, size_t column, uint64_t set, struct problem *problem)
{
    struct slice name = schema_column_name(schema, column);
    char number[NUMBER_TEXT_BYTES], line[NUMBER_TEXT_BYTES + sizeof "line : "] = "";
    struct buffer missing = {0}, reading = {0};

    number_format(sentinels_first(set), number);
    if (schema->columns[column].sentinel_line > 0)
        (void)snprintf(line, sizeof line, "line %" PRIu64 ": ", schema->columns[column].sentinel_line);
    describe_missing(&missing, schema, column, number);
    describe_missing(&reading, schema, column, "");
    problem_describe(problem,
                     "%s%s in the column '%.*s%s' may be a reading or stand for none; give --na %s if it means no "
                     "value, or else --na %s",
                     line, number, EXCERPT(name), buffer_text(&missing), buffer_text(&reading));
    buffer_free(&missing);
    buffer_free(&reading);
}

import_status row_reader_conclude(struct reader *reader, struct findings *findings, struct problem *problem)
{
    struct schema *schema = &((struct row_reader *)reader)->schema;
    const struct sentinel_evidence *evidence = ((struct row_reader *)reader)->history.evidence;
    struct sentinel_habits habits = {0};
    import_status status = IMPORT_OK;

    for (size_t i = 0; evidence && i < schema->width; i++)
        sentinels_learn(&habits, &evidence[i]);
    for (size_t i = 0; evidence && i < schema->width; i++) {
        uint64_t doubtful = 0, missing = sentinels_judge(&evidence[i], &habits, &doubtful);
        uint64_t misjudged = (missing ^ schema->columns[i].sentinels) & evidence[i].seen;

        if (doubtful != 0 || misjudged != 0)
            sentinel_ask(schema, i, doubtful != 0 ? doubtful : misjudged, problem);
        if (doubtful != 0)
            return IMPORT_BAD_FILE;
        status = misjudged != 0 ? IMPORT_REREAD : status;
        schema->columns[i].evidence = evidence[i];
    }
    /* One column's evidence bears on the others, so the next pass gets that of all. */
    for (size_t i = 0; status == IMPORT_REREAD && i < schema->width; i++)
        if (!finding_add(findings, schema_column_name(schema, i), &evidence[i]))
            return PROBLEM_NO_MEMORY(problem);
    return status;
}

struct slice row_reader_late_key(const void *parser)
{
    const struct row_converter *converter = parser;

    return schema_column_name(converter->schema, converter->late_key);
}

void row_reader_list_columns(const struct reader *reader, struct buffer *out)
{
    schema_list_columns(&((const struct row_reader *)reader)->schema, out);
}

void row_reader_spell_out(const struct reader *reader, struct buffer *out)
{
    schema_spell_out(&((const struct row_reader *)reader)->schema, out);
}

void row_reader_free(struct row_reader *reader)
{
    schema_free(&reader->schema);
    folds_free(&reader->history.folds);
    free(reader->history.evidence);
}
