/* Builds batches for the codec, and encodes them on every back end. */
#ifndef TESTS_SUPPORT_BATCHES_H
#define TESTS_SUPPORT_BATCHES_H

#include "codec_gpu/codec.h"
#include "tests/support/shapes.h"

struct test_batch {
    struct columns rows;
    size_t capacity;
};

void batch_add_row(struct test_batch *batch, uint64_t series, int64_t time, uint64_t bits);
void batch_add_run(struct test_batch *batch, uint64_t series, size_t rows, enum time_shape times,
                   enum value_shape values);

/* Turns about one row in `rarity`, from row `first` on, into a large integer. */
void batch_scatter_integers(struct test_batch *batch, size_t first, unsigned rarity);

/* Adds a series with the times of the batch's first `rows` rows. */
void batch_add_column(struct test_batch *batch, uint64_t series, size_t rows, enum value_shape values);

/* Adds runs of random lengths up to `longest`, shapes and series. Some series come twice, and overlap. Some batches
 * have large integers. */
void batch_add_random(struct test_batch *batch, size_t runs, size_t longest);

/* Encodes, and frees the batch. Fails unless every encoder gives the same bytes, and every decoder then gives the last
 * row written for each series and time, within its vector's bounds. */
struct chunk_list batch_round_trip(struct test_batch *batch);

size_t chunks_bytes(const struct chunk_list *chunks);

#endif
