/* Records the calls that change files, by the linker's --wrap, and when each became durable. */
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

#include "tests/faults/disk_calls.h"
#include "tests/faults/wrap_open.h"
#include "tests/support/harness.h"

#define UNKNOWN SIZE_MAX

disk_call_list disk_calls;
static LIST(struct stat) files;
static size_t moment;
static bool recording;

/* The newest first, since the system reuses the numbers of removed files. */
static size_t file_at(int place, const char *path)
{
    struct stat file;

    if (!recording || fstatat(place, path, &file, AT_EMPTY_PATH) != 0)
        return UNKNOWN;
    for (size_t i = files.count; i-- > 0;) {
        if (files.items[i].st_ino == file.st_ino && files.items[i].st_dev == file.st_dev)
            return i;
    }
    return UNKNOWN;
}

static size_t file_add(int place, const char *path)
{
    struct stat file;

    assert_int_equal(fstatat(place, path, &file, 0), 0);
    assert_ok(LIST_PUSH(&files, file));
    return files.count - 1;
}

void disk_record_start(void)
{
    recording = true;
    assert_int_equal(file_add(AT_FDCWD, "."), TOP_DIRECTORY);
}

void disk_record_stop(void)
{
    recording = false;
}

void disk_record_free(void)
{
    while (disk_calls.count > 0)
        free(disk_calls.items[--disk_calls.count].bytes);
    files.count = moment = 0;
}

size_t disk_moment(void)
{
    return moment;
}

static void call_note(struct disk_call call)
{
    call.moment = moment++;
    call.synced_at = SIZE_MAX;
    assert_ok(LIST_PUSH(&disk_calls, call));
}

static void name_note(enum disk_action action, int place, const char *path, const char *old_name)
{
    char folder[PATH_MAX], name[PATH_MAX];
    struct disk_call call = {.action = action};

    (void)snprintf(folder, sizeof folder, "%s", path);
    (void)snprintf(name, sizeof name, "%s", path);
    if ((call.target = file_at(place, dirname(folder))) == UNKNOWN)
        return;
    assert_true(snprintf(call.name, NAME_BYTES, "%s", basename(name)) < NAME_BYTES);
    assert_true(snprintf(call.old_name, NAME_BYTES, "%s", old_name) < NAME_BYTES);
    call.named = action == DISK_RENAME || action == DISK_REMOVE ? file_at(place, path) : file_add(place, path);
    call_note(call);
}

static ssize_t write_note(int file, const void *bytes, ssize_t size, off_t offset)
{
    struct disk_call call = {DISK_WRITE, file_at(file, ""), .offset = (uint64_t)offset, .size = (uint64_t)size};

    if (call.target == UNKNOWN || size <= 0)
        return size;
    call.bytes = memcpy(array_new(call.size, 1), bytes, call.size);
    call_note(call);
    /* Such a write makes itself durable, and no other. */
    if (fcntl(file, F_GETFL) & O_DSYNC)
        disk_calls.items[disk_calls.count - 1].synced_at = ++moment;
    return size;
}

static int size_note(int file, int result)
{
    struct stat now;

    if (file_at(file, "") != UNKNOWN && fstat(file, &now) == 0)
        call_note((struct disk_call){DISK_RESIZE, file_at(file, ""), .size = (uint64_t)now.st_size});
    return result;
}

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
int __real_mkdir(const char *path, mode_t mode);
int __real_renameat(int old_place, const char *from, int new_place, const char *to);
int __real_unlinkat(int place, const char *path, int flags);
ssize_t __real_pwrite(int file, const void *bytes, size_t size, off_t at);
ssize_t __real_write(int file, const void *bytes, size_t size);
int __real_fallocate(int file, int mode, off_t at, off_t size);
int __real_posix_fallocate(int file, off_t at, off_t size);
int __real_ftruncate(int file, off_t size);

int wrapped_open(int place, const char *path, int flags, mode_t mode)
{
    bool makes = (flags & O_CREAT) && faccessat(place, path, F_OK, 0) != 0;
    int file = __real_openat(place, path, recording ? flags : flags & ~O_SYNC, mode);

    if (file >= 0 && makes)
        name_note(DISK_MAKE_FILE, place, path, "");
    return file;
}

int __wrap_mkdir(const char *path, mode_t mode)
{
    int result = __real_mkdir(path, mode);

    if (result == 0)
        name_note(DISK_MAKE_DIRECTORY, AT_FDCWD, path, "");
    return result;
}

/* The library renames only within a directory. */
int __wrap_renameat(int old_place, const char *from, int new_place, const char *to)
{
    int result = __real_renameat(old_place, from, new_place, to);

    if (result == 0)
        name_note(DISK_RENAME, new_place, to, from);
    return result;
}

int __wrap_unlinkat(int place, const char *path, int flags)
{
    int result = __real_unlinkat(place, path, flags);

    if (result == 0)
        name_note(DISK_REMOVE, place, path, "");
    return result;
}

ssize_t __wrap_pwrite(int file, const void *bytes, size_t size, off_t at)
{
    return write_note(file, bytes, __real_pwrite(file, bytes, size, at), at);
}

ssize_t __wrap_write(int file, const void *bytes, size_t size)
{
    off_t at = lseek(file, 0, SEEK_CUR);
    return write_note(file, bytes, __real_write(file, bytes, size), at);
}

ssize_t __wrap_writev(int file, const struct iovec *parts, int count)
{
    ssize_t written = 0;

    for (int i = 0; i < count; i++)
        written += __wrap_write(file, parts[i].iov_base, parts[i].iov_len);
    return written;
}

int __wrap_fallocate(int file, int mode, off_t at, off_t size)
{
    return size_note(file, __real_fallocate(file, mode, at, size));
}

int __wrap_posix_fallocate(int file, off_t at, off_t size)
{
    return size_note(file, __real_posix_fallocate(file, at, size));
}

int __wrap_ftruncate(int file, off_t size)
{
    return size_note(file, __real_ftruncate(file, size));
}

/* Syncing a file does nothing for its name, and syncing a directory nothing for its files. */
int __wrap_fsync(int file)
{
    size_t target = file_at(file, "");

    moment += target != UNKNOWN;
    for (struct disk_call *call = disk_calls.items; target != UNKNOWN && call < disk_calls.items + disk_calls.count;
         call++) {
        if (call->target == target)
            call->synced_at = MIN(call->synced_at, moment);
    }
    return 0;
}

int __wrap_fdatasync(int file)
{
    return __wrap_fsync(file);
}
/* NOLINTEND(bugprone-reserved-identifier) */
