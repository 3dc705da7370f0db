/* Batches come back from their chunks, and every back end writes the same chunks. */
#include <xxhash.h>

#include "codec_gpu/cpu/vector_codec.h"
#include "codec_gpu/encode/workspace.h"
#include "tests/support/batches.h"
#include "tests/support/harness.h"

static void round_trip(struct test_batch *batch)
{
    struct chunk_list chunks = batch_round_trip(batch);
    chunk_list_free(&chunks);
}

static void every_shape_comes_back_at_every_awkward_length(void **state)
{
    static const size_t lengths[] = {1, 2, 3, 5, 31, 32, 33, 127, 129, 400, 897, 1023, 1024, 1025};
    struct test_batch batch = {0};

    (void)state;
    random_seed(1);
    for (uint32_t shape = 0; shape < VALUE_SHAPES; shape++) {
        for (uint32_t i = 0; i < COUNT_OF(lengths); i++)
            batch_add_run(&batch, series_key(i, shape), lengths[i], (shape + i) % TIME_SHAPES, shape);
    }
    round_trip(&batch);
}

static void random_batches_come_back(void **state)
{
    (void)state;
    for (unsigned round = 0; round < test_rounds(40); round++) {
        struct test_batch batch = {0};
        random_seed(round);
        batch_add_random(&batch, 1 + random_below(40), 5000);
        round_trip(&batch);
    }
}

/* Around the limits of the decoder that sums in 16 bits: long codes, large steps, and slopes that overflow a line, in
 * streams of each order, with a residual in every row or in few. */
static void walks_with_drifts_slopes_and_leaps_come_back(void **state)
{
    struct test_batch batch = {0};

    (void)state;
    random_seed(5);
    for (uint32_t series = 0; series < 100 + test_rounds(1000); series++) {
        int64_t reach = INT64_C(1) << random_below(13), leap = INT64_C(1) << (10 + random_below(9));
        int64_t drift = (int64_t)random_below(2) * ((int64_t)random_below(1201) - 600), level = 0;
        int64_t slope = (int64_t)random_below(2) * ((int64_t)random_below(2401) - 1200);
        uint64_t rows = random_below(2) ? VECTOR_ROWS : 100 + random_below(VECTOR_ROWS - 100);
        uint64_t order = random_below(3), quiet = random_below(3) ? 1 : 2 + random_below(30);
        int64_t total = 0;
        uint64_t steep = random_below(rows), rarity = UINT64_C(32) << random_below(7);

        for (uint64_t row = 0; row < rows; row++) {
            level = (order > 0 ? level : 0) + drift + (row - steep < 64 ? slope : 0);
            if (random_below(quiet) == 0) {
                level += (int64_t)random_below((uint64_t)reach);
                level -= (int64_t)random_below((uint64_t)reach);
            }
            level += random_below(rarity) ? 0 : (int64_t)random_below(2 * (uint64_t)leap) - leap;
            total += level;
            batch_add_row(&batch, series, (int64_t)row, double_bits((double)(order == 2 ? total : level)));
        }
    }
    round_trip(&batch);
}

static void shuffled_rows_keep_the_last_of_each_duplicate(void **state)
{
    struct test_batch batch = {0};

    (void)state;
    random_seed(2);
    for (uint64_t row = 0; row < 300000; row++) {
        uint64_t series = series_key((uint32_t)random_below(30), 7 + (uint32_t)random_below(3));
        batch_add_row(&batch, series, (int64_t)random_below(2000) - 1000, double_bits((double)row));
    }
    batch_scatter_integers(&batch, 1000, 50);
    round_trip(&batch);
}

/* Enough rows for the GPU to take them packed, in each of its ways, and enough vectors for threads to share the tiling.
 */
