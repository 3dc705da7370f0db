/* Finds the total and the extremes of decoded rows. Every variant gives the same bits. */
#ifndef CODEC_CPU_SUMMARIZE_H
#define CODEC_CPU_SUMMARIZE_H

#include "codec_gpu/cpu/lanes.h"
#include "codec_gpu/cpu/vector_codec.h"

/* ---- The sums of a narrow stream --------------------------------------------------------------------------------- */

struct sums_tally {
    signed_lanes least, most;
    lanes wrapped; /* the total, modulo 2^32 */
};

CODEC_INLINE struct sums_tally sums_tally_empty(void)
{
    return (struct sums_tally){(signed_lanes)lanes_all(INT32_MAX), (signed_lanes)lanes_all(1U << 31), {0}};
}

CODEC_INLINE signed_lanes lanes_before(uint32_t count)
{
    return count < LANE_COUNT ? (signed_lanes)lanes_numbers() < (int32_t)count : ~(signed_lanes){0};
}

CODEC_INLINE void sums_tally_take(struct sums_tally *tally, signed_lanes sums, signed_lanes taken)
{
    tally->least = lanes_min(tally->least, LANES_SELECT(taken, sums, tally->least));
    tally->most = lanes_max(tally->most, LANES_SELECT(taken, sums, tally->most));
    tally->wrapped += (lanes)(sums & taken);
}

/* Adds the first `count` lanes. For all but the last register of a run, `count` is the constant LANE_COUNT. */
CODEC_INLINE void sums_tally_add(struct sums_tally *tally, lanes sums, uint32_t count)
{
    sums_tally_take(tally, (signed_lanes)sums, lanes_before(count));
}

/* The wrapped total of so many sums tells the true one, unless they lie far apart. It returns false then. */
CODEC_INLINE bool sums_tally_fold(const struct sums_tally *tally, uint32_t count, struct sums_summary *summary)
{
    int32_t leasts[LANE_COUNT], mosts[LANE_COUNT], least = INT32_MAX, most = INT32_MIN;
    uint32_t wraps[LANE_COUNT], wrapped = 0;

    lanes_store(leasts, (lanes)tally->least);
    lanes_store(mosts, (lanes)tally->most);
    lanes_store(wraps, tally->wrapped);
#pragma GCC unroll 1 /* so that it becomes a tree of shuffles */
    for (int lane = 0; lane < LANE_COUNT; lane++) {
        least = MIN(least, leasts[lane]);
        most = MAX(most, mosts[lane]);
        wrapped += wraps[lane];
    }
    *summary = (struct sums_summary){(int64_t)least * count + (wrapped - (uint32_t)least * count), least, most};
    return ((int64_t)most - least) * count <= UINT32_MAX;
}

CODEC_INLINE struct sums_summary sums_tally_finish(const struct sums_tally *tally, const int32_t *sums, uint32_t count)
{
    struct sums_summary summary;

    if (sums_tally_fold(tally, count, &summary))
        return summary;
    summary.total = 0;
    for (size_t row = 0; row < count; row++)
        summary.total += sums[row];
    return summary;
}

static inline struct sums_summary sums_summarize(const int32_t *sums, uint32_t count)
{
    struct sums_tally tally = sums_tally_empty();
    size_t row = 0;

    for (; row + LANE_COUNT < count; row += LANE_COUNT)
        sums_tally_add(&tally, lanes_load(sums + row), LANE_COUNT);
    sums_tally_add(&tally, lanes_load(sums + row), (uint32_t)(count - row));
    return sums_tally_finish(&tally, sums, count);
}

/* As sums_tally_add, for the lanes in an interval. Returns how many those are. */
CODEC_INLINE uint32_t sums_tally_add_within(struct sums_tally *tally, lanes sums, uint32_t count,
                                            struct sum_interval interval)
{
#if LANE_COUNT == 16
    const __m512i own = (__m512i)sums;
    const __mmask16 taken = _mm512_mask_cmplt_epu32_mask((__mmask16)low_mask(count), (__m512i)(sums - interval.first),
                                                         (__m512i)lanes_all(interval.count));

