/* Builds sorted dictionaries, for values that repeat and lie far apart: converter steps, sentinels, long fractions. */
#ifndef CODEC_ENCODE_DICTIONARY_ENCODE_H
#define CODEC_ENCODE_DICTIONARY_ENCODE_H

#include "codec_gpu/encode/numbers_encode.h"

/* A dictionary is tried only if it promises to save one bit in this many rows. */
#define DICTIONARY_MARGIN 2
/* A dictionary takes several times as long to scan, so it must save this much for each vector that it is tried for. */
#define DICTIONARY_MARGIN_WORDS 8

/* Hashes both halves of a value, since round numbers have all their bits in the high half. */
TEAM_INLINE uint32_t value_hash(uint64_t bits, uint32_t hash_bits)
{
    uint32_t mixed = (uint32_t)bits * 0x9e3779b1U + (uint32_t)(bits >> 32) * 0x85ebca6bU;
    return (mixed ^ mixed >> 15) * 0x2c1b3c6dU >> (32 - hash_bits);
}

#define SEEN_HASH_BITS (ROWS_BITS + 4)
#define SEEN_WORDS ((1U << SEEN_HASH_BITS) / 32)

/* Estimates the distinct values among the workspace's rows, through a bitmap of their hashes. With `again`, it adds to
 * the last call's. At a dictionary's full size, the estimate is 3% low. */
TEAM_FUNCTION uint32_t distinct_estimate(struct workspace *space, uint32_t count, bool again)
{
    uint32_t distinct = 0;

    TEAM_FOR (word, again ? 0 : SEEN_WORDS)
        space->seen[word] = 0;
    team_sync();
    TEAM_FOR_ROWS (row, at, count) {
        uint32_t hash = value_hash(space->rows[at], SEEN_HASH_BITS);
        shared_or(&space->seen[hash / 32], 1U << hash % 32);
    }
    team_sync();
    TEAM_FOR (word, SEEN_WORDS)
        distinct += population_count(space->seen[word]);
    return team_sum(distinct);
}

/* Estimates whether a dictionary is worth building. A repeated value no longer pays for its repairs, or for the bits
 * that tell it from values which never occur. A distinct value costs about two bits more than before. */
TEAM_INLINE bool dictionary_assess(uint32_t count, uint32_t distinct, const struct numbers_outcome *direct)
{
    enum { HEADER_BITS = 96, ENTRY_OVERHEAD_BITS = 2 };
    uint32_t spread = log2_eighths(direct->span | 1), needed = log2_eighths(distinct);
    uint32_t eighths = (spread > needed ? spread - needed : 0) + 8 * direct->repair_bits / count;
    uint32_t saved = MIN((count - distinct) * eighths / 8, direct->end);

    return saved > ENTRY_OVERHEAD_BITS * distinct + HEADER_BITS + count / DICTIONARY_MARGIN;
}

/* Estimates whether one dictionary can serve several vectors with fewer entries than one for each. Its indexes are a
 * little longer, but a scan decodes it only once. */
TEAM_INLINE bool dictionary_shareable(struct workspace *space, const uint64_t *values, uint32_t rows,
                                      const struct coded *vectors, uint32_t count)
{
    uint32_t together = 0, apart = 0;

    TEAM_ROLLED
    for (uint32_t done = 0; done < rows && together < VECTOR_ROWS; done += VECTOR_ROWS) {
        rows_load(space, values + done, MIN(rows - done, (uint32_t)VECTOR_ROWS));
        together = distinct_estimate(space, MIN(rows - done, (uint32_t)VECTOR_ROWS), done > 0);
    }

    TEAM_ROLLED
    for (uint32_t i = 0; i < count; i++)
        apart += vectors[i].promising ? vectors[i].distinct : 0;
    return together < MIN(apart, (uint32_t)VECTOR_ROWS);
}

/* A bitonic network over the first `count` entries; those that fill up a power of two are the greatest, and stay. */
TEAM_INLINE void entries_sort(int64_t *entries, uint32_t count)
{
    uint32_t padded = 1U << bit_length(count - 1);

    TEAM_FOR (beyond, padded - count)
        entries[count + beyond] = INT64_MAX;
    TEAM_ROLLED
    for (uint32_t size = 2; size <= padded; size *= 2) {
        TEAM_ROLLED
        for (uint32_t stride = size / 2; stride > 0; stride /= 2) {
            uint32_t partner = stride == size / 2 ? size - 1 : stride;
            team_sync();
            /* The pairs that follow these lie wholly beyond the count. */
            uint32_t pairs = MIN(padded / 2, (count + 2 * stride - 1) / 2 & ~(stride - 1));
            TEAM_FOR (pair, pairs) {
                uint32_t low = 2 * pair - (pair & (stride - 1)), high = low ^ partner;
                int64_t a = entries[low], b = entries[high];
                entries[a < b ? low : high] = a;
                entries[a < b ? high : low] = b;
            }
        }
    }
    team_sync();
}

