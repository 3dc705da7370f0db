/* Decodes events and integer streams into a warp's shared memory.
 * With CHECK, the functions trust nothing and return false for an impossible piece; without, they return true. */
#pragma once

#include "codec_gpu/cuda/leaf.cuh"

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

/* Calls apply(row, amount) once for each event. The gaps are decoded twice, first to learn where each lane starts,
 * which costs less than the shared memory to keep them in. */
template <bool CHECK, class Apply>
DEVICE_INLINE bool events_decode(bit_reader &reader, uint32_t rows, Apply apply)
{
    events list = events_read(&reader, rows);
    uint32_t each = (list.amounts.count + 31) / 32, passed = 0;

    if (CHECK && !(reader_sound(&reader) && leaf_check(reader.words, list.amounts, false) &&
                   leaf_check(reader.words, list.gaps, false)))
        return false;
    leaf_cursor gaps(reader.words, list.gaps, each), ahead = gaps;
    auto next_gap = [&](leaf_cursor &cursor, uint32_t &paired_amount) {
        uint64_t code = cursor.next();
        uint32_t gap = (uint32_t)MIN(code, (uint64_t)VECTOR_ROWS);
        if (list.paired)
            pair_decode(code, &paired_amount, &gap);
        return min(gap, VECTOR_ROWS);
    };

    uint32_t paired_amount = 0;
#pragma unroll 1
    for (uint32_t event = 0; event < gaps.count; event++)
        passed += next_gap(ahead, paired_amount) + 1;
    uint32_t end = warp_scan(passed), row = end - passed;
    if (CHECK && __any_sync(WARP_ALL, end > rows))
        return false;

    leaf_cursor amounts = list.paired ? gaps : leaf_cursor(reader.words, list.amounts, each);
    __syncwarp();
#pragma unroll 1
    for (uint32_t event = 0; event < gaps.count; event++, row++) {
        row += next_gap(gaps, paired_amount);
        apply(row, list.paired ? paired_amount : amounts.next());
    }
    __syncwarp();
    return true;
}

/* Undoes the zigzag if `zigzag` is 1. */
template <class Word>
DEVICE_INLINE Word code_to_residual(Word code, uint32_t zigzag)
{
    return (code >> zigzag) ^ (0 - (code & zigzag));
}

struct residual_sink {
    narrow_rows rows;
    uint32_t row, zigzag;

    __device__ __forceinline__ void four(const uint32_t (&codes)[4])
    {
        rows.four(row / 4) = make_int4(code_to_residual(codes[0], zigzag), code_to_residual(codes[1], zigzag),
                                       code_to_residual(codes[2], zigzag), code_to_residual(codes[3], zigzag));
        row += 4;
    }

    __device__ __forceinline__ void one(uint32_t code)
    {
        rows[row++] = code_to_residual(code, zigzag);
    }
};

/* Replaces row i by i * step plus the rows up to it. Each lane touches only its own groups of four. */
DEVICE_INLINE void narrow_integrate(narrow_rows rows, uint32_t first, uint32_t end, uint32_t step)
{
    uint32_t total = 4 * step * (end - first);

#pragma unroll 4
    for (uint32_t group = first; group < end; group++) {
        int4 four = rows.four(group);
        total += (uint32_t)four.x + four.y + four.z + four.w;
    }
    uint32_t sum = warp_scan(total) - total - step;
#pragma unroll 4
    for (uint32_t group = first; group < end; group++) {
        int4 four = rows.four(group);
        four.x = sum += four.x + step;
        four.y = sum += four.y + step;
        four.z = sum += four.z + step;
        four.w = sum += four.w + step;
        rows.four(group) = four;
    }
}

