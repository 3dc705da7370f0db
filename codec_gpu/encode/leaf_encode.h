/* Chooses how to code an array of unsigned codes (packed, Rice or Exp-Golomb), and writes it. */
#ifndef CODEC_ENCODE_LEAF_ENCODE_H
#define CODEC_ENCODE_LEAF_ENCODE_H

#include "codec_gpu/encode/bit_writer.h"
#include "codec_gpu/encode/workspace.h"

/* Packed codes decode faster, so an entropy code must save one bit in this many rows to be chosen. */
#define ENTROPY_MARGIN_ROWS 32
/* Above this width an Exp-Golomb code would overflow, and there is little left to save. */
#define ENTROPY_MAX_WIDTH 62
/* Fewer codes than this seldom win back the longer header. */
#define ENTROPY_MIN_CODES 16
/* A block of codes up to this wide has a sum that fits 32 bits. */
#define NARROW_CODE_BITS 26
#define LEAF_TOTAL_LIMIT (1U << LEAF_TOTAL_BITS)

struct leaf_plan {
    uint32_t coding;
    uint32_t width;
    uint32_t selector_bits; /* if not 0, the blocks' widths are in the workspace */
    uint32_t zeros;
    uint32_t selector_sum;
    uint32_t bits;    /* the whole leaf's */
    uint32_t longest; /* the bit length of the longest code */
};

TEAM_INLINE struct leaf_plan leaf_plan_packed(uint32_t count, uint32_t width)
{
    struct leaf_plan plan = {LEAF_ZERO, width, 0, 0, 0, LEAF_CODING_BITS, width};

    if (width > 0) {
        plan.coding = LEAF_PACKED;
        plan.bits += LEAF_WIDTH_BITS + count * width;
    }
    return plan;
}

/* The best k for geometrically distributed codes: the floor of log2(0.96 * (mean + 0.5)). */
TEAM_INLINE uint32_t rice_width(uint64_t sum, uint32_t count)
{
    uint64_t target = sum + count / 2;

    target -= target / 32;
    if (target < 2 * (uint64_t)count)
        return 0;
    uint32_t width = bit_length(target) - bit_length(count);
    return width - ((uint64_t)count << width > target);
}

/* The best k lies just under the typical bit length. */
TEAM_INLINE uint32_t exp_golomb_width(uint32_t length_sum, uint32_t count)
{
    uint32_t eighths = 8 * length_sum / count;
    return eighths < 3 ? 0 : (eighths - 3) / 8;
}

/* The zeros in a code's unary part. They are few, since k follows the mean of the codes. */
TEAM_INLINE uint64_t unary_zeros(bool growing, uint64_t code, uint32_t width, bool narrow)
{
    uint64_t high = code_shift(code, width, narrow);
    return growing ? code_length(high + 1, narrow) - 1 : high;
}

/* A block's zeros under each of two k. */
struct zeros_pair {
    uint32_t first, second;
};

TEAM_INLINE struct zeros_pair zeros_count(const uint64_t *codes, uint32_t begin, uint32_t end, uint32_t first_width,
                                          uint32_t second_width, bool growing, bool narrow)
{
    uint64_t both = 0; /* A leaf has about two zeros a row at most with Rice, and 62 with Exp-Golomb. */

    BLOCK_FOR (at, begin, end)
        both += unary_zeros(growing, codes[at], first_width, narrow) +
                (unary_zeros(growing, codes[at], second_width, narrow) << 16);
    struct zeros_pair zeros = {(uint16_t)both, (uint32_t)both >> 16};
    return zeros;
}

TEAM_FUNCTION struct zeros_pair block_zeros(const uint64_t *codes, uint32_t begin, uint32_t end, uint32_t first_width,
                                            uint32_t second_width, bool growing, bool narrow)
{
    if (!narrow)
        return zeros_count(codes, begin, end, first_width, second_width, growing, false);
    return growing ? zeros_count(codes, begin, end, first_width, second_width, true, true)
                   : zeros_count(codes, begin, end, first_width, second_width, false, true);
}

