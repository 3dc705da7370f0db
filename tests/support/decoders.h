/* Puts chunks through every decoder there is, and holds each to the others. */
#ifndef TESTS_SUPPORT_DECODERS_H
#define TESTS_SUPPORT_DECODERS_H

#include "codec_gpu/codec.h"

/* Decodes with each variant of the CPU codec, and on the GPU if that is under test. All must refuse the same chunks and
 * give the same values for the rest. Returns how many were refused; the caller frees the rows of the others. */
size_t decoders_agree(const struct chunk_list *chunks, struct columns *rows);

#endif
