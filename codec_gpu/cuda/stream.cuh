/* Decodes integer streams into a warp's shared memory.
 * With CHECK, the functions trust nothing and return false for an impossible piece; without, they return true. */
#pragma once

#include "codec_gpu/cuda/events.cuh"

constexpr uint32_t WIDE_SWIZZLE = 15;

/* A vector of 64-bit rows. */
struct alignas(16) wide_rows {
    uint64_t places[VECTOR_ROWS];

    __device__ __forceinline__ uint64_t &operator[](uint32_t row)
    {
        return places[row_place(row, WIDE_SWIZZLE)];
    }
};

/* A vector of 32-bit rows. Lanes move them in fours, which are swizzled when the blocks would share banks. */
struct narrow_rows {
    int4 *fours;
    uint32_t swizzle;

    __device__ __forceinline__ narrow_rows(void *memory, uint32_t rows)
        : fours(static_cast<int4 *>(memory)), swizzle(block_rows(rows) % 8 == 0 ? 7 : 0)
    {
    }

    __device__ __forceinline__ int4 &four(uint32_t group) const
    {
        return fours[group ^ (group / 8 & swizzle)];
    }

    __device__ __forceinline__ int32_t &operator[](uint32_t row) const
    {
        return reinterpret_cast<int32_t *>(&four(row / 4))[row % 4];
    }
};

/* Undoes the zigzag if `zigzag` is 1. */
template <class Word>
DEVICE_INLINE Word code_to_residual(Word code, uint32_t zigzag)
{
    return (code >> zigzag) ^ (Word)(0 - (int32_t)(code & zigzag));
}

/* Stores the sums that a lane's codes would give if its block were the first. Orders differ only in two factors, so
 * that all share one loop. With an order of 0 and no zigzag, it stores the codes themselves. */
struct block_sums_sink {
    narrow_rows rows;
    uint32_t row, zigzag, once, twice;
    uint32_t slope = 0, sum = 0;

    __device__ __forceinline__ block_sums_sink(narrow_rows memory, uint32_t begin, uint32_t order, bool zigzagged)
        : rows(memory), row(begin), zigzag(zigzagged), once((order + 1) / 2), twice(order / 2)
    {
    }

    __device__ __forceinline__ int32_t next(uint32_t code)
    {
        slope = slope * twice + code_to_residual(code, zigzag);
        return (int32_t)(sum = sum * once + slope);
    }

    __device__ __forceinline__ void four(const uint32_t (&codes)[4])
    {
        rows.four(row / 4) = int4{next(codes[0]), next(codes[1]), next(codes[2]), next(codes[3])};
        row += 4;
    }

    __device__ __forceinline__ void one(uint32_t code)
    {
        rows[row++] = next(code);
    }

    /* Adds the step, and what the blocks before contribute, to the lane's groups of four. For the whole warp. */
    __device__ __forceinline__ void carry(uint32_t first, uint32_t end, uint32_t step) const
    {
        const uint32_t earlier_slope = twice ? warp_scan(slope) - slope : 0, rise = earlier_slope + step;
        const uint32_t total = sum + 4 * (end - first) * rise;
        uint32_t offset = warp_scan(total) - total + earlier_slope;

#pragma unroll 1
        for (uint32_t group = first; group < end; group++, offset += 4 * rise) {
            const int4 own = rows.four(group);
            rows.four(group) =
                make_int4(own.x + offset, own.y + offset + rise, own.z + offset + 2 * rise, own.w + offset + 3 * rise);
        }
    }
};

/* Returns the position after the stream or, if it is impossible, UINT32_MAX. It is called, not inlined, so that a
 * kernel has one copy for all its streams. */
