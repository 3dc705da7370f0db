/* Encodes an array of doubles, and proves every integer by decoding it again. */
#ifndef CODEC_ENCODE_NUMBERS_ENCODE_H
#define CODEC_ENCODE_NUMBERS_ENCODE_H

#include "codec_gpu/encode/mapping_choose.h"
#include "codec_gpu/encode/stream_encode.h"

/* Marks the rows of exceptions. It is an integer of the raw mapping alone, which has no exceptions. */
#define NO_INTEGER ((uint64_t)INT64_MIN)

enum repair { REPAIR_CORRECTION = 1, REPAIR_EXCEPTION = 2 };

/* Takes values from global memory. */
TEAM_FUNCTION void rows_load(struct workspace *space, const uint64_t *values, uint32_t count)
{
    team_sync();
    TEAM_FOR_ROWS (row, at, count)
        shared_fetch(&space->rows[at], &values[row]);
    team_await_fetches();
}

/* Replaces each row by its integer, or with `errors` by its error. */
TEAM_INLINE uint32_t rows_map(struct workspace *space, uint32_t count, struct mapping mapping, bool errors)
{
    const uint64_t keeps_errors = 0 - (uint64_t)errors;
    uint32_t repairs = 0;

    TEAM_FOR_ROWS (row, at, count) {
        uint64_t bits = space->rows[at];
        int64_t integer = 0;
        mapping_encode(&mapping, bits, &integer);
        uint64_t error = mapping_error(&mapping, bits, integer);
        uint64_t kept = error_is_exception(error) ? NO_INTEGER : (uint64_t)integer;
        repairs |= error_is_exception(error) ? 2 : (uint32_t)error != 0;
        space->rows[at] = (error & keeps_errors) | (kept & ~keeps_errors);
    }
    return (uint32_t)team_or(repairs);
}

/* Replaces the workspace's values by their integers or their errors, and returns the repairs that they need. */
TEAM_FUNCTION uint32_t values_map(struct workspace *space, uint32_t count, struct mapping mapping, bool errors)
{
    uint32_t repairs;

    team_sync();
    MAPPING_SWITCH(mapping, repairs = rows_map(space, count, mapping, errors))
    team_sync();
    return repairs;
}

/* As values_map, in under half the instructions, for quotients that need no repair. It spoils the rows if they do. */
TEAM_INLINE bool quotients_map(struct workspace *space, uint32_t count, const struct mapping *mapping)
{
    uint64_t errors = 0, misfits = 0;

    team_sync();
    TEAM_FOR_ROWS (row, at, count) {
        double scaled = bits_double(space->rows[at]) * mapping->scale;
        errors |=
            space->rows[at] ^ double_bits(scale_divide(nearest_whole(scaled), mapping->scale, mapping->reciprocal));
        misfits |= !(fabs(scaled) < (double)(DECIMAL_LIMIT - 1));
        space->rows[at] = (uint64_t)nearest_integer(scaled);
    }
    return !team_any((errors | misfits) != 0);
}

/* Gives the rows that have no integer a neighbour's, so that differences stay small and keep their common divisor. */
TEAM_FUNCTION void rows_fill(struct workspace *space, uint32_t count)
{
    uint64_t latest = 0;

    TEAM_FOR_ALL (row, count) {
        uint64_t integer = row < count ? space->rows[TEAM_AT(row)] : NO_INTEGER;
        if (team_any(integer != NO_INTEGER)) {
            latest = team_pick(integer != NO_INTEGER, integer);
            break;
        }
    }
    TEAM_FOR_ALL (row, count) {
        uint64_t integer = row < count ? space->rows[TEAM_AT(row)] : NO_INTEGER;
        integer = team_latest(&latest, integer != NO_INTEGER, integer);
        if (row < count)
            space->rows[TEAM_AT(row)] = integer;
    }
    team_sync();
}

