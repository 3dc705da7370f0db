/* Uses SSE 4.2 where there is such, and else a table. */
#include "codec_gpu/snappy/crc32c.h"

#include <pthread.h>
#include <string.h>
#ifdef __x86_64__
#include <nmmintrin.h>
#endif

/* With its bits reversed, as the checksum takes the lowest first. */
#define POLYNOMIAL 0x82f63b78U

static uint32_t table[UINT8_MAX + 1];

static void table_fill(void)
{
    for (uint32_t byte = 0; byte <= UINT8_MAX; byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++)
            table[byte] = table[byte] >> 1 ^ (table[byte] % 2 ? POLYNOMIAL : 0);
    }
}

uint32_t crc32c_portable(const uint8_t *bytes, size_t size)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    uint32_t sum = UINT32_MAX;

    pthread_once(&once, table_fill);
    for (size_t i = 0; i < size; i++)
        sum = sum >> 8 ^ table[(uint8_t)sum ^ bytes[i]];
    return ~sum;
}

#ifdef __x86_64__
__attribute__((target("sse4.2"))) static uint32_t crc32c_sse(const uint8_t *bytes, size_t size)
{
    uint64_t sum = UINT32_MAX, word;
    size_t at = 0;

    for (; size - at >= sizeof word; at += sizeof word) {
        memcpy(&word, bytes + at, sizeof word);
        sum = _mm_crc32_u64(sum, word);
    }
    for (; at < size; at++)
        sum = _mm_crc32_u8((uint32_t)sum, bytes[at]);
    return ~(uint32_t)sum;
}
#endif

uint32_t crc32c(const uint8_t *bytes, size_t size)
{
#ifdef __x86_64__
    if (__builtin_cpu_supports("sse4.2"))
        return crc32c_sse(bytes, size);
#endif
    return crc32c_portable(bytes, size);
}
