/* Makes the samples, and times each device from host memory to host memory, which is what `auto` goes by. */
#include "tools/bench/snappy_rates.h"

#include <snappy-c.h>
#include <stdatomic.h>

#include "codec_gpu/format/mapping.h"
#include "codec_gpu/format/series.h"
#include "codec_gpu/runtime/threads.h"
#include "codec_gpu/snappy/frames.h"
#include "tools/bench/bench.h"
#include "tools/bench/corpus.h"
#include "tools/bench/report.h"
#include "tools/text/buffer.h"
#include "tools/text/number.h"
#include "tools/text/timestamp.h"

/* Enough blocks to fill the GPU several times over. */
#define FULL_POINTS (UINT64_C(1) << 28)

/* The bytes in one call: as many as an export compresses at a time, and as many as a large job has. */
static const size_t call_sizes[] = {(size_t)1 << 20, (size_t)64 << 20};

struct trial {
    tsdb_snappy *snappy;
    tsdb_status (*call)(tsdb_snappy *snappy, tsdb_snappy_stream *stream);
    tsdb_snappy_stream stream;
    size_t written;
};

static void trial_run(void *context)
{
    struct trial *trial = context;
    tsdb_snappy_stream stream = trial->stream;

    must(trial->call(trial->snappy, &stream));
    trial->written = trial->stream.room - stream.room;
}

static void calls_measure(const struct snappy_sample *sample, size_t size, tsdb_device device, unsigned threads)
{
    const uint64_t whole = TSDB_SNAPPY_FIRST | TSDB_SNAPPY_LAST;
    size_t room = tsdb_snappy_bound(size);
    uint8_t *packed = must_allocate(room, 1), *plain = must_allocate(size, 1);
    struct trial packing = {.call = tsdb_snappy_compress,
                            .stream = {sizeof packing.stream, sample->bytes, size, packed, room, .flags = whole}};

    must(tsdb_snappy_open(&(tsdb_options){.size = sizeof(tsdb_options), .device = device, .threads = threads},
                          &packing.snappy));
    trial_run(&packing);
    struct trial unpacking = {packing.snappy, tsdb_snappy_decompress,
                              .stream = {sizeof packing.stream, packed, packing.written, plain, size, .flags = whole}};
    trial_run(&unpacking);
    if (unpacking.written != size || memcmp(plain, sample->bytes, size) != 0)
        die("Snappy did not give the bytes back");

    for (int i = 0; i < 2; i++) {
        const char *what = spelled("%s, %s, %u thread%s", i ? "decompress" : "compress",
                                   device == TSDB_DEVICE_GPU ? "GPU" : "CPU", threads, threads == 1 ? "" : "s");
        report((struct measurement){"C3", sample->name, what, 0,
                                    (double)size / median_seconds(trial_run, i ? &unpacking : &packing) / 1e9, "GB/s",
                                    .detail = spelled("host to host, %zu KiB a call", size >> 10)});
    }
    tsdb_snappy_close(packing.snappy);
    free(packed);
    free(plain);
}

struct repeating {
    const uint8_t *bytes;
    size_t length;
    uint8_t *blocks;
    atomic_size_t library_bytes;
};

static codec_status block_make(void *context, size_t index, unsigned worker)
{
    struct repeating *repeating = context;
    size_t begin = index * SNAPPY_BLOCK_BYTES, end = begin + SNAPPY_BLOCK_BYTES;
    char slot[SNAPPY_SLOT_BYTES];
    size_t packed = sizeof slot;

    (void)worker;
    for (size_t at = begin, size; at < end; at += size) {
        size = MIN(repeating->length - at % repeating->length, end - at);
        memcpy(repeating->blocks + at, repeating->bytes + at % repeating->length, size);
    }
    if (snappy_compress((const char *)repeating->blocks + begin, SNAPPY_BLOCK_BYTES, slot, &packed) != SNAPPY_OK)
        return FAIL(TSDB_TOO_SMALL, "libsnappy refused a block");
    repeating->library_bytes += packed;
    return CODEC_OK;
}

/* Repeats the bytes up to the row's size. Blocks are compressed independently, so the repetition helps no codec. */
static struct snappy_sample sample_make(const char *name, const void *bytes, size_t length)
{
    size_t blocks = MAX(row_points(FULL_POINTS) * sizeof(double) / SNAPPY_BLOCK_BYTES, 1);
    struct repeating repeating = {bytes, length, .blocks = must_allocate(blocks, SNAPPY_BLOCK_BYTES)};

    if (!bytes || length == 0)
        die("the corpus has no points");
    must(parallel_for(threads_available(), blocks, block_make, &repeating));
    return (struct snappy_sample){name, repeating.blocks, blocks * SNAPPY_BLOCK_BYTES, repeating.library_bytes};
}

static void sample_measure(struct snappy_sample sample, bool with_calls)
{
#if TSDB_HAS_CUDA
    if (settings.gpu)
        snappy_rates_gpu(&sample);
#endif
    for (size_t i = 0; with_calls && i < sizeof call_sizes / sizeof *call_sizes; i++)
        for (int gpu = 0; gpu <= settings.gpu; gpu++)
            for (unsigned threads = 1; threads > 0; threads = threads < settings.threads ? settings.threads : 0)
                calls_measure(&sample, MIN(call_sizes[i], sample.size), gpu ? TSDB_DEVICE_GPU : TSDB_DEVICE_CPU,
                              threads);
    free(sample.bytes);
}

/* Formats the corpus as CSV as an export would, with the sets' names as tags. */
static struct buffer corpus_text(const struct corpus *corpus)
{
    struct buffer text = {0};
    char time[TIME_TEXT_BYTES], number[NUMBER_TEXT_BYTES];

    for (const struct corpus_set *set = corpus->sets.items; set < corpus->sets.items + corpus->sets.count; set++)
        for (size_t i = 0; i < set->rows.count; i++) {
            time_format(set->rows.times[i], UNIT_NONE, time);
            number_format(bits_double(set->rows.values[i]), number);
            buffer_add_format(&text, "%s-%u,metric-%u,%s,%s\n", set->name, series_tag(set->rows.series[i]),
                              series_metric(set->rows.series[i]), time, number);
        }
    if (text.failed)
        die("out of memory");
    return text;
}

void snappy_rates_run(void)
{
    const struct corpus *corpus = corpus_get();
    struct buffer text = corpus_text(corpus);
    if (settings.gpu)
        sample_measure(sample_make("corpus, doubles", corpus->rows.values, corpus->rows.count * sizeof(double)), false);
    sample_measure(sample_make("corpus, CSV", text.bytes, text.length), true);
    buffer_free(&text);
}
