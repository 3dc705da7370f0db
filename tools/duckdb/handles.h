/* The handles that a table function keeps open, so that its next call finds the GPU's cache and the names as they were.
 */
#ifndef TOOLS_DUCKDB_HANDLES_H
#define TOOLS_DUCKDB_HANDLES_H

#include "tools/duckdb/failure.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/stat.h>

struct handle {
    atomic_uint users;
    tsdb_db *db;
    tsdb_device device;
    struct stat file; /* data.mdb, which tells a database from one that has replaced it */
};

/* Keeps the handle that was used last. It starts with only its lock set. */
struct handle_keeper {
    pthread_mutex_t lock;
    struct handle *latest;
};

/* Gives a read-only handle, or NULL. With `threads` 0 it uses all processors. */
struct handle *handle_get(struct handle_keeper *keeper, const char *path, tsdb_device device, unsigned threads,
                          struct failure *failure);

/* It takes NULL too. */
void handle_release(struct handle *handle);

#endif
