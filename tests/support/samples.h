/* Small valid chunks that between them use every scheme: the starting points of fuzzing and of mutation. */
#ifndef TESTS_SUPPORT_SAMPLES_H
#define TESTS_SUPPORT_SAMPLES_H

#include "tests/support/batches.h"

enum sample_layout {
    SAMPLE_SHORT,   /* one vector, of fewer rows than it has blocks */
    SAMPLE_PARTIAL, /* one vector, whose last block is short */
    SAMPLE_FULL,    /* one vector of VECTOR_ROWS */
    SAMPLE_RUN,     /* several vectors of one series, which may share a dictionary */
    SAMPLE_COLUMNS, /* several series that share their times */
    SAMPLE_MIXED,   /* many series in one vector */
    SAMPLE_LARGE,   /* one vector, with large integers among its values */
    SAMPLE_LAYOUTS,
};

#define SAMPLE_COUNT (SAMPLE_LAYOUTS * VALUE_SHAPES)
/* The tags and metrics of all samples are below this. */
#define SAMPLE_IDS 4

/* A list of one chunk, always the same for a number. It reseeds the random numbers. */
struct chunk_list sample_encode(unsigned number);

#endif
