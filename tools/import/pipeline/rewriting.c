/* Streams the input through a document into a spool. */
#include "tools/import/pipeline/rewriting.h"

#include "tools/import/formats/json/document.h"

/* What is held of JSON that must be seen whole, as arrays that run parallel must: some ten million numbers. Where many
 * files are read at once, each may hold a little more than a list that is streamed. */
#define TREE_BYTES_MAX ((size_t)256 << 20)
#define SHARED_TREE_BYTES_MAX ((size_t)8 << 20)

#define PIECE_BYTES ((size_t)256 * 1024)

static import_status lines_spool(void *context, struct slice text, struct problem *problem)
{
    return spool_add(context, text, problem);
}

static import_status document_parse(struct document *document, struct spool *spool, struct pass *pass)
{
    import_status status = spool_begin(spool, true, pass->problem);

    for (bool is_last = false; status == IMPORT_OK && !is_last;) {
        is_last = pass->ended;
        spool->expansion.packed += backlog_text(pass).length;
        status = tree_parse(&document->tree, backlog_text(pass), is_last);
        if (status == IMPORT_AGAIN && pass->reading->mode == READ_SHARED)
            return PROBLEM(pass->problem, IMPORT_BAD_FILE,
                           "a part of the JSON that is no list of records passes the limit of %zu MiB; split it, as "
                           "max_rows_per_line does for VictoriaMetrics",
                           TREE_BYTES_MAX >> 20);
        pass->workspace->backlog.length = 0;
        if (status == IMPORT_OK)
            status = backlog_fill(pass, PIECE_BYTES);
    }
    return status == IMPORT_OK ? spool_end(spool, pass->problem) : status;
}

static import_status rewrite(struct rewriting *rewriting, struct pass *pass)
{
    struct buffer *description = &rewriting->description;
    struct document document;

    document_begin(&document, &pass->options,
                   pass->reading->mode == READ_SHARED ? TREE_BYTES_MAX : SHARED_TREE_BYTES_MAX,
                   (struct line_writer){lines_spool, &rewriting->spool, .problem = pass->problem});
    import_status status = document_parse(&document, &rewriting->spool, pass);

    rewriting->is_done = status == IMPORT_OK;
    rewriting->format = document.writer.format;
    rewriting->unit = document.writer.unit;
    rewriting->is_renumbered = rewriting->is_done && document.writer.is_renumbered;
    decoder_describe(&pass->workspace->decoder, description);
    if (document.writer.format == INPUT_JSONL && document.origin[0])
        buffer_add_format(description, "JSON with records under '%s', read as ", document.origin);
    else
        buffer_add_text(description, "JSON, read as ");
    document_free(&document);
    return status;
}

import_status rewriting_apply(struct rewriting *rewriting, struct pass *pass)
{
    struct import_options *options = &pass->options;
    import_status status = IMPORT_OK;

    if (!rewriting->is_done && (options->input == INPUT_JSONL ||
                                (options->input == INPUT_DETECT && !options->delimiter && !options->header_line))) {
        status = backlog_fill(pass, pass->plan->tuning.sample_bytes);
        if (status == IMPORT_OK && document_recognise(backlog_text(pass), options))
            status = rewrite(rewriting, pass);
    }
    if (status != IMPORT_OK || !rewriting->is_done)
        return status;

    pass->extent = rewriting->spool.extent;
    pass->encoding = "UTF-8";
    pass->ended = false;
    options->input = rewriting->format;
    options->time_unit = rewriting->unit != UNIT_NONE ? rewriting->unit : options->time_unit;
    decoder_begin(&pass->workspace->decoder, pass->extent, pass->plan->snappy, pass->encoding);
    return IMPORT_OK;
}

void rewriting_free(struct rewriting *rewriting)
{
    spool_free(&rewriting->spool);
    buffer_free(&rewriting->description);
}
