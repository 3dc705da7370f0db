/* Makes the codec's sample, and times the CPU on it. */
#include "tools/bench/codec_rates.h"

#include <stdatomic.h>

#include "codec_gpu/cpu/encode.h"
#include "codec_gpu/cpu/vector_codec.h"
#include "codec_gpu/runtime/threads.h"
#include "tools/bench/bench.h"
#include "tools/bench/corpus.h"
#include "tools/bench/peer_pcodec.h"
#include "tools/bench/report.h"

#define FULL_POINTS (4 * BATCH_MAX_ROWS)

struct cpu_run {
    const struct codec_sample *sample;
    unsigned threads;
    uint64_t *decoded;
};

struct sample_check {
    const struct codec_sample *sample;
    _Atomic uint64_t decoded_digest, rows_digest;
};

static void rows_repeat(const struct corpus *corpus, size_t copies, struct columns *rows)
{
    size_t capacity = 0, each = corpus->rows.count;

    must(columns_reserve(rows, &capacity, copies * each));
    for (size_t copy = 0; copy < copies; copy++, rows->count += each) {
        for (size_t row = 0; row < each; row++)
            rows->series[rows->count + row] =
                corpus->rows.series[row] + series_key((uint32_t)copy * corpus->tag_count, 0);
        memcpy(rows->times + rows->count, corpus->rows.times, each * sizeof *rows->times);
        memcpy(rows->values + rows->count, corpus->rows.values, each * sizeof *rows->values);
    }
}

/* Decodes a chunk into the sample's values. To share the work of hashing among threads, it also hashes an equal number
 * of the sample's rows, which need not be this chunk's. */
static codec_status chunk_check(void *context, size_t index, unsigned worker)
{
    struct sample_check *check = context;
    const struct codec_sample *sample = check->sample;
    const struct chunk *chunk = &sample->chunks.items[index];
    struct vector vectors[CHUNK_MAX_VECTORS];
    uint64_t series[VECTOR_ROWS], values[VECTOR_ROWS];
    int64_t times[VECTOR_ROWS];
    size_t row = sample->first_rows[index];
    codec_status status = chunk_read_expecting(chunk->bytes, chunk->summary.bytes, &chunk->summary, vectors);

    (void)worker;
    for (uint32_t i = 0; status == CODEC_OK && i < chunk->summary.vectors; row += vectors[i++].rows) {
        struct columns decoded = {series, times, values, 0, NULL};
        if (!cpu_decode_vector(cpu_codec(), chunk->bytes, &vectors[i], &decoded))
            return FAIL(CODEC_DAMAGED, "the CPU refused a vector that it had encoded");
        memcpy(sample->values + row, values, decoded.count * sizeof *values);
        check->decoded_digest += rows_digest(&decoded);
        check->rows_digest += rows_digest(&(struct columns){sample->rows.series + row, sample->rows.times + row,
                                                            sample->rows.values + row, decoded.count, NULL});
    }
    return status;
}

/* Encodes the sample, and checks that its chunks give its rows back. */
static void sample_encode(struct codec_sample *sample)
{
    struct timing timing = timing_start();
    struct sample_check check = {.sample = sample};
    size_t rows = 0;

    must(codec_encode(BACKEND_CPU, settings.threads, &sample->rows, &sample->chunks, &timing));
    sample->first_rows = must_allocate(sample->chunks.count, sizeof *sample->first_rows);
    for (size_t i = 0; i < sample->chunks.count; rows += sample->chunks.items[i++].summary.rows)
        sample->first_rows[i] = rows;
    if (rows != sample->rows.count)
        die("the corpus's chunks hold %zu rows, not %zu", rows, sample->rows.count);
    sample->values = must_allocate(rows, sizeof *sample->values);
    must(parallel_for(threads_available(), sample->chunks.count, chunk_check, &check));
    if (check.decoded_digest != check.rows_digest)
        die("the corpus did not come back from its chunks");
}

