/* Writes a piece. Headers are written by one member of the team, and bodies by all, a block each. */
#ifndef CODEC_ENCODE_BIT_WRITER_H
#define CODEC_ENCODE_BIT_WRITER_H

#include "codec_gpu/encode/team.h"
#include "codec_gpu/format/bit_reader.h"

/* Every member of the team holds a copy of the writer. Bits beyond the limit are counted but not written, so an attempt
 * that turns out too large does no harm. */
struct bit_writer {
    uint32_t *words;
    uint32_t at;
    uint32_t limit;
};

TEAM_INLINE struct bit_writer writer_open(uint32_t *words, uint32_t capacity_words)
{
    struct bit_writer writer;

    writer.words = words;
    writer.at = 0;
    writer.limit = capacity_words * 32;
    return writer;
}

TEAM_INLINE uint32_t writer_words(const struct bit_writer *writer)
{
    return (writer->at + 31) / 32;
}

TEAM_FUNCTION void field_store(uint32_t *words, uint32_t at, uint32_t value, uint32_t count)
{
    uint32_t used = at % 32, *word = words + at / 32;
    uint64_t placed = (uint64_t)value << (64 - used - count);

    if (used == 0)
        word[0] = (uint32_t)(placed >> 32);
    else
        global_or(word, (uint32_t)(placed >> 32));
    if (used + count > 32)
        word[1] = (uint32_t)placed;
}

/* Appends a field of 0 to 32 bits. */
TEAM_INLINE void writer_field(struct bit_writer *writer, uint32_t value, uint32_t count)
{
    if (team_member() == 0 && count > 0 && writer->at + count <= writer->limit)
        field_store(writer->words, writer->at, value, count);
    writer->at += count;
}

TEAM_INLINE void writer_number(struct bit_writer *writer, uint64_t value, uint32_t length)
{
    if (length > 32)
        writer_field(writer, (uint32_t)(value >> 32), length - 32);
    writer_field(writer, (uint32_t)value, MIN(length, 32));
}

TEAM_INLINE void writer_sized_number(struct bit_writer *writer, uint64_t value)
{
    writer_field(writer, bit_length(value), LENGTH_BITS);
    writer_number(writer, value, bit_length(value));
}

/* Steps over `count` bits and clears them for block writers. Returns false if they pass the limit. */
TEAM_INLINE bool writer_reserve(struct bit_writer *writer, uint32_t count)
{
    uint32_t first_word = writer_words(writer);

    writer->at += count;
    if (writer->at > writer->limit)
        return false;
    TEAM_FOR (word, writer_words(writer) - first_word)
        writer->words[first_word + word] = 0;
    team_sync();
    return true;
}

/* One member's place in reserved bits. Its first and last words are shared with its neighbours. */
struct block_writer {
    uint32_t *word;
    uint64_t pending;
    uint32_t count; /* of pending bits: under 32 between calls */
};

TEAM_INLINE struct block_writer block_writer_open(const struct bit_writer *writer, uint32_t at)
{
    struct block_writer block = {writer->words + at / 32, 0, at % 32};
    return block;
}

/* Appends 0 to 32 bits. */
TEAM_INLINE void block_put32(struct block_writer *block, uint32_t value, uint32_t count)
{
    block->pending = block->pending << count | value;
    block->count += count;
    if (block->count >= 32) {
        block->count -= 32;
        global_or(block->word++, (uint32_t)(block->pending >> block->count));
    }
}

/* Appends 0 to 64 bits. */
TEAM_INLINE void block_put(struct block_writer *block, uint64_t value, uint32_t count)
{
    if (count > 32) {
        block_put32(block, (uint32_t)(value >> 32), count - 32);
        count = 32;
    }
    block_put32(block, (uint32_t)value, count);
}

TEAM_INLINE void block_put_unary(struct block_writer *block, uint32_t zeros)
{
    TEAM_ROLLED
    for (; zeros >= 32; zeros -= 32)
        block_put32(block, 0, 32);
    block_put32(block, 1, zeros + 1);
}

TEAM_INLINE void block_writer_close(const struct block_writer *block)
{
    uint32_t rest = (uint32_t)(block->pending << (32 - block->count));

    if (rest != 0)
        global_or(block->word, rest);
}

#endif
