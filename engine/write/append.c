/* Takes records into a writer's batch, making room for them and committing when the options say so. */
#include "engine/core/arguments.h"
#include "engine/core/integers.h"
#include "engine/index/spelling.h"
#include "engine/write/writer.h"

/* A batch of this many rows takes some milliseconds to encode. */
#define COSTLY_BATCH_ROWS 262144

/* ---- Under the append lock --------------------------------------------------------------------------------------- */

static tsdb_status name_to_id(struct tsdb_load *writer, tsdb_kind kind, const char *name, uint32_t *id)
{
    struct string_table *names = &writer->names.texts[kind];
    uint32_t number;
    size_t length;

    if (!name)
        return name_check_spelled(kind, name, &length); /* which refuses it */
    if (!string_table_find(names, name, strlen(name), &number)) {
        tsdb_status status = name_check_spelled(kind, name, &length);
        number = (uint32_t)names->count;
        if (status == TSDB_OK)
            status = FAIL_UNLESS_ALLOCATED(string_table_put(names, number, name, length));
        if (status != TSDB_OK)
            return status;
    }
    *id = PROVISIONAL_ID + number;
    return TSDB_OK;
}

tsdb_status writer_ids_check(struct tsdb_load *writer, struct batch *batch, const tsdb_records *records,
                             const struct id_bounds *bounds, bool provisional_allowed)
{
    struct catalog *catalog = writer->snapshots->catalog;

    for (int kind = 0; kind < KINDS; kind++) {
        if (bounds->stored[kind] > 0) {
            batch_hold_names(writer, batch);
            tsdb_status status =
                catalog_hold_appended(catalog, kind, kind == TSDB_TAG ? records->tags : records->metrics,
                                      records->count, bounds->stored[kind]);
            if (status != TSDB_OK)
                return status;
        }
        if (bounds->provisional[kind] > (provisional_allowed ? writer->names.texts[kind].count : 0))
            return FAIL(TSDB_INVALID, "no %s has id %u here; an id from tsdb_load_intern is valid in its own load only",
                        kind_word(kind), PROVISIONAL_ID + bounds->provisional[kind] - 1);
    }
    return TSDB_OK;
}

/* The time, by clock_seconds, at which the waiting records are due for a commit by size or age. */
static double due_time(const struct tsdb_load *writer)
{
    const tsdb_options *options = &writer->core->options;

    if (!writer->is_shared || writer->waiting == 0)
        return INFINITY;
    if (options->commit_points && writer->waiting >= options->commit_points)
        return writer->retry_time;
    return options->commit_milliseconds
               ? fmax(writer->retry_time, writer->waiting_since + (double)options->commit_milliseconds / 1000)
               : INFINITY;
}

/* Counts records that have been appended, and returns whether that has changed when they are due. */
static bool waiting_add(struct tsdb_load *writer, uint64_t count)
{
    double before = due_time(writer);

    if (writer->waiting == 0 && writer->core->options.commit_milliseconds)
        writer->waiting_since = clock_seconds();
    writer->waiting += count;
    return due_time(writer) != before;
}

static tsdb_status records_add(struct tsdb_load *writer, struct batch *batch, const tsdb_records *records,
                               bool provisional_allowed)
{
    struct id_bounds bounds;
    struct id_tables tables = writer_id_tables(writer);
    tsdb_status status = batch_copy(batch, records, tables, writer->core->options.threads, &bounds);

    if (status == TSDB_OK)
        status = writer_ids_check(writer, batch, records, &bounds, provisional_allowed);
    if (status == TSDB_OK)
        batch_accept(batch, records->count, &bounds, tables);
    return status;
}

/* ---- Under the encode lock --------------------------------------------------------------------------------------- */

/* Stages more records than a batch holds: all of them, or on failure none. All earlier records are staged already. */
static tsdb_status oversized_stage(struct tsdb_load *writer, const tsdb_records *records, bool provisional_allowed)
{
    size_t limit = core_row_budget(writer->core);
    struct staging_mark mark = staging_mark(&writer->staging);
    struct replacements repeats = writer->repeats;
    tsdb_status status = TSDB_OK;

    for (size_t done = 0; status == TSDB_OK && done < records->count; done += limit) {
        tsdb_records slice = records_slice(records, done, limit);
        pthread_mutex_lock(&writer->append_lock);
        status = records_add(writer, &writer->sealed, &slice, provisional_allowed);
        if (status == TSDB_OK)
            status = writer_names_store(writer, &writer->sealed);
        pthread_mutex_unlock(&writer->append_lock);
        if (status == TSDB_OK)
            status = writer_sealed_spill(writer);
    }
    if (status != TSDB_OK) {
        writer->sealed.rows.count = 0;
        writer->repeats = repeats;
        staging_rewind(&writer->staging, mark);
    }
    return status;
}

/* ---- Under no lock ----------------------------------------------------------------------------------------------- */

double writer_commit_if_due(struct tsdb_load *writer)
{
    pthread_mutex_lock(&writer->append_lock);
    double due = due_time(writer);
    bool now = due <= clock_seconds();
    /* Other threads then go on appending, rather than queue behind this commit. */
    writer->retry_time = now ? INFINITY : writer->retry_time;
    pthread_mutex_unlock(&writer->append_lock);

    if (now && writer_commit_and_follow(writer) != TSDB_OK)
        core_warn(writer->core, "a commit by size or age failed, and its records are kept for the next");
    return now ? 0 : due;
}