TEAM_INLINE void leaf_plan_consider(struct leaf_plan *best, struct leaf_plan plan, uint32_t count)
{
    plan.bits = LEAF_CODING_BITS + LEAF_WIDTH_BITS + LEAF_SELECTOR_SIZE_BITS + LEAF_TOTAL_BITS +
                count * (plan.width + 1) + plan.zeros * (plan.coding == LEAF_EXP_GOLOMB ? 2 : 1);
    if (plan.selector_bits > 0)
        plan.bits += LEAF_TOTAL_BITS + plan.selector_bits * block_count(count) + plan.selector_sum;

    uint32_t margin = best->coding == LEAF_PACKED ? count / ENTROPY_MARGIN_ROWS : 0;
    if (plan.zeros < LEAF_TOTAL_LIMIT && plan.bits + margin < best->bits)
        *best = plan;
}

/* Measures one entropy coding with a single k, and, given each block's own k in `widths`, with those. */
TEAM_INLINE void leaf_plan_entropy(struct leaf_plan *best, uint32_t coding, const uint64_t *codes, uint32_t count,
                                   uint32_t width, uint8_t *widths)
{
    uint32_t each = block_rows(count), blocks = block_count(count);
    struct leaf_plan uniform = {coding, width, 0, 0, 0, 0, best->longest}, varied = uniform;

    if (widths) {
        int32_t least = 64, most = 0;
        TEAM_FOR (block, blocks) {
            least = MIN(least, widths[block]);
            most = MAX(most, widths[block]);
        }
        least = team_min32(least);
        most = team_max32(most);
        varied.width = (uint32_t)MAX(least, most - (int32_t)low_mask(LEAF_MAX_SELECTOR_BITS));
        varied.selector_bits = bit_length((uint32_t)most - varied.width);
    }
    TEAM_FOR (block, blocks) {
        uint32_t begin = block * each, end = MIN(begin + each, count), own = width;
        if (varied.selector_bits > 0)
            own = widths[block] = (uint8_t)MAX((uint32_t)widths[block], varied.width);
        struct zeros_pair zeros =
            block_zeros(codes, begin, end, width, own, coding == LEAF_EXP_GOLOMB, best->longest <= NARROW_CODE_BITS);
        uniform.zeros += zeros.first;
        varied.zeros += zeros.second;
        varied.selector_sum += (end - begin) * (own - varied.width);
    }
    uniform.zeros = team_sum(uniform.zeros);
    leaf_plan_consider(best, uniform, count);
    if (varied.selector_bits > 0) {
        varied.zeros = team_sum(varied.zeros);
        varied.selector_sum = team_sum(varied.selector_sum);
        leaf_plan_consider(best, varied, count);
    }
}

struct block_sums {
    uint64_t codes; /* without their `dropped` lowest bits */
    uint32_t lengths;
};

TEAM_INLINE struct block_sums block_sum(const uint64_t *codes, uint32_t begin, uint32_t end, uint32_t dropped,
                                        bool narrow)
{
    uint64_t sum = 0, lengths = 0;

    BLOCK_FOR (at, begin, end) {
        sum += narrow ? codes[at] : codes[at] >> dropped;
        lengths += code_length(codes[at], narrow);
    }
    struct block_sums sums = {code_cut(sum, narrow), (uint32_t)lengths};
    return sums;
}

/* Finds the smallest coding of codes whose longest has `width` bits. Zeros must fill up their last quad. With
 * `selectors`, each block may have its own k, which is left in the workspace. */
