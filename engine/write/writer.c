/* Takes a writer's batches to disk: seals, encodes, stages and commits them. */
#include "engine/write/writer.h"

#include "engine/core/arguments.h"
#include "engine/core/device.h"
#include "engine/write/retention.h"

/* A load of several batches of this size leaves few segments, and merging them would take as long as loading them did.
 * Its commit therefore calls for no more upkeep than that of a single record. */
#define BULK_BATCH_ROWS ((size_t)1 << 20)

void writer_init(struct tsdb_load *writer, struct snapshots *snapshots, struct write_listener listener, bool is_shared)
{
    *writer = (struct tsdb_load){
        .core = snapshots->core, .snapshots = snapshots, .listener = listener, .is_shared = is_shared, .names_pin = -1};
    pthread_mutex_init(&writer->encode_lock, NULL);
    pthread_mutex_init(&writer->store_lock, NULL);
    pthread_mutex_init(&writer->append_lock, NULL);
    for (int i = 0; i < TURN_SIGNALS; i++)
        pthread_cond_init(&writer->turn_passed[i], NULL);
    pthread_cond_init(&writer->copied, NULL);
    staging_init(&writer->staging, writer->core->store);
}

static void batch_clear(const struct tsdb_load *writer, struct batch *batch)
{
    if (batch->holds_names && !store_inherited(writer->core->store))
        catalog_release(writer->snapshots->catalog, batch->period);
    batch->rows.count = 0;
    batch->provisional = batch->holds_names = false;
}

void writer_free(struct tsdb_load *writer)
{
    staging_free(&writer->staging);
    chunk_list_free(&writer->encoded);
    encode_scratch_free(&writer->scratch);
    columns_free(&writer->sealed.rows);
    columns_free(&writer->filling.rows);
    batch_clear(writer, &writer->sealed);
    batch_clear(writer, &writer->filling);
    writer_names_unpin(writer);
    own_names_free(&writer->names);
    own_names_free(&writer->sealed_names);
    for (int kind = 0; kind < KINDS; kind++)
        id_bitmap_free(&writer->stored.ids[kind]);
    pthread_cond_destroy(&writer->copied);
    for (int i = 0; i < TURN_SIGNALS; i++)
        pthread_cond_destroy(&writer->turn_passed[i]);
    pthread_mutex_destroy(&writer->append_lock);
    pthread_mutex_destroy(&writer->store_lock);
    pthread_mutex_destroy(&writer->encode_lock);
}

/* ---- Under the append lock --------------------------------------------------------------------------------------- */

void writer_copiers_await(struct tsdb_load *writer)
{
    while (writer->copiers > 0)
        pthread_cond_wait(&writer->copied, &writer->append_lock);
}

/* ---- Under the store lock ---------------------------------------------------------------------------------------- */

typedef tsdb_status (*chunk_store)(struct staging *, const struct chunk_list *);

static tsdb_status chunks_store(struct tsdb_load *writer, const struct chunk_list *chunks, chunk_store store)
{
    struct timing timing = timing_start();

    snapshots_expire(writer->snapshots);
    tsdb_status status = store(&writer->staging, chunks);
    timing_charge(&timing, PHASE_STORE);
    device_account(&writer->core->devices, &timing);
    if (status == TSDB_OK && chunks->count > 0)
        store_reserve_keep(writer->core->store);
    return status;
}

static tsdb_status encoded_store(struct tsdb_load *writer, chunk_store store)
{
    tsdb_status status = chunks_store(writer, &writer->encoded, store);

    if (status == TSDB_OK)
        chunk_list_free(&writer->encoded);
    return status;
}

tsdb_status writer_stage(struct tsdb_load *writer)
{
    return writer->encoded.count ? encoded_store(writer, staging_add) : TSDB_OK;
}

/* ---- Under the encode lock --------------------------------------------------------------------------------------- */

