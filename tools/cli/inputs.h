/* The files that the operands of import stand for. */
#ifndef TOOLS_CLI_INPUTS_H
#define TOOLS_CLI_INPUTS_H

#include "tools/cli/arguments.h"

#include <sys/stat.h>

struct input {
    char *path; /* NULL for stdin */
    struct stat file;
};

struct inputs {
    struct input *items;
    size_t count;
    uint64_t bytes;  /* of the regular files */
    bool has_stream; /* whose size is unknown */
};

/* Finds them all, so that a missing one fails before anything is stored. A directory stands for the .csv and .csv.gz
 * files at any depth below it, in the order of their names. Free the inputs even if this fails. */
cli_status inputs_find(struct inputs *inputs, const struct words *operands);

/* Whether one of them is the regular file at `path`, by any name. */
bool inputs_include(const struct inputs *inputs, const char *path);

void inputs_free(struct inputs *inputs);

#endif
