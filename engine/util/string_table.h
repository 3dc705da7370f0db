/* A hash table that numbers distinct strings of bytes. Its users link xxHash. */
#ifndef ENGINE_UTIL_STRING_TABLE_H
#define ENGINE_UTIL_STRING_TABLE_H

#include <stdbool.h>
#include <xxhash.h>

#include "engine/util/text_pool.h"

/* Enough for the metrics of most databases. */
#define STRING_TABLE_LEAST_SLOTS 64

/* Starts as all zeros. */
struct string_table {
    char **strings; /* by number, or NULL where a number has none. Each is a text pool's copy, and never moves. */
    size_t count;   /* one more than the highest number */
    size_t capacity, held;
    uint32_t *slots; /* open addressing, at most half full: one more than a number, or 0 */
    size_t slot_count;
    struct text_pool pool;
};

/* The slot that holds the string, or the empty one where it belongs. */
static inline uint32_t *string_table_slot(const struct string_table *table, const char *text, size_t length)
{
    size_t mask = table->slot_count - 1, slot = XXH3_64bits(text, length) & mask;

    for (; table->slots[slot]; slot = (slot + 1) & mask) {
        const char *held = table->strings[table->slots[slot] - 1];
        if (text_pool_length(held) == length && (length == 0 || memcmp(held, text, length) == 0))
            break;
    }
    return &table->slots[slot];
}

static inline bool string_table_find(const struct string_table *table, const char *text, size_t length,
                                     uint32_t *number)
{
    *number = (table->slots ? *string_table_slot(table, text, length) : 0) - 1;
    return *number != UINT32_MAX;
}

static inline const char *string_table_get(const struct string_table *table, uint32_t number)
{
    return number < table->count ? table->strings[number] : NULL;
}

/* Only the strings that are held are moved. A table may have few under high numbers, and never touches the rest. */
static inline bool string_table_reserve(struct string_table *table, uint32_t number)
{
    struct string_table old = *table;

    if (number >= old.capacity) {
        size_t capacity = 2 * (size_t)number + STRING_TABLE_LEAST_SLOTS;
        char **strings = calloc(capacity, sizeof *strings);
        if (!strings)
            return false;
        for (size_t i = 0; i < old.slot_count; i++) {
            if (old.slots[i])
                strings[old.slots[i] - 1] = old.strings[old.slots[i] - 1];
        }
        free(old.strings);
        table->strings = strings;
        table->capacity = capacity;
    }
    if (2 * (old.held + 1) <= old.slot_count)
        return true;
    size_t slot_count = old.slot_count ? 2 * old.slot_count : STRING_TABLE_LEAST_SLOTS;
    uint32_t *slots = calloc(slot_count, sizeof *slots);
    if (!slots)
        return false;
    table->slots = slots;
    table->slot_count = slot_count;

    /* Going by number reads the pool in order, which is much faster, unless most numbers are unused. */
    bool by_number = old.count <= old.slot_count;
    for (size_t i = 0; i < (by_number ? old.count : old.slot_count); i++) {
        uint32_t entry = by_number ? (uint32_t)i + 1 : old.slots[i];
        const char *text = entry ? table->strings[entry - 1] : NULL;
        if (text)
            *string_table_slot(table, text, text_pool_length(text)) = entry;
    }
    free(old.slots);
    return true;
}

/* Copies a new string to a number that has none. This and the next return false if there is no memory. */
static inline bool string_table_put(struct string_table *table, uint32_t number, const char *text, size_t length)
{
    char *copy = string_table_reserve(table, number) ? text_pool_copy(&table->pool, text, length) : NULL;

    if (!copy)
        return false;
    *string_table_slot(table, copy, length) = number + 1;
    table->strings[number] = copy;
    table->count = number < table->count ? table->count : (size_t)number + 1;
    table->held++;
    return true;
}

/* Gives a string's number. A new string gets the one after the highest. */
static inline bool string_table_add(struct string_table *table, const char *text, size_t length, uint32_t *number)
{
    if (string_table_find(table, text, length, number))
        return true;
    *number = (uint32_t)table->count;
    return string_table_put(table, *number, text, length);
}

/* Leaves the table empty and usable. */
static inline void string_table_free(struct string_table *table)
{
    text_pool_free(&table->pool);
    free(table->strings);
    free(table->slots);
    *table = (struct string_table){0};
}

#endif
