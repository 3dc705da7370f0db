/* libsnappy's C interface lets std::bad_alloc escape, which would end the program. Only compressing allocates. */
#include "codec_gpu/snappy/guarded.h"

#include <new>

bool guarded_snappy_compress(const char *plain, size_t plain_bytes, char *packed, size_t *packed_bytes,
                             snappy_status *status)
{
    try {
        *status = snappy_compress(plain, plain_bytes, packed, packed_bytes);
        return true;
    } catch (const std::bad_alloc &) {
        return false;
    }
}
