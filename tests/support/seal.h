/* Repairs the checksum of an altered chunk, so that the checks behind it are reached. */
#ifndef TESTS_SUPPORT_SEAL_H
#define TESTS_SUPPORT_SEAL_H

#include "codec_gpu/format/chunk.h"

static inline void chunk_seal(uint8_t *chunk, size_t bytes)
{
    if (bytes >= CHUNK_CHECKSUM_BYTES) {
        uint64_t checksum = chunk_checksum(chunk, bytes);
        memcpy(chunk + bytes - CHUNK_CHECKSUM_BYTES, &checksum, sizeof checksum);
    }
}

#endif
