/* Numbers distinct 64-bit keys from 0, in the order that they are met. */
#ifndef QUERY_KEY_TABLE_H
#define QUERY_KEY_TABLE_H

#include "codec_gpu/runtime/memory.h"
#include "engine/status.h"

struct key_table {
    LIST(uint64_t) keys; /* by number */
    uint32_t *slots;     /* open addressing: one more than a number, or 0 */
    uint32_t slot_bits;
};

bool key_table_find(const struct key_table *table, uint64_t key, uint32_t *number);

/* Adds a key that is not in the table. */
tsdb_status key_table_add(struct key_table *table, uint64_t key);
void key_table_free(struct key_table *table);

#endif
