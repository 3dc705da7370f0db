/* Sums a stream of small residuals in 16-bit lanes, with AVX-512.
 *
 * The 1,024 rows are laid out as a square of 32 lines of 32 rows, with one line in each lane. A running total then
 * takes one addition for each register. A prefix sum along a register would take nine operations, for half as many
 * rows. A shorter stream has shorter lines. */
#ifndef CODEC_CPU_SMALL_STEPS_H
#define CODEC_CPU_SMALL_STEPS_H

#include "codec_gpu/cpu/events_decode.h"

#if LANE_COUNT == 16
#define SMALL_STEPS

#define SQUARE_SIDE 32
#define HALF_BITS 16
/* The columns that are transposed together: 128 bits of each line. */
#define STRIPE_COLUMNS 8
/* Shorter streams take the usual path. The shortest lines have room for 256 rows, and writing the sums out costs the
 * same however short the lines are. */
#define SMALL_LEAST_ROWS 128
#define SMALL_LEAST_WRITTEN_ROWS 512
/* A code this long and the step fit 16 bits together, and a line's low bits lie within one register. */
#define SMALL_CODE_BITS 14
/* With a greater k or step, a line's total overflows too often for the attempt to pay. */
#define SMALL_MOST_WIDTH 10
#define SMALL_MOST_STEP 512

_Static_assert(VECTOR_ROWS == SQUARE_SIDE * SQUARE_SIDE, "a vector fills the square");

/* Whether the attempt is worth making. All codes of a line must have the same k. */
static inline bool steps_may_be_small(const struct stream *stream, const struct leaf_outline *outline, bool writes)
{
    const struct leaf *leaf = &stream->leaf;

    return leaf->coding != LEAF_PACKED &&
           (leaf->selector_bits ? outline->run_rows == SQUARE_SIDE
                                : leaf->count >= (writes ? SMALL_LEAST_WRITTEN_ROWS : SMALL_LEAST_ROWS)) &&
           leaf->width <= SMALL_MOST_WIDTH && outline->most_low_bits < SMALL_CODE_BITS &&
           magnitude(stream->step) <= SMALL_MOST_STEP;
}

/* The 16 bits from each of `starts`, which count from the top of a word. It reads no further than the slack. */
CODEC_INLINE __m512i halves_peek(struct bit_reader reader, uint32_t word, place_lanes starts)
{
    uint32_t readable = reader.end / WORD_BITS + PIECE_SLACK_BYTES / sizeof(uint32_t) - word;
    __m512i words = _mm512_maskz_loadu_epi32((__mmask16)_bzhi_u32(UINT32_MAX, MIN(readable, LANE_COUNT)),
                                             reader.words + word * sizeof(uint32_t));
    __m512i halves = _mm512_rol_epi32(words, HALF_BITS); /* in the order of their bits */

    return _mm512_shldv_epi16(_mm512_permutexvar_epi16((__m512i)(starts / HALF_BITS), halves),
                              _mm512_permutexvar_epi16((__m512i)(starts / HALF_BITS + 1), halves), (__m512i)starts);
}

/* Gives each row's residual plus the step, unless a code may be too long. `coding` and `has_selectors` are the leaf's:
 * as constants, they take work out of the loop. */
