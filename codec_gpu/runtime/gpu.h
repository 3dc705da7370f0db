/* The process's GPU: the first that CUDA shows. It starts on first use, and stays until the process ends. */
#ifndef CODEC_RUNTIME_GPU_H
#define CODEC_RUNTIME_GPU_H

#include <stdbool.h>

#include "codec_gpu/runtime/status.h"

bool gpu_built_in(void);

/* Fails with CODEC_NO_GPU and the reason. Only the first call takes time. */
codec_status gpu_start(void);
bool gpu_running(void);

/* Once running. */
const char *gpu_name(void);

#endif
