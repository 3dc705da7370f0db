/* Parses a block, and bounds the memory of the names that it meets. */
#include "tools/import/pipeline/worker.h"

#include "tools/import/input/bytes.h"

/* Keeps the messages of a block that is all bad rows within some hundred kilobytes. */
#define FAULTS_PER_PARSE 1024

/* What the index, the translation and a parser's own cache take for a name, besides its text. */
#define NAME_OVERHEAD_BYTES 64

static size_t name_bytes(const struct name_index *names)
{
    return names->bytes + (size_t)names->count * NAME_OVERHEAD_BYTES;
}

void worker_parse(struct worker *worker, const struct import_plan *plan, const struct reader *reader,
                  struct block block)
{
    const struct syntax *syntax = reader->syntax;
    struct parsed_batch *batch = &worker->batch;

    if (name_bytes(&batch->names[TSDB_TAG]) + name_bytes(&batch->names[TSDB_METRIC]) > plan->tuning.name_bytes)
        worker_forget(worker);
    worker->syntax = syntax;
    worker->block = block;
    worker->status = IMPORT_FAILED;
    if (!worker->parser && !(worker->parser = syntax->parser_create(reader)))
        return;

    parsed_batch_begin(batch, plan->skip_bad ? FAULTS_PER_PARSE : 1);
    import_status status = syntax->parse(reader, worker->parser, block, batch);
    if (status == IMPORT_FAILED || batch->failed || !translation_prepare(&worker->translation, batch))
        return;
    worker->status = status;
    worker->lines = bytes_count((struct slice){block.text.bytes, batch->consumed}, '\n');
}

void worker_forget(struct worker *worker)
{
    if (worker->parser)
        worker->syntax->parser_free(worker->parser);
    worker->parser = NULL;
    worker->syntax = NULL;
    name_index_free(&worker->batch.names[TSDB_TAG]);
    name_index_free(&worker->batch.names[TSDB_METRIC]);
    translation_free(&worker->translation);
}

void worker_free(struct worker *worker)
{
    worker_forget(worker);
    parsed_batch_free(&worker->batch);
}