CODEC_INLINE bool small_steps_decode(struct bit_reader reader, struct stream stream, const struct leaf_outline *outline,
                                     uint32_t coding, bool has_selectors, int16_t *steps)
{
    const __m512i zigzag = _mm512_set1_epi16(stream.zigzag), step = _mm512_set1_epi16((int16_t)stream.step);
    const __m512i step_less_one = _mm512_set1_epi16((int16_t)(stream.step - 1)), one = _mm512_set1_epi16(1);
    const place_lanes numbers = place_lanes_numbers();
    const uint16_t *ends = unary_ends(&outline->unary);
    uint32_t word = stream.leaf.low_at / WORD_BITS, bit = stream.leaf.low_at % WORD_BITS;
    place_lanes all_zeros = {0};

    for (size_t row = 0; row < stream.leaf.count; row += SQUARE_SIDE) {
        uint32_t k = stream.leaf.width + (has_selectors ? outline->selectors[row / SQUARE_SIDE] : 0);
        place_lanes width = (place_lanes){0} + (uint16_t)k, starts = numbers * width + (uint16_t)bit;
        place_lanes before = (place_lanes)lanes_load(ends + row);
        place_lanes zeros = (place_lanes)lanes_load(ends + row + 1) - before - 1;
        __m512i codes;

        if (coding == LEAF_RICE) {
            all_zeros |= zeros;
            codes = _mm512_shldv_epi16((__m512i)zeros, halves_peek(reader, word, starts), (__m512i)width);
        } else {
            __m512i low = halves_peek(reader, word, starts + (before - ends[row] - numbers));
            codes = _mm512_sub_epi16(_mm512_shldv_epi16(one, low, (__m512i)(zeros + width)),
                                     _mm512_sllv_epi16(one, (__m512i)width));
            bit += ends[row + SQUARE_SIDE] - ends[row] - SQUARE_SIDE;
            word += bit / WORD_BITS;
            bit %= WORD_BITS;
        }
        word += k; /* A line has as many rows as a word has bits. */

        __m512i sizes = _mm512_srlv_epi16(codes, zigzag);
        _mm512_store_si512(steps + row,
                           _mm512_mask_sub_epi16(_mm512_add_epi16(step, sizes), _mm512_test_epi16_mask(codes, zigzag),
                                                 step_less_one, sizes));
    }
    return !_mm512_cmpge_epu16_mask((__m512i)all_zeros,
                                    _mm512_set1_epi16((int16_t)(1 << (SMALL_CODE_BITS - outline->most_low_bits))));
}

/* The same for a zero leaf. */
CODEC_INLINE bool patches_to_steps(const struct stream *stream, const struct event_list *patches, int16_t *steps)
{
    const uint32_t count = patches->count, zigzag = stream->zigzag, step = (uint32_t)stream->step;
    uint32_t own[VECTOR_ROWS + ROWS_SLACK] ROWS_ALIGNED;

    for (uint32_t i = 0; i < count; i += LANE_COUNT) {
        lanes codes = lanes_load(patches->short_amounts + i) + 1;
        if (_mm512_mask_cmpge_epu32_mask((__mmask16)_bzhi_u32(UINT32_MAX, MIN(count - i, LANE_COUNT)), (__m512i)codes,
                                         (__m512i)lanes_all(1 << SMALL_CODE_BITS)))
            return false;
        lanes_store(own + i, ((codes >> zigzag) ^ (0 - (codes & zigzag))) + step);
    }
    for (size_t row = 0; row < stream->leaf.count; row += SQUARE_SIDE)
        _mm512_store_si512(steps + row, _mm512_set1_epi16((int16_t)step));
#pragma GCC unroll 4
    for (uint32_t i = 0; i < count; i++)
        steps[patches->rows[i]] = (int16_t)own[i];
    return true;
}

CODEC_INLINE bool leaf_to_steps(struct bit_reader reader, struct stream stream, struct leaf_outline *outline,
                                const struct event_list *patches, int16_t *steps)
{
    if (stream.leaf.coding == LEAF_ZERO)
        return patches_to_steps(&stream, patches, steps);
    unary_pad(&outline->unary, &stream.leaf);
    if (stream.leaf.coding == LEAF_EXP_GOLOMB)
        return small_steps_decode(reader, stream, outline, LEAF_EXP_GOLOMB, stream.leaf.selector_bits, steps);
    return stream.leaf.selector_bits ? small_steps_decode(reader, stream, outline, LEAF_RICE, true, steps)
                                     : small_steps_decode(reader, stream, outline, LEAF_RICE, false, steps);
}