/* Also gives the records that the encoder drops, since later ones replace them. */
static tsdb_status sealed_encode(struct tsdb_load *writer, struct chunk_list *chunks, struct replacements *dropped)
{
    struct core *core = writer->core;
    struct columns *rows = &writer->sealed.rows;
    enum backend backend;
    tsdb_status status = writer->keeps_expired ? TSDB_OK : retention_filter(core, rows);

    if (status == TSDB_OK)
        status = writer_names_restore(writer, &writer->sealed);
    if (status == TSDB_OK)
        status = device_encode(&core->devices, &writer->scratch, rows, writer->pipelined ? NEVER_START : rows->count,
                               chunks, &backend);
    *dropped = (struct replacements){.count = rows->count};
    for (size_t i = 0; i < chunks->count; i++)
        dropped->count -= chunks->items[i].summary.rows;
    if (status == TSDB_OK && writer->is_checked && dropped->count > 0)
        status = batch_compare(&writer->sealed, core->options.threads, dropped);
    return status;
}

/* Empties the sealed batch, whose chunks are safe. */
static void sealed_clear(struct tsdb_load *writer, const struct replacements *dropped)
{
    replacements_merge(&writer->repeats, dropped);
    batch_clear(writer, &writer->sealed);
    own_names_free(&writer->sealed_names);
    free(writer->sealed.rows.remainders);
    writer->sealed.rows.remainders = NULL;
}

/* Under the store lock too. It fails with TSDB_EXPIRED if the names are not pinned, and any goes meanwhile. */
static tsdb_status sealed_try(struct tsdb_load *writer, chunk_store store)
{
    struct chunk_list chunks = {0};
    struct replacements dropped = {0};
    tsdb_status status = sealed_encode(writer, &chunks, &dropped);

    writer->staging.name_generation = chunks.count && writer->names_pin < 0 ? &writer->stored.generation : NULL;
    if (status == TSDB_OK)
        status = chunks.count ? chunks_store(writer, &chunks, store) : encoded_store(writer, store);
    writer->staging.name_generation = NULL;
    if (status == TSDB_OK)
        sealed_clear(writer, &dropped);
    chunk_list_free(&chunks);
    return status;
}

/* Encodes the sealed batch and hands its chunks to `store`. On failure the batch is kept for a retry. */
static tsdb_status sealed_store(struct tsdb_load *writer, chunk_store store)
{
    pthread_mutex_lock(&writer->store_lock);
    tsdb_status status = writer->sealed.rows.count ? writer_stage(writer) : TSDB_OK;
    if (status == TSDB_OK)
        status = sealed_try(writer, store);
    if (status == TSDB_EXPIRED && (status = writer_names_pin(writer)) == TSDB_OK)
        status = sealed_try(writer, store);
    if (writer->encoded.count == 0)
        writer_names_unpin(writer);
    pthread_mutex_unlock(&writer->store_lock);
    return status;
}

tsdb_status writer_sealed_spill(struct tsdb_load *writer)
{
    return sealed_store(writer, staging_add);
}

tsdb_status writer_encode(struct tsdb_load *writer)
{
    struct chunk_list chunks = {0};
    struct replacements dropped = {0};

    if (writer->sealed.rows.count == 0)
        return TSDB_OK;
    /* These chunks outlive their rows, so they could not be encoded again under other ids. */
    tsdb_status status = writer_names_pin(writer);
    if (status == TSDB_OK)
        status = sealed_encode(writer, &chunks, &dropped);
    pthread_mutex_lock(&writer->store_lock);
    if (status == TSDB_OK)
        status = writer_stage(writer);
    if (status == TSDB_OK) {
        sealed_clear(writer, &dropped);
        writer->encoded = chunks;
    } else {
        chunk_list_free(&chunks);
    }
    pthread_mutex_unlock(&writer->store_lock);
    return status;
}

