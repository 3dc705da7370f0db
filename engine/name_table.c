/* A hash table over an array of names. */
#include "engine/name_table.h"

#include <string.h>
#include <xxhash.h>

/* Enough for the metrics of most databases. */
#define LEAST_SLOTS 64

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
    size_t old_count = table->slot_count, count = old_count ? 2 * old_count : LEAST_SLOTS;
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

/* A reader holds few names under scattered numbers, so the array's other pages are never touched. */
static tsdb_status numbers_reserve(struct name_table *table, uint32_t number)
{
    if (number < table->names.capacity)
        return TSDB_OK;

    size_t capacity = 2 * (size_t)number + LEAST_SLOTS;
    char **items = calloc(capacity, sizeof *items);
    if (!items)
        return FAIL_NO_MEMORY();
    for (size_t i = 0; i < table->slot_count; i++) {
        if (table->slots[i])
            items[table->slots[i] - 1] = table->names.items[table->slots[i] - 1];
    }
    free(table->names.items);
    table->names.items = items;
    table->names.capacity = capacity;
    return TSDB_OK;
}

tsdb_status name_table_put(struct name_table *table, uint32_t number, const char *name, size_t length)
{
    tsdb_status status = numbers_reserve(table, number);

    if (status == TSDB_OK)
        status = slots_reserve(table);
    if (status != TSDB_OK)
        return status;
    char *copy = text_pool_copy(&table->pool, name, length);
    if (!copy)
        return FAIL_NO_MEMORY();

    if (table->names.count <= number)
        table->names.count = (size_t)number + 1;
    table->names.items[number] = copy;
    *slot_for(table, copy) = number + 1;
    table->held++;
    return TSDB_OK;
}

tsdb_status name_table_add(struct name_table *table, const char *name, size_t length, uint32_t *number)
{
    if (name_table_find(table, name, number))
        return TSDB_OK;
    *number = (uint32_t)table->names.count;
    return name_table_put(table, *number, name, length);
}

void name_table_free(struct name_table *table)
{
    text_pool_free(&table->pool);
    free(table->names.items);
    free(table->slots);
    *table = (struct name_table){0};
}
