/* Keeps names in the order that they come, and sorts them at the end unless they came sorted. */
#include "tools/python/native/dictionary.h"

#include <stdlib.h>

/* Enough for most columns of metrics. */
#define FIRST_SLOT_BITS 8

struct entry {
    const char *name;
    uint32_t code;
};

static bool slots_grow(struct dictionary *dictionary)
{
    struct dictionary grown = {.slot_bits = dictionary->slots ? dictionary->slot_bits + 1 : FIRST_SLOT_BITS};

    grown.slots = calloc((size_t)1 << grown.slot_bits, sizeof *grown.slots);
    if (!grown.slots)
        return false;
    for (size_t i = 0; dictionary->slots && i < (size_t)1 << dictionary->slot_bits; i++)
        if (dictionary->slots[i].is_used)
            *dictionary_slot(&grown, dictionary->slots[i].key) = dictionary->slots[i];
    free(dictionary->slots);
    dictionary->slots = grown.slots;
    dictionary->slot_bits = grown.slot_bits;
    return true;
}

bool dictionary_add(struct dictionary *dictionary, uint64_t key, const char *name, uint32_t *code)
{
    bool has_room = dictionary->slots && 2 * (size_t)dictionary->count < (size_t)1 << dictionary->slot_bits;

    if (dictionary->count == INT32_MAX || (!has_room && !slots_grow(dictionary)))
        return false;
    *code = dictionary->count++;
    *dictionary_slot(dictionary, key) = (struct dictionary_slot){key, *code, true};
    buffer_add(&dictionary->entries, &(struct entry){name, *code}, sizeof(struct entry));
    return !dictionary->entries.failed;
}

static int entries_compare(const void *one, const void *other)
{
    return strcmp(((const struct entry *)one)->name, ((const struct entry *)other)->name);
}

/* Sorts the entries, drops the repeated ones and renumbers the rows. */
static bool entries_sort(struct dictionary *dictionary, uint32_t *codes, size_t rows)
{
    struct entry *entries = (struct entry *)dictionary->entries.bytes;
    uint32_t *places = malloc(dictionary->count * sizeof *places), kept = 0;

    if (!places)
        return false;
    qsort(entries, dictionary->count, sizeof *entries, entries_compare);
    for (uint32_t i = 0; i < dictionary->count; i++) {
        if (kept == 0 || entries_compare(&entries[kept - 1], &entries[i]) != 0)
            entries[kept++] = entries[i];
        places[entries[i].code] = kept - 1;
    }
    for (size_t row = 0; row < rows; row++)
        codes[row] = places[codes[row]];
    dictionary->count = kept;
    free(places);
    return true;
}

bool dictionary_finish(struct dictionary *dictionary, uint32_t *codes, size_t rows)
{
    const struct entry *entries = (const struct entry *)dictionary->entries.bytes;
    bool is_sorted = true;

    for (uint32_t i = 1; is_sorted && i < dictionary->count; i++)
        is_sorted = entries_compare(&entries[i - 1], &entries[i]) < 0;
    if (!is_sorted && !entries_sort(dictionary, codes, rows))
        return false;

    buffer_add(&dictionary->offsets, &(int32_t){0}, sizeof(int32_t));
    for (uint32_t i = 0; i < dictionary->count; i++) {
        buffer_add_text(&dictionary->text, entries[i].name);
        if (dictionary->text.length > INT32_MAX)
            return false;
        buffer_add(&dictionary->offsets, &(int32_t){(int32_t)dictionary->text.length}, sizeof(int32_t));
    }
    return !dictionary->offsets.failed && !dictionary->text.failed;
}

void dictionary_free(struct dictionary *dictionary)
{
    free(dictionary->slots);
    buffer_free(&dictionary->entries);
    buffer_free(&dictionary->offsets);
    buffer_free(&dictionary->text);
    *dictionary = (struct dictionary){0};
}
