/* Decodes integer streams on the CPU. */
#ifndef CODEC_CPU_STREAM_DECODE_H
#define CODEC_CPU_STREAM_DECODE_H

#include "codec_gpu/cpu/events_decode.h"
#include "codec_gpu/cpu/small_steps.h"
#include "codec_gpu/cpu/summarize.h"

/* The running sums that the rows so far pass on to the next register, in every lane. */
struct carry {
    lanes slope, sum;
};

/* Turns one register of codes into sums, in place. */
CODEC_INLINE lanes codes_integrate(uint32_t *codes, uint32_t order, bool zigzag, struct carry *carry)
{
    lanes terms = lanes_load(codes);

    if (zigzag)
        terms = (terms >> 1) ^ (0 - (terms & 1));
    if (order > 0)
        terms = running_totals(order == 2 ? running_totals(terms, &carry->slope) : terms + carry->slope, &carry->sum);
    lanes_store(codes, terms);
    return terms;
}

/* `order` and `zigzag` are constants, which leaves the loop without branches. */
CODEC_INLINE struct sums_summary codes_to_sums(uint32_t *codes, uint32_t rows, uint32_t order, bool zigzag,
                                               uint32_t step)
{
    struct carry carry = {lanes_all(step), lanes_all(0 - step)};
    struct sums_tally tally = sums_tally_empty();
    size_t row = 0;

    for (; row + LANE_COUNT < rows; row += LANE_COUNT)
        sums_tally_add(&tally, codes_integrate(codes + row, order, zigzag, &carry), LANE_COUNT);
    sums_tally_add(&tally, codes_integrate(codes + row, order, zigzag, &carry), (uint32_t)(rows - row));
    return sums_tally_finish(&tally, (const int32_t *)codes, rows);
}

static struct sums_summary narrow_codes_to_sums(const struct stream *stream, uint32_t rows, uint32_t *codes)
{
    uint32_t step = (uint32_t)stream->step;

    if (stream->order == 0)
        return stream->zigzag ? codes_to_sums(codes, rows, 0, true, step) : codes_to_sums(codes, rows, 0, false, step);
    if (stream->order == 1)
        return stream->zigzag ? codes_to_sums(codes, rows, 1, true, step) : codes_to_sums(codes, rows, 1, false, step);
    return stream->zigzag ? codes_to_sums(codes, rows, 2, true, step) : codes_to_sums(codes, rows, 2, false, step);
}

/* Decodes and summarizes the sums of a narrow stream whose header was just read. `sums` has room for VECTOR_ROWS and
 * ROWS_SLACK, and may be NULL. */
static bool narrow_sums_decode(struct bit_reader *reader, const struct stream *stream, uint32_t rows, int32_t *sums,
                               struct sums_summary *summary)
{
    uint32_t scratch[VECTOR_ROWS + ROWS_SLACK] ROWS_ALIGNED, *codes = sums ? (uint32_t *)sums : scratch;
    struct leaf_outline outline;
    struct event_list patches;

    patches.count = 0;
    if (!reader_sound(reader) || !outline_decode(reader, &stream->leaf, &outline) ||
        outline.most_low_bits > leaf_max_low_bits(true) ||
        (stream->has_events && !events_decode(reader, rows, true, &patches)))
        return false;
    if (stream_is_regular(stream) && stream->step == 0) {
        *summary = (struct sums_summary){0, 0, 0};
        if (sums)
            memset(sums, 0, rows * sizeof *sums);
        return true;
    }
#ifdef SMALL_STEPS
    /* The sums of second differences are those of a stream whose codes are its slopes. */
    if (small_steps_sum(reader, stream, &outline, &patches, stream->order == 2 ? (int32_t *)codes : sums, summary)) {
        if (stream->order < 2)
            return true;
        *summary = codes_to_sums(codes, rows, 1, false, (uint32_t)stream->step);
        return summary->least > -NARROW_LIMIT && summary->most < NARROW_LIMIT;
    }
#endif
    narrow_codes_decode(reader, &stream->leaf, &outline, codes);
    for (uint32_t i = 0, count = patches.count, width = stream->leaf.width; i < count; i++)
        codes[patches.rows[i]] += (patches.short_amounts[i] + 1) << width;
    *summary = narrow_codes_to_sums(stream, rows, codes);
    return summary->least > -NARROW_LIMIT && summary->most < NARROW_LIMIT;
}

static bool wide_sums_decode(struct bit_reader *reader, const struct stream *stream, uint32_t rows, uint64_t *sums)
{
    uint64_t step = (uint64_t)stream->step, slope = step, sum = 0 - step;
    struct event_list patches;

    patches.count = 0;
    if (!reader_sound(reader) || !leaf_decode(reader, &stream->leaf, sums) ||
        (stream->has_events && !events_decode(reader, rows, false, &patches)))
        return false;
    for (uint32_t i = 0, width = stream->leaf.width; i < patches.count; i++)
        sums[patches.rows[i]] += (patches.amounts[i] + 1) << width;
    for (uint32_t row = 0, count = stream->zigzag ? rows : 0; row < count; row++)
        sums[row] = (uint64_t)zigzag_decode(sums[row]);
    for (uint32_t row = 0, count = stream->order == 1 ? rows : 0; row < count; row++)
        sums[row] = sum += sums[row] + step;
    for (uint32_t row = 0, count = stream->order == 2 ? rows : 0; row < count; row++)
        sums[row] = sum += slope += sums[row];
    return true;
}

static inline void sums_to_integers(const struct stream *stream, const int32_t *sums, uint32_t rows, uint64_t *integers)
{
    const struct stream copy = *stream; /* which the stores cannot alias */

    for (uint32_t row = 0; row < rows; row++)
        integers[row] = (uint64_t)stream_value(&copy, sums[row]);
}

/* Decodes the integers of a stream whose header was just read. */
static bool stream_decode(struct bit_reader *reader, const struct stream *stream, uint32_t rows, uint64_t *integers)
{
    const struct stream copy = *stream;

    if (stream->narrow) {
        int32_t sums[VECTOR_ROWS + ROWS_SLACK] ROWS_ALIGNED;
        struct sums_summary summary;
        if (!narrow_sums_decode(reader, stream, rows, sums, &summary))
            return false;
        sums_to_integers(stream, sums, rows, integers);
        return true;
    }
    if (!wide_sums_decode(reader, stream, rows, integers))
        return false;
    for (uint32_t row = 0; row < rows; row++)
        integers[row] = (uint64_t)stream_value(&copy, (int64_t)integers[row]);
    return true;
}

#endif