/* Makes room in a batch that is too full for the records. If no batch could hold them, it stages them itself. */
static tsdb_status room_make(struct tsdb_load *writer, const tsdb_records *records, bool provisional_allowed)
{
    size_t limit = core_row_budget(writer->core);
    tsdb_status status = TSDB_OK;

    pthread_mutex_lock(&writer->encode_lock);
    double start = clock_seconds();
    if (start < writer->full_until) {
        pthread_mutex_unlock(&writer->encode_lock);
        return FAIL(TSDB_FULL, "the memory for waiting records is used up, and the disk was full a moment ago");
    }
    /* Another thread may have made room while this one waited. */
    pthread_mutex_lock(&writer->append_lock);
    bool full = records->count > limit - writer->filling.rows.count;
    pthread_mutex_unlock(&writer->append_lock);
    if (full)
        status = writer_spill(writer);
    if (status == TSDB_OK && records->count > limit)
        status = oversized_stage(writer, records, provisional_allowed);
    /* Each try encodes a whole batch, and a collector would try again with every point, so appends fail at once for a
     * while. */
    if (status == TSDB_FULL && limit >= COSTLY_BATCH_ROWS)
        writer->full_until = clock_seconds() + WRITER_RETRY_SECONDS;
    pthread_mutex_unlock(&writer->encode_lock);
    if (status == TSDB_FULL)
        writer_follow(writer, 0);
    return status;
}

/* The names of one record, and where it has their ids. */
struct named {
    const char *names[KINDS];
    uint32_t ids[KINDS];
};

/* A record that is `named` gets its ids under the lock, since the writer's names may start afresh at any seal. */
static tsdb_status records_append(struct tsdb_load *writer, const tsdb_records *records, bool provisional_allowed,
                                  struct named *named)
{
    struct core *core = writer->core;
    size_t limit = core_row_budget(core);
    bool oversized = records->count > limit, due_changed = false, ever_due = false;
    tsdb_status status = oversized ? room_make(writer, records, provisional_allowed) : TSDB_OK;

    for (bool done = records->count == 0; status == TSDB_OK && !done;) {
        pthread_mutex_lock(&writer->append_lock);
        done = oversized || records->count <= limit - writer->filling.rows.count;
        for (int kind = 0; done && named && status == TSDB_OK && kind < KINDS; kind++)
            status = name_to_id(writer, kind, named->names[kind], &named->ids[kind]);
        if (done && !oversized && status == TSDB_OK)
            status = records_add(writer, &writer->filling, records, provisional_allowed);
        if (done && status == TSDB_OK) {
            due_changed = waiting_add(writer, records->count);
            ever_due = due_time(writer) != INFINITY;
        }
        pthread_mutex_unlock(&writer->append_lock);
        if (!done)
            status = room_make(writer, records, provisional_allowed);
    }
    if (!(core->options.flags & TSDB_OPEN_BACKGROUND) && ever_due)
        writer_commit_if_due(writer);
    else if ((core->options.flags & TSDB_OPEN_BACKGROUND) && due_changed)
        writer->listener.due_changed(writer->listener.context);
    return status;
}

tsdb_status writer_append(struct tsdb_load *writer, const tsdb_records *records, bool provisional_allowed)
{
    return records_append(writer, records, provisional_allowed, NULL);
}

tsdb_status writer_append_named(struct tsdb_load *writer, const char *tag, const char *metric, tsdb_records record)
{
    struct named named = {{tag, metric}, {0, 0}};
    tsdb_status status = core_check(writer->core, ACCESS_WRITE);

    record.count = 1;
    record.tags = &named.ids[TSDB_TAG];
    record.metrics = &named.ids[TSDB_METRIC];
    return status == TSDB_OK ? records_append(writer, &record, true, &named) : status;
}

tsdb_status writer_records_read(const struct tsdb_load *writer, const tsdb_records *given, tsdb_records *records)
{
    tsdb_status status = core_check(writer->core, ACCESS_WRITE);

    if (status == TSDB_OK)
        status = sized_read(records, sizeof *records, given, "tsdb_records");
    if (status == TSDB_OK && records->count > 0 &&
        !(records->tags && records->metrics && records->times && (records->values || records->integers)))
        status = FAIL(TSDB_INVALID, "tsdb_records needs tags, metrics, times, and values or integers");
    for (size_t i = 0; status == TSDB_OK && records->integers && i < records->count; i++) {
        if (!integer_is_storable(integer_of_public(records->integers[i])))
            status = FAIL(TSDB_INVALID, "record %zu has an integer that is below -2^63 or above 2^64 - 1", i);
    }
    return status;
}

tsdb_status writer_append_given(struct tsdb_load *writer, const tsdb_records *given, bool provisional_allowed)
{
    tsdb_records records;
    tsdb_status status = writer_records_read(writer, given, &records);

    return status == TSDB_OK ? writer_append(writer, &records, provisional_allowed) : status;
}

tsdb_status writer_intern(struct tsdb_load *writer, tsdb_kind kind, const char *name, uint32_t *id)
{
    tsdb_status status = core_check(writer->core, ACCESS_WRITE);

    if (status == TSDB_OK) {
        pthread_mutex_lock(&writer->append_lock);
        status = name_to_id(writer, kind, name, id);
        pthread_mutex_unlock(&writer->append_lock);
    }
    return status;
}
