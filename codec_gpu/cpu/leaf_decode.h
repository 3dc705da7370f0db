/* Decodes leaves on the CPU, checking what their headers could not. */
#ifndef CODEC_CPU_LEAF_DECODE_H
#define CODEC_CPU_LEAF_DECODE_H

#include "codec_gpu/cpu/vector_codec.h"

#ifdef __AVX2__
#include <immintrin.h>
#endif

/* For each nibble, one more than the place of each one in it, counting from the top, in four 16-bit fields. */
#define NIBBLE_PLACES(n)                                                                                               \
    NIBBLE_STEP(n, 8, 1, NIBBLE_STEP(n, 4, 2, NIBBLE_STEP(n, 2, 3, NIBBLE_STEP(n, 1, 4, UINT64_C(0)))))
#define NIBBLE_STEP(n, bit, place, later) ((later) << ((n) & (bit) ? 16 : 0) | ((n) & (bit) ? (place) : 0))
static const uint64_t nibble_places[16] = {
    NIBBLE_PLACES(0),  NIBBLE_PLACES(1),  NIBBLE_PLACES(2),  NIBBLE_PLACES(3),  NIBBLE_PLACES(4),  NIBBLE_PLACES(5),
    NIBBLE_PLACES(6),  NIBBLE_PLACES(7),  NIBBLE_PLACES(8),  NIBBLE_PLACES(9),  NIBBLE_PLACES(10), NIBBLE_PLACES(11),
    NIBBLE_PLACES(12), NIBBLE_PLACES(13), NIBBLE_PLACES(14), NIBBLE_PLACES(15),
};

/* What a Rice or Exp-Golomb leaf holds besides its low bits. */
struct leaf_outline {
    uint16_t ends[1 + VECTOR_ROWS + 32 + ROWS_SLACK]; /* ends[i] is the length of the first i unary codes */
    uint8_t widths[VECTOR_BLOCKS];
};

/* Finds the ones of the unary part by table, without a branch that depends on them. */
static inline bool unary_decode(const uint8_t *words, const struct leaf *leaf, uint16_t *ends)
{
    const uint64_t each_field = UINT64_C(0x0001000100010001);
    uint32_t length = leaf->low_at - leaf->unary_at, found = 0;
    uint64_t base = 0;

    ends[0] = 0;
    for (uint32_t done = 0; done < length && found <= leaf->count; done += 32) {
        uint32_t window = bits_peek32(words, leaf->unary_at + done);
        if (length - done < 32)
            window &= ~(UINT32_MAX >> (length - done));
#pragma GCC unroll 8
        for (int shift = 28; shift >= 0; shift -= 4, base += 4 * each_field) {
            uint32_t nibble = window >> shift & 15;
            uint64_t places = nibble_places[nibble] + base;
            memcpy(&ends[1 + found], &places, sizeof places);
            found += (uint32_t)(UINT64_C(0x4332322132212110) >> (4 * nibble)) & 15; /* the nibble's ones */
        }
    }
    if (found != leaf->count || ends[found] != length)
        return false;
    for (uint32_t extra = 1; extra <= ROWS_SLACK; extra++)
        ends[found + extra] = (uint16_t)(length + extra);
    return true;
}

static inline uint32_t outline_zeros(const struct leaf_outline *outline, uint32_t row)
{
    return (uint32_t)(outline->ends[row + 1] - outline->ends[row] - 1);
}

/* Once this succeeds, the low bits of all codes add up to the size in the header, and none is too long. */
static inline bool outline_decode(const uint8_t *words, const struct leaf *leaf, bool narrow,
                                  struct leaf_outline *outline)
{
    uint32_t each = block_rows(leaf->count), selector_sum = 0, longest = 0;

    if (!unary_decode(words, leaf, outline->ends))
        return false;
    for (uint32_t block = 0, begin = 0; begin < leaf->count; block++, begin += each) {
        uint32_t end = MIN(begin + each, leaf->count), width = leaf_block_width(words, leaf, block);
        uint16_t most = 1;
        for (uint32_t row = begin; leaf->coding == LEAF_EXP_GOLOMB && row < end; row++)
            most = MAX(most, (uint16_t)(outline->ends[row + 1] - outline->ends[row]));
        outline->widths[block] = (uint8_t)width;
        selector_sum += (end - begin) * (width - leaf->width);
        longest = MAX(longest, width + most - 1);
    }
    return selector_sum == leaf->selector_sum && longest <= leaf_max_low_bits(narrow);
}

/* Decodes one code, and moves `at` past its low bits. */
static inline uint64_t code_decode(const uint8_t *words, uint32_t coding, uint32_t width, uint32_t zeros, uint32_t *at)
{
    uint32_t low_bits = coding == LEAF_EXP_GOLOMB ? width + zeros : width;
    uint64_t low = bits_get(words, *at, low_bits);

    *at += low_bits;
    if (coding == LEAF_PACKED)
        return low;
    return low + ((coding == LEAF_RICE ? zeros : (UINT64_C(1) << zeros) - 1) << width);
}

