/* Stores the fleet in plain LMDB, and reads it back. */
#include "tools/bench/peer_lmdb.h"

#include <endian.h>
#include <lmdb.h>
#include <stdlib.h>

#include "codec_gpu/format/mapping.h"
#include "codec_gpu/runtime/timing.h"
#include "tools/bench/fleet.h"

/* A point takes 34 bytes in a page that may be half empty. The spare room holds the pages that commits copy. */
#define MAP_POINT_BYTES 128
#define MAP_SPARE_BYTES ((size_t)1 << 30)

/* Big-endian, so that LMDB's order of bytes is that of the numbers. */
struct point_key {
    uint64_t series, time;
};

static struct point_key key_of(uint64_t series, int64_t time)
{
    return (struct point_key){htobe64(series), htobe64((uint64_t)time)};
}

static void lmdb_must(int code)
{
    if (code != MDB_SUCCESS)
        die("plain LMDB: %s", mdb_strerror(code));
}

static MDB_cursor *cursor_begin(MDB_env *environment, unsigned flags)
{
    MDB_txn *transaction;
    MDB_dbi table;
    MDB_cursor *cursor;

    lmdb_must(mdb_txn_begin(environment, NULL, flags, &transaction));
    lmdb_must(mdb_dbi_open(transaction, NULL, 0, &table));
    lmdb_must(mdb_cursor_open(transaction, table, &cursor));
    return cursor;
}

static void cursor_commit(MDB_cursor *cursor)
{
    MDB_txn *transaction = mdb_cursor_txn(cursor);

    mdb_cursor_close(cursor);
    lmdb_must(mdb_txn_commit(transaction));
}

static void scrape_store(MDB_env *environment, const struct workload_batch *batch)
{
    MDB_cursor *cursor = cursor_begin(environment, 0);

    for (size_t row = 0; row < batch->count; row++) {
        struct point_key key =
            key_of((uint64_t)batch->tags[row] * FLEET_METRICS + batch->metrics[row], batch->times[row]);
        lmdb_must(
            mdb_cursor_put(cursor, &(MDB_val){sizeof key, &key}, &(MDB_val){sizeof(double), &batch->values[row]}, 0));
    }
    cursor_commit(cursor);
}

static void points_verify(MDB_env *environment, size_t series_count, size_t scrapes)
{
    MDB_cursor *cursor = cursor_begin(environment, MDB_RDONLY);
    double *values = must_allocate(scrapes, sizeof *values);
    MDB_val key, value;

    for (size_t series = 0; series < series_count; series++) {
        fleet_replay(series, scrapes, values);
        for (size_t scrape = 0; scrape < scrapes; scrape++) {
            struct point_key expected = key_of(series, fleet_time(scrape));
            uint64_t bits = double_bits(values[scrape]);
            lmdb_must(mdb_cursor_get(cursor, &key, &value, MDB_NEXT));
            if (key.mv_size != sizeof expected || memcmp(key.mv_data, &expected, sizeof expected) != 0 ||
                value.mv_size != sizeof bits || memcmp(value.mv_data, &bits, sizeof bits) != 0)
                die("plain LMDB has a wrong point for series %zu in scrape %zu", series, scrape);
        }
    }
    if (mdb_cursor_get(cursor, &key, &value, MDB_NEXT) != MDB_NOTFOUND)
        die("plain LMDB has too many points");
    free(values);
    cursor_commit(cursor);
}

struct lmdb_run lmdb_collect(uint32_t hosts, size_t scrapes, double allowance)
{
    struct workload *fleet = fleet_new(hosts, (uint64_t)scrapes * hosts * FLEET_METRICS, 1);
    struct lmdb_run run = {0};
    MDB_env *environment;

    lmdb_must(mdb_env_create(&environment));
    lmdb_must(mdb_env_set_mapsize(environment, fleet->points * MAP_POINT_BYTES + MAP_SPARE_BYTES));
    lmdb_must(mdb_env_open(environment, scratch_make(), 0, 0600));
    do {
        fleet->next(fleet);
        double start = clock_seconds();
        scrape_store(environment, &fleet->batch);
        run.seconds += clock_seconds() - start;
    } while (++run.scrapes < scrapes && run.seconds < allowance);
    points_verify(environment, fleet->series_count, run.scrapes);
    mdb_env_close(environment);
    scratch_remove();
    workload_free(fleet);
    return run;
}
