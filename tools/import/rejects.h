/* Keeps bad rows in a file that can be mended and imported. A zeroed struct keeps nothing. */
#ifndef TOOLS_IMPORT_REJECTS_H
#define TOOLS_IMPORT_REJECTS_H

#include "tools/import/long_table.h"

#include <stdio.h>

struct rejects {
    const char *path;
    FILE *file;
    struct layout layout; /* in which a reader would take the next row */
};

/* Creates the file, or empties it. */
import_status rejects_open(struct rejects *rejects, const char *path, struct problem *problem);

/* Adds the table's latest row as it was written, after a header if its columns are not those of the row before. */
void rejects_add(struct rejects *rejects, const struct long_table *table);

/* Fails if any row so far could not be written. */
import_status rejects_flush(struct rejects *rejects, struct problem *problem);

void rejects_close(struct rejects *rejects);

#endif
