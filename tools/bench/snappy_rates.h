/* Row C3: Snappy, on raw doubles and on CSV text. */
#ifndef TOOLS_BENCH_SNAPPY_RATES_H
#define TOOLS_BENCH_SNAPPY_RATES_H

#include <stddef.h>
#include <stdint.h>

struct snappy_sample {
    const char *name;
    uint8_t *bytes;
    size_t size;          /* a whole number of blocks */
    size_t library_bytes; /* of those blocks, as libsnappy compresses them */
};

void snappy_rates_gpu(const struct snappy_sample *sample);

#endif
