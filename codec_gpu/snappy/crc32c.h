/* The Castagnoli checksum, which Snappy's frames carry. */
#ifndef CODEC_SNAPPY_CRC32C_H
#define CODEC_SNAPPY_CRC32C_H

#include <stddef.h>
#include <stdint.h>

uint32_t crc32c(const uint8_t *bytes, size_t size);

/* The same, as processors without an instruction for it work it out. */
uint32_t crc32c_portable(const uint8_t *bytes, size_t size);

#endif
