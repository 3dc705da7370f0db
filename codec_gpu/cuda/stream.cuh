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

/* Undoes the zigzag if `zigzag` is 1. */
template <class Word>
DEVICE_INLINE Word code_to_residual(Word code, uint32_t zigzag)
{
    return (code >> zigzag) ^ (0 - (code & zigzag));
}

/* What events do, and to which rows. */
struct event_target {
    enum kind : uint32_t { NARROW_PATCHES, WIDE_PATCHES, CORRECTIONS, EXCEPTIONS } kind;
    uint32_t shift, zigzag; /* of patches */
    uint64_t base;          /* of exceptions */
    void *memory;

    template <bool WIDE>
    __device__ __forceinline__ void apply(uint32_t rows, uint32_t row, uint64_t amount) const
    {
        if (!WIDE || kind == NARROW_PATCHES) {
            int32_t &residual = narrow_rows(memory, rows)[row];
            uint32_t code = zigzag ? (uint32_t)zigzag_encode(residual) : residual;
            residual = code_to_residual(code + (((uint32_t)amount + 1) << shift), zigzag);
            return;
        }
        uint64_t &place = (*static_cast<wide_rows *>(memory))[row];
        if (kind == WIDE_PATCHES)
            place =
                code_to_residual((zigzag ? zigzag_encode((int64_t)place) : place) + ((amount + 1) << shift), zigzag);
        else
            place = kind == EXCEPTIONS ? base + amount : correction_apply(place, amount);
    }
};

/* Applies events, and returns the position after them or, if they are impossible, UINT32_MAX. */
template <bool CHECK, bool WIDE>
static __device__ __noinline__ uint32_t events_apply(bit_reader reader, uint32_t rows, event_target target)
{
    __builtin_assume(__isShared(target.memory));
    events list = events_read(&reader, rows);
    leaf_rounds gaps(list.gaps), amounts(list.amounts);
    uint32_t passed = 0;

    if (CHECK && !(reader_sound(&reader) && leaf_check(reader.words, list.amounts, false) &&
                   leaf_check(reader.words, list.gaps, false)))
        return UINT32_MAX;
    __syncwarp();
#pragma unroll 1
    for (int32_t left = list.amounts.count; left > 0; left -= 32) {
        uint64_t code = gaps.next(reader.words, min(left, 32));
        uint32_t gap = code >> 32 ? UINT32_MAX : (uint32_t)code, small = 0;
        if (list.paired)
            pair_decode(code, &small, &gap);
        uint64_t amount = list.paired ? small : amounts.next(reader.words, min(left, 32));

        bool own = (int32_t)warp_lane() < left;
        uint32_t end = passed + warp_scan(own ? min(gap, VECTOR_ROWS) + 1 : 0);
        passed = __shfl_sync(WARP_ALL, end, 31);
        if (CHECK && passed > rows)
            return UINT32_MAX;
        if (own)
            target.apply<WIDE>(rows, end - 1, amount);
    }
    __syncwarp();
    return reader.at;
}

/* Without WIDE, for narrow patches only. */
template <bool CHECK, bool WIDE = true>
DEVICE_INLINE bool events_decode(bit_reader &reader, uint32_t rows, event_target target)
{
    reader.at = events_apply<CHECK, WIDE>(reader, rows, target);
    return !CHECK || reader.at != UINT32_MAX;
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

#pragma unroll 1
    for (uint32_t group = first; group < end; group++) {
        int4 four = rows.four(group);
        total += (uint32_t)four.x + four.y + four.z + four.w;
    }
    uint32_t sum = warp_scan(total) - total - step;
#pragma unroll 1
    for (uint32_t group = first; group < end; group++) {
        int4 four = rows.four(group);
        four.x = sum += four.x + step;
        four.y = sum += four.y + step;
        four.z = sum += four.z + step;
        four.w = sum += four.w + step;
        rows.four(group) = four;
    }
}

/* Decodes the sums of a narrow stream whose header was just read. WIDE says that the kernel has wide events too, so
 * that one function can serve for all. `skips` is as for a leaf_cursor. */
template <bool CHECK, bool WIDE = false, class Skips = decltype(nullptr)>
DEVICE_INLINE bool narrow_decode(bit_reader &reader, const stream &stream, narrow_rows sums, Skips skips = nullptr)
{
    uint32_t rows = stream.leaf.count, zigzag = stream.zigzag;

    if (CHECK && !(reader_sound(&reader) && leaf_check(reader.words, stream.leaf, true)))
        return false;
    leaf_cursor cursor(reader.words, stream.leaf, skips);
    uint32_t first = cursor.begin / 4, end = first + (cursor.count + 3) / 4;
    residual_sink sink = {sums, cursor.begin, zigzag};

    __syncwarp();
    if (stream.leaf.coding == LEAF_ZERO) {
#pragma unroll 1
        for (uint32_t group = first; group < end; group++)
            sums.four(group) = make_int4(0, 0, 0, 0);
    } else {
        cursor.narrow_codes(sink);
    }
    if (stream.has_events &&
        !events_decode<CHECK, WIDE>(reader, rows,
                                    {event_target::NARROW_PATCHES, stream.leaf.width, zigzag, 0, sums.fours}))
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
    leaf_cursor cursor(reader.words, stream.leaf);
    uint32_t first = cursor.begin, end = first + cursor.count;

    __syncwarp();
#pragma unroll 1
    for (uint32_t row = first; row < end; row++)
        sums[row] = code_to_residual(cursor.next(), zigzag);
    if (stream.has_events &&
        !events_decode<CHECK>(reader, rows, {event_target::WIDE_PATCHES, stream.leaf.width, zigzag, 0, &sums}))
        return false;
#pragma unroll 1
    for (uint32_t left = stream.order; left > 0; left--) {
        uint64_t step = left == 1 ? (uint64_t)stream.step : 0, total = step * cursor.count;
#pragma unroll 1
        for (uint32_t row = first; row < end; row++)
            total += sums[row];
        uint64_t sum = warp_scan(total) - total - step;
#pragma unroll 1
        for (uint32_t row = first; row < end; row++)
            sums[row] = sum += sums[row] + step;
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

/* Turns a stream's decoded sums into convert(integer, row). A lane takes two neighbouring places at a time. The last
 * round is whole, so `convert` also gets rows past the end, whose integers may be anything. */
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
        const int64_t x = stream.narrow ? sums[row] : (int64_t)out.places[place];
        const int64_t y = stream.narrow ? sums[row ^ 1] : (int64_t)out.places[place + 1];
        __syncwarp();
        both = {convert(stream_value(&stream, x), row), convert(stream_value(&stream, y), row ^ 1)};
    }
    __syncwarp();
}
