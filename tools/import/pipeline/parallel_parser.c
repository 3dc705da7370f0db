/* Parses blocks on many threads, on the guess that each line ending in them ends a row.
 *
 * A block is cut at a fixed size, into a head up to its first line ending, a body of whole lines, and a tail. Workers
 * read it and parse the body. The pass joins the tail of one block to the head of the next in its backlog. If that
 * leaves nothing over, the guess was right and the body's batch is kept; else the body joins the backlog too. The
 * block then goes back to a worker, which puts its points. */
#include "tools/import/pipeline/pass.h"
#include "tools/import/pipeline/thread_pool.h"

#include <stdatomic.h>
#include <stdlib.h>

/* The width of two cache lines, which processors fetch together. Slots must not share them. */
#define SLOT_ALIGNMENT 128

/* Thousands of ordinary rows. The room for more is not kept from block to block. */
#define SEAM_POINTS_KEPT 65536

/* Blocks of dense text are cut to about this many points, which take 1.5 MiB. */
#define BLOCK_POINTS 65536

struct block_slot {
    _Alignas(SLOT_ALIGNMENT) struct buffer text;
    uint64_t position; /* the offset in the file after this block */
    size_t body, tail; /* the offsets in `text` at which the body and the tail begin */
    uint64_t turn;     /* the sink's turn for the seam, or for the body if the seam is empty */
    struct buffer scratch;
    struct parsed_batch seam; /* the backlog's points, which come before the body's */
    struct worker worker;
    import_status status; /* the status of reading the text; IMPORT_END comes with the last of it */
    bool body_is_due;     /* the body's points are still to be put into the sink */
    struct problem problem;
};

struct parallel_parser {
    struct pass *pass;
    const struct reader *reader;
    struct block_slot *slots;
    size_t block_bytes;
    bool jumping;    /* each worker reads its own block */
    uint64_t offset; /* if so, the offset in the file of the first block */

    atomic_bool failed; /* a put into the sink failed; the thread that sets this fills in `problem` */
    struct problem problem;
};

static bool block_fetch(void *context, size_t index)
{
    struct parallel_parser *parallel = context;
    struct block_slot *slot = &parallel->slots[index];
    struct decoder *decoder = &parallel->pass->workspace->decoder;

    slot->text.length = 0;
    slot->status = decoder_read(decoder, &slot->text, parallel->block_bytes, &slot->problem);
    slot->position = decoder->source.position;
    return slot->status == IMPORT_OK;
}

static void block_work(void *context, size_t index, uint64_t job)
{
    struct parallel_parser *parallel = context;
    struct block_slot *slot = &parallel->slots[index];
    const struct import_plan *plan = parallel->pass->plan;

    if (parallel->jumping) {
        size_t length = parallel->block_bytes;
        slot->text.length = 0;
        slot->position = parallel->offset + (job + 1) * length;
        slot->status = decoder_read_at(&parallel->pass->workspace->decoder, slot->position - length, length,
                                       &slot->text, &slot->scratch, &slot->problem);
    }
    slot->seam.count = slot->body = slot->tail = 0;
    slot->body_is_due = false;
    if (!buffer_reserve(&slot->text, TEXT_PADDING))
        slot->status = PROBLEM_NO_MEMORY(&slot->problem);
    if (slot->status != IMPORT_OK && slot->status != IMPORT_END)
        return;

    const char *text = slot->text.bytes, *first = memchr(text, '\n', slot->text.length);
    if (!first)
        return;
    slot->body = (size_t)(first + 1 - text);
    slot->tail = (size_t)((const char *)memrchr(text, '\n', slot->text.length) + 1 - text);
    if (slot->tail > slot->body && !parallel->reader->is_serial)
        worker_parse(&slot->worker, plan, parallel->reader,
                     (struct block){{first + 1, slot->tail - slot->body}, false});
}

static void points_put(struct parallel_parser *parallel, uint64_t turn, const struct parsed_batch *points)
{
    struct sink *sink = parallel->pass->reading->sink;
    struct problem problem;

    if (sink->put(sink, turn, points, &problem) != IMPORT_OK && !atomic_exchange(&parallel->failed, true))
        parallel->problem = problem;
}

static void block_finish(void *context, size_t index)
{
    struct parallel_parser *parallel = context;
    struct block_slot *slot = &parallel->slots[index];

    /* Later blocks must wait between this block's two puts, so the slow translation is done before both. */
    if (slot->body_is_due)
        translation_apply(&slot->worker.translation, &slot->worker.batch);
    if (slot->seam.count > 0)
        points_put(parallel, slot->turn++, &slot->seam);
    if (slot->body_is_due)
        points_put(parallel, slot->turn, &slot->worker.batch);
    if (slot->seam.capacity > SEAM_POINTS_KEPT)
        parsed_batch_free(&slot->seam);
}

/* Moves the block's text from `*taken` up to `end` into the backlog, and parses that. */
static import_status text_parse(struct pass *pass, const struct block_slot *slot, size_t *taken, size_t end)
{
    import_status status = backlog_add(pass, (struct slice){slot->text.bytes + *taken, end - *taken});

    *taken = end;
    return status == IMPORT_OK ? backlog_parse(pass) : status;
}

static import_status body_accept(struct pass *pass, struct block_slot *slot, size_t *taken)
{
    const struct parsed_batch *batch = &slot->worker.batch;
    import_status status = pass_accept(pass, &slot->worker);

    if (status != IMPORT_OK && status != IMPORT_NEW_LAYOUT)
        return status;
    *taken += batch->consumed;
    slot->body_is_due = pass->deferred && batch->count > 0;

    import_status put = pass->deferred ? IMPORT_OK : pass_put(pass, &slot->worker);
    return put == IMPORT_OK ? status : put;
}

