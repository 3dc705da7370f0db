/* What the wrappers of CUDA's runtime have seen. */
#ifndef TESTS_FAULTS_WRAP_CUDA_H
#define TESTS_FAULTS_WRAP_CUDA_H

/* Allocations, events and launches so far. The first two count only those that have not been released. */
long gpu_allocations_held(void);
long gpu_events_held(void);
long gpu_launches(void);

#endif