static void encode_run(void *context)
{
    const struct cpu_run *run = context;
    struct coded_batch coded = {0};
    struct encode_scratch room = {0};

    must(cpu_encode_sorted(&room, &run->sample->rows, run->threads, &coded));
    coded_batch_free(&coded);
    encode_scratch_free(&room);
}

static codec_status chunk_decode(void *context, size_t index, unsigned worker)
{
    const struct cpu_run *run = context;
    const struct chunk *chunk = &run->sample->chunks.items[index];
    const struct cpu_codec *codec = cpu_codec();
    struct vector vectors[CHUNK_MAX_VECTORS];
    struct decoded_values decoded;
    uint64_t *out = run->decoded + run->sample->first_rows[index];
    codec_status status = chunk_read_expecting(chunk->bytes, chunk->summary.bytes, &chunk->summary, vectors);

    (void)worker;
    for (uint32_t i = 0; status == CODEC_OK && i < chunk->summary.vectors; out += vectors[i++].rows) {
        if (!codec->decode_values(chunk->bytes, &vectors[i], &decoded))
            return FAIL(CODEC_DAMAGED, "the CPU refused a vector that it had encoded");
        codec->values_to_bits(&decoded, vectors[i].rows, out);
    }
    return status;
}

static void decode_run(void *context)
{
    const struct cpu_run *run = context;

    must(parallel_for(run->threads, run->sample->chunks.count, chunk_decode, context));
}

/* Pcodec's rates are given only beside one thread's. */
static void cpu_measure(const struct codec_sample *sample, unsigned threads, struct pcodec_result pcodec)
{
    struct cpu_run run = {sample, threads, must_allocate(sample->rows.count, sizeof *run.decoded)};
    double millions = (double)sample->rows.count / 1e6;

    decode_run(&run);
    if (memcmp(run.decoded, sample->values, sample->rows.count * sizeof *run.decoded) != 0)
        die("the CPU did not give the values back");
    if (row_wanted("C1"))
        report((struct measurement){"C1", "corpus", spelled("decode, %u CPU, %s", threads, cpu_codec()->name),
                                    sample->rows.count, millions / median_seconds(decode_run, &run), "M/s", "Pcodec",
                                    millions / pcodec.decode_seconds, NULL});
    if (row_wanted("C2"))
        report((struct measurement){"C2", "corpus", spelled("encode, %u CPU, %s", threads, cpu_codec()->name),
                                    sample->rows.count, millions / median_seconds(encode_run, &run), "M/s", "Pcodec",
                                    millions / pcodec.encode_seconds, NULL});
    free(run.decoded);
}

static struct codec_sample sample_make(size_t copies)
{
    struct codec_sample sample = {0};

    rows_repeat(corpus_get(), copies, &sample.rows);
    sample_encode(&sample);
    return sample;
}

static void sample_free(struct codec_sample *sample)
{
    free(sample->values);
    free(sample->first_rows);
    chunk_list_free(&sample->chunks);
    columns_free(&sample->rows);
}

void codec_rates_run(void)
{
    uint64_t points = row_points(FULL_POINTS), each = corpus_get()->rows.count;

    if (each > BATCH_MAX_ROWS)
        die("the codec's rows take a corpus of up to %zu points", BATCH_MAX_ROWS);
    struct codec_sample sample = sample_make(1);
    cpu_measure(&sample, 1, pcodec_measure(&sample.rows, settings.repeats));
    sample_free(&sample);

    sample = sample_make(MAX(MIN(points, BATCH_MAX_ROWS) / each, 1));
    if (settings.threads > 1)
        cpu_measure(&sample, settings.threads, (struct pcodec_result){0});
#if TSDB_HAS_CUDA
    if (settings.gpu)
        codec_rates_gpu(&sample, MAX(points / sample.rows.count, 1));
#endif
    sample_free(&sample);
}