    tally->least = (signed_lanes)_mm512_mask_min_epi32((__m512i)tally->least, taken, (__m512i)tally->least, own);
    tally->most = (signed_lanes)_mm512_mask_max_epi32((__m512i)tally->most, taken, (__m512i)tally->most, own);
    tally->wrapped = (lanes)_mm512_mask_add_epi32((__m512i)tally->wrapped, taken, (__m512i)tally->wrapped, own);
    return (uint32_t)__builtin_popcount(taken);
#else
    /* Only signed lanes can be compared in one instruction. */
    const uint32_t sign = 1U << 31;
    const signed_lanes taken =
        ((signed_lanes)(sums - (interval.first ^ sign)) < (int32_t)(interval.count ^ sign)) & lanes_before(count);

    sums_tally_take(tally, (signed_lanes)sums, taken);
#if LANE_COUNT == 8
    return (uint32_t)__builtin_popcount((unsigned)_mm256_movemask_ps((__m256)taken));
#else
    return (uint32_t) - (taken[0] + taken[1] + taken[2] + taken[3]);
#endif
#endif
}

static inline struct sums_summary sums_summarize_within(const int32_t *sums, uint32_t *count,
                                                        struct sum_interval interval)
{
    const uint32_t rows = *count;
    struct sums_tally tally = sums_tally_empty();
    struct sums_summary summary;
    uint32_t taken = 0;
    size_t row = 0;

#pragma GCC unroll 2
    for (; row + LANE_COUNT < rows; row += LANE_COUNT)
        taken += sums_tally_add_within(&tally, lanes_load(sums + row), LANE_COUNT, interval);
    *count = taken + sums_tally_add_within(&tally, lanes_load(sums + row), (uint32_t)(rows - row), interval);
    if (sums_tally_fold(&tally, *count, &summary))
        return summary;
    summary.total = 0;
    for (row = 0; row < rows; row++)
        summary.total += sums[row] & -(int32_t)sum_interval_holds(interval, sums[row]);
    return summary;
}

/* ---- Doubles ----------------------------------------------------------------------------------------------------- */

static inline uint32_t doubles_keep(const uint64_t *bits, uint32_t count, const struct value_interval *interval,
                                    uint64_t *kept)
{
    const struct value_interval own = *interval; /* which the stores cannot alias */
    size_t row = 0, taken = 0;

#if LANE_COUNT == 16
    for (const unsigned flip = own.negated ? UINT8_MAX : 0; row + WIDE_LANE_COUNT <= count; row += WIDE_LANE_COUNT) {
        const __m512d values = (__m512d)lanes_load(bits + row);
        const unsigned holds =
            flip ^ _mm512_mask_cmp_pd_mask(_mm512_cmp_pd_mask(values, _mm512_set1_pd(own.least), _CMP_GE_OQ), values,
                                           _mm512_set1_pd(own.most), _CMP_LE_OQ);
        lanes_store(kept + taken, (lanes)_mm512_mask_compress_pd(values, (__mmask8)holds, values));
        taken += (size_t)__builtin_popcount(holds);
    }
#endif
    for (; row < count; row++) {
        kept[taken] = bits[row];
        taken += value_interval_holds(&own, bits_double(bits[row]));
    }
    return (uint32_t)taken;
}

#define STRAND_REGISTERS (SUM_STRANDS / WIDE_LANE_COUNT)

struct doubles_tally {
    double_lanes sums[STRAND_REGISTERS], errors[STRAND_REGISTERS];
    wide_lanes least, most, count;
};

/* Knuth's two-sum. */
CODEC_INLINE void strands_add(struct doubles_tally *tally, int64_t i, double_lanes value)
{
    double_lanes sum = tally->sums[i] + value, absorbed = sum - tally->sums[i];

    tally->errors[i] += (tally->sums[i] - (sum - absorbed)) + (value - absorbed);
    tally->sums[i] = sum;
}

