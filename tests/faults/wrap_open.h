/* What wrap_open.c needs of the set of wrappers that it is linked with. */
#ifndef TESTS_FAULTS_WRAP_OPEN_H
#define TESTS_FAULTS_WRAP_OPEN_H

#include <fcntl.h>
#include <stdbool.h>

/* Only then does the call have a mode. */
static inline bool open_creates(int flags)
{
    return (flags & O_CREAT) || (flags & O_TMPFILE) == O_TMPFILE;
}

/* Stands for both open and openat. */
int wrapped_open(int place, const char *path, int flags, mode_t mode);

/* NOLINTNEXTLINE(bugprone-reserved-identifier): the linker's name */
int __real_openat(int place, const char *path, int flags, ...);

#endif
