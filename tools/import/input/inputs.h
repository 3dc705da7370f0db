/* The files that the operands of import stand for. */
#ifndef TOOLS_IMPORT_INPUT_INPUTS_H
#define TOOLS_IMPORT_INPUT_INPUTS_H

#include "tools/import/input/input.h"
#include "tools/import/name_index.h"
#include "tools/import/status.h"

struct inputs {
    struct input *items;
    size_t count, capacity;
    uint64_t bytes;          /* the total size of the regular files */
    bool has_stream;         /* some input is a pipe, whose size is unknown */
    struct name_index stems; /* the distinct stems of the files' names */
    struct buffer notes;     /* lines on the files that were passed over, each followed by a NUL */
};

/* Finds them all, so that a missing one fails before anything is stored. A directory stands for the data files at any
 * depth below it, in the order of their names. None is a file of the database, or the file for rejected rows, which may
 * be NULL. Free the inputs even if this fails. */
import_status inputs_find(struct inputs *inputs, const char *const *paths, size_t count, const char *database,
                          const char *rejects, struct problem *problem);

void inputs_free(struct inputs *inputs);

#endif