tsdb_status writer_seal(struct tsdb_load *writer)
{
    tsdb_status status = writer->sealed.rows.count ? writer_sealed_spill(writer) : TSDB_OK;

    pthread_mutex_lock(&writer->append_lock);
    if (status == TSDB_OK)
        status = writer_names_store(writer, &writer->filling);
    if (status == TSDB_OK) {
        struct batch empty = writer->sealed;
        writer->sealed = writer->filling;
        writer->filling = empty;
        writer_names_renew(writer);
    }
    pthread_mutex_unlock(&writer->append_lock);
    return status;
}

static tsdb_status filling_store(struct tsdb_load *writer, chunk_store store)
{
    tsdb_status status = writer_seal(writer);

    if (status == TSDB_OK)
        status = sealed_store(writer, store);

    /* If nobody appended meanwhile, the emptied batch is filled next, since its memory is already mapped. A lone thread
     * then needs only one batch. */
    pthread_mutex_lock(&writer->append_lock);
    if (status == TSDB_OK && writer->filling.rows.count == 0) {
        struct batch spare = writer->filling;
        writer->filling = writer->sealed;
        writer->sealed = spare;
    }
    pthread_mutex_unlock(&writer->append_lock);
    return status;
}

tsdb_status writer_spill(struct tsdb_load *writer)
{
    return filling_store(writer, staging_add);
}

/* ---- Under no lock ----------------------------------------------------------------------------------------------- */

tsdb_status writer_commit(struct tsdb_load *writer, uint64_t *rows)
{
    struct core *core = writer->core;
    tsdb_status status = core_check(core, ACCESS_WRITE);

    *rows = 0;
    if (status != TSDB_OK)
        return status;
    pthread_mutex_lock(&writer->encode_lock);
    pthread_mutex_lock(&writer->append_lock);
    uint64_t taken = writer->waiting;
    writer->waiting = 0;
    pthread_mutex_unlock(&writer->append_lock);
    status = filling_store(writer, staging_publish);
    if (status == TSDB_OK) {
        writer->repeats = (struct replacements){0};
        writer->full_until = 0;
    }

    pthread_mutex_lock(&writer->append_lock);
    writer->retry_time = status == TSDB_OK ? 0 : clock_seconds() + WRITER_RETRY_SECONDS;
    if (status != TSDB_OK) {
        writer->waiting += taken;
        writer->waiting_since = 0;
    } else if (writer->waiting > writer->filling.rows.count) {
        /* What other threads appended just before the batch was sealed is committed too. */
        taken += writer->waiting - writer->filling.rows.count;
        writer->waiting = writer->filling.rows.count;
    }
    pthread_mutex_unlock(&writer->append_lock);
    pthread_mutex_unlock(&writer->encode_lock);
    if (status == TSDB_OK && taken > 0) {
        size_t limit = core_row_budget(core);
        *rows = !writer->is_shared && taken > limit && limit >= BULK_BATCH_ROWS ? 1 : taken;
        CORE_COUNT(core, commits, 1);
    }
    return status;
}

tsdb_status writer_commit_and_follow(struct tsdb_load *writer)
{
    uint64_t rows;
    tsdb_status status = writer_commit(writer, &rows);

    /* On a full disk, retention is what makes room. */
    if (rows > 0 || status == TSDB_FULL)
        writer_follow(writer, rows);
    return status;
}

void writer_rollback(struct tsdb_load *writer)
{
    pthread_mutex_lock(&writer->encode_lock);
    pthread_mutex_lock(&writer->store_lock);
    pthread_mutex_lock(&writer->append_lock);
    batch_clear(writer, &writer->filling);
    batch_clear(writer, &writer->sealed);
    writer_names_unpin(writer);
    writer->waiting = 0;
    writer->repeats = (struct replacements){0};
    writer->full_until = 0;
    pthread_mutex_unlock(&writer->append_lock);
    chunk_list_free(&writer->encoded);
    staging_rewind(&writer->staging, (struct staging_mark){0});
    pthread_mutex_unlock(&writer->store_lock);
    pthread_mutex_unlock(&writer->encode_lock);
}
