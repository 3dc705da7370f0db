/* Decodes events and integer streams on the CPU. */
#ifndef CODEC_CPU_STREAM_DECODE_H
#define CODEC_CPU_STREAM_DECODE_H

#include "codec_gpu/cpu/leaf_decode.h"

struct event_list {
    uint64_t amounts[VECTOR_ROWS];
    uint64_t rows[VECTOR_ROWS];
    uint32_t count;
};

static bool events_decode(struct bit_reader *reader, uint32_t rows, struct event_list *list)
{
    struct events events = events_read(reader, rows);
    uint64_t next_row = 0;

    if (!reader_sound(reader) || !leaf_decode(reader, &events.amounts, list->amounts) ||
        (!events.paired && !leaf_decode(reader, &events.gaps, list->rows)))
        return false;
    list->count = MIN(events.amounts.count, events.gaps.count);
    for (uint32_t i = 0; i < list->count; i++) {
        if (events.paired) {
            uint32_t amount, gap;
            pair_decode(list->amounts[i], &amount, &gap);
            list->amounts[i] = amount;
            list->rows[i] = gap;
        }
        if (list->rows[i] >= rows - next_row)
            return false;
        list->rows[i] += next_row;
        next_row = list->rows[i] + 1;
    }
    return true;
}

/* Turns a stream's codes into its sums, in place, in arithmetic of the codes' own unsigned type. */
#define CODES_TO_SUMS(type, reader, stream, codes, rows)                                                               \
    do {                                                                                                               \
        struct event_list events;                                                                                      \
        type step = (type)(stream)->step, slope = step, sum = 0 - step;                                                \
                                                                                                                       \
        events.count = 0;                                                                                              \
        if ((stream)->has_events && !events_decode(reader, rows, &events))                                             \
            return false;                                                                                              \
        for (uint32_t i = 0; i < events.count; i++)                                                                    \
            (codes)[events.rows[i]] += (type)((events.amounts[i] + 1) << (stream)->leaf.width);                        \
        for (uint32_t row = 0, count = (stream)->zigzag ? (rows) : 0; row < count; row++)                              \
            (codes)[row] = ((codes)[row] >> 1) ^ (0 - ((codes)[row] & 1));                                             \
        for (uint32_t row = 0, count = (stream)->order == 1 ? (rows) : 0; row < count; row++)                          \
            (codes)[row] = sum += (codes)[row] + step;                                                                 \
        for (uint32_t row = 0, count = (stream)->order == 2 ? (rows) : 0; row < count; row++)                          \
            (codes)[row] = sum += slope += (codes)[row];                                                               \
    } while (0)

/* Decodes the sums of a narrow stream whose header was just read, and finds their extent. */
static bool narrow_sums_decode(struct bit_reader *reader, const struct stream *stream, uint32_t rows, int32_t *sums,
                               int32_t *least, int32_t *most)
{
    uint32_t *codes = (uint32_t *)sums;
    int32_t low = INT32_MAX, high = INT32_MIN;

    if (!reader_sound(reader) || !narrow_leaf_decode(reader, &stream->leaf, codes))
        return false;
    CODES_TO_SUMS(uint32_t, reader, stream, codes, rows);
    for (uint32_t row = 0; row < rows; row++) {
        low = MIN(low, sums[row]);
        high = MAX(high, sums[row]);
    }
    *least = low;
    *most = high;
    return low > -NARROW_LIMIT && high < NARROW_LIMIT;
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
    if (stream->narrow) {
        int32_t sums[VECTOR_ROWS + ROWS_SLACK], least, most;
        if (!narrow_sums_decode(reader, stream, rows, sums, &least, &most))
            return false;
        sums_to_integers(stream, sums, rows, integers);
        return true;
    }
    if (!reader_sound(reader) || !leaf_decode(reader, &stream->leaf, integers))
        return false;
    CODES_TO_SUMS(uint64_t, reader, stream, integers, rows);
    for (uint32_t row = 0; row < rows; row++)
        integers[row] = (uint64_t)stream_value(stream, (int64_t)integers[row]);
    return true;
}

#endif