/* Loads the STRIPE_COLUMNS columns of a square that start at `first`, each with a line in every lane. */
CODEC_INLINE void stripe_load(const int16_t *first, size_t line_rows, __m512i columns[STRIPE_COLUMNS])
{
    enum { PAIRS = STRIPE_COLUMNS / 2 };
    const size_t quarter = STRIPE_COLUMNS * line_rows;

#pragma GCC unroll 8
    for (size_t i = 0; i < STRIPE_COLUMNS; i++) {
        const int16_t *line = first + i * line_rows;
        __m512i lines = _mm512_broadcast_i32x4(_mm_load_si128((const void *)line));
        lines = _mm512_mask_broadcast_i32x4(lines, 0x00f0, _mm_load_si128((const void *)(line + quarter)));
        lines = _mm512_mask_broadcast_i32x4(lines, 0x0f00, _mm_load_si128((const void *)(line + 2 * quarter)));
        columns[i] = _mm512_mask_broadcast_i32x4(lines, 0xf000, _mm_load_si128((const void *)(line + 3 * quarter)));
    }
    /* Three perfect shuffles transpose eight by eight. */
#pragma GCC unroll 3
    for (int round = 0; round < 3; round++) {
        __m512i before[STRIPE_COLUMNS];
#pragma GCC unroll 8
        for (size_t i = 0; i < STRIPE_COLUMNS; i++)
            before[i] = columns[i];
#pragma GCC unroll 4
        for (size_t i = 0; i < PAIRS; i++) {
            columns[2 * i] = _mm512_unpacklo_epi16(before[i], before[i + PAIRS]);
            columns[2 * i + 1] = _mm512_unpackhi_epi16(before[i], before[i + PAIRS]);
        }
    }
}

/* The extremes and the sum of the running totals within each line. */
struct lines_tally {
    __m512i last, least, most; /* by line */
    __m512i total;             /* in 32-bit lanes */
};

/* Makes each line's running totals, and writes them column by column. The additions saturate, so an overflow shows in
 * the extremes. */
CODEC_INLINE struct lines_tally lines_accumulate(const int16_t *steps, size_t line_rows, int16_t *totals)
{
    struct lines_tally tally = {.least = _mm512_set1_epi16(INT16_MAX), .most = _mm512_set1_epi16(INT16_MIN)};

    for (size_t first = 0; first < line_rows; first += STRIPE_COLUMNS) {
        __m512i columns[STRIPE_COLUMNS];
        stripe_load(steps + first, line_rows, columns);
#pragma GCC unroll 8
        for (size_t i = 0; i < STRIPE_COLUMNS; i++) {
            tally.last = _mm512_adds_epi16(tally.last, columns[i]);
            tally.least = _mm512_min_epi16(tally.least, tally.last);
            tally.most = _mm512_max_epi16(tally.most, tally.last);
            tally.total = _mm512_add_epi32(tally.total, _mm512_madd_epi16(tally.last, _mm512_set1_epi16(1)));
            _mm512_store_si512(totals + (first + i) * SQUARE_SIDE, tally.last);
        }
    }
    return tally;
}

/* Widens the first or the second half of the 16-bit lanes, and adds `base`. */
CODEC_INLINE signed_lanes half_widen(__m512i x, bool second, lanes base)
{
    return (signed_lanes)(base + (lanes)_mm512_cvtepi16_epi32(second ? _mm512_extracti64x4_epi64(x, 1)
                                                                     : _mm512_castsi512_si256(x)));
}

/* Turns the columns of totals back into rows, and adds the sum before each line. What follows a short line is
 * overwritten by the next. */
CODEC_INLINE void lines_write(const int16_t *totals, size_t line_rows, const uint32_t *bases, int32_t *sums)
{
    for (size_t first = 0; first < SQUARE_SIDE; first += STRIPE_COLUMNS) {
        __m512i lines[STRIPE_COLUMNS];
        stripe_load(totals + first, SQUARE_SIDE, lines);
#pragma GCC unroll 8
        for (size_t i = 0; i < STRIPE_COLUMNS; i++, sums += line_rows) {
            lanes_store(sums, (lanes)half_widen(lines[i], false, lanes_all(bases[first + i])));
            lanes_store(sums + LANE_COUNT, (lanes)half_widen(lines[i], true, lanes_all(bases[first + i])));
        }
    }
}

