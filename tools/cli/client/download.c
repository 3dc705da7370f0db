/* Receives a database's file, which takes its name once it is whole and on disk, and then checks it. */
#include "tools/cli/client/download.h"

#include "tools/cli/client/client.h"
#include "tools/cli/invocation/outfile.h"
#include "tools/server/routes/routes.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static tool_status file_write(void *file, struct slice bytes)
{
    return outfile_write(file, bytes);
}

/* Counts a directory's entries, and removes them if it is told to. */
static size_t entries_visit(DIR *folder, bool removes)
{
    size_t count = 0;

    rewinddir(folder);
    for (const struct dirent *entry = readdir(folder); entry; entry = readdir(folder)) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        count++;
        if (removes)
            (void)unlinkat(dirfd(folder), entry->d_name, 0);
    }
    return count;
}

static tool_status file_receive(const struct invocation *invocation, const char *copy)
{
    struct invocation fetching = *invocation;
    struct channel channel = channel_unwatched;
    struct buffer path = {0};
    struct outfile *file = NULL;

    buffer_add_format(&path, "%s/" BACKUP_FILE, copy);
    tool_status status = path.failed ? FAIL_NO_MEMORY() : outfile_open(buffer_text(&path), "write", &file);
    channel.write = file_write;
    channel.context = file;
    fetching.style.channel = &channel;
    if (status == TOOL_OK)
        status = client_fetch(&fetching, "backup", "", true);
    status = outfile_close(file, status);
    buffer_free(&path);
    return status;
}

/* The name of a new directory must outlast a crash too. */
static void parent_sync(DIR *folder)
{
    int parent = openat(dirfd(folder), "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (parent >= 0) {
        (void)fsync(parent);
        close(parent);
    }
}

tool_status download_backup(const struct invocation *invocation, const char *copy)
{
    /* How private the original is cannot be seen from here. */
    umask(S_IRWXG | S_IRWXO);

    bool is_made = mkdir(copy, S_IRWXU) == 0;
    DIR *folder = is_made || errno == EEXIST ? opendir(copy) : NULL;
    if (!folder)
        return FAIL(TOOL_FAILED, "no backup is made: cannot copy to %s: %s", copy, strerror(errno));

    /* The lock under which the library creates a database, so that none appears here meanwhile. */
    if (flock(dirfd(folder), LOCK_EX | LOCK_NB) != 0 || entries_visit(folder, false) > 0) {
        closedir(folder);
        return FAIL(TOOL_FAILED, "no backup is made: cannot copy to %s: it is in use, or is not an empty directory",
                    copy);
    }

    tool_status status = file_receive(invocation, copy);
    (void)flock(dirfd(folder), LOCK_UN);
    if (status == TOOL_OK && tsdb_check(copy, NULL) != TSDB_OK) {
        status = FAIL(TOOL_FAILED, "no backup is made: the copy fails its check: %s", tsdb_last_error());
        (void)entries_visit(folder, true);
    }
    if (status == TOOL_OK)
        parent_sync(folder);
    else if (is_made)
        (void)rmdir(copy);
    closedir(folder);
    return status;
}
