/* The public calls that append records and commit them, through a handle or through a load. */
#include "engine/api/database.h"
#include "engine/core/arguments.h"

static tsdb_status record_append(tsdb_db *db, const char *tag, const char *metric, int64_t time, const double *value,
                                 const tsdb_integer *integer)
{
    return writer_append_named(&db->writer, tag, metric,
                               (tsdb_records){.times = &time, .values = value, .integers = integer});
}

tsdb_status tsdb_append(tsdb_db *db, const char *tag, const char *metric, int64_t time, double value)
{
    REQUIRE(db);
    return record_append(db, tag, metric, time, &value, NULL);
}

tsdb_status tsdb_append_int64(tsdb_db *db, const char *tag, const char *metric, int64_t time, int64_t value)
{
    REQUIRE(db);
    return record_append(db, tag, metric, time, NULL, &(tsdb_integer){(uint64_t)value, value < 0 ? -1 : 0});
}

tsdb_status tsdb_append_uint64(tsdb_db *db, const char *tag, const char *metric, int64_t time, uint64_t value)
{
    REQUIRE(db);
    return record_append(db, tag, metric, time, NULL, &(tsdb_integer){value, 0});
}

tsdb_status tsdb_append_records(tsdb_db *db, const tsdb_records *records)
{
    REQUIRE(db && records);
    return writer_append_given(&db->writer, records, false);
}

tsdb_status tsdb_commit(tsdb_db *db)
{
    REQUIRE(db);
    return writer_commit_and_follow(&db->writer);
}

tsdb_status tsdb_rollback(tsdb_db *db)
{
    REQUIRE(db);
    tsdb_status status = core_check(&db->core, ACCESS_READ);

    if (status == TSDB_OK)
        writer_rollback(&db->writer);
    return status;
}

tsdb_status tsdb_probe(tsdb_db *db, uint64_t points)
{
    REQUIRE(db);
    tsdb_status status = core_check(&db->core, ACCESS_WRITE);

    return status == TSDB_OK ? probe_write(db->core.store, points) : status;
}

tsdb_status tsdb_load_begin(tsdb_db *db, tsdb_load **load)
{
    REQUIRE(db && load);
    tsdb_status status = core_check(&db->core, ACCESS_WRITE);

    *load = NULL;
    if (status != TSDB_OK)
        return status;
    *load = malloc(sizeof **load);
    if (!*load)
        return FAIL_NO_MEMORY();
    writer_init(*load, &db->snapshots, db->writer.listener, false);
    return TSDB_OK;
}

tsdb_status tsdb_load_begin_checked(tsdb_db *db, tsdb_load **load)
{
    REQUIRE(db && load);
    tsdb_status status = tsdb_load_begin(db, load);

    if (status == TSDB_OK)
        (*load)->is_checked = true;
    return status;
}

tsdb_status tsdb_load_intern(tsdb_load *load, tsdb_kind kind, const char *name, uint32_t *id)
{
    REQUIRE(load && (kind == TSDB_TAG || kind == TSDB_METRIC) && id);
    return writer_intern(load, kind, name, id);
}

tsdb_status tsdb_load_append(tsdb_load *load, const tsdb_records *records)
{
    REQUIRE(load && records);
    return writer_append_given(load, records, true);
}

tsdb_status tsdb_load_append_in_turn(tsdb_load *load, uint64_t turn, const tsdb_records *records)
{
    REQUIRE(load);
    return writer_append_in_turn(load, turn, records);
}

tsdb_status tsdb_load_replaced(tsdb_load *load, uint64_t *count)
{
    REQUIRE(load && count);
    return writer_count_replaced(load, count);
}

tsdb_status tsdb_load_commit(tsdb_load *load)
{
    REQUIRE(load);
    return writer_commit_and_follow(load);
}

tsdb_status tsdb_load_commit_checked(tsdb_load *load, tsdb_clashes *clashes)
{
    REQUIRE(load && clashes);
    return load->is_checked ? writer_commit_checked(load, clashes)
                            : FAIL(TSDB_INVALID, "tsdb_load_commit_checked needs a load from tsdb_load_begin_checked");
}

void tsdb_load_close(tsdb_load *load)
{
    if (load)
        writer_free(load);
    free(load);
}
