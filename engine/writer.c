/* The public calls that append and commit. */
#include "engine/writer.h"

#include "engine/arguments.h"
#include "engine/database.h"
#include "engine/device.h"

void writer_init(struct tsdb_load *writer, tsdb_db *db)
{
    *writer = (struct tsdb_load){.db = db};
    pthread_mutex_init(&writer->store_lock, NULL);
    pthread_mutex_init(&writer->append_lock, NULL);
    staging_init(&writer->staging, db->store);
}

void writer_free(struct tsdb_load *writer)
{
    staging_free(&writer->staging);
    columns_free(&writer->sealed.rows);
    columns_free(&writer->filling.rows);
    for (int kind = 0; kind < KINDS; kind++) {
        name_table_free(&writer->names[kind]);
        free(writer->stored_ids[kind].items);
    }
    pthread_mutex_destroy(&writer->append_lock);
    pthread_mutex_destroy(&writer->store_lock);
}

/* ---- Under the append lock --------------------------------------------------------------------------------------- */

static tsdb_status name_to_id(struct tsdb_load *writer, tsdb_kind kind, const char *name, uint32_t *id)
{
    struct name_table *names = &writer->names[kind];
    uint32_t number;

    if (!name || !name_table_find(names, name, &number)) {
        size_t length;
        tsdb_status status = name_check(kind, name, &length);
        number = (uint32_t)names->names.count;
        if (status == TSDB_OK)
            status = name_table_put(names, number, name, length);
        if (status != TSDB_OK)
            return status;
    }
    *id = number < writer->stored_ids[kind].count ? writer->stored_ids[kind].items[number] : PROVISIONAL_ID + number;
    return TSDB_OK;
}

/* Stores the writer's new names, and puts their ids in the batch. */
static tsdb_status names_store(struct tsdb_load *writer, struct batch *batch)
{
    for (int kind = 0; batch->provisional && kind < KINDS; kind++) {
        size_t stored = writer->stored_ids[kind].count, fresh = writer->names[kind].names.count - stored;
        tsdb_status status = LIST_RESERVE(&writer->stored_ids[kind], fresh);
        if (status == TSDB_OK && fresh > 0)
            status = catalog_intern(&writer->db->catalog, kind,
                                    (const char *const *)writer->names[kind].names.items + stored, fresh,
                                    writer->stored_ids[kind].items + stored);
        if (status != TSDB_OK)
            return status;
        writer->stored_ids[kind].count += fresh;
    }
    batch_resolve(batch,
                  (const uint32_t *[]){writer->stored_ids[TSDB_TAG].items, writer->stored_ids[TSDB_METRIC].items});
    return TSDB_OK;
}

static tsdb_status ids_check(struct tsdb_load *writer, const struct id_bounds *bounds, bool provisional_allowed)
{
    for (int kind = 0; kind < KINDS; kind++) {
        if (bounds->stored[kind] > writer->known_names[kind]) {
            struct transaction transaction;
            struct manifest manifest;
            tsdb_status status = manifest_begin(writer->db->store, ACCESS_READ, &transaction, &manifest);
            store_abort(&transaction);
            if (status != TSDB_OK)
                return status;
            memcpy(writer->known_names, manifest.names, sizeof manifest.names);
        }
        if (bounds->stored[kind] > writer->known_names[kind])
            return FAIL(TSDB_INVALID, "no %s has id %u; get ids from tsdb_intern", kind_word(kind),
                        bounds->stored[kind] - 1);
        if (bounds->provisional[kind] > (provisional_allowed ? writer->names[kind].names.count : 0))
            return FAIL(TSDB_INVALID, "no %s has id %u here; an id from tsdb_load_intern is valid in its own load only",
                        kind_word(kind), PROVISIONAL_ID + bounds->provisional[kind] - 1);
    }
    return TSDB_OK;
}

static tsdb_status records_add(struct tsdb_load *writer, struct batch *batch, const tsdb_records *records,
                               bool provisional_allowed)
{
    struct id_bounds bounds;
    tsdb_status status = batch_copy(batch, records, writer->db->options.threads, &bounds);

    if (status == TSDB_OK)
        status = ids_check(writer, &bounds, provisional_allowed);
    if (status == TSDB_OK)
        batch_accept(batch, records->count, &bounds);
    return status;
}

