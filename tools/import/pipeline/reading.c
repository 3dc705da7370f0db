/* Reads an input table by table, starts again if later rows contradict the sample, and describes how the input was
 * read. */
#include "tools/import/pipeline/rewriting.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

/* Each further pass adds a column to the tag, and no real table has this many that identify its sensors. */
#define PASSES_MAX 16

/* With less than this to go, starting threads costs more than it saves. */
#define PARALLEL_BLOCKS_LEAST 2

/* Many small files are read at once. One that unpacks to more than this could fill a large window of its decompressor,
 * and so waits for its turn. */
#define ALONE_BYTES_MAX ((uint64_t)16 << 20)

#define RENUMBERED_NOTE "lines are counted as if each record of the JSON began a new one"

static bool threads_are_worthwhile(const struct pass *pass)
{
    const struct decoder *decoder = &pass->workspace->decoder;
    uint64_t enough = decoder->source.position + PARALLEL_BLOCKS_LEAST * pass->plan->tuning.block_bytes;

    return pass->reading->mode == READ_SHARED && !pass->ended &&
           (!decoder_allows_jumps(decoder) || enough < (uint64_t)pass->reading->input->file.st_size);
}

static import_status table_read(struct pass *pass)
{
    import_status status = backlog_parse(pass);

    while (status == IMPORT_OK && !pass->ended) {
        status = threads_are_worthwhile(pass) ? parallel_parser_run(pass) : IMPORT_OK;
        if (status == IMPORT_OK)
            status = backlog_fill(pass, backlog_text(pass).length + pass->plan->tuning.block_bytes);
        if (status == IMPORT_OK)
            status = backlog_parse(pass);
    }
    if ((status != IMPORT_OK && status != IMPORT_NEW_LAYOUT) || !pass->reader->syntax->conclude)
        return status;

    import_status concluded = pass->reader->syntax->conclude(pass->reader, pass->findings, pass->problem);
    return concluded == IMPORT_OK ? status : concluded == IMPORT_REREAD && pass->is_last ? IMPORT_BAD_FILE : concluded;
}

static void note_add(struct outcome *outcome, bool due, const char *note)
{
    if (due)
        buffer_add(&outcome->description, note, strlen(note) + 1);
}

static void pass_describe(const struct pass *pass, const struct rewriting *rewriting)
{
    const struct decoder *decoder = &pass->workspace->decoder;
    struct outcome *outcome = pass->outcome;
    struct slice padding = {decoder->ready.bytes + decoder->given, decoder->padding};

    if (rewriting->is_done)
        buffer_add(&outcome->description, rewriting->description.bytes, rewriting->description.length);
    else if (pass->reading->input->is_sheet)
        buffer_add_text(&outcome->description, "a sheet, read as ");
    else
        decoder_describe(decoder, &outcome->description);
    buffer_add(&outcome->description, pass->tables.bytes, pass->tables.length);
    note_add(outcome, pass->table_count == 0, "empty");
    if (pass->table_count > 1) {
        buffer_add_format(&outcome->description, "%zu tables in all", pass->table_count);
        buffer_add_byte(&outcome->description, '\0');
    }
    if (pass->footer_line > 0) {
        buffer_add_format(&outcome->description, "passed over a footer from line %" PRIu64, pass->footer_line);
        buffer_add_byte(&outcome->description, '\0');
    }
    note_add(outcome, pass->borrowed_order, "the order of its dates is that of other files with the same columns");
    note_add(outcome, memchr(padding.bytes, '\x1a', padding.length), "ignored a Ctrl-Z at the end");
    note_add(outcome, memchr(padding.bytes, '\0', padding.length),
             "ignored NUL bytes at the end, as a loss of power leaves them; rows may be missing there");
    note_add(outcome, decoder->cut_in_character, "it ends in the middle of a character, so it is cut");
    note_add(outcome, pass->open_ended, OPEN_LINE_NOTE);
    note_add(outcome, rewriting->is_renumbered && outcome->rejected > 0, RENUMBERED_NOTE);
}