/* Writes the corrections, or the exceptions as distances from the least of them. */
TEAM_FUNCTION uint32_t repairs_write(struct bit_writer writer, struct workspace *space, const uint64_t *values,
                                     uint32_t count, struct mapping mapping, bool exceptions)
{
    uint32_t events = 0;
    int64_t least = INT64_MAX;

    rows_load(space, values, count);
    values_map(space, count, mapping, true);
    TEAM_FOR_ALL (row, count) {
        uint64_t error = row < count ? space->rows[TEAM_AT(row)] : 0;
        events_add(space, &events, error != 0 && error_is_exception(error) == exceptions, row, error - 1);
    }
    if (exceptions) {
        team_sync();
        TEAM_FOR (event, events) {
            space->rows[TEAM_AT(event)] = values[space->positions[event]];
            least = MIN(least, (int64_t)space->rows[TEAM_AT(event)]);
        }
        least = team_min(least);
        writer_number(&writer, (uint64_t)least, 64);
        TEAM_FOR (event, events)
            space->rows[TEAM_AT(event)] -= (uint64_t)least;
    }
    return events_write(writer, space, events);
}

/* Writes the first fields of numbers: a code and the repairs. */
TEAM_INLINE void numbers_begin(struct bit_writer *writer, uint32_t code, uint32_t repairs)
{
    writer_field(writer, code << 2 | (repairs & REPAIR_CORRECTION) << 1 | repairs / REPAIR_EXCEPTION,
                 NUMBERS_FIELD_BITS);
}

/* Writes the parameters that follow a mapping's code, and returns the position after them. */
TEAM_FUNCTION uint32_t mapping_write(struct bit_writer writer, struct mapping mapping)
{
    bool ratio = mapping_is_ratio(&mapping);

    if (mapping.kind <= MAPPING_RAW)
        return writer.at;
    if (mapping.kind != MAPPING_RATIO)
        writer_field(&writer, ratio ? mapping.detail : mapping.exponent, MAPPING_EXPONENT_BITS);
    if (mapping.kind == MAPPING_RESCALED)
        writer_field(&writer, mapping.detail, RESCALED_DETAIL_BITS);
    else
        writer_sized_number(&writer, ratio ? (uint32_t)mapping.scale : mapping.detail);
    return writer.at;
}

/* Writes whichever repairs the values need, and returns the position after them. */
TEAM_INLINE uint32_t numbers_end(struct bit_writer writer, struct workspace *space, const uint64_t *values,
                                 uint32_t count, struct mapping mapping, uint32_t repairs)
{
    TEAM_ROLLED
    for (uint32_t repair = REPAIR_CORRECTION; repair <= repairs; repair *= 2) {
        if (repairs & repair)
            writer.at = repairs_write(writer, space, values, count, mapping, repair == REPAIR_EXCEPTION);
    }
    return writer.at;
}

struct numbers_outcome {
    uint32_t end;         /* the position after the numbers */
    uint32_t repair_bits; /* spent on corrections and exceptions, and on the residuals from a lattice */
    uint64_t span;        /* of the integers or the lattice's points, in units of their divisor */
};

/* Encodes doubles, which are given as their bits, and which the workspace's rows hold too. */
TEAM_FUNCTION struct numbers_outcome numbers_write(struct bit_writer writer, struct workspace *space,
                                                   const uint64_t *values, uint32_t count, struct mapping mapping)
{
    bool quotients = mapping.kind == MAPPING_DECIMAL || mapping.kind == MAPPING_RATIO;
    uint32_t repairs = 0;

    if (!quotients || !quotients_map(space, count, &mapping)) {
        if (quotients)
            rows_load(space, values, count);
        repairs = values_map(space, count, mapping, false);
    }
    if (repairs & REPAIR_EXCEPTION)
        rows_fill(space, count);
    numbers_begin(&writer, mapping_code(mapping.kind, mapping.exponent), repairs);
    writer.at = mapping_write(writer, mapping);
    struct stream_outcome integers = stream_write(writer, space, count);
    writer.at = integers.end;
    writer.at = numbers_end(writer, space, values, count, mapping, repairs);

    struct numbers_outcome outcome = {writer.at, writer.at - integers.end, integers.span};
    return outcome;
}

#endif
