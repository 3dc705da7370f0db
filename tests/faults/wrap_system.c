/* Stands between the library and the C library, by the linker's --wrap, and fails the calls that the countdown picks.
 * A process's death loses nothing that it has written, so these wrappers save the time of waiting for the disk. */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/uio.h>

#include "tests/faults/countdown.h"
#include "tests/faults/wrap_open.h"

/* NOLINTBEGIN(bugprone-reserved-identifier,bugprone-macro-parentheses): the linker's names */

static bool allocation_fails(const char *call)
{
    bool fails = countdown_strikes(CALL_ALLOCATION, call);

    if (fails)
        errno = ENOMEM;
    return fails;
}

static bool file_call_fails(const char *call)
{
    if (!countdown_strikes(CALL_FILE, call))
        return false;
    if (countdown_effect() == EFFECT_KILL)
        (void)raise(SIGKILL);
    errno = countdown_effect();
    return true;
}

/* For the calls that cannot be cut short. */
static bool file_call_refused(const char *call)
{
    return countdown_effect() != EFFECT_SHORT_WRITE && file_call_fails(call);
}

/* Opening what exists takes no space. */
static bool opening_refused(const char *call)
{
    return countdown_effect() != ENOSPC && file_call_refused(call);
}

#define WRAP(type, name, parameters, arguments, fails, failure)                                                        \
    type __real_##name parameters;                                                                                     \
    type __wrap_##name parameters                                                                                      \
    {                                                                                                                  \
        return fails(#name) ? (failure) : __real_##name arguments;                                                     \
    }
#define WRAP_ALLOCATION(type, name, parameters, arguments, failure)                                                    \
    WRAP(type, name, parameters, arguments, allocation_fails, failure)
#define WRAP_FILE(name, parameters, arguments) WRAP(int, name, parameters, arguments, file_call_refused, -1)
#define thread_fails(call) countdown_strikes(CALL_THREAD, call)

/* clang-format off */
WRAP_ALLOCATION(void *, malloc, (size_t size), (size), NULL)
WRAP_ALLOCATION(void *, calloc, (size_t count, size_t size), (count, size), NULL)
WRAP_ALLOCATION(void *, realloc, (void *memory, size_t size), (memory, size), NULL)
WRAP_ALLOCATION(char *, strdup, (const char *text), (text), NULL)
WRAP_ALLOCATION(int, posix_memalign, (void **memory, size_t unit, size_t size), (memory, unit, size), ENOMEM)
WRAP_ALLOCATION(void *, mmap, (void *at, size_t size, int access, int flags, int file, off_t offset),
                (at, size, access, flags, file, offset), MAP_FAILED)

WRAP(int, pthread_create, (pthread_t *thread, const pthread_attr_t *options, void *(*body)(void *), void *argument),
     (thread, options, body, argument), thread_fails, EAGAIN)

WRAP(DIR *, opendir, (const char *path), (path), opening_refused, NULL)
WRAP(int, posix_fallocate, (int file, off_t at, off_t size), (file, at, size), file_call_refused, errno)
WRAP_FILE(fallocate, (int file, int mode, off_t at, off_t size), (file, mode, at, size))
WRAP_FILE(ftruncate, (int file, off_t size), (file, size))
WRAP_FILE(mkdir, (const char *path, mode_t mode), (path, mode))
WRAP_FILE(rename, (const char *from, const char *to), (from, to))
WRAP_FILE(renameat, (int old_place, const char *from, int new_place, const char *to), (old_place, from, new_place, to))
/* clang-format on */

int __wrap_asprintf(char **text, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    int length = allocation_fails("asprintf") ? -1 : vasprintf(text, format, arguments);
    va_end(arguments);
    return length;
}

int __wrap_fsync(int file)
{
    return file_call_refused("fsync") || fcntl(file, F_GETFD) < 0 ? -1 : 0;
}

int __wrap_fdatasync(int file)
{
    return __wrap_fsync(file);
}

int wrapped_open(int place, const char *path, int flags, mode_t mode)
{
    if (open_creates(flags) ? file_call_refused("open") : opening_refused("open"))
        return -1;
    return __real_openat(place, path, flags & ~O_SYNC, mode);
}

/* The bytes that a write gets through, or -1. */
static ssize_t write_allowance(const char *call, size_t size)
{
    if (!file_call_fails(call))
        return (ssize_t)size;
    return countdown_effect() == EFFECT_SHORT_WRITE ? (ssize_t)(size + 1) / 2 : -1;
}

ssize_t __real_write(int file, const void *bytes, size_t size);
ssize_t __real_pwrite(int file, const void *bytes, size_t size, off_t at);
ssize_t __real_writev(int file, const struct iovec *parts, int count);

ssize_t __wrap_write(int file, const void *bytes, size_t size)
{
    ssize_t allowed = write_allowance("write", size);
    return allowed < 0 ? -1 : __real_write(file, bytes, (size_t)allowed);
}

ssize_t __wrap_pwrite(int file, const void *bytes, size_t size, off_t at)
{
    ssize_t allowed = write_allowance("pwrite", size);
    return allowed < 0 ? -1 : __real_pwrite(file, bytes, (size_t)allowed, at);
}

ssize_t __wrap_writev(int file, const struct iovec *parts, int count)
{
    ssize_t allowed = write_allowance("writev", (size_t)count);
    return allowed < 0 ? -1 : __real_writev(file, parts, (int)allowed);
}

/* NOLINTEND(bugprone-reserved-identifier,bugprone-macro-parentheses) */
