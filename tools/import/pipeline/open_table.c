/* Opens a reader for each table of an input, and reads further into the input if the first rows are ambiguous. */
#include "tools/import/input/bytes.h"
#include "tools/import/input/file_name.h"
#include "tools/import/pipeline/pass.h"
#include "tools/text/wide_export.h"

/* A file of many small tables must not have a full sample examined for each. The first tables get one, and later ones
 * a multiple of the text that was kept, but never less than a few hundred rows. */
#define FULL_SAMPLES 16
#define SAMPLED_PER_KEPT_BYTE 4
#define SAMPLE_SHRINKAGE_MAX 64

/* The most tables of one input that the report describes. More would hide its counts. */
#define TABLES_DESCRIBED 3

static bool is_all_blank(struct slice text)
{
    for (size_t i = 0; i < text.length; i++)
        if (!is_blank(text.bytes[i]) && text.bytes[i] != '\n' && text.bytes[i] != '\r')
            return false;
    return true;
}

/* As backlog_lines, reading until the lines are whole. There are none only at the end, or before a line that is too
 * long. */
static import_status lines_read(struct pass *pass, size_t from, size_t length, struct block *block)
{
    /* One byte more shows whether they are the last. */
    import_status status = backlog_fill(pass, from + length + 1);

    for (*block = backlog_lines(pass, from, length); status == IMPORT_OK; *block = backlog_lines(pass, from, length)) {
        size_t held = backlog_text(pass).length - from;
        if (pass->ended || (block->text.length >= length && block->text.length < held) || held > length + ROW_BYTES_MAX)
            break;
        /* This doubles the unfinished line. */
        status = backlog_fill(pass, from + 2 * held - block->text.length + 1);
    }
    return status;
}

/* Gives `disambiguate` the text from an offset in the backlog, while that offset is below `limit`. With `dropping`,
 * each block is then dropped from the backlog. */
static import_status disambiguate_from(struct pass *pass, struct reader *reader, size_t *from, size_t limit,
                                       bool dropping)
{
    import_status status = IMPORT_AMBIGUOUS;

    while (status == IMPORT_AMBIGUOUS && *from < limit) {
        struct block block;
        import_status read = lines_read(pass, *from, pass->plan->tuning.block_bytes, &block);

        if (read != IMPORT_OK || block.text.length == 0)
            return read == IMPORT_OK ? IMPORT_AMBIGUOUS : read;
        status = pass->inference->disambiguate(reader, block, pass->problem);
        *(dropping ? &pass->start : from) += block.text.length;
    }
    return status;
}

/* Reads the file a second time, to search the text after its first `skipped` bytes without holding it in memory. */
static import_status disambiguate_by_rereading(const struct pass *pass, struct reader *reader, uint64_t skipped)
{
    struct workspace workspace = {0};
    struct pass scout = {.reading = pass->reading,
                         .plan = pass->plan,
                         .workspace = &workspace,
                         .inference = pass->inference,
                         .outcome = pass->outcome,
                         .problem = pass->problem};
    import_status status = IMPORT_OK;
    size_t from = 0;

    decoder_begin(&workspace.decoder, pass->extent, pass->plan->snappy, pass->encoding);
    while (status == IMPORT_OK && skipped > 0 && !scout.ended) {
        status = backlog_fill(&scout, skipped < SAMPLE_BYTES ? skipped : SAMPLE_BYTES);
        skipped -= workspace.backlog.length;
        workspace.backlog.length = 0;
    }
    if (status == IMPORT_OK)
        status = disambiguate_from(&scout, reader, &from, SIZE_MAX, true);
    workspace_free(&workspace);
    return status;
}

static import_status ambiguity_resolve(struct pass *pass, struct reader *reader, size_t sampled)
{
    const struct tuning *tuning = &pass->plan->tuning;
    bool seekable = pass->workspace->decoder.source.seekable;
    size_t from = sampled, limit = seekable ? 2 * tuning->sample_bytes : tuning->hold_bytes;

    import_status status =
        pass->inference->disambiguate ? disambiguate_from(pass, reader, &from, limit, false) : IMPORT_AMBIGUOUS;
    if (status != IMPORT_AMBIGUOUS || from < limit || !pass->inference->disambiguate)
        return status;
    return seekable ? disambiguate_by_rereading(pass, reader, pass->kept + from) : IMPORT_AMBIGUOUS;
}

