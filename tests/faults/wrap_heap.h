/* Weighs every allocation, and lets a test move the clocks on. */
#ifndef TESTS_FAULTS_WRAP_HEAP_H
#define TESTS_FAULTS_WRAP_HEAP_H

#include <stdint.h>

extern _Atomic int64_t heap_bytes, heap_peak, seconds_skipped;

/* The monotonic clock, without the skipped seconds. */
double true_seconds(void);

#endif