static void a_large_batch_of_scrapes_comes_back(void **state)
{
    enum { TAGS = 700, METRICS = 10, SCRAPES = 38 };
    struct test_batch batch = {0};

    (void)state;
    random_seed(6);
    for (int64_t scrape = 0; scrape < SCRAPES; scrape++) {
        for (uint32_t i = 0; i < TAGS * METRICS; i++) {
            int64_t delay = scrape % 3 ? 0 : (int64_t)random_below(UINT64_C(1) << scrape % 27);
            batch_add_row(&batch, series_key(UINT16_MAX - TAGS / 2 + i / METRICS, i % METRICS), scrape * SECOND + delay,
                          double_bits((double)random_below(256)));
        }
    }
    round_trip(&batch);
}

static void ids_near_the_limit_and_times_at_both_ends_come_back(void **state)
{
    static const uint32_t ids[] = {0, 1, INT32_MAX, UINT32_MAX - 1, UINT32_MAX};
    static const int64_t times[] = {INT64_MAX, -1, 0, INT64_MIN};

    (void)state;
    for (size_t rows = 0; rows <= 100; rows += 100) { /* in mixed vectors, and in vectors of their own */
        struct test_batch batch = {0};
        for (size_t i = 0; i < COUNT_OF(ids) * COUNT_OF(ids); i++) {
            uint64_t series = series_key(ids[i % COUNT_OF(ids)], ids[i / COUNT_OF(ids)]);
            for (size_t t = 0; t < COUNT_OF(times); t++)
                batch_add_row(&batch, series, times[t], random_bits());
            batch_add_run(&batch, series, rows, TIMES_REGULAR, VALUES_WALK);
        }
        round_trip(&batch);
    }
}

static void one_point_runs_share_mixed_vectors(void **state)
{
    enum { TAGS = 1000, METRICS = 10 };
    struct test_batch batch = {0};

    (void)state;
    for (uint32_t i = 0; i < TAGS * METRICS; i++)
        batch_add_row(&batch, series_key(i / METRICS, i % METRICS), SECOND, double_bits((double)random_below(256)));
    struct chunk_list chunks = batch_round_trip(&batch);
    assert_int_equal(chunks.items[0].summary.mixed_vectors, (TAGS * METRICS + VECTOR_ROWS - 1) / VECTOR_ROWS);
    assert_in_range(chunks_bytes(&chunks), TAGS * METRICS,
                    TAGS * METRICS * 105 / 100); /* keys and times are all but free */
    chunk_list_free(&chunks);
}

static void chunks_are_full_tiles(void **state)
{
    enum { SERIES = 64, ROWS = 16 * VECTOR_ROWS };
    struct test_batch batch = {0};

    (void)state;
    random_seed(3);
    for (uint32_t series = 0; series < SERIES; series++)
        batch_add_run(&batch, series_key(series / 8, series % 8), ROWS, TIMES_REGULAR, VALUES_WALK);
    struct chunk_list chunks = batch_round_trip(&batch);
    size_t at_the_end = 0;
    for (size_t i = 0; i < chunks.count; i++) {
        const struct chunk_summary *summary = &chunks.items[i].summary;
        assert_true(i + 1 == chunks.count || summary->bytes > CHUNK_MAX_BYTES - 4096);
        at_the_end += summary->box.last_time == (1700000000 + 10 * (ROWS - 1)) * SECOND;
    }
    assert_in_range(at_the_end, 1, chunks.count / 2);
    chunk_list_free(&chunks);
}

static void the_header_holds_the_high_word_of_the_earliest_time(void **state)
{
    struct test_batch batch = {0};
    struct chunk_header header;

    (void)state;
    for (int64_t row = 0; row < 10000; row++)
        batch_add_row(&batch, 0, INT64_C(21474830000) + row, 0);
    struct chunk_list chunks = batch_round_trip(&batch);
    memcpy(&header, chunks.items[0].bytes, sizeof header);
    assert_int_equal(header.time_high_word, 4);
    assert_int_equal(time_high_word(chunks.items[0].summary.box.last_time), 5);
    chunk_list_free(&chunks);
}