/* Adds a double to each of the first `count` partial sums. */
CODEC_INLINE void doubles_tally_add(struct doubles_tally *tally, const uint64_t *from, uint32_t count, double limit,
                                    double scale)
{
#pragma GCC unroll 4
    for (int64_t i = 0; i < STRAND_REGISTERS; i++) {
        wide_lanes bits = (wide_lanes)lanes_load(from + i * WIDE_LANE_COUNT);
        if (count < SUM_STRANDS)
            bits |= wide_lanes_numbers() + i * WIDE_LANE_COUNT >= count; /* all ones are a NaN */

        wide_lanes taken = (double_lanes)(bits & INT64_MAX) <= limit;
        wide_lanes ordered = bits ^ (bits >> 63 & INT64_MAX);
        tally->least = wide_lanes_min(tally->least, LANES_SELECT(taken, ordered, INT64_MAX));
        tally->most = wide_lanes_max(tally->most, LANES_SELECT(taken, ordered, INT64_MIN));
        tally->count -= taken;
        strands_add(tally, i, (double_lanes)(bits & taken) * scale);
    }
}

/* Tallies whole rounds of the strands as if every double counted, in half the instructions. Returns false if a NaN or
 * an infinity has spoilt a sum. The extremes of the bits, with and without a sign, tell those of the doubles. */
CODEC_INLINE bool finite_tally(struct doubles_tally *tally, const uint64_t *bits, uint32_t rounds)
{
    wide_lanes least = (wide_lanes){0} + INT64_MAX, most = (wide_lanes){0} + INT64_MIN, most_unsigned = most;
    double_lanes spoilt = {0};

    for (uint32_t round = 0; round < rounds; round++, bits += SUM_STRANDS) {
#pragma GCC unroll 4
        for (int64_t i = 0; i < STRAND_REGISTERS; i++) {
            wide_lanes own = (wide_lanes)lanes_load(bits + i * WIDE_LANE_COUNT);
            least = wide_lanes_min(least, own);
            most = wide_lanes_max(most, own);
            most_unsigned = wide_lanes_max(most_unsigned, own ^ INT64_MIN);
            strands_add(tally, i, (double_lanes)own);
        }
    }
    tally->least = LANES_SELECT(least < 0, ~most_unsigned, least);
    tally->most = LANES_SELECT(most < 0, least ^ INT64_MAX, most);
    tally->count += (int64_t)rounds * STRAND_REGISTERS;

    bool finite = true;
    for (size_t i = 0; i < STRAND_REGISTERS; i++)
        spoilt += tally->sums[i] * 0;
    for (int lane = 0; lane < WIDE_LANE_COUNT; lane++)
        finite &= spoilt[lane] == 0;
    return finite;
}

static inline void doubles_summarize(const uint64_t *bits, uint32_t count, double limit, double scale,
                                     struct doubles_summary *summary)
{
    const struct doubles_tally empty = {.least = (wide_lanes){0} + INT64_MAX, .most = (wide_lanes){0} + INT64_MIN};
    struct doubles_tally tally = empty;
    uint32_t rounds = (count - 1) / SUM_STRANDS;

    if (rounds == 0 || scale != 1 || !finite_tally(&tally, bits, rounds)) {
        tally = empty;
        for (uint32_t round = 0; round < rounds; round++)
            doubles_tally_add(&tally, bits + (size_t)round * SUM_STRANDS, SUM_STRANDS, limit, scale);
    }
    doubles_tally_add(&tally, bits + (size_t)rounds * SUM_STRANDS, count - rounds * SUM_STRANDS, limit, scale);

    *summary = (struct doubles_summary){.least = INT64_MAX, .most = INT64_MIN};
    for (size_t i = 0; i < STRAND_REGISTERS; i++) {
        lanes_store(summary->sums + i * WIDE_LANE_COUNT, (lanes)tally.sums[i]);
        lanes_store(summary->errors + i * WIDE_LANE_COUNT, (lanes)tally.errors[i]);
    }
    for (int lane = 0; lane < WIDE_LANE_COUNT; lane++) {
        summary->least = MIN(summary->least, tally.least[lane]);
        summary->most = MAX(summary->most, tally.most[lane]);
        summary->count += (uint64_t)tally.count[lane];
    }
}

#endif