TEAM_FUNCTION struct leaf_plan leaf_plan(struct workspace *space, const uint64_t *codes, uint32_t count, uint32_t width,
                                         bool selectors)
{
    struct leaf_plan best = leaf_plan_packed(count, width);

    if (width <= 1 || width > ENTROPY_MAX_WIDTH || count < ENTROPY_MIN_CODES)
        return best;

    uint32_t each = block_rows(count), length_sum = 0;
    uint32_t dropped = width > 63 - ROWS_BITS ? width - (63 - ROWS_BITS) : 0; /* keeps the sum from overflowing */
    uint64_t sum = 0;
    TEAM_FOR (block, block_count(count)) {
        uint32_t begin = block * each, end = MIN(begin + each, count);
        struct block_sums own = width <= NARROW_CODE_BITS ? block_sum(codes, begin, end, 0, true)
                                                          : block_sum(codes, begin, end, dropped, false);
        if (selectors) {
            space->block_widths[0][block] = (uint8_t)(rice_width(own.codes, end - begin) + dropped);
            space->block_widths[1][block] = (uint8_t)exp_golomb_width(own.lengths, end - begin);
        }
        sum += own.codes;
        length_sum += own.lengths;
    }
    /* Rice's k follows the mean code and Exp-Golomb's the typical one, so they differ more as the tail grows heavier.
     * Exp-Golomb cannot win without such a tail. */
    uint32_t rice = rice_width(team_sum64(sum), count) + dropped,
             exp_golomb = exp_golomb_width(team_sum(length_sum), count);
    TEAM_ROLLED
    for (uint32_t growing = 0; growing <= (rice > exp_golomb || rice == 0); growing++)
        leaf_plan_entropy(&best, LEAF_RICE + growing, codes, count, growing ? exp_golomb : rice,
                          selectors ? space->block_widths[growing] : NULL);
    return best;
}

/* The same for codes that have just been written, and that nothing follows. */
TEAM_FUNCTION struct leaf_plan leaf_plan_plain(struct workspace *space, uint64_t *codes, uint32_t count)
{
    uint64_t all = 0;

    team_sync();
    TEAM_FOR (row, (count + QUAD_ROWS - 1) / QUAD_ROWS * QUAD_ROWS) {
        if (row >= count)
            codes[TEAM_AT(row)] = 0;
        all |= codes[TEAM_AT(row)];
    }
    team_sync();
    return leaf_plan(space, codes, count, bit_length(team_or(all)), false);
}

TEAM_INLINE void leaf_write_packed(struct bit_writer *writer, const uint64_t *codes, uint32_t count, uint32_t width)
{
    uint32_t each = block_rows(count), start = writer->at, mask = (uint32_t)low_mask(width);

    if (!writer_reserve(writer, count * width))
        return;
    TEAM_FOR (block, block_count(count)) {
        uint32_t row = block * each, end = MIN(row + each, count);
        struct block_writer low = block_writer_open(writer, start + row * width);
        TEAM_ROLLED
        for (; QUAD_ROWS * width <= 64 && row + QUAD_ROWS <= end; row += QUAD_ROWS) {
            uint64_t joined = 0;
            TEAM_UNROLL
            for (uint32_t i = 0; i < QUAD_ROWS; i++)
                joined = joined << width | ((uint32_t)codes[TEAM_AT(row) + i] & mask);
            block_put(&low, joined, QUAD_ROWS * width);
        }
        TEAM_ROLLED
        for (; row < end; row++)
            block_put(&low, codes[TEAM_AT(row)] & low_mask(width), width);
        block_writer_close(&low);
    }
}

/* Writes a quad of narrow codes with one put for each part, unless they are too long for that. */
TEAM_INLINE bool quad_write(struct block_writer *unary, struct block_writer *low, const uint64_t *codes, uint32_t width,
                            bool growing)
{
    uint32_t ones = 0, unary_bits = 0, low_bits = 0;
    uint64_t joined = 0;

    TEAM_UNROLL
    for (uint32_t i = 0; i < QUAD_ROWS; i++) {
        uint32_t code = (uint32_t)codes[i], high = code >> width, bits = width;
        if (growing) {
            high = bit_length32(high + 1) - 1;
            code += 1U << width;
            bits += high;
        }
        ones = ones << (high + 1) % 32 | 1;
        unary_bits += high + 1;
        joined = joined << bits | (code & ((1U << bits) - 1));
        low_bits += bits;
    }
    if (unary_bits > 32 || low_bits > 64)
        return false;
    block_put32(unary, ones, unary_bits);
    block_put(low, joined, low_bits);
    return true;
}

