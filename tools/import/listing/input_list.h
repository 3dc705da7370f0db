/* The list of the inputs of an import. A zeroed list is empty. */
#ifndef TOOLS_IMPORT_LISTING_INPUT_LIST_H
#define TOOLS_IMPORT_LISTING_INPUT_LIST_H

#include "tools/import/input/input.h"
#include "tools/import/input/spool.h"
#include "tools/import/name_index.h"

struct inputs {
    struct input *items;
    size_t count, capacity;
    uint64_t bytes;          /* the total size of the regular files */
    bool has_stream;         /* some input is a pipe, whose size is unknown */
    struct name_index stems; /* the distinct stems of the files' names */
    struct buffer notes;     /* lines on the files that were passed over, each followed by a NUL */
    struct spool spool;      /* the contents of archives and workbooks */
    struct buffer head;      /* what was read of a pipe, to see whether it holds an archive */
};

/* Adds an input with copies of these names, and zeros otherwise. NULL if memory runs out. */
struct input *inputs_add(struct inputs *inputs, const char *path, struct slice stem);

/* Removes all inputs after the first `count`. */
void inputs_truncate(struct inputs *inputs, size_t count);

void inputs_free(struct inputs *inputs);

/* The files of a folder or an archive that are not named as data. Zero it at first. */
struct passed_over {
    size_t count;
    struct buffer names;
};

void passed_over_add(struct passed_over *passed, const char *name);

/* Adds a note on the files, if there are any, and frees them. */
void passed_over_note(struct passed_over *passed, struct inputs *inputs, const char *folder);

#endif
