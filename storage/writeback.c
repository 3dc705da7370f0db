/* Has the disk start on a large commit's first pages while LMDB is still handing the later ones to the kernel. Left
 * alone, the disk would be idle until LMDB syncs. That sync is still what makes the commit durable. */
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <time.h>

#include "storage/internal.h"

/* LMDB writes up to this much in one call, and there is nothing to overlap with the first. */
#define LEAST_BYTES ((size_t)4 << 20)
/* The kernel takes in about half a MiB meanwhile. */
#define PAUSE_NANOSECONDS 100000

struct writeback {
    int descriptor;
    atomic_bool stopping;
    int code;
};

/* Without a flag to wait, the call leaves the disk's errors for the sync to report. */
static void *writeback_run(void *argument)
{
    struct writeback *writeback = argument;

    while (!atomic_load(&writeback->stopping)) {
        if (sync_file_range(writeback->descriptor, 0, 0, SYNC_FILE_RANGE_WRITE) != 0) {
            writeback->code = errno == EIO || errno == ENOSPC || errno == EDQUOT ? errno : 0;
            break;
        }
        nanosleep(&(struct timespec){0, PAUSE_NANOSECONDS}, NULL);
    }
    return NULL;
}

int writeback_commit(struct transaction *transaction, int *early_code)
{
    *early_code = 0;
    if (transaction->put_bytes < LEAST_BYTES || !transaction->commit)
        return mdb_txn_commit(transaction->handle);

    struct writeback writeback = {.descriptor = store_descriptor(transaction->store)};
    pthread_t thread;
    sigset_t all, saved;

    /* The thread inherits this mask, so the host program's signals keep going to its own threads. */
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &saved);
    bool started = pthread_create(&thread, NULL, writeback_run, &writeback) == 0;
    pthread_sigmask(SIG_SETMASK, &saved, NULL);

    int code = mdb_txn_commit(transaction->handle);
    atomic_store(&writeback.stopping, true);
    if (started)
        pthread_join(thread, NULL);
    *early_code = writeback.code;
    return code;
}