/* Fills `entries` with the distinct values, as ascending ordered bits. Returns their count, or 0 if there
 * are more than a vector holds. */
TEAM_FUNCTION uint32_t dictionary_build(struct workspace *space, const uint64_t *values, uint32_t count,
                                        uint64_t *entries)
{
    enum { HASH_BITS = ROWS_BITS + 1, SLOTS = 1 << HASH_BITS };
    uint32_t distinct = 0;
    uint64_t next = values[MIN(team_member(), count - 1)];

    team_sync();
    TEAM_FOR (slot, SLOTS)
        space->slots[slot] = 0;
    team_sync();
    TEAM_FOR_ALL (row, count) {
        uint64_t bits = next;
        next = values[MIN(row + TEAM_SIZE, count - 1)];
        uint32_t holder = 1; /* one more than the row that a slot stands for */
        TEAM_ROLLED
        for (uint32_t slot = value_hash(bits, HASH_BITS); row < count; slot = (slot + 1) % SLOTS) {
            holder = shared_claim(&space->slots[slot], row + 1);
            if (holder == 0 || values[holder - 1] == bits)
                break;
        }
        uint32_t entry = team_take_one(&distinct, holder == 0);
        if (distinct > VECTOR_ROWS)
            return 0;
        if (holder == 0)
            space->positions[entry] = (uint16_t)row;
    }
    team_sync();
    TEAM_FOR (entry, distinct)
        shared_fetch(&space->rows[entry], &values[space->positions[entry]]);
    team_await_fetches();
    TEAM_FOR (entry, distinct)
        space->rows[entry] = (uint64_t)bits_to_ordered(space->rows[entry]);
    entries_sort((int64_t *)space->rows, distinct);
    TEAM_FOR (entry, distinct)
        entries[entry] = space->rows[entry];
    return distinct;
}

/* Writes the stream of the values' indexes in the dictionary, and returns the position after it. */
TEAM_INLINE uint32_t indexes_write(struct bit_writer writer, struct workspace *space, const uint64_t *values,
                                   uint32_t count, const uint64_t *entries, uint32_t entry_count)
{
    const int64_t *sorted = (const int64_t *)space->rows;

    team_sync();
    TEAM_FOR (entry, entry_count)
        shared_fetch(&space->rows[entry], &entries[entry]);
    team_await_fetches();
    /* Each member searches for a quad of rows at once, so that their loads overlap. */
    TEAM_ROLLED
    for (uint32_t first = team_member(); first < count; first += QUAD_ROWS * TEAM_SIZE) {
        int64_t wanted[QUAD_ROWS];
        uint32_t indexes[QUAD_ROWS] = {0};
        TEAM_UNROLL
        for (uint32_t i = 0; i < QUAD_ROWS; i++)
            wanted[i] = bits_to_ordered(values[MIN(first + i * TEAM_SIZE, count - 1)]);
        TEAM_ROLLED
        for (uint32_t left = entry_count; left > 1; left -= left / 2) {
            TEAM_UNROLL
            for (uint32_t i = 0; i < QUAD_ROWS; i++)
                indexes[i] += left / 2 & (0 - (uint32_t)(sorted[indexes[i] + left / 2] <= wanted[i]));
        }
        TEAM_UNROLL
        for (uint32_t i = 0; i < QUAD_ROWS; i++)
            space->positions[first + i * TEAM_SIZE] = (uint16_t)indexes[i];
    }
    team_sync();
    TEAM_FOR_ROWS (row, at, count)
        space->rows[at] = space->positions[row];
    return stream_write(writer, space, count).end;
}

/* Writes the dictionary, after which it can no longer be searched. Returns the position after it. */
TEAM_INLINE uint32_t dictionary_write(struct bit_writer writer, struct workspace *space, uint64_t *entries,
                                      uint32_t count)
{
    TEAM_FOR (entry, count)
        entries[entry] = ordered_to_bits((int64_t)entries[entry]);
    rows_load(space, entries, count);
    writer_field(&writer, count - 1, ROWS_BITS);
    return numbers_write(writer, space, entries, count, mapping_choose(space->rows, count, USE_SMALLEST)).end;
}

#endif
