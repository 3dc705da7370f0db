/* Reduces rows of one decoded vector to a state. */
#ifndef QUERY_CPU_REDUCE_H
#define QUERY_CPU_REDUCE_H

#include "codec_gpu/cpu/vector_codec.h"
#include "query/state.h"

/* The state of rows `begin` up to `end`, of which there is at least one, under MEASURE_VALUES or MEASURE_FINITE. */
struct state values_reduce(const struct decoded_values *values, uint32_t begin, uint32_t end, enum measure measure);

#endif