/* Gives a reader with IMPORT_OK and IMPORT_AMBIGUOUS only. */
static import_status reader_open(struct pass *pass, size_t sample_bytes, struct reader **reader)
{
    struct reader_request request = {.options = &pass->options, .line = pass->line, .previous = pass->reader};

    import_status status = lines_read(pass, 0, sample_bytes, &request.sample);
    /* The header of a wide export may fill the sample, which needs a row too. */
    if (status == IMPORT_OK &&
        (slice_starts_with(request.sample.text, EXPORT_HEADER_START) || bytes_count(request.sample.text, '\n') == 1))
        status = lines_read(pass, 0, request.sample.text.length + sample_bytes, &request.sample);
    if (status != IMPORT_OK)
        return status;
    if (request.sample.last && is_all_blank(request.sample.text))
        return IMPORT_END;
    if (request.sample.text.length == 0)
        return backlog_refuse_line(pass);

    const struct input *input = pass->reading->input;
    if (!pass->reader && input->found && !input->is_sheet && file_name_allows_prose(input->path))
        pass->outcome->is_prose = bytes_look_like_prose(request.sample.text);
    pass->sampled += request.sample.text.length;

    if (!pass->reader)
        pass->inference = inference_choose(&pass->options, request.sample);
    status = pass->inference->open(&request, reader, pass->problem);
    if (status != IMPORT_AMBIGUOUS)
        return status;
    status = ambiguity_resolve(pass, *reader, request.sample.text.length);
    if (status != IMPORT_OK && status != IMPORT_AMBIGUOUS)
        (*reader)->syntax->close(*reader);
    return status == IMPORT_AMBIGUOUS && (*reader)->can_go_on ? IMPORT_OK : status;
}

static size_t sample_size(const struct pass *pass)
{
    size_t full = pass->plan->tuning.sample_bytes, least = full / SAMPLE_SHRINKAGE_MAX + 1;
    uint64_t budget = FULL_SAMPLES * (uint64_t)full + SAMPLED_PER_KEPT_BYTE * pass->kept;

    if (budget <= pass->sampled + least)
        return least;
    return budget - pass->sampled < full ? budget - pass->sampled : full;
}

import_status table_open(struct pass *pass)
{
    const struct reading *reading = pass->reading;
    size_t sample_bytes = sample_size(pass);
    struct reader *reader = NULL;

    import_status status = reader_open(pass, sample_bytes, &reader);
    while (reader && status == IMPORT_AMBIGUOUS) {
        uint64_t signature = reader->signature;

        reader->syntax->close(reader);
        reader = NULL;
        if (pass->options.date_order != ORDER_DETECT || signature == 0 || !reading->order_of)
            return IMPORT_BAD_FILE;
        pass->options.date_order = reading->order_of(reading->context, signature);
        pass->borrowed_order = pass->options.date_order != ORDER_DETECT;
        status = pass->borrowed_order ? reader_open(pass, sample_bytes, &reader) : IMPORT_BAD_FILE;
    }
    if (!reader || status != IMPORT_OK)
        return status;

    table_close(pass);
    pass->reader = reader;
    pass->heading_written = false;
    pass->line += bytes_count((struct slice){backlog_text(pass).bytes, reader->start}, '\n');
    pass->start += reader->start;
    pass->kept += reader->start;
    if (pass->table_count++ == 0) {
        pass->outcome->signature = reader->signature;
        pass->outcome->proven_order = reader->proven_order;
    }
    return IMPORT_OK;
}

/* Replaces the line endings from an offset on with NULs. */
static void lines_terminate(struct buffer *lines, size_t from)
{
    if (lines->length > from && lines->bytes[lines->length - 1] != '\n')
        buffer_add_byte(lines, '\n');
    for (size_t i = from; i < lines->length; i++)
        if (lines->bytes[i] == '\n')
            lines->bytes[i] = '\0';
}

void table_close(struct pass *pass)
{
    struct reader *reader = pass->reader;
    struct buffer *columns = &pass->outcome->columns;

    if (!reader)
        return;
    if (pass->table_count <= TABLES_DESCRIBED) {
        size_t described = pass->tables.length, listed = columns->length;

        if (pass->table_count > 1)
            buffer_add_format(&pass->tables, "table %zu: ", pass->table_count);
        reader->syntax->describe(reader, &pass->tables);
        lines_terminate(&pass->tables, described);
        if (pass->plan->wants_columns && reader->syntax->list_columns)
            reader->syntax->list_columns(reader, columns);
        lines_terminate(columns, listed);
    }
    if (pass->table_count == 1 && pass->plan->wants_profile && reader->syntax->spell_out)
        reader->syntax->spell_out(reader, &pass->outcome->profile);
    worker_forget(&pass->workspace->worker);
    parallel_parser_forget(pass->workspace->slots);
    reader->syntax->close(reader);
    pass->reader = NULL;
}
