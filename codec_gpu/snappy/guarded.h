/* libsnappy's compressor, made safe to call from C. */
#ifndef CODEC_SNAPPY_GUARDED_H
#define CODEC_SNAPPY_GUARDED_H

#include <snappy-c.h>
#include <stdbool.h>

#ifdef __cplusplus
extern "C" {
#endif

/* As snappy_compress, whose result goes to `status`. Returns false if there is no memory for its scratch. */
bool guarded_snappy_compress(const char *plain, size_t plain_bytes, char *packed, size_t *packed_bytes,
                             snappy_status *status);

#ifdef __cplusplus
}
#endif

#endif
