/* Writes a sparse array as events: run lengths, patches, corrections and exceptions are all stored this way. */
#ifndef CODEC_ENCODE_EVENTS_ENCODE_H
#define CODEC_ENCODE_EVENTS_ENCODE_H

#include "codec_gpu/encode/leaf_encode.h"

/* Pairing saves a leaf's header and loses a little on each event, so it can pay for short lists only. */
#define PAIRING_MAX_EVENTS 15

/* Called by the whole team for ascending rows: adds an event for each member that has one. */
TEAM_INLINE void events_add(struct workspace *space, uint32_t *count, bool present, uint32_t row, uint64_t amount)
{
    uint32_t event = team_take_one(count, present);

    team_sync(); /* The amounts may be replacing the rows that they were read from. */
    if (present) {
        space->rows[TEAM_AT(event)] = amount;
        space->positions[event] = (uint16_t)row;
    }
}

TEAM_INLINE uint32_t event_gap(const struct workspace *space, uint32_t event)
{
    return event ? space->positions[event] - space->positions[event - 1] - 1U : space->positions[0];
}

TEAM_FUNCTION struct leaf_plan gaps_plan(struct workspace *space, uint64_t *gaps, uint32_t count)
{
    TEAM_FOR (event, count)
        gaps[TEAM_AT(event)] = event_gap(space, event);
    return leaf_plan_plain(space, gaps, count);
}

/* Plans the events as one leaf of pairs, and tells whether that is smaller than two leaves. */
TEAM_INLINE bool pairs_plan(struct workspace *space, uint64_t *pairs, uint32_t count, uint32_t amounts_bits,
                            struct leaf_plan *plan)
{
    bool too_wide = false;

    TEAM_FOR (event, count)
        too_wide |= space->rows[TEAM_AT(event)] > UINT32_MAX;
    if (team_any(too_wide))
        return false;

    uint32_t apart = amounts_bits + gaps_plan(space, pairs, count).bits;
    team_sync();
    TEAM_FOR (event, count)
        pairs[TEAM_AT(event)] = pair_encode((uint32_t)space->rows[TEAM_AT(event)], event_gap(space, event));
    *plan = leaf_plan_plain(space, pairs, count);
    return plan->bits < apart;
}

/* Writes the one or more events that were added, and returns the position after them. */
TEAM_FUNCTION uint32_t events_write(struct bit_writer writer, struct workspace *space, uint32_t count)
{
    uint64_t *pairs = space->rows + TEAM_AT(VECTOR_ROWS / 2);

    struct leaf_plan amounts = leaf_plan_plain(space, space->rows, count), joined = amounts;
    bool paired = count <= PAIRING_MAX_EVENTS && pairs_plan(space, pairs, count, amounts.bits, &joined);

    writer_field(&writer, (count - 1) << 1 | paired, ROWS_BITS + 1);
    if (paired)
        return leaf_write(writer, space, pairs, count, joined);
    writer.at = leaf_write(writer, space, space->rows, count, amounts);
    return leaf_write(writer, space, space->rows, count, gaps_plan(space, space->rows, count));
}

/* log2 in eighths of a bit, in integers so that every processor agrees. */
TEAM_INLINE uint32_t log2_eighths(uint64_t positive)
{
    uint32_t length = bit_length(positive | 1);
    return 8 * (length - 1) + (uint32_t)(positive << (64 - length) >> 60 & 7);
}

/* The same for a count, in fewer of the GPU's instructions. */
TEAM_INLINE uint32_t count_log2_eighths(uint32_t positive)
{
    uint32_t length = bit_length32(positive);
    return 8 * (length - 1) + (positive << (32 - length) >> 28 & 7);
}

/* Estimates the size of `count` events among `rows`, from the sum of their amounts' bit lengths. */
TEAM_INLINE uint32_t events_estimate(uint32_t rows, uint32_t count, uint32_t length_sum)
{
    enum {
        HEADER_BITS = 40,
        OVERHEAD_EIGHTHS = 18, /* what the two entropy codes spend on an event beyond the two logarithms */
    };

    if (count == 0)
        return 0;
    return HEADER_BITS + length_sum +
           count * (count_log2_eighths(rows) - count_log2_eighths(count) + OVERHEAD_EIGHTHS) / 8;
}

#endif
