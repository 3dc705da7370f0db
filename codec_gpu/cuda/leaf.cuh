/* Decodes a leaf with a warp: each lane finds where its block starts, and then reads it alone.
 * Only leaf_check trusts nothing. The rest is for leaves that passed it. */
#pragma once

#include "codec_gpu/cuda/warp.cuh"
#include "codec_gpu/format/stream.h"

/* A lane's place in a piece, with the next 32 bits always at hand. */
struct bit_window {
    const uint32_t *words;
    uint32_t current, following;
    uint32_t offset;

    __device__ __forceinline__ void open(const uint8_t *piece, uint32_t at)
    {
        words = reinterpret_cast<const uint32_t *>(piece) + at / 32 + 1;
        current = __ldg(words - 1);
        following = __ldg(words);
        offset = at % 32;
    }

    __device__ __forceinline__ uint32_t peek() const
    {
        return __funnelshift_l(following, current, offset);
    }

    /* By up to 32 bits. */
    __device__ __forceinline__ void advance(uint32_t count)
    {
        offset += count;
        if (offset >= 32) {
            offset -= 32;
            current = following;
            following = __ldg(++words);
        }
    }

    /* Gives `high` with the next 0 to 32 bits shifted in below it. */
    __device__ __forceinline__ uint32_t take(uint32_t high, uint32_t count)
    {
        uint32_t taken = __funnelshift_lc(peek(), high, count);
        advance(count);
        return taken;
    }

    __device__ __forceinline__ uint32_t take_unary()
    {
        uint32_t zeros = 0;

        for (; peek() == 0; zeros += 32)
            advance(32);
        uint32_t rest = __clz(peek());
        advance(rest + 1);
        return zeros + rest;
    }
};

/* The number of a word's leading bits that hold its first `ones` ones. */
DEVICE_INLINE uint32_t bits_through_one(uint32_t word, uint32_t ones)
{
    uint32_t before = 0;

#pragma unroll
    for (uint32_t step = 16; step > 0; step /= 2)
        before += (uint32_t)__popc(word >> (32 - before - step)) < ones ? step : 0;
    return before + 1;
}

/* The length of the first `codes` unary codes. Each lane counts the ones in a share of the words; a scan and a binary
 * search over the lanes then lead to the word. */
DEVICE_INLINE uint32_t unary_seek(const uint8_t *words, const leaf &leaf, uint32_t codes)
{
    uint32_t first = leaf.unary_at / 32, end = (leaf.low_at + 31) / 32, share = (end - first + 31) / 32, ones = 0;

    /* The first word starts with other fields, whose ones are stepped over like codes. */
    uint32_t wanted = codes + __popc(__funnelshift_l(word_load(words, first), 0, leaf.unary_at));
#pragma unroll 1
    for (uint32_t at = first + warp_lane() * share, stop = min(at + share, end); at < stop; at++)
        ones += __popc(word_load(words, at));
    uint32_t before = warp_scan(ones) - ones, owner = 0;
#pragma unroll
    for (uint32_t step = 16; step > 0; step /= 2)
        owner += __shfl_sync(WARP_ALL, before, owner + step) < wanted ? step : 0;
    wanted -= __shfl_sync(WARP_ALL, before, owner);

    uint32_t at = first + owner * share, word = word_load(words, at);
    while ((uint32_t)__popc(word) < wanted) {
        wanted -= __popc(word);
        word = word_load(words, ++at);
    }
    return codes ? at * 32 + bits_through_one(word, wanted) - leaf.unary_at : 0;
}

/* A lane's block of a leaf. */
struct leaf_cursor {
    bit_window unary, low;
    uint32_t coding, width;
    uint32_t begin, count;

    /* For the whole warp. A leaf with selectors has block_rows(count) to each lane. */
    __device__ __forceinline__ leaf_cursor(const uint8_t *words, const leaf &leaf, uint32_t each)
        : unary(), coding(leaf.coding), width(leaf.width)
    {
        begin = min(warp_lane() * each, leaf.count);
        count = min(each, leaf.count - begin);
        uint32_t low_at = leaf.low_at + begin * width;

        if (coding >= LEAF_RICE) {
            uint32_t skipped = unary_seek(words, leaf, begin);
            unary.open(words, leaf.unary_at + skipped);
            low_at += coding == LEAF_EXP_GOLOMB ? skipped - begin : 0;
            if (leaf.selector_bits > 0) {
                width = count > 0 ? leaf_block_width(words, &leaf, warp_lane()) : width;
                uint32_t extra = count * (width - leaf.width);
                low_at += warp_scan(extra) - extra;
            }
        }
        low.open(words, low_at);
    }

