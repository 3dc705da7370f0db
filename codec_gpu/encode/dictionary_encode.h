/* Builds sorted dictionaries, for values that repeat and lie far apart: converter steps, sentinels, long fractions. */
#ifndef CODEC_ENCODE_DICTIONARY_ENCODE_H
#define CODEC_ENCODE_DICTIONARY_ENCODE_H

#include "codec_gpu/encode/numbers_encode.h"

/* Multiplicative hashing, after folding in the high half, where round numbers keep all their bits. */
TEAM_INLINE uint32_t value_hash(uint64_t bits, uint32_t hash_bits)
{
    return (uint32_t)(((bits ^ bits >> 32) * UINT64_C(0x9e3779b97f4a7c15)) >> (64 - hash_bits));
}

/* Counts distinct values through a bitmap of their hashes. With 16 bits for each row, it misses 3% at most. */
TEAM_INLINE uint32_t distinct_estimate(struct workspace *space, const uint64_t *values, uint32_t count)
{
    enum { HASH_BITS = ROWS_BITS + 4, WORDS = (1 << HASH_BITS) / 32 };
    uint32_t distinct = 0;

    team_sync();
    TEAM_FOR (word, WORDS)
        space->slots[word] = 0;
    team_sync();
    TEAM_FOR (row, count) {
        uint32_t hash = value_hash(values[row], HASH_BITS);
        shared_or(&space->slots[hash / 32], 1U << hash % 32);
    }
    team_sync();
    TEAM_FOR (word, WORDS)
        distinct += population_count(space->slots[word]);
    return team_sum(distinct);
}

/* Whether a dictionary is worth building. Each repeated value saves the bits that told it from absent neighbours, and
 * its repairs; each distinct one costs about two bits more than it did. */
TEAM_INLINE bool dictionary_promising(struct workspace *space, const uint64_t *values, uint32_t count,
                                      const struct numbers_outcome *direct)
{
    enum { HEADER_BITS = 64 };

    if (direct->end < 4 * HEADER_BITS)
        return false;
    uint32_t distinct = distinct_estimate(space, values, count), repeats = count - distinct;
    uint32_t spread = log2_eighths(direct->span | 1), needed = log2_eighths(distinct);
    uint32_t saved = repeats * (spread > needed ? spread - needed : 0) / 8 + direct->repair_bits * repeats / count;
    return saved > 2 * distinct + HEADER_BITS + count / 2;
}

/* A bitonic network over the first `count` entries; those beyond count as infinite, and so never move. */
TEAM_INLINE void entries_sort(int64_t *entries, uint32_t count)
{
    uint32_t padded = 1U << bit_length(count - 1);

    for (uint32_t size = 2; size <= padded; size *= 2) {
        for (uint32_t stride = size / 2; stride > 0; stride /= 2) {
            uint32_t partner = stride == size / 2 ? size - 1 : stride;
            team_sync();
            TEAM_FOR (pair, padded / 2) {
                uint32_t low = 2 * pair - (pair & (stride - 1)), high = low ^ partner;
                if (high < count) {
                    int64_t a = entries[low], b = entries[high];
                    entries[low] = MIN(a, b);
                    entries[high] = MAX(a, b);
                }
            }
        }
    }
    team_sync();
}

/* Fills the workspace's entries with the distinct values, as ascending ordered bits. Returns their count, or 0 if there
 * are more than a vector holds. */
TEAM_FUNCTION uint32_t dictionary_build(struct workspace *space, const uint64_t *values, uint32_t count)
{
    enum { HASH_BITS = ROWS_BITS + 1, SLOTS = 1 << HASH_BITS };
    uint32_t distinct = 0;

    team_sync();
    TEAM_FOR (slot, SLOTS)
        space->slots[slot] = 0;
    team_sync();
    TEAM_FOR_ALL (row, count) {
        uint64_t bits = values[MIN(row, count - 1)];
        uint32_t holder = 1; /* one more than the row that a slot stands for */
        for (uint32_t slot = value_hash(bits, HASH_BITS); row < count; slot = (slot + 1) % SLOTS) {
            holder = shared_claim(&space->slots[slot], row + 1);
            if (holder == 0 || values[holder - 1] == bits)
                break;
        }
        uint32_t entry = team_take_one(&distinct, holder == 0);
        if (distinct > VECTOR_ROWS)
            return 0;
        if (holder == 0)
            space->entries[entry] = (uint64_t)bits_to_ordered(bits);
    }
    entries_sort((int64_t *)space->entries, distinct);
    return distinct;
}

/* Writes the stream of the values' places in the dictionary, and returns the position after it. */
TEAM_INLINE uint32_t indexes_write(struct bit_writer writer, struct workspace *space, const uint64_t *values,
                                   uint32_t count, uint32_t entries)
{
    team_sync();
    TEAM_FOR (row, count) {
        int64_t wanted = bits_to_ordered(values[row]);
        uint32_t index = 0;
        for (uint32_t left = entries; left > 1; left -= left / 2)
            index += (int64_t)space->entries[index + left / 2] <= wanted ? left / 2 : 0;
        space->rows[TEAM_AT(row)] = index;
    }
    return stream_write(writer, space, count).end;
}

/* Writes the dictionary's entries, after which it can no longer be searched. Returns the position after them. */
TEAM_INLINE uint32_t entries_write(struct bit_writer writer, struct workspace *space, uint32_t entries)
{
    team_sync();
    TEAM_FOR (entry, entries)
        space->entries[entry] = ordered_to_bits((int64_t)space->entries[entry]);
    team_sync();
    return numbers_write(writer, space, space->entries, entries, false).end;
}

#endif