/* For a stream of order 0, whose sums are its steps. */
CODEC_INLINE struct sums_summary steps_summarize(const int16_t *steps, uint32_t rows, int32_t *sums)
{
    __m512i least = _mm512_set1_epi16(INT16_MAX), most = _mm512_set1_epi16(INT16_MIN), total = _mm512_setzero_si512();

    for (uint32_t row = 0; row < rows; row += SQUARE_SIDE) {
        const __mmask32 taken = _bzhi_u32(UINT32_MAX, MIN(rows - row, SQUARE_SIDE));
        const __m512i own = _mm512_load_si512(steps + row);
        least = _mm512_mask_min_epi16(least, taken, least, own);
        most = _mm512_mask_max_epi16(most, taken, most, own);
        total = _mm512_add_epi32(total, _mm512_madd_epi16(own, _mm512_maskz_set1_epi16(taken, 1)));
        for (size_t half = 0; sums && half < 2; half++)
            lanes_store(sums + row + half * LANE_COUNT, (lanes)half_widen(own, half, lanes_all(0)));
    }
    const lanes zero = lanes_all(0);
    return (struct sums_summary){
        _mm512_reduce_add_epi32(total),
        _mm512_reduce_min_epi32((__m512i)lanes_min(half_widen(least, false, zero), half_widen(least, true, zero))),
        _mm512_reduce_max_epi32((__m512i)lanes_max(half_widen(most, false, zero), half_widen(most, true, zero)))};
}

/* Summarizes a narrow stream's sums, and writes up to VECTOR_ROWS of them unless `sums` is NULL. Of a stream of order 2
 * it gives only the first running totals, without the step. Returns false, which is no fault of the stream, if its
 * steps are not small. */
static bool small_steps_sum(const struct bit_reader *reader, const struct stream *whole, struct leaf_outline *outline,
                            const struct event_list *patches, int32_t *sums, struct sums_summary *summary)
{
    struct stream copy = *whole, *stream = &copy;
    int16_t steps[VECTOR_ROWS] ROWS_ALIGNED, totals[VECTOR_ROWS] ROWS_ALIGNED;
    const uint32_t line_rows = ((stream->leaf.count - 1) / (SQUARE_SIDE * STRIPE_COLUMNS) + 1) * STRIPE_COLUMNS;
    uint32_t bases[SQUARE_SIDE], spare_rows = SQUARE_SIDE * line_rows - stream->leaf.count;

    stream->step = stream->order == 1 ? stream->step : 0;
    if (!steps_may_be_small(stream, outline, sums) || !leaf_to_steps(*reader, *stream, outline, patches, steps))
        return false;
    if (stream->order == 0) {
        *summary = steps_summarize(steps, stream->leaf.count, sums);
        return true;
    }
    if (spare_rows > 0) /* They repeat the last sum, and so leave the extremes alone. */
        memset(steps + stream->leaf.count, 0, spare_rows * sizeof *steps);

    struct lines_tally tally = line_rows == SQUARE_SIDE ? lines_accumulate(steps, SQUARE_SIDE, totals)
                                                        : lines_accumulate(steps, line_rows, totals);
    if (_mm512_cmpeq_epi16_mask(tally.least, _mm512_set1_epi16(INT16_MIN)) ||
        _mm512_cmpeq_epi16_mask(tally.most, _mm512_set1_epi16(INT16_MAX)))
        return false;

    lanes sum = lanes_all(0 - (uint32_t)stream->step), total = (lanes)tally.total;
    signed_lanes least = (signed_lanes)lanes_all(INT32_MAX), most = (signed_lanes)lanes_all(1U << 31);
    for (size_t half = 0; half < 2; half++) {
        lanes lines = (lanes)half_widen(tally.last, half, lanes_all(0)), base = running_totals(lines, &sum) - lines;
        least = lanes_min(least, half_widen(tally.least, half, base));
        most = lanes_max(most, half_widen(tally.most, half, base));
        total += base * line_rows;
        lanes_store(bases + half * LANE_COUNT, base);
    }
    *summary = (struct sums_summary){_mm512_reduce_add_epi32((__m512i)total) - (int64_t)spare_rows * (int32_t)sum[0],
                                     _mm512_reduce_min_epi32((__m512i)least), _mm512_reduce_max_epi32((__m512i)most)};
    if (sums)
        lines_write(totals, line_rows, bases, sums);
    return true;
}

#endif
#endif