static inline bool leaf_decode(const struct bit_reader *reader, const struct leaf *leaf, uint64_t *codes)
{
    struct leaf_outline outline;
    uint32_t at = leaf->low_at, each = block_rows(leaf->count);

    if (leaf->coding <= LEAF_PACKED) {
        for (uint32_t row = 0; row < leaf->count; row++)
            codes[row] = code_decode(reader->words, LEAF_PACKED, leaf->width, 0, &at);
        return true;
    }
    if (!outline_decode(reader->words, leaf, false, &outline))
        return false;
    for (uint32_t block = 0, begin = 0; begin < leaf->count; block++, begin += each) {
        for (uint32_t row = begin; row < MIN(begin + each, leaf->count); row++)
            codes[row] =
                code_decode(reader->words, leaf->coding, outline.widths[block], outline_zeros(&outline, row), &at);
    }
    return true;
}

#ifdef __AVX2__
/* Decodes eight codes at once. Their low bits lie within the nine words from `at`. */
static inline void codes_decode8(const uint8_t *words, uint32_t coding, uint32_t width, const uint16_t *ends,
                                 uint32_t at, uint32_t *codes)
{
    const __m256i lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), one = _mm256_set1_epi32(1);
    __m256i widths = _mm256_set1_epi32((int)width), low_bits = widths, high = _mm256_setzero_si256();
    __m256i starts = _mm256_add_epi32(_mm256_mullo_epi16(lanes, widths), _mm256_set1_epi32((int)(at % 32)));

    if (coding != LEAF_PACKED) {
        __m256i before = _mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)ends));
        __m256i after = _mm256_cvtepu16_epi32(_mm_loadu_si128((const __m128i *)(ends + 1)));
        high = _mm256_sub_epi32(_mm256_sub_epi32(after, before), one);
        if (coding == LEAF_EXP_GOLOMB) {
            starts =
                _mm256_add_epi32(starts, _mm256_sub_epi32(before, _mm256_add_epi32(lanes, _mm256_set1_epi32(ends[0]))));
            low_bits = _mm256_add_epi32(widths, high);
            high = _mm256_sub_epi32(_mm256_sllv_epi32(one, high), one);
        }
    }
    const uint8_t *first = words + at / 32 * sizeof(uint32_t);
    const __m256i word_bits = _mm256_set1_epi32(32);
    __m256i word = _mm256_srli_epi32(starts, 5), shift = _mm256_and_si256(starts, _mm256_set1_epi32(31));
    __m256i top = _mm256_permutevar8x32_epi32(_mm256_loadu_si256((const __m256i *)first), word);
    __m256i rest = _mm256_permutevar8x32_epi32(_mm256_loadu_si256((const __m256i *)(first + sizeof(uint32_t))), word);
    __m256i window =
        _mm256_or_si256(_mm256_sllv_epi32(top, shift), _mm256_srlv_epi32(rest, _mm256_sub_epi32(word_bits, shift)));
    __m256i low = _mm256_srlv_epi32(window, _mm256_sub_epi32(word_bits, low_bits));
    _mm256_storeu_si256((__m256i *)codes, _mm256_add_epi32(low, _mm256_sllv_epi32(high, widths)));
}
#endif

/* Decodes rows `row` to `end` of a narrow leaf, which share a width. `coding` is a constant. */
CODEC_INLINE void narrow_codes_decode(const struct bit_reader *reader, uint32_t coding, uint32_t width,
                                      const struct leaf_outline *outline, uint32_t row, uint32_t end, uint32_t *at,
                                      uint32_t *codes)
{
#ifdef __AVX2__
    while (row < end && *at + 9 * 32 <= reader->end + 8 * PIECE_SLACK_BYTES) {
        uint32_t taken = MIN(end - row, 8U);
        codes_decode8(reader->words, coding, width, outline->ends + row, *at, codes + row);
        *at +=
            taken * width + (coding == LEAF_EXP_GOLOMB ? outline->ends[row + taken] - outline->ends[row] - taken : 0);
        row += taken;
    }
#endif
    for (; row < end; row++)
        codes[row] = (uint32_t)code_decode(reader->words, coding, width,
                                           coding == LEAF_PACKED ? 0 : outline_zeros(outline, row), at);
}

static inline bool narrow_leaf_decode(const struct bit_reader *reader, const struct leaf *leaf, uint32_t *codes)
{
    struct leaf_outline outline;
    uint32_t at = leaf->low_at, each = leaf->selector_bits ? block_rows(leaf->count) : leaf->count;

    if (leaf->coding == LEAF_ZERO) {
        memset(codes, 0, leaf->count * sizeof *codes);
        return true;
    }
    if (leaf->coding == LEAF_PACKED) {
        narrow_codes_decode(reader, LEAF_PACKED, leaf->width, &outline, 0, leaf->count, &at, codes);
        return true;
    }
    if (!outline_decode(reader->words, leaf, true, &outline))
        return false;
    for (uint32_t block = 0, begin = 0; begin < leaf->count; block++, begin += each) {
        uint32_t end = MIN(begin + each, leaf->count);
        if (leaf->coding == LEAF_RICE)
            narrow_codes_decode(reader, LEAF_RICE, outline.widths[block], &outline, begin, end, &at, codes);
        else
            narrow_codes_decode(reader, LEAF_EXP_GOLOMB, outline.widths[block], &outline, begin, end, &at, codes);
    }
    return true;
}

#endif