TEAM_INLINE void leaf_write_entropy(struct bit_writer *writer, const struct workspace *space, const uint64_t *codes,
                                    uint32_t count, const struct leaf_plan *plan, uint32_t leaf_end)
{
    uint32_t each = block_rows(count), blocks = block_count(count);
    uint32_t selectors_at = writer->at;
    uint32_t next_unary = selectors_at + plan->selector_bits * blocks;
    uint32_t next_low = next_unary + count + plan->zeros;
    bool growing = plan->coding == LEAF_EXP_GOLOMB, narrow = plan->longest <= NARROW_CODE_BITS;

    if (!writer_reserve(writer, leaf_end - writer->at))
        return;
    TEAM_FOR_ALL (block, blocks) {
        uint32_t begin = MIN(block * each, count), end = MIN(begin + each, count);
        uint32_t width = plan->selector_bits && begin < end ? space->block_widths[growing][block] : plan->width;
        uint32_t zeros = begin < end ? block_zeros(codes, begin, end, width, width, growing, narrow).first : 0;
        struct block_writer selector = block_writer_open(writer, selectors_at + block * plan->selector_bits);
        struct block_writer unary = block_writer_open(writer, team_take(&next_unary, end - begin + zeros));
        struct block_writer low =
            block_writer_open(writer, team_take(&next_low, (end - begin) * width + (growing ? zeros : 0)));

        if (begin < end)
            block_put32(&selector, width - plan->width, plan->selector_bits);
        TEAM_ROLLED
        for (uint32_t first = begin; first < end; first += QUAD_ROWS) {
            const uint64_t *quad = codes + TEAM_AT(first);
            if (narrow && first + QUAD_ROWS <= end &&
                (growing ? quad_write(&unary, &low, quad, width, true) : quad_write(&unary, &low, quad, width, false)))
                continue;
            TEAM_ROLLED
            for (uint32_t i = 0; i < MIN(end - first, QUAD_ROWS); i++) {
                uint32_t high = (uint32_t)unary_zeros(growing, quad[i], width, false),
                         bits = width + (growing ? high : 0);
                block_put_unary(&unary, high);
                block_put(&low, (quad[i] + (UINT64_C(1) << width)) & ((UINT64_C(1) << bits) - 1), bits);
            }
        }
        block_writer_close(&selector);
        block_writer_close(&unary);
        block_writer_close(&low);
    }
}

/* Writes a leaf and returns the position after it. A packed leaf keeps only the low bits of wider codes. */
TEAM_FUNCTION uint32_t leaf_write(struct bit_writer writer, const struct workspace *space, const uint64_t *codes,
                                  uint32_t count, struct leaf_plan plan)
{
    uint32_t leaf_end = writer.at + plan.bits;

    writer_field(&writer, plan.coding, LEAF_CODING_BITS);
    if (plan.coding == LEAF_PACKED) {
        writer_field(&writer, plan.width - 1, LEAF_WIDTH_BITS);
        leaf_write_packed(&writer, codes, count, plan.width);
    } else if (plan.coding != LEAF_ZERO) {
        writer_field(&writer,
                     (plan.width << LEAF_SELECTOR_SIZE_BITS | plan.selector_bits) << LEAF_TOTAL_BITS | plan.zeros,
                     LEAF_WIDTH_BITS + LEAF_SELECTOR_SIZE_BITS + LEAF_TOTAL_BITS);
        writer_field(&writer, plan.selector_sum, plan.selector_bits ? LEAF_TOTAL_BITS : 0);
        leaf_write_entropy(&writer, space, codes, count, &plan, leaf_end);
    }
    team_sync();
    return leaf_end;
}

#endif
