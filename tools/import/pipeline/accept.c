/* Accepts parsed batches in file order. This runs on one thread, so it does work only for bad rows and new names. */
#include "tools/import/input/bytes.h"
#include "tools/import/pipeline/clash_lines.h"

#include <inttypes.h>

/* Enough to show what is wrong with a file, without scrolling the rest away. */
#define SKIPPED_ROWS_SHOWN 5

/* Thousands of rows for each write. */
#define REJECTED_BYTES_HELD ((size_t)256 * 1024)

import_status pass_watch(struct pass *pass)
{
    const struct reading *reading = pass->reading;
    bool goes_on =
        reading->watch ? reading->watch(reading->context, pass->position, pass->outcome->points) : !*reading->stopping;

    return goes_on ? IMPORT_OK : PROBLEM(pass->problem, IMPORT_FAILED, "interrupted");
}

static void fault_describe(struct problem *problem, uint64_t line, const struct parsed_batch *batch,
                           const struct fault *fault)
{
    const char *words = parsed_batch_fault_words(batch, fault);

    if (fault->column > 0)
        problem_describe(problem, "line %" PRIu64 ", column %zu: %s", line, fault->column, words);
    else
        problem_describe(problem, "line %" PRIu64 ": %s", line, words);
}

static import_status row_reject(struct pass *pass, struct slice row)
{
    const struct syntax *syntax = pass->reader->syntax;
    struct buffer *rows = &pass->outcome->rejected_rows;

    pass->outcome->rejected++;
    if (!pass->plan->rejects)
        return IMPORT_OK;
    if (!pass->heading_written && syntax->heading)
        syntax->heading(pass->reader, rows);
    pass->heading_written = true;
    if (rows->length > 0 && rows->bytes[rows->length - 1] != '\n')
        buffer_add_byte(rows, '\n');
    buffer_add(rows, row.bytes, row.length);
    buffer_add_byte(rows, '\n');
    if (rows->failed)
        return PROBLEM_NO_MEMORY(pass->problem);
    if (rows->length < REJECTED_BYTES_HELD)
        return IMPORT_OK;
    if (pass->reading->mode != READ_SHARED)
        return IMPORT_AGAIN;

    struct slice lines = {rows->bytes, rows->length};
    rows->length = 0;
    return rejects_add(pass->plan->rejects, lines, pass->problem);
}

/* Whether the row reaches the end of the input, with no line ending after it. */
static bool row_is_open_ended(struct block block, struct slice row)
{
    const char *end = row.bytes + row.length;

    return block.last && !memchr(end, '\n', (size_t)(block.text.bytes + block.text.length - end));
}

static import_status fault_accept(struct pass *pass, const struct worker *worker, const struct fault *fault,
                                  uint64_t line)
{
    struct outcome *outcome = pass->outcome;
    bool open_ended = row_is_open_ended(worker->block, fault->row);
    bool torn = open_ended && fault->cut_short && outcome->points + outcome->cells.missing > 0;

    pass->open_ended &= !open_ended;
    if (torn || fault->is_fatal || outcome->rejected < SKIPPED_ROWS_SHOWN)
        fault_describe(pass->problem, line, &worker->batch, fault);
    if (fault->is_fatal)
        return IMPORT_BAD_FILE;
    if (!torn && !pass->plan->skip_bad)
        return IMPORT_BAD_ROW;
    if (torn || outcome->rejected < SKIPPED_ROWS_SHOWN) {
        buffer_add_format(&outcome->warnings, "%s %s", torn ? TORN_LINE_WARNING : "skipped", pass->problem->text);
        buffer_add_byte(&outcome->warnings, '\0');
    }
    return row_reject(pass, fault->row);
}

