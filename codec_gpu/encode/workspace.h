/* The memory that a team encodes one vector in: shared memory on the GPU. */
#ifndef CODEC_ENCODE_WORKSPACE_H
#define CODEC_ENCODE_WORKSPACE_H

#include "codec_gpu/encode/team.h"
#include "codec_gpu/encode/vector_plan.h"

/* The search for a lattice takes this many differences between rows, and tries as many steps. */
#define LATTICE_SAMPLES 32

struct step_search {
    double differences[LATTICE_SAMPLES];
    double sorted[LATTICE_SAMPLES];
    double reciprocals[LATTICE_SAMPLES]; /* of the sorted differences */
    double densities[LATTICE_SAMPLES];   /* the reciprocal of each step that is tried */
    int64_t scores[LATTICE_SAMPLES];
};

struct workspace {
    union {
        uint64_t rows[TEAM_AT(VECTOR_ROWS)]; /* the stream in hand, indexed through TEAM_AT */
        uint32_t slots[2 * VECTOR_ROWS];     /* a hash table of values, between streams */
    };
    union {
        uint16_t positions[VECTOR_ROWS]; /* the row of each event */
        uint32_t seen[VECTOR_ROWS / 2];  /* a bitmap of values' hashes */
        struct step_search search;
    };
    union {
        int64_t samples[VECTOR_BLOCKS];
        uint32_t length_counts[65]; /* how many codes have each bit length */
    };
    uint32_t index_words[STRIP_VECTORS];    /* under the dictionary in hand */
    uint8_t block_widths[2][VECTOR_BLOCKS]; /* each block's k, for Rice and for Exp-Golomb */
};

#endif
