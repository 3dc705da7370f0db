/* Inspects a database. */
#include "tests/support/inspection.h"

#include <errno.h>
#include <time.h>

#include "engine/api/database.h"

/* Far more than any test's data needs: upkeep that gets here never ends. */
#define MOST_STEPS 100000
#define POLL_MILLISECONDS 10
#define MOST_POLLS (120000 / POLL_MILLISECONDS)

tsdb_counters counters_of(tsdb_db *db)
{
    tsdb_counters counters = {.size = sizeof counters};

    assert_ok(tsdb_get_counters(db, &counters));
    return counters;
}

tsdb_stats stats_of(tsdb_db *db)
{
    tsdb_stats stats = {.size = sizeof stats};

    assert_ok(tsdb_get_stats(db, &stats));
    return stats;
}

size_t records_in(tsdb_db *db, enum table table)
{
    struct transaction transaction;
    struct bytes record;
    size_t count = 0;

    assert_ok(store_begin(db->core.store, ACCESS_READ, &transaction));
    for (uint64_t key = 0; store_get_from(&transaction, table, &key, &record) == STORE_OK; key++)
        count++;
    store_abort(&transaction);
    return count;
}

uint32_t format_of(tsdb_db *db)
{
    struct transaction transaction;
    struct bytes record;
    uint32_t format;

    assert_ok(store_begin(db->core.store, ACCESS_READ, &transaction));
    assert_ok(store_get(&transaction, TABLE_META, META_FORMAT, &record));
    memcpy(&format, record.data, sizeof format);
    store_abort(&transaction);
    return format;
}

void format_lower(tsdb_db *db)
{
    struct transaction transaction;
    struct manifest manifest;

    assert_ok(manifest_begin(db->core.store, ACCESS_WRITE, &transaction, &manifest));
    assert_int_equal(manifest.name_generation, 0);
    assert_ok(store_put(&transaction, TABLE_META, META_FORMAT,
                        (struct bytes){(const uint8_t *)&(uint32_t){1}, sizeof(uint32_t)}));
    assert_ok(store_put(&transaction, TABLE_META, META_MANIFEST,
                        (struct bytes){(const uint8_t *)&manifest, offsetof(struct manifest, removed)}));
    assert_ok(store_commit(&transaction));
}

void upkeep_finish(tsdb_db *db)
{
    bool more = true;

    for (unsigned step = 0; more; step++) {
        assert_true(step < MOST_STEPS);
        assert_ok(tsdb_upkeep(db, &more));
    }
}

void assert_sound(tsdb_db *db)
{
    assert_ok(tsdb_check("db", NULL));
    assert_int_equal(records_in(db, TABLE_PENDING), 0);
    assert_int_equal(records_in(db, TABLE_CHUNKS), stats_of(db).chunks);
}

void milliseconds_sleep(unsigned milliseconds)
{
    struct timespec left = {milliseconds / 1000, milliseconds % 1000 * 1000000L};

    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

void poll_pause(unsigned polls, const char *condition)
{
    if (polls == MOST_POLLS)
        fail_msg("%s never came true", condition);
    milliseconds_sleep(POLL_MILLISECONDS);
}