static void the_cpu_variants_write_the_same_words(void **state)
{
    static struct workspace space;
    static struct encoder_scratch scratch;
    static uint32_t outputs[CPU_VARIANTS][3 * PIECE_MAX_WORDS(VECTOR_ROWS)];
    const struct cpu_codec *variants[CPU_VARIANTS];
    size_t variant_count = cpu_codec_variants(variants);

    (void)state;
    for (unsigned round = 0; round < test_rounds(20 * VALUE_SHAPES); round++) {
        struct test_batch batch = {0};
        struct coded coded;
        uint32_t words[CPU_VARIANTS] = {0};
        random_seed(round);
        struct vector_plan plan = {0, NO_VECTOR, (uint16_t)(1 + random_below(VECTOR_ROWS)), 1, false};
        batch_add_run(&batch, 0, plan.rows, random_below(TIME_SHAPES), round % VALUE_SHAPES);
        for (size_t i = 0; i < variant_count; i++) {
            variants[i]->encode(&space, &(struct encoder){batch.rows, &plan, &coded, &scratch, outputs[i], &words[i]},
                                0);
            assert_int_equal(words[0], words[i]);
            assert_memory_equal(outputs[0], outputs[i], words[0] * sizeof **outputs);
        }
        columns_free(&batch.rows);
    }
}

static void the_cpu_variants_give_the_checksum_of_the_xxhash_library(void **state)
{
    static uint8_t bytes[CHUNK_MAX_BYTES];
    const struct cpu_codec *variants[CPU_VARIANTS];
    size_t variant_count = cpu_codec_variants(variants);

    (void)state;
    random_seed(4);
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = (uint8_t)random_bits();
    for (size_t count = 0; count < sizeof bytes; count += 1 + count / 16) {
        for (size_t i = 0; i < variant_count; i++)
            assert_int_equal(variants[i]->checksum(bytes + 1, count), XXH3_64bits(bytes + 1, count));
    }
}

static void any_flipped_bit_fails_the_checksum(void **state)
{
    static struct vector vectors[CHUNK_MAX_VECTORS];
    struct test_batch batch = {0};

    (void)state;
    batch_add_run(&batch, 0, 200, TIMES_JITTERED, VALUES_WALK);
    struct chunk_list chunks = batch_round_trip(&batch);
    const struct chunk *chunk = &chunks.items[0];
    for (size_t bit = 0; bit < (size_t)8 * chunk->summary.bytes; bit++) {
        chunk->bytes[bit / 8] ^= 1U << bit % 8;
        assert_status(chunk_read_expecting(chunk->bytes, chunk->summary.bytes, &chunk->summary, vectors),
                      CODEC_DAMAGED);
        chunk->bytes[bit / 8] ^= 1U << bit % 8;
    }
    chunk_list_free(&chunks);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_shape_comes_back_at_every_awkward_length),
        cmocka_unit_test(random_batches_come_back),
        cmocka_unit_test(walks_with_drifts_slopes_and_leaps_come_back),
        cmocka_unit_test(shuffled_rows_keep_the_last_of_each_duplicate),
        cmocka_unit_test(a_large_batch_of_scrapes_comes_back),
        cmocka_unit_test(ids_near_the_limit_and_times_at_both_ends_come_back),
        cmocka_unit_test(one_point_runs_share_mixed_vectors),
        cmocka_unit_test(chunks_are_full_tiles),
        cmocka_unit_test(the_header_holds_the_high_word_of_the_earliest_time),
        cmocka_unit_test(the_cpu_variants_write_the_same_words),
        cmocka_unit_test(the_cpu_variants_give_the_checksum_of_the_xxhash_library),
        cmocka_unit_test(any_flipped_bit_fails_the_checksum),
    };

    harness_start(argc, argv);
    return cmocka_run_group_tests(tests, NULL, NULL);
}