/* ---- Under the store lock ---------------------------------------------------------------------------------------- */

struct encoding {
    const struct columns *rows;
    unsigned threads;
    struct chunk_list chunks;
};

static tsdb_status encode_on(enum backend backend, void *context, struct timing *timing)
{
    struct encoding *encoding = context;
    return codec_encode(backend, encoding->threads, encoding->rows, &encoding->chunks, timing);
}

/* Encodes the sealed batch and hands its chunks to `store`. On failure the batch is kept for a retry. */
static tsdb_status sealed_store(struct tsdb_load *writer,
                                tsdb_status (*store)(struct staging *, const struct chunk_list *))
{
    tsdb_db *db = writer->db;
    struct encoding encoding = {&writer->sealed.rows, db->options.threads, {0}};
    size_t rows = writer->sealed.rows.count;
    tsdb_status status =
        rows ? device_run(db, (struct job_size){JOB_ENCODE, rows, rows}, encode_on, &encoding) : TSDB_OK;

    if (status == TSDB_OK) {
        struct timing timing = timing_start();
        snapshots_expire(db);
        status = store(&writer->staging, &encoding.chunks);
        timing_charge(&timing, PHASE_STORE);
        device_account(db, &timing);
    }
    if (status == TSDB_OK)
        writer->sealed.rows.count = 0;
    chunk_list_free(&encoding.chunks);
    return status;
}

/* Seals what has been appended, leaving an empty batch for further appends. */
static tsdb_status filling_seal(struct tsdb_load *writer)
{
    tsdb_status status = writer->sealed.rows.count ? sealed_store(writer, staging_add) : TSDB_OK;

    pthread_mutex_lock(&writer->append_lock);
    if (status == TSDB_OK)
        status = names_store(writer, &writer->filling);
    if (status == TSDB_OK) {
        struct batch empty = writer->sealed;
        writer->sealed = writer->filling;
        writer->filling = empty;
    }
    pthread_mutex_unlock(&writer->append_lock);
    return status;
}

static tsdb_status filling_store(struct tsdb_load *writer,
                                 tsdb_status (*store)(struct staging *, const struct chunk_list *))
{
    tsdb_status status = filling_seal(writer);

    if (status == TSDB_OK)
        status = sealed_store(writer, store);

    /* If nobody appended meanwhile, go on with the memory that is already mapped; a lone thread then needs one batch.
     */
    pthread_mutex_lock(&writer->append_lock);
    if (status == TSDB_OK && writer->filling.rows.count == 0) {
        struct batch spare = writer->filling;
        writer->filling = writer->sealed;
        writer->sealed = spare;
    }
    pthread_mutex_unlock(&writer->append_lock);
    return status;
}

/* Stages records that are more than a batch holds, all or none. */
static tsdb_status oversized_stage(struct tsdb_load *writer, const tsdb_records *records, bool provisional_allowed)
{
    size_t limit = database_row_budget(writer->db);
    struct staging_mark mark = staging_mark(&writer->staging);
    tsdb_status status = TSDB_OK;

    for (size_t done = 0; status == TSDB_OK && done < records->count; done += limit) {
        tsdb_records slice = {sizeof slice,          MIN(records->count - done, limit),
                              records->tags + done,  records->metrics + done,
                              records->times + done, records->values + done};
        pthread_mutex_lock(&writer->append_lock);
        status = records_add(writer, &writer->sealed, &slice, provisional_allowed);
        if (status == TSDB_OK)
            status = names_store(writer, &writer->sealed);
        pthread_mutex_unlock(&writer->append_lock);
        if (status == TSDB_OK)
            status = sealed_store(writer, staging_add);
    }
    if (status != TSDB_OK) {
        writer->sealed.rows.count = 0;
        staging_rewind(&writer->staging, mark);
    }
    return status;
}

/* ---- Under neither ----------------------------------------------------------------------------------------------- */

