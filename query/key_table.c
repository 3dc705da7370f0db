/* A hash table of keys that is never more than half full. */
#include "query/key_table.h"

#include "codec_gpu/format/integer.h"

static uint32_t *slot_for(const struct key_table *table, uint64_t key)
{
    uint64_t slot = key * UINT64_C(0x9e3779b97f4a7c15) >> (64 - table->slot_bits);

    while (table->slots[slot] && table->keys.items[table->slots[slot] - 1] != key)
        slot = (slot + 1) & low_mask(table->slot_bits);
    return &table->slots[slot];
}

bool key_table_find(const struct key_table *table, uint64_t key, uint32_t *number)
{
    *number = (table->slots ? *slot_for(table, key) : 0) - 1;
    return *number != UINT32_MAX;
}

tsdb_status key_table_add(struct key_table *table, uint64_t key)
{
    if (!table->slots || table->keys.count >> (table->slot_bits - 1)) {
        uint32_t *slots = calloc((size_t)4 << table->slot_bits, sizeof *slots);
        if (!slots)
            return FAIL_NO_MEMORY();
        free(table->slots);
        table->slots = slots;
        table->slot_bits += 2;
        for (uint32_t i = 0; i < table->keys.count; i++)
            *slot_for(table, table->keys.items[i]) = i + 1;
    }
    tsdb_status status = LIST_PUSH(&table->keys, key);
    if (status == TSDB_OK)
        *slot_for(table, key) = (uint32_t)table->keys.count;
    return status;
}

void key_table_free(struct key_table *table)
{
    free(table->keys.items);
    free(table->slots);
    *table = (struct key_table){0};
}