/* Accepts a block's rows. Any text that cannot be accepted yet is left in the backlog. */
static import_status block_accept(struct pass *pass, struct block_slot *slot)
{
    struct sink *sink = pass->reading->sink;
    size_t taken = 0;

    pass->position = slot->position;
    pass->deferred = sink->concurrent ? &slot->seam : NULL;
    import_status status = text_parse(pass, slot, &taken, slot->body);
    if (status == IMPORT_OK && slot->tail > slot->body)
        status = backlog_text(pass).length == 0 && !pass->reader->is_serial
                     ? body_accept(pass, slot, &taken)
                     : text_parse(pass, slot, &taken, slot->tail);
    pass->deferred = NULL;
    slot->turn = sink->next_turn;
    sink->next_turn += (slot->seam.count > 0) + slot->body_is_due;

    import_status added = backlog_add(pass, slice_from((struct slice){slot->text.bytes, slot->text.length}, taken));
    pass->ended = slot->status == IMPORT_END;
    if (status == IMPORT_OK && slot->tail == slot->body)
        status = pass_watch(pass);
    return added == IMPORT_OK ? status : added;
}

static import_status block_check(struct pass *pass, const struct block_slot *slot)
{
    if (slot->status == IMPORT_OK || slot->status == IMPORT_END)
        return IMPORT_OK;
    if (slot->status != IMPORT_AGAIN)
        *pass->problem = slot->problem;
    return slot->status;
}

/* A stream cannot be read again, so the blocks that were fetched for a table that has ended join the backlog. */
static import_status fetched_save(struct parallel_parser *parallel, struct thread_pool *pool)
{
    import_status status = IMPORT_OK;

    thread_pool_halt(pool);
    for (size_t index = 0; status == IMPORT_OK && thread_pool_next(pool, &index); thread_pool_release(pool)) {
        const struct block_slot *slot = &parallel->slots[index];
        status = block_check(parallel->pass, slot);
        if (status == IMPORT_OK)
            status = backlog_add(parallel->pass, (struct slice){slot->text.bytes, slot->text.length});
        parallel->pass->ended = slot->status == IMPORT_END;
    }
    return status == IMPORT_OK ? IMPORT_NEW_LAYOUT : status;
}

static import_status blocks_accept(struct parallel_parser *parallel, struct thread_pool *pool)
{
    import_status status = IMPORT_OK;

    for (size_t index = 0; status == IMPORT_OK && !parallel->failed && thread_pool_next(pool, &index);
         thread_pool_release(pool)) {
        status = block_check(parallel->pass, &parallel->slots[index]);
        if (status == IMPORT_OK)
            status = block_accept(parallel->pass, &parallel->slots[index]);
    }
    return status == IMPORT_NEW_LAYOUT && !parallel->jumping ? fetched_save(parallel, pool) : status;
}

static size_t block_size(const struct pass *pass)
{
    uint64_t points = pass->outcome->points, most = pass->plan->tuning.block_bytes;
    uint64_t fitting = points > BLOCK_POINTS ? pass->kept / (points / BLOCK_POINTS + 1) : most;

    return fitting < most ? fitting : most;
}

import_status parallel_parser_run(struct pass *pass)
{
    struct workspace *workspace = pass->workspace;
    const struct tuning *tuning = &pass->plan->tuning;
    size_t size = POOL_SLOTS_MAX * sizeof *workspace->slots;

    if (!workspace->slots && (workspace->slots = aligned_alloc(SLOT_ALIGNMENT, size)))
        memset(workspace->slots, 0, size);

    struct parallel_parser parallel = {.pass = pass,
                                       .reader = pass->reader,
                                       .slots = workspace->slots,
                                       .block_bytes = block_size(pass),
                                       .jumping = decoder_allows_jumps(&workspace->decoder)};
    if (parallel.jumping)
        pass->position = parallel.offset = decoder_flush(&workspace->decoder, &workspace->backlog);
    if (!workspace->slots || !buffer_reserve(&workspace->backlog, TEXT_PADDING) || workspace->backlog.failed)
        return PROBLEM_NO_MEMORY(pass->problem);

    struct thread_pool *pool =
        thread_pool_start(&(struct thread_pool_plan){tuning->threads, tuning->slots, UINT64_MAX, &parallel,
                                                     parallel.jumping ? NULL : block_fetch, block_work, block_finish});
    if (!pool)
        return PROBLEM(pass->problem, IMPORT_FAILED, "cannot start a thread; raise the limit on processes or memory");
    import_status status = blocks_accept(&parallel, pool);
    thread_pool_end(pool);

    if (parallel.jumping)
        decoder_seek(&workspace->decoder, pass->position);
    if (parallel.failed)
        return PROBLEM(pass->problem, IMPORT_FAILED, "%s", parallel.problem.text);
    return status == IMPORT_AGAIN ? IMPORT_OK : status;
}

void parallel_parser_forget(struct block_slot *slots)
{
    for (size_t i = 0; slots && i < POOL_SLOTS_MAX; i++)
        if (slots[i].worker.syntax)
            worker_forget(&slots[i].worker);
}

void parallel_parser_free(struct block_slot *slots)
{
    for (size_t i = 0; slots && i < POOL_SLOTS_MAX; i++) {
        buffer_free(&slots[i].text);
        buffer_free(&slots[i].scratch);
        worker_free(&slots[i].worker);
        parsed_batch_free(&slots[i].seam);
    }
    free(slots);
}