    __device__ __forceinline__ uint64_t next()
    {
        uint32_t zeros = coding >= LEAF_RICE ? unary.take_unary() : 0;
        uint32_t low_bits = coding == LEAF_EXP_GOLOMB ? width + zeros : width;
        uint64_t code = coding == LEAF_EXP_GOLOMB ? (UINT64_C(1) << zeros) - 1 : zeros, bits = 0;

        if (low_bits > 32)
            bits = (uint64_t)low.take(0, low_bits - 32) << 32;
        return (code << (width % 64)) + (bits | low.take(0, min(low_bits, 32U)));
    }

    /* Four unary codes nearly always fit one window. Returns their zeros together. */
    __device__ __forceinline__ uint32_t next_zeros(uint32_t (&zeros)[4])
    {
        uint32_t window = unary.peek(), total = 0;

#pragma unroll
        for (int i = 0; i < 4; i++) {
            zeros[i] = __clz(window);
            window = __funnelshift_lc(0, window, zeros[i] + 1);
            total += zeros[i];
        }
        if (__builtin_expect(total + 4 <= 32, 1)) {
            unary.advance(total + 4);
            return total;
        }
        total = 0;
#pragma unroll 1
        for (int i = 0; i < 4; i++) {
            zeros[0] = zeros[1], zeros[1] = zeros[2], zeros[2] = zeros[3];
            total += zeros[3] = unary.take_unary();
        }
        return total;
    }

    /* Packed or Rice codes of a narrow leaf, TOGETHER of which fit one window. */
    template <bool RICE, int TOGETHER, class Sink>
    __device__ __forceinline__ void fixed_fours(Sink &sink)
    {
#pragma unroll 2
        for (uint32_t group = 0; group < count / 4; group++) {
            uint32_t codes[4] = {}, window = 0;
            if (RICE)
                next_zeros(codes);
#pragma unroll
            for (int i = 0; i < 4; i++) {
                if (i % TOGETHER == 0) {
                    window = low.peek();
                    low.advance(TOGETHER * width);
                }
                codes[i] = __funnelshift_l(window, codes[i], width);
                window <<= width;
            }
            sink.four(codes);
        }
    }

    template <class Sink>
    __device__ __forceinline__ void growing_fours(Sink &sink)
    {
#pragma unroll 1
        for (uint32_t group = 0; group < count / 4; group++) {
            uint32_t codes[4], low_bits = next_zeros(codes) + 4 * width, window = low.peek();
            if (low_bits <= 32) {
                low.advance(low_bits);
#pragma unroll
                for (int i = 0; i < 4; i++) {
                    uint32_t length = width + codes[i];
                    codes[i] = __funnelshift_l(window, 1, length) - (1U << width);
                    window <<= length;
                }
            } else {
#pragma unroll
                for (int i = 0; i < 4; i++)
                    codes[i] = low.take(1, width + codes[i]) - (1U << width);
            }
            sink.four(codes);
        }
    }

    /* Gives a narrow leaf's codes to the sink, in fours and then singly. For the whole warp. */
    template <class Sink>
    __device__ __forceinline__ void narrow_codes(Sink &sink)
    {
        uint32_t widest = __reduce_max_sync(WARP_ALL, width);

        if (coding == LEAF_EXP_GOLOMB)
            growing_fours(sink);
        else if (coding == LEAF_RICE)
            widest <= 8    ? fixed_fours<true, 4>(sink)
            : widest <= 16 ? fixed_fours<true, 2>(sink)
                           : fixed_fours<true, 1>(sink);
        else
            widest <= 16 ? fixed_fours<false, 2>(sink) : fixed_fours<false, 1>(sink);
#pragma unroll 1
        for (uint32_t rest = count % 4; rest > 0; rest--)
            sink.one((uint32_t)next());
    }
};

/* Checks what a leaf's header could not, given that the leaf lies within its piece. For the whole warp. */
static __device__ __noinline__ bool leaf_check(const uint8_t *words, leaf leaf, bool narrow)
{
    uint32_t length = leaf.low_at - leaf.unary_at, ones = 0, each = block_rows(leaf.count);

    if (leaf.coding < LEAF_RICE)
        return true;
    WARP_FOR (window, (length + 31) / 32)
        ones += __popc((uint32_t)bits_get(words, leaf.unary_at + 32 * window, min(length - 32 * window, 32U)));
    uint32_t rows = min(each, leaf.count - min(warp_lane() * each, leaf.count));
    uint32_t width = rows > 0 ? leaf_block_width(words, &leaf, warp_lane()) : leaf.width, longest = 0;
    uint32_t selector_sum = warp_sum(rows * (width - leaf.width));
    if (warp_sum(ones) != leaf.count || bits_get(words, leaf.low_at - 1, 1) == 0 || selector_sum != leaf.selector_sum)
        return false;

    if (leaf.coding == LEAF_EXP_GOLOMB) {
        leaf_cursor cursor(words, leaf, each);
        for (uint32_t row = 0; row < rows; row++)
            longest = max(longest, cursor.unary.take_unary());
    }
    return __all_sync(WARP_ALL, rows == 0 || width + longest <= leaf_max_low_bits(narrow));
}
