/* Turns open and openat, with their optional mode, into one plain call. */
#include "tests/faults/wrap_open.h"

#include <stdarg.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker's names */
int __wrap_openat(int place, const char *path, int flags, ...)
{
    va_list rest;

    va_start(rest, flags);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it was just started */
    mode_t mode = open_creates(flags) ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return wrapped_open(place, path, flags, mode);
}

int __wrap_open(const char *path, int flags, ...)
{
    va_list rest;

    va_start(rest, flags);
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): it was just started */
    mode_t mode = open_creates(flags) ? va_arg(rest, mode_t) : 0;
    va_end(rest);
    return wrapped_open(AT_FDCWD, path, flags, mode);
}
/* NOLINTEND(bugprone-reserved-identifier) */
