/* Gathers a cursor's rows into the buffers of Arrow's arrays. It knows nothing of Python. */
#ifndef TOOLS_PYTHON_COLUMNS_H
#define TOOLS_PYTHON_COLUMNS_H

#include "tools/import/name_index.h"

#include <tsdb.h>

/* Starts as all zeros. Names are a dictionary, in the order of their first rows. */
struct gathered {
    struct buffer data;          /* 64 bits for each row, or for a name its 32-bit code */
    struct buffer validity;      /* a bit for each row, or empty if none is null */
    struct buffer offsets, text; /* of the dictionary */

    struct buffer codes; /* by id: one more than its code, or 0 */
    struct name_index labels;
    uint32_t entries;
};

/* Takes whole batches until it has `least` rows, or the last. With TSDB_OK, `fits` is false if memory ran out. `db` is
 * NULL for a cursor that has no ids. */
tsdb_status columns_gather(tsdb_db *db, tsdb_cursor *cursor, uint64_t least, struct gathered *columns, size_t *rows,
                           bool *fits);

void gathered_free(struct gathered *column);

#endif
