/* Accounts for a job's wall-clock time by phase. */
#ifndef CODEC_RUNTIME_TIMING_H
#define CODEC_RUNTIME_TIMING_H

#include <time.h>

enum phase { PHASE_ALLOCATE, PHASE_COPY_IN, PHASE_RUN, PHASE_COPY_OUT, PHASE_STORE, PHASES };

struct timing {
    double seconds[PHASES];
    double mark;
};

static inline double clock_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

static inline struct timing timing_start(void)
{
    struct timing timing = {{0}, clock_seconds()};
    return timing;
}

/* Charges the time since the last charge to a phase. */
static inline void timing_charge(struct timing *timing, enum phase phase)
{
    double now = clock_seconds();

    timing->seconds[phase] += now - timing->mark;
    timing->mark = now;
}

#endif
