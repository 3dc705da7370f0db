/* Decodes events on the CPU. */
#ifndef CODEC_CPU_EVENTS_DECODE_H
#define CODEC_CPU_EVENTS_DECODE_H

#include "codec_gpu/cpu/leaf_decode.h"

struct event_list {
    uint32_t rows[VECTOR_ROWS + ROWS_SLACK] ROWS_ALIGNED;
    union {
        uint64_t amounts[VECTOR_ROWS];
        uint32_t short_amounts[VECTOR_ROWS + ROWS_SLACK]; /* modulo 2^32 */
    };
    uint32_t count;
};

/* Decodes a leaf modulo 2^32. With `saturating`, a greater code becomes UINT32_MAX instead. */
static bool short_codes_decode(const struct bit_reader *reader, const struct leaf *leaf, bool saturating,
                               uint32_t *codes)
{
    struct leaf_outline outline;
    uint64_t wide[VECTOR_ROWS];

    if (!outline_decode(reader, leaf, &outline))
        return false;
    if (codes_fit_narrow(leaf, &outline)) {
        narrow_codes_decode(reader, leaf, &outline, codes);
        return true;
    }
    if (!leaf_decode(reader, leaf, wide))
        return false;
    for (uint32_t i = 0; i < leaf->count; i++)
        codes[i] = saturating && wide[i] > UINT32_MAX ? UINT32_MAX : (uint32_t)wide[i];
    return true;
}

/* Turns the gaps into rows, and returns whether those are all below `rows`. The total of small gaps cannot wrap. */
CODEC_INLINE bool gaps_to_rows(uint32_t *gaps, uint32_t count, uint32_t rows)
{
    lanes carried = lanes_all(UINT32_MAX), all_gaps = {0};
    uint32_t any = 0;

    for (uint32_t i = 0; i < count; i += LANE_COUNT) {
        lanes own = lanes_load(gaps + i) & (lanes)((signed_lanes)(lanes_numbers() + i) < (int32_t)count);
        all_gaps |= own;
        lanes_store(gaps + i, running_totals(own + 1, &carried));
    }
    for (int lane = 0; lane < LANE_COUNT; lane++)
        any |= all_gaps[lane];
    return any < VECTOR_ROWS && gaps[count - 1] < rows;
}

/* With `narrow`, it gives the short amounts. */
static bool events_decode(struct bit_reader *reader, uint32_t rows, bool narrow, struct event_list *list)
{
    struct events events = events_read(reader, rows);
    uint32_t count = list->count = events.amounts.count;

    if (!reader_sound(reader) ||
        !(narrow && !events.paired ? short_codes_decode(reader, &events.amounts, false, list->short_amounts)
                                   : leaf_decode(reader, &events.amounts, list->amounts)) ||
        (!events.paired && !short_codes_decode(reader, &events.gaps, true, list->rows)))
        return false;
    for (uint32_t i = 0; events.paired && i < count; i++) {
        uint32_t amount;
        pair_decode(list->amounts[i], &amount, &list->rows[i]);
        if (narrow)
            list->short_amounts[i] = amount;
        else
            list->amounts[i] = amount;
    }
    return gaps_to_rows(list->rows, count, rows);
}

#endif