/* Decodes the sums of a narrow stream whose header was just read. */
template <bool CHECK>
DEVICE_INLINE bool narrow_decode(bit_reader &reader, const stream &stream, narrow_rows sums)
{
    uint32_t rows = stream.leaf.count, zigzag = stream.zigzag;

    if (CHECK && !(reader_sound(&reader) && leaf_check(reader.words, stream.leaf, true)))
        return false;
    leaf_cursor cursor(reader.words, stream.leaf, block_rows(rows));
    uint32_t first = cursor.begin / 4, end = first + (cursor.count + 3) / 4;
    residual_sink sink = {sums, cursor.begin, zigzag};

    __syncwarp();
    if (stream.leaf.coding == LEAF_ZERO) {
        for (uint32_t group = first; group < end; group++)
            sums.four(group) = make_int4(0, 0, 0, 0);
    } else {
        cursor.narrow_codes(sink);
    }
    auto patch = [&](uint32_t row, uint64_t amount) {
        uint32_t code = zigzag ? (uint32_t)zigzag_encode(sums[row]) : sums[row];
        sums[row] = code_to_residual(code + (((uint32_t)amount + 1) << stream.leaf.width), zigzag);
    };
    if (stream.has_events && !events_decode<CHECK>(reader, rows, patch))
        return false;
#pragma unroll 1
    for (uint32_t left = stream.order; left > 0; left--)
        narrow_integrate(sums, first, end, left == 1 ? (uint32_t)stream.step : 0);
    __syncwarp();

    return !CHECK ||
           warp_all(rows, [&](uint32_t row) { return sums[row] > -NARROW_LIMIT && sums[row] < NARROW_LIMIT; });
}

/* Decodes the sums of a stream that is not narrow. */
template <bool CHECK>
DEVICE_INLINE bool wide_decode(bit_reader &reader, const stream &stream, wide_rows &sums)
{
    uint32_t rows = stream.leaf.count, zigzag = stream.zigzag;

    if (CHECK && !(reader_sound(&reader) && leaf_check(reader.words, stream.leaf, false)))
        return false;
    leaf_cursor cursor(reader.words, stream.leaf, block_rows(rows));
    uint32_t first = cursor.begin, end = first + cursor.count;

    __syncwarp();
#pragma unroll 1
    for (uint32_t row = first; row < end; row++)
        sums[row] = code_to_residual(cursor.next(), zigzag);
    auto patch = [&](uint32_t row, uint64_t amount) {
        uint64_t code = zigzag ? zigzag_encode((int64_t)sums[row]) : sums[row];
        sums[row] = code_to_residual(code + ((amount + 1) << stream.leaf.width), zigzag);
    };
    if (stream.has_events && !events_decode<CHECK>(reader, rows, patch))
        return false;
#pragma unroll 1
    for (uint32_t left = stream.order; left > 0; left--) {
        uint64_t step = left == 1 ? (uint64_t)stream.step : 0, total = step * cursor.count;
        for (uint32_t row = first; row < end; row++)
            total += sums[row];
        uint64_t sum = warp_scan(total) - total - step;
        for (uint32_t row = first; row < end; row++)
            sums[row] = sum += sums[row] + step;
    }
    __syncwarp();
    return true;
}

/* Decodes a stream whose header was just read, and stores convert(integer) for each row. */
template <bool CHECK, class Convert>
DEVICE_INLINE bool stream_decode(bit_reader &reader, const stream &stream, wide_rows &out, Convert convert)
{
    uint32_t rows = stream.leaf.count;
    /* Narrow sums wait in the upper half. Each round of 32 rows overwrites only sums that have been read. */
    narrow_rows sums(out.places + VECTOR_ROWS / 2, rows);

    if (!(stream.narrow ? narrow_decode<CHECK>(reader, stream, sums) : wide_decode<CHECK>(reader, stream, out)))
        return false;
#pragma unroll 2
    for (uint32_t row = warp_lane(); row - warp_lane() < rows; row += 32) {
        int64_t sum = stream.narrow ? sums[row] : (int64_t)out[row];
        __syncwarp();
        if (row < rows)
            out[row] = convert(stream_value(&stream, sum));
    }
    __syncwarp();
    return true;
}
