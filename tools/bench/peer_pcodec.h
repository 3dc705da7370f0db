/* Pcodec, on one thread, if python3 has it. */
#ifndef TOOLS_BENCH_PEER_PCODEC_H
#define TOOLS_BENCH_PEER_PCODEC_H

#include "codec_gpu/runtime/columns.h"

struct pcodec_result {
    double times_bytes, values_bytes;
    double encode_seconds; /* times and values */
    double decode_seconds; /* values */
};

/* The rows are sorted, and the seconds are medians of the repeats. All zeros if Pcodec is not installed. */
struct pcodec_result pcodec_measure(const struct columns *rows, unsigned repeats);

#endif