template <bool CHECK>
static __device__ __noinline__ uint32_t narrow_sums_decode(bit_reader reader, leaf leaf, uint32_t order, uint32_t step,
                                                           bool zigzag, bool has_events, void *memory,
                                                           const uint16_t *skips)
{
    __builtin_assume(__isShared(memory));
    if (CHECK && !(reader_sound(&reader) && leaf_check(reader.words, leaf, true)))
        return UINT32_MAX;
    const narrow_rows sums(memory, leaf.count);
    leaf_cursor cursor(reader.words, leaf, skips);
    const uint32_t first = cursor.begin / 4, end = first + (cursor.count + 3) / 4;
    block_sums_sink sink(sums, cursor.begin, has_events ? 0 : order, zigzag && !has_events);

    __syncwarp();
    if (leaf.coding == LEAF_ZERO) {
#pragma unroll 1
        for (uint32_t group = first; group < end; group++)
            sums.four(group) = make_int4(0, 0, 0, 0);
    } else {
        cursor.narrow_codes<false>(sink);
    }
    if (has_events) {
        auto patch = [&](uint32_t row, uint64_t amount) {
            sums[row] = (int32_t)(sums[row] + (((uint32_t)amount + 1) << leaf.width));
        };
        if (!events_apply<CHECK>(reader, leaf.count, patch))
            return UINT32_MAX;
        sink = block_sums_sink(sums, 4 * first, order, zigzag);
#pragma unroll 1
        while (sink.row < 4 * end) {
            const int4 codes = sums.four(sink.row / 4);
            sink.four({(uint32_t)codes.x, (uint32_t)codes.y, (uint32_t)codes.z, (uint32_t)codes.w});
        }
    }
    if (order > 0)
        sink.carry(first, end, step);
    __syncwarp();

    auto within = [&](uint32_t row) { return sums[row] > -NARROW_LIMIT && sums[row] < NARROW_LIMIT; };
    return !CHECK || warp_all(leaf.count, within) ? reader.at : UINT32_MAX;
}

/* Decodes the sums of a narrow stream whose header was just read. `skips` is as for a leaf_cursor. */
template <bool CHECK>
DEVICE_INLINE bool narrow_decode(bit_reader &reader, const stream &stream, narrow_rows sums,
                                 const uint16_t *skips = nullptr)
{
    reader.at = narrow_sums_decode<CHECK>(reader, stream.leaf, stream.order, (uint32_t)stream.step, stream.zigzag,
                                          stream.has_events, sums.fours, skips);
    return !CHECK || reader.at != UINT32_MAX;
}

/* Gives 0 for a shift of 64 or more, which C leaves undefined. */
DEVICE_INLINE uint64_t shifted_left(uint64_t value, uint32_t shift)
{
    asm("shl.b64 %0, %0, %1;" : "+l"(value) : "r"(shift));
    return value;
}

/* Stores what lies above each code's low bits: its unary zeros, or its patch. */
template <bool CHECK>
DEVICE_INLINE bool high_parts_decode(bit_reader &reader, const stream &stream, leaf_cursor cursor, wide_rows &highs)
{
    __syncwarp();
#pragma unroll 1
    for (uint32_t row = cursor.begin, end = row + cursor.count; row < end; row += 4) {
        uint32_t zeros[4] = {};
        if (cursor.coding >= LEAF_RICE && row + 4 <= end)
            cursor.next_zeros(zeros);
#pragma unroll
        for (uint32_t i = 0; i < 4; i++)
            highs.places[row_place(row, WIDE_SWIZZLE) ^ i] = zeros[i];
    }
    if (cursor.coding >= LEAF_RICE) {
#pragma unroll 1
        for (uint32_t row = cursor.count / 4 * 4; row < cursor.count; row++)
            highs[cursor.begin + row] = cursor.next_zeros();
    }
    __syncwarp();
    return !stream.has_events || events_apply<CHECK>(reader, stream.leaf.count,
                                                     [&](uint32_t row, uint64_t amount) { highs[row] = amount + 1; });
}

/* Replaces a round's residuals, each with a step added, by their running totals. `carried` is that of the rounds
 * before. */
DEVICE_INLINE void round_integrate(uint64_t (&four)[4], uint64_t step, uint64_t &carried)
{
    const uint64_t own = four[0] + four[1] + four[2] + four[3] + 4 * step, through = warp_scan(own) + carried;

    carried = __shfl_sync(WARP_ALL, through, 31);
    four[0] += through - own + step;
    four[1] += four[0] + step;
    four[2] += four[1] + step;
    four[3] = through;
}

/* Decodes the integers of a stream that is not narrow; with `as_doubles`, the doubles whose ordered bits they are.
 *
 * Long codes put the lanes' blocks in different cache lines, more than the L1 cache can keep for all warps. So the low
 * bits are read in rounds of 128 rows, four neighbours to a lane. The last round is whole, and its rows past the
 * end may be anything. */
