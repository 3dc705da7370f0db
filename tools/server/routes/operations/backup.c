/* Sends a backup as the one file of a database. The copy is first made in a temporary folder that the server names, and
 * is unlinked before its first byte is sent. */
#include "tools/server/routes/prometheus/library_calls.h"
#include "tools/server/routes/query/headers.h"
#include "tools/server/routes/routes.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* Unlike /tmp, it is seldom in memory. */
#define USUAL_FOLDER "/var/tmp"

/* The temporary folder may share the database's disk, whose writes must go on meanwhile. */
#define SPARE_BYTES ((uint64_t)256 << 20)

struct backup {
    struct http_context *http;
    int descriptor;
    bool has_ended;
};

static bool room_check(struct http_context *http, const char *parent)
{
    tsdb_stats sizes = {.size = sizeof sizes};
    struct statvfs disk;

    if (tsdb_get_sizes(http->services->db, &sizes) != TSDB_OK) {
        http_error(http, HTTP_FAILED, "no backup is made: %s", tsdb_last_error());
        return false;
    }

    uint64_t needed = sizes.file_bytes - sizes.free_bytes + SPARE_BYTES;
    if (statvfs(parent, &disk) != 0 || (uint64_t)disk.f_bavail * disk.f_frsize >= needed)
        return true;
    http_error(http, HTTP_UNAVAILABLE,
               "no backup is made: the server needs %" PRIu64 " free bytes in %s; give it a TMPDIR that has them",
               needed, parent);
    return false;
}

/* Gives the descriptor of the copy, which no longer has a name. Or it answers, and gives -1. */
static int copy_make(struct http_context *http)
{
    const tsdb_watch watch = {.size = sizeof watch, .progress = call_keeps_going, .context = http};
    const char *parent = getenv("TMPDIR");
    char folder[PATH_MAX] = "", file[sizeof folder + sizeof BACKUP_FILE];

    parent = parent && *parent != '\0' ? parent : USUAL_FOLDER;
    if (!room_check(http, parent))
        return -1;
    (void)snprintf(folder, sizeof folder, "%s/tsdb-backup-XXXXXX", parent);
    if (!mkdtemp(folder)) {
        http_error(http, HTTP_FAILED, "no backup is made: the server cannot write in %s: %s", parent, strerror(errno));
        return -1;
    }
    (void)snprintf(file, sizeof file, "%s/" BACKUP_FILE, folder);

    tsdb_status status = tsdb_backup(http->services->db, folder, &watch);
    int descriptor = status == TSDB_OK ? open(file, O_RDONLY | O_CLOEXEC) : -1;
    const char *cause = status == TSDB_OK ? strerror(errno) : tsdb_last_error(),
               *interruption = http_interruption(http);
    (void)unlink(file);
    (void)rmdir(folder);
    if (descriptor < 0)
        http_error(http, interruption ? HTTP_UNAVAILABLE : HTTP_FAILED, "no backup is made: %s",
                   interruption ? interruption : cause);
    return descriptor;
}

/* This comes before the answer's end, so that a client which has it all can ask for the next at once. */
static void backup_end(struct backup *backup)
{
    if (backup->has_ended)
        return;
    backup->has_ended = true;
    if (backup->descriptor >= 0)
        close(backup->descriptor);
    atomic_store(&backup->http->services->has_backup, false);
}

static ssize_t backup_read(void *context, char *bytes, size_t room)
{
    struct backup *backup = context;
    ssize_t count = read(backup->descriptor, bytes, room);

    if (count > 0)
        return count;
    if (count < 0)
        http_error(backup->http, HTTP_FAILED, "the copy cannot be read: %s", strerror(errno));
    backup_end(backup);
    return count == 0 ? STREAM_END : STREAM_BROKEN;
}

static void backup_close(void *backup)
{
    backup_end(backup);
    free(backup);
}

void route_backup(struct http_context *http)
{
    size_t parameters = 0;

    time_limit_header_add(http);
    (void)http_parameters(http, &parameters);
    if (parameters > 0) {
        http_error(http, HTTP_BAD_REQUEST, "backup takes no parameter; it answers with the copy");
        return;
    }

    struct backup *backup = malloc(sizeof *backup);
    if (!backup || atomic_exchange(&http->services->has_backup, true)) {
        http_error(http, HTTP_UNAVAILABLE, "%s",
                   backup ? "another backup is under way" : "the server is out of memory");
        free(backup);
        return;
    }
    *backup = (struct backup){.http = http, .descriptor = copy_make(http)};
    if (backup->descriptor < 0)
        backup_close(backup);
    else
        http_stream(http, "application/octet-stream", (struct stream){backup_read, backup_close, backup});
}