static import_status faults_accept(struct pass *pass, const struct worker *worker)
{
    const struct parsed_batch *batch = &worker->batch;
    const char *counted = worker->block.text.bytes;
    uint64_t line = pass->line;
    import_status status = IMPORT_OK;

    for (size_t i = 0; status == IMPORT_OK && i < batch->fault_count; i++) {
        const struct fault *fault = &batch->faults[i];

        line += bytes_count((struct slice){counted, (size_t)(fault->row.bytes - counted)}, '\n');
        counted = fault->row.bytes;
        if (worker->status != IMPORT_REREAD || i + 1 < batch->fault_count) {
            status = fault_accept(pass, worker, fault, line);
            continue;
        }
        /* This is fatal even with --skip-bad, because skipping such rows would drop a whole sensor. */
        fault_describe(pass->problem, line, batch, fault);
        status = pass->is_last ? IMPORT_BAD_FILE : IMPORT_REREAD;
        if (status == IMPORT_REREAD &&
            !name_index_add(&pass->findings->keys, worker->syntax->late_key(worker->parser), &(uint32_t){0}))
            status = PROBLEM_NO_MEMORY(pass->problem);
    }
    return status;
}

/* A comment, such as the "# EOF" of OpenMetrics, holds nothing that could be cut. */
static bool ends_inside_row(struct block block)
{
    if (!block.last)
        return false;

    const char *end = memrchr(block.text.bytes, '\n', block.text.length);
    struct slice line = slice_trim(slice_from(block.text, end ? (size_t)(end + 1 - block.text.bytes) : 0));
    return line.length > 0 && line.bytes[0] != '#' && line.bytes[line.length - 1] != '\r';
}

/* Notes what the outcome needs to know of a table that has points. */
static void reader_note(const struct pass *pass)
{
    const struct reader *reader = pass->reader;
    struct outcome *outcome = pass->outcome;

    outcome->refuses_clashes |= !reader->names_series && !pass->options.overwrite;
    outcome->clues.tagged_by_stem |= reader->tagged_by_stem;
    outcome->clues.has_local_times |= reader->has_local_times;
    outcome->clues.has_spare_columns |= reader->has_spare_columns;
    if (reader->clash_advice && strlen(reader->clash_advice) < sizeof outcome->clues.advice)
        memcpy(outcome->clues.advice, reader->clash_advice, strlen(reader->clash_advice) + 1);
}

import_status pass_accept(struct pass *pass, struct worker *worker)
{
    struct parsed_batch *batch = &worker->batch;
    struct outcome *outcome = pass->outcome;

    if (worker->status == IMPORT_FAILED)
        return PROBLEM_NO_MEMORY(pass->problem);
    if (worker->syntax->accept && worker->status != IMPORT_REREAD &&
        !worker->syntax->accept(pass->reader, worker->parser, batch))
        return PROBLEM_NO_MEMORY(pass->problem);

    outcome->points += batch->count;
    outcome->cells.missing += batch->cells.missing;
    outcome->cells.ignored += batch->cells.ignored;
    if (batch->count > 0)
        reader_note(pass);
    pass->open_ended = outcome->points > 0 && ends_inside_row(worker->block);

    if (batch->footer)
        pass->footer_line = pass->line + bytes_count((struct slice){worker->block.text.bytes,
                                                                    (size_t)(batch->footer - worker->block.text.bytes)},
                                                     '\n');

    import_status status = faults_accept(pass, worker);
    if (status == IMPORT_OK)
        status = pass_watch(pass);
    if (status == IMPORT_OK && pass->reading->sought)
        status = clash_lines_search(pass, worker);
    if (status == IMPORT_OK)
        status = translation_learn(&worker->translation, batch, pass->reading->sink, pass->problem);
    pass->line += worker->lines;
    pass->kept += batch->consumed;
    return status == IMPORT_OK ? worker->status : status;
}

import_status pass_put(struct pass *pass, struct worker *worker)
{
    struct sink *sink = pass->reading->sink;

    if (worker->batch.count == 0)
        return IMPORT_OK;
    translation_apply(&worker->translation, &worker->batch);
    if (pass->deferred)
        return parsed_batch_append(pass->deferred, &worker->batch) ? IMPORT_OK : PROBLEM_NO_MEMORY(pass->problem);
    return sink->put(sink, sink->next_turn++, &worker->batch, pass->problem);
}