template <bool CHECK>
DEVICE_INLINE bool wide_decode(bit_reader &reader, const stream &stream, bool as_doubles, wide_rows &out,
                               const uint16_t *skips = nullptr)
{
    const uint32_t rows = stream.leaf.count;

    if (CHECK && !(reader_sound(&reader) && leaf_check(reader.words, stream.leaf, false)))
        return false;
    const leaf_cursor cursor(reader.words, stream.leaf, skips);
    if (!high_parts_decode<CHECK>(reader, stream, cursor, out))
        return false;

    /* Multiplying by this and shifting divides any row by the length of a block. */
    const uint32_t per_block = (1U << 16) / block_rows(rows) + 1, flip = as_doubles ? UINT32_MAX : 0;
    const bool growing = cursor.coding == LEAF_EXP_GOLOMB, scaled = stream.divisor != 1 || stream.order == 0;
    uint64_t slope = 0, sum = (scaled ? 0 : (uint64_t)stream.first) - (uint64_t)stream.step;
    uint32_t grown = 0;
#pragma unroll 1
    for (uint32_t done = 0; done < rows; done += 128) {
        const uint32_t row = done + 4 * warp_lane(), block = row * per_block >> 16;
        const uint32_t place = row_place(row, WIDE_SWIZZLE), width = __shfl_sync(WARP_ALL, cursor.at.width, block);
        /* A code's window starts 64 bits before the code's end. */
        uint32_t at =
            __shfl_sync(WARP_ALL, cursor.at.low_at - cursor.begin * cursor.at.width - 64, block) + row * width;
        auto low_bits = [&](uint32_t count) {
            const uint2 window = long_window_at(reader.words, at = min(at + count, reader.end));
            return ((uint64_t)window.y << 32 | window.x) & ~shifted_left(UINT64_MAX, count);
        };
        uint64_t four[4];

#pragma unroll
        for (uint32_t i = 0; i < 4; i++)
            four[i] = out.places[place ^ i];
        if (growing) {
            const uint32_t zeros = (uint32_t)(four[0] + four[1] + four[2] + four[3]),
                           through = warp_scan(zeros) + grown;
            const uint32_t before_block = cursor.at.unary_at - stream.leaf.unary_at - cursor.begin;
            at += through - zeros - __shfl_sync(WARP_ALL, before_block, block);
            grown = __shfl_sync(WARP_ALL, through, 31);
#pragma unroll
            for (uint64_t &code : four) {
                const uint32_t count = width + (uint32_t)code;
                code = low_bits(count) + shifted_left(UINT64_MAX, width) - shifted_left(UINT64_MAX, count);
            }
        } else {
#pragma unroll
            for (uint64_t &code : four)
                code = low_bits(width) | shifted_left(code, width);
        }
#pragma unroll
        for (uint64_t &code : four)
            code = code_to_residual(code, stream.zigzag);
        if (stream.order > 1)
            round_integrate(four, 0, slope);
        if (stream.order > 0)
            round_integrate(four, (uint64_t)stream.step, sum);
        if (scaled) {
#pragma unroll
            for (uint64_t &integer : four)
                integer = (uint64_t)stream_value(&stream, (int64_t)integer);
        }
#pragma unroll
        for (uint32_t i = 0; i < 4; i++) {
            const uint32_t sign = (uint32_t)((int64_t)four[i] >> 63) & flip;
            out.places[place ^ i] = four[i] ^ ((uint64_t)(sign >> 1) << 32 | sign);
        }
    }
    __syncwarp();
    return true;
}

/* Where a narrow stream's sums lie until they are widened in place. Each round of 64 rows overwrites only sums that
 * were already read. */
DEVICE_INLINE narrow_rows sums_within(wide_rows &out, uint32_t rows)
{
    return narrow_rows(out.places + VECTOR_ROWS / 2, rows);
}

/* Turns a narrow stream's sums, or a wide one's integers, into convert(integer, row). A lane takes two neighbouring
 * places at a time. The last round is whole, so `convert` also gets rows past the end, whose integers may be anything.
 */
template <class Convert>
DEVICE_INLINE void sums_convert(const stream &stream, wide_rows &out, Convert convert)
{
    const uint32_t rows = stream.leaf.count;
    const narrow_rows sums = sums_within(out, rows);

#pragma unroll 1
    for (uint32_t done = 0; done < rows; done += 64) {
        /* The swizzle is its own inverse, and keeps each even row beside the next, in either order. */
        const uint32_t place = done + 2 * warp_lane(), row = row_place(place, WIDE_SWIZZLE);
        ulonglong2 &both = reinterpret_cast<ulonglong2 &>(out.places[place]);
        const int64_t x = stream.narrow ? stream_value(&stream, sums[row]) : (int64_t)out.places[place];
        const int64_t y = stream.narrow ? stream_value(&stream, sums[row ^ 1]) : (int64_t)out.places[place + 1];
        __syncwarp();
        both = {convert(x, row), convert(y, row ^ 1)};
    }
    __syncwarp();
}
