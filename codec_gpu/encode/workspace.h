/* The memory that a team encodes one vector in: shared memory on the GPU. */
#ifndef CODEC_ENCODE_WORKSPACE_H
#define CODEC_ENCODE_WORKSPACE_H

#include "codec_gpu/encode/team.h"
#include "codec_gpu/format/stream.h"

struct workspace {
    union {
        uint64_t rows[TEAM_AT(VECTOR_ROWS)]; /* the stream in hand, indexed through TEAM_AT */
        uint32_t slots[2 * VECTOR_ROWS];     /* a hash table or bitmap of values, between streams */
    };
    uint64_t entries[VECTOR_ROWS];   /* of the dictionary */
    uint16_t positions[VECTOR_ROWS]; /* the row of each event */
    union {
        int64_t samples[VECTOR_BLOCKS];
        uint32_t length_counts[65]; /* how many codes have each bit length */
    };
    uint8_t block_widths[2][VECTOR_BLOCKS]; /* each block's k, for Rice and for Exp-Golomb */
};

#endif
