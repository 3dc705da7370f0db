/* Reads the golden files. */
#ifndef TESTS_GOLDEN_FILES_H
#define TESTS_GOLDEN_FILES_H

#include <stddef.h>
#include <stdint.h>

struct file {
    uint8_t *bytes; /* for the caller to free */
    size_t size;
};

struct file file_load(const char *path);

/* Takes a path within tests/golden. */
struct file golden_read(const char *name);

/* Makes the database "db" from a golden file, and returns that file. */
struct file golden_install(const char *name);

#endif
