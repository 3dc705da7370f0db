/* Shared locks on bytes of the data file, which LMDB itself never locks. Readers pin chunks with them, and writers tell
 * of the commits that delete chunks, and of those that have failed. */
#include <errno.h>
#include <fcntl.h>
#include <time.h>

#include "storage/internal.h"

/* Three stretches of bytes: one for the ids of chunks, and two for the numbers of commits. */
#define STRETCH_BYTES ((off_t)1 << 61)
#define PIN_BYTES 0
#define DELETION_BYTES STRETCH_BYTES
#define FAILURE_BYTES (2 * STRETCH_BYTES)

/* A commit takes about as long as two syncs. One that takes ten seconds is not waited for. */
#define DELETION_POLL_NANOSECONDS 200000
#define DELETION_POLLS 50000

static off_t byte_of(off_t stretch, uint64_t number)
{
    return stretch + (off_t)(number % STRETCH_BYTES);
}

/* A reader and a writer each take their own lock and then look at the other's, so one of them sees the other. */
store_status store_pin(struct store *store, const struct key_run *chunks, size_t count, int *descriptor)
{
    *descriptor = lock_open(store->directory, DATA_FILE, O_RDONLY);
    int code = *descriptor < 0 ? errno : 0;

    for (size_t i = 0; code == 0 && i < count; i++)
        code = bytes_lock(*descriptor, F_OFD_SETLK, F_RDLCK, byte_of(PIN_BYTES, chunks[i].first),
                          byte_of(0, chunks[i].count));
    for (int polls = 0; code == 0 && bytes_held(*descriptor, DELETION_BYTES, STRETCH_BYTES); polls++) {
        nanosleep(&(struct timespec){.tv_nsec = DELETION_POLL_NANOSECONDS}, NULL);
        code = polls < DELETION_POLLS ? 0 : EBUSY;
    }
    if (code == 0)
        return STORE_OK;
    store_unlock(*descriptor);
    *descriptor = -1;
    return store_fail_with(store, code, "lock");
}

bool store_is_pinned(struct transaction *transaction, struct key_run chunks)
{
    int descriptor = store_descriptor(transaction->store);

    if (transaction->writes && !transaction->deletion) {
        uint64_t number = mdb_txn_id(transaction->handle);
        if (bytes_lock(descriptor, F_OFD_SETLK, F_RDLCK, byte_of(DELETION_BYTES, number), 1) != 0)
            return true;
        transaction->deletion = number;
    }
    return bytes_held(descriptor, byte_of(PIN_BYTES, chunks.first), byte_of(0, chunks.count));
}

/* The names have the last byte of the chunks' stretch, which no id reaches. */
static const struct key_run all_names = {STRETCH_BYTES - 1, 1};

store_status store_pin_names(struct store *store, int *descriptor)
{
    return store_pin(store, &all_names, 1, descriptor);
}

bool store_names_are_pinned(struct transaction *transaction)
{
    return store_is_pinned(transaction, all_names);
}

void deletion_end(const struct transaction *transaction)
{
    if (transaction->deletion)
        (void)bytes_lock(store_descriptor(transaction->store), F_OFD_SETLK, F_UNLCK,
                         byte_of(DELETION_BYTES, transaction->deletion), 1);
}

bool pins_exist(const struct store *store)
{
    return bytes_held(store_descriptor(store), PIN_BYTES, STRETCH_BYTES);
}

void failure_announce(const struct store *store)
{
    uint64_t number = atomic_load(&store->failed_commit);

    if (number != 0)
        (void)bytes_lock(store_descriptor(store), F_OFD_SETLK, F_RDLCK, byte_of(FAILURE_BYTES, number), 1);
}

bool failure_is_announced(const struct store *store, uint64_t commit)
{
    return atomic_load(&store->failed_commit) == commit ||
           bytes_held(store_descriptor(store), byte_of(FAILURE_BYTES, commit), 1);
}
