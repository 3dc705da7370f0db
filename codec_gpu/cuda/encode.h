/* Sorts and codes a batch on the GPU. */
#ifndef CODEC_CUDA_ENCODE_H
#define CODEC_CUDA_ENCODE_H

#include "codec_gpu/encode/tiling.h"

/* `threads` copy the batch into pinned buffers. */
codec_status gpu_encode(struct encoding_room *room, const struct columns *batch, unsigned threads,
                        struct coded_batch *coded, struct timing *timing);

#endif
