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

/* Adds the first `count` lanes. For all but the last register of a run, `count` is the constant LANE_COUNT. */
CODEC_INLINE void sums_tally_add(struct sums_tally *tally, lanes sums, uint32_t count)
{
    signed_lanes taken = count < LANE_COUNT ? (signed_lanes)lanes_numbers() < (int32_t)count : ~(signed_lanes){0};
    signed_lanes each = (signed_lanes)sums;

    tally->least = lanes_min(tally->least, LANES_SELECT(taken, each, tally->least));
    tally->most = lanes_max(tally->most, LANES_SELECT(taken, each, tally->most));
    tally->wrapped += (lanes)(each & taken);
}

/* The wrapped total tells the true one, unless the sums lie far apart. Those are added again. */
CODEC_INLINE struct sums_summary sums_tally_finish(const struct sums_tally *tally, const int32_t *sums, uint32_t count)
{
    int32_t leasts[LANE_COUNT], mosts[LANE_COUNT], least = INT32_MAX, most = INT32_MIN;
    uint32_t wraps[LANE_COUNT], wrapped = 0;
    int64_t total = 0;

    lanes_store(leasts, (lanes)tally->least);
    lanes_store(mosts, (lanes)tally->most);
    lanes_store(wraps, tally->wrapped);
#pragma GCC unroll 1 /* so that it becomes a tree of shuffles */
    for (int lane = 0; lane < LANE_COUNT; lane++) {
        least = MIN(least, leasts[lane]);
        most = MAX(most, mosts[lane]);
        wrapped += wraps[lane];
    }
    if (((int64_t)most - least) * count <= UINT32_MAX)
        return (struct sums_summary){(int64_t)least * count + (wrapped - (uint32_t)least * count), least, most};
    for (size_t row = 0; row < count; row++)
        total += sums[row];
    return (struct sums_summary){total, least, most};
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

/* ---- Doubles ----------------------------------------------------------------------------------------------------- */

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
