/* Numbers distinct byte strings from 0, in the order that they are first seen. A zeroed index is empty. */
#ifndef TOOLS_IMPORT_NAME_INDEX_H
#define TOOLS_IMPORT_NAME_INDEX_H

#include "tools/text/buffer.h"

#include <stdint.h>

struct name_index {
    struct buffer text; /* the names, each followed by a NUL */
    size_t *ends;       /* in `text`, of each name's NUL */
    uint32_t *slots;    /* open addressing: a name's number plus 1, or 0 */
    size_t slot_count;  /* a power of two, at least twice `count` */
    uint32_t count;
};

bool name_index_find(const struct name_index *index, struct slice name, uint32_t *number);

/* Gives the number of a name, adding it if it is new. False if memory runs out. */
bool name_index_add(struct name_index *index, struct slice name, uint32_t *number);

/* The name, with a NUL after it and seven more bytes that can be read. Valid until the next addition. */
static inline struct slice name_index_at(const struct name_index *index, uint32_t number)
{
    size_t start = number > 0 ? index->ends[number - 1] + 1 : 0;
    return (struct slice){index->text.bytes + start, index->ends[number] - start};
}

/* Leaves the index empty and usable. */
void name_index_free(struct name_index *index);

#endif