static import_status pass_run(struct pass *pass, struct rewriting *rewriting)
{
    struct outcome *outcome = pass->outcome;

    pass->workspace->backlog.length = 0;
    decoder_begin(&pass->workspace->decoder, pass->extent, pass->plan->snappy, pass->encoding);
    pass->workspace->decoder.bytes_max = pass->reading->mode == READ_ALONE ? ALONE_BYTES_MAX : 0;

    import_status status = rewriting_apply(rewriting, pass);
    status = status == IMPORT_OK ? IMPORT_NEW_LAYOUT : status;
    pass->is_last |= !pass->workspace->decoder.source.seekable;
    while (status == IMPORT_NEW_LAYOUT) {
        status = table_open(pass);
        if (status == IMPORT_OK && pass->reading->mode != READ_LAYOUT)
            status = table_read(pass);
    }
    table_close(pass);

    /* `watch` is asked once more, because Ctrl-C also ends a pipe, and that must not pass for the end of the data. */
    status = status == IMPORT_END ? IMPORT_OK : status;
    if (status != IMPORT_FAILED && pass_watch(pass) != IMPORT_OK)
        status = IMPORT_FAILED;
    if (status == IMPORT_OK && pass->reading->mode != READ_LAYOUT)
        pass_describe(pass, rewriting);
    if (pass->tables.failed || outcome->description.failed || outcome->warnings.failed || outcome->columns.failed)
        status = PROBLEM_NO_MEMORY(pass->problem);
    buffer_free(&pass->tables);
    return status;
}

static import_status passes_run(const struct reading *reading, struct extent extent, struct outcome *outcome,
                                struct problem *problem)
{
    const struct import_plan *plan = reading->plan;
    struct rejects *rejects = reading->mode == READ_SHARED ? plan->rejects : NULL;
    uint64_t rejects_length = rejects ? rejects->length : 0;
    struct import_options options = plan->options;
    struct findings findings = {0};
    struct rewriting rewriting = {0};
    import_status status = IMPORT_REREAD;

    options.findings = &findings;
    options.stem = reading->input->stem;
    options.tag = reading->input->tag ? reading->input->tag : options.tag;
    if (reading->input->is_sheet)
        options.delimiter = '\t';
    for (int count = 1; status == IMPORT_REREAD; count++) {
        status = pass_run(&(struct pass){.reading = reading,
                                         .plan = plan,
                                         .workspace = reading->workspace,
                                         .options = options,
                                         .extent = extent,
                                         .encoding = reading->input->is_sheet ? "UTF-8" : plan->encoding,
                                         .outcome = outcome,
                                         .problem = problem,
                                         .line = 1,
                                         .findings = &findings,
                                         .is_last = count == PASSES_MAX},
                          &rewriting);
        if (status != IMPORT_REREAD)
            break;
        outcome_free(outcome);
        reading->sink->discard(reading->sink);
        if (rejects)
            rejects_rewind(rejects, rejects_length);
    }
    if (status == IMPORT_BAD_ROW && rewriting.is_renumbered) {
        struct problem fault = *problem;
        problem_describe(problem, "%s (" RENUMBERED_NOTE ")", fault.text);
    }
    rewriting_free(&rewriting);
    name_index_free(&findings.keys);
    name_index_free(&findings.columns);
    buffer_free(&findings.sentinels);
    return status;
}

void reading_run(const struct reading *reading, struct outcome *outcome)
{
    const struct input *input = reading->input;
    struct problem problem = {""};
    import_status status = input->refusal ? PROBLEM(&problem, IMPORT_BAD_FILE, "%s", input->refusal) : IMPORT_OK;

    if (status == IMPORT_OK && input->is_open) {
        status = passes_run(reading, input->extent, outcome, &problem);
    } else if (status == IMPORT_OK) {
        int descriptor = input->path ? open(input->path, O_RDONLY | O_CLOEXEC) : STDIN_FILENO;
        status = descriptor >= 0 ? passes_run(reading, (struct extent){.descriptor = descriptor}, outcome, &problem)
                                 : PROBLEM(&problem, IMPORT_BAD_FILE, "cannot open: %s", strerror(errno));
        if (input->path && descriptor >= 0)
            close(descriptor);
    }
    outcome->status = status;
    outcome->is_prose &= outcome->points == 0 && status != IMPORT_FAILED;
    if (status != IMPORT_OK)
        buffer_add_text(&outcome->failure, problem.text);
}

void workspace_free(struct workspace *workspace)
{
    decoder_free(&workspace->decoder);
    buffer_free(&workspace->backlog);
    worker_free(&workspace->worker);
    parallel_parser_free(workspace->slots);
    *workspace = (struct workspace){0};
}
