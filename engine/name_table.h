/* Names in memory, found by text or by number. */
#ifndef ENGINE_NAME_TABLE_H
#define ENGINE_NAME_TABLE_H

#include "codec_gpu/runtime/memory.h"
#include "engine/status.h"
#include "engine/text_pool.h"

struct name_table {
    LIST(char *) names; /* by number; NULL where one is not held. They never move. */
    uint32_t *slots;    /* open addressing: one more than a number, or 0 */
    size_t slot_count;
    size_t held;
    struct text_pool pool;
};

uint64_t name_hash(const char *name, size_t length);

bool name_table_find(const struct name_table *table, const char *name, uint32_t *number);
const char *name_table_get(const struct name_table *table, uint32_t number);

/* Copies a name, which need not be terminated, to a number that has none. */
tsdb_status name_table_put(struct name_table *table, uint32_t number, const char *name, size_t length);

/* Gives a terminated name's number. A new name gets the one after the highest. */
tsdb_status name_table_add(struct name_table *table, const char *name, size_t length, uint32_t *number);
void name_table_free(struct name_table *table);

#endif
