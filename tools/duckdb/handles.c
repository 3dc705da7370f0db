/* Opens a database, unless the kept handle is of the same file. */
#include "tools/duckdb/handles.h"

#include "tools/text/buffer.h"

#include <stdlib.h>

void handle_release(struct handle *handle)
{
    if (handle && atomic_fetch_sub(&handle->users, 1) == 1) {
        (void)tsdb_close(handle->db);
        free(handle);
    }
}

static struct handle *handle_open(const char *path, tsdb_options options, struct stat file, struct failure *failure)
{
    struct handle *handle = malloc(sizeof *handle);

    if (!memory_sufficed(failure, handle))
        return NULL;
    *handle = (struct handle){.users = 1, .device = options.device, .file = file};
    if (library_succeeded(failure, tsdb_open(path, &options, &handle->db)))
        return handle;
    free(handle);
    return NULL;
}

struct handle *handle_get(struct handle_keeper *keeper, const char *path, tsdb_device device, unsigned threads,
                          struct failure *failure)
{
    const tsdb_options options = {
        .size = sizeof options, .device = device, .threads = threads, .flags = TSDB_OPEN_READ_ONLY};
    struct buffer name = {0};
    struct stat file = {0};

    /* If there is no such file, tsdb_open says what is wrong. */
    buffer_add_format(&name, "%s/data.mdb", path);
    const bool exists = stat(buffer_text(&name), &file) == 0;
    buffer_free(&name);

    pthread_mutex_lock(&keeper->lock);
    struct handle *handle = keeper->latest;
    if (!exists || !handle || handle->device != device || handle->file.st_dev != file.st_dev ||
        handle->file.st_ino != file.st_ino) {
        handle_release(handle);
        handle = keeper->latest = handle_open(path, options, file, failure);
    }
    if (handle)
        atomic_fetch_add(&handle->users, 1);
    pthread_mutex_unlock(&keeper->lock);
    return handle;
}
