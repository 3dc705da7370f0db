/* A hash table over an array of names. */
#include "engine/name_table.h"

#include <string.h>
#include <xxhash.h>

uint64_t name_hash(const char *name, size_t length)
{
    return XXH3_64bits(name, length);
}

/* The slot that holds the name, or the empty one where it belongs. */
static uint32_t *slot_for(const struct name_table *table, const char *name)
{
    size_t mask = table->slot_count - 1, slot = name_hash(name, strlen(name)) & mask;

    while (table->slots[slot] && strcmp(table->names.items[table->slots[slot] - 1], name) != 0)
        slot = (slot + 1) & mask;
    return &table->slots[slot];
}

bool name_table_find(const struct name_table *table, const char *name, uint32_t *number)
{
    uint32_t held = table->slots ? *slot_for(table, name) : 0;

    *number = held - 1;
    return held != 0;
}

const char *name_table_get(const struct name_table *table, uint32_t number)
{
    return number < table->names.count ? table->names.items[number] : NULL;
}

/* Keeps the slots at most half full. */
static tsdb_status slots_reserve(struct name_table *table)
{
    if (2 * (table->held + 1) <= table->slot_count)
        return TSDB_OK;

    uint32_t *old = table->slots;
    size_t old_count = table->slot_count, count = old_count ? 2 * old_count : 64;
    uint32_t *slots = calloc(count, sizeof *slots);
    if (!slots)
        return FAIL_NO_MEMORY();
    table->slots = slots;
    table->slot_count = count;
    for (size_t i = 0; i < old_count; i++) {
        if (old[i])
            *slot_for(table, table->names.items[old[i] - 1]) = old[i];
    }
    free(old);
    return TSDB_OK;
}

tsdb_status name_table_put(struct name_table *table, uint32_t number, const char *name, size_t length)
{
    size_t more = number < table->names.count ? 0 : number + 1 - table->names.count;
    tsdb_status status = slots_reserve(table);

    if (status == TSDB_OK)
        status = LIST_RESERVE(&table->names, more);
    if (status != TSDB_OK)
        return status;
    char *copy = strndup(name, length);
    if (!copy)
        return FAIL_NO_MEMORY();

    while (table->names.count <= number)
        table->names.items[table->names.count++] = NULL;
    table->names.items[number] = copy;
    *slot_for(table, copy) = number + 1;
    table->held++;
    return TSDB_OK;
}

void name_table_free(struct name_table *table)
{
    for (size_t i = 0; i < table->names.count; i++)
        free(table->names.items[i]);
    free(table->names.items);
    free(table->slots);
    *table = (struct name_table){0};
}