static tsdb_status writer_append(struct tsdb_load *writer, const tsdb_records *records, bool provisional_allowed)
{
    size_t limit = database_row_budget(writer->db);
    tsdb_status status = TSDB_OK;

    for (bool done = records->count == 0; status == TSDB_OK && !done;) {
        pthread_mutex_lock(&writer->append_lock);
        done = records->count <= limit - writer->filling.rows.count;
        if (done)
            status = records_add(writer, &writer->filling, records, provisional_allowed);
        pthread_mutex_unlock(&writer->append_lock);
        if (done)
            break;

        pthread_mutex_lock(&writer->store_lock);
        /* Another thread may have made room while this one waited. */
        pthread_mutex_lock(&writer->append_lock);
        bool full = records->count > limit - writer->filling.rows.count;
        pthread_mutex_unlock(&writer->append_lock);
        if (full)
            status = filling_store(writer, staging_add);
        done = records->count > limit;
        if (status == TSDB_OK && done)
            status = oversized_stage(writer, records, provisional_allowed);
        pthread_mutex_unlock(&writer->store_lock);
    }
    return status;
}

static tsdb_status writer_append_given(struct tsdb_load *writer, const tsdb_records *given, bool provisional_allowed)
{
    tsdb_records records;
    tsdb_status status = database_check(writer->db, ACCESS_WRITE);

    if (status == TSDB_OK)
        status = sized_read(&records, sizeof records, given, "tsdb_records");
    if (status == TSDB_OK && records.count > 0 && !(records.tags && records.metrics && records.times && records.values))
        status = FAIL(TSDB_INVALID, "tsdb_records needs all four arrays");
    return status == TSDB_OK ? writer_append(writer, &records, provisional_allowed) : status;
}

tsdb_status tsdb_load_intern(tsdb_load *load, tsdb_kind kind, const char *name, uint32_t *id)
{
    REQUIRE(load && (kind == TSDB_TAG || kind == TSDB_METRIC) && id);
    tsdb_status status = database_check(load->db, ACCESS_WRITE);

    if (status == TSDB_OK) {
        pthread_mutex_lock(&load->append_lock);
        status = name_to_id(load, kind, name, id);
        pthread_mutex_unlock(&load->append_lock);
    }
    return status;
}

tsdb_status tsdb_load_append(tsdb_load *load, const tsdb_records *records)
{
    REQUIRE(load && records);
    return writer_append_given(load, records, true);
}

tsdb_status tsdb_load_commit(tsdb_load *load)
{
    REQUIRE(load);
    tsdb_status status = database_check(load->db, ACCESS_WRITE);

    if (status == TSDB_OK) {
        pthread_mutex_lock(&load->store_lock);
        status = filling_store(load, staging_publish);
        pthread_mutex_unlock(&load->store_lock);
    }
    return status;
}

tsdb_status tsdb_load_begin(tsdb_db *db, tsdb_load **load)
{
    REQUIRE(db && load);
    tsdb_status status = database_check(db, ACCESS_WRITE);

    *load = NULL;
    if (status != TSDB_OK)
        return status;
    *load = malloc(sizeof **load);
    if (!*load)
        return FAIL_NO_MEMORY();
    writer_init(*load, db);
    return TSDB_OK;
}

void tsdb_load_close(tsdb_load *load)
{
    if (load)
        writer_free(load);
    free(load);
}

tsdb_status tsdb_append(tsdb_db *db, const char *tag, const char *metric, int64_t time, double value)
{
    REQUIRE(db);
    uint32_t tag_id, metric_id;
    tsdb_records record = {sizeof record, 1, &tag_id, &metric_id, &time, &value};
    tsdb_status status = tsdb_load_intern(&db->writer, TSDB_TAG, tag, &tag_id);

    if (status == TSDB_OK)
        status = tsdb_load_intern(&db->writer, TSDB_METRIC, metric, &metric_id);
    return status == TSDB_OK ? writer_append(&db->writer, &record, true) : status;
}

tsdb_status tsdb_append_records(tsdb_db *db, const tsdb_records *records)
{
    REQUIRE(db && records);
    return writer_append_given(&db->writer, records, false);
}

tsdb_status tsdb_commit(tsdb_db *db)
{
    REQUIRE(db);
    return tsdb_load_commit(&db->writer);
}
