/* Fails each call that compressing or decompressing makes, and judges what comes of it. */
#include "tests/faults/snappy_sweep.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "codec_gpu/runtime/status.h"

struct archive {
    enum snappy_call call;
    uint8_t *plain, *packed, *out;
    size_t plain_bytes, packed_bytes, room;
};

static atomic_uint warnings;

static void warning_count(void *context, const char *message)
{
    (void)context;
    warnings += *message != '\0';
}

static tsdb_snappy_stream stream_of(const void *in, size_t in_bytes, void *out, size_t room)
{
    return (tsdb_snappy_stream){.size = sizeof(tsdb_snappy_stream),
                                .in = in,
                                .in_bytes = in_bytes,
                                .out = out,
                                .room = room,
                                .flags = TSDB_SNAPPY_FIRST | TSDB_SNAPPY_LAST};
}

static tsdb_status call_make(enum snappy_call call, const tsdb_options *options, tsdb_snappy **snappy,
                             tsdb_snappy_stream *stream)
{
    tsdb_status status = *snappy ? TSDB_OK : tsdb_snappy_open(options, snappy);

    if (status != TSDB_OK)
        return status;
    return (call == SNAPPY_CALL_COMPRESS ? tsdb_snappy_compress : tsdb_snappy_decompress)(*snappy, stream);
}

/* On the CPU and with no fault. Gives the bytes written. */
static size_t call_plainly(enum snappy_call call, tsdb_snappy_stream stream)
{
    const tsdb_options options = {.size = sizeof options, .device = TSDB_DEVICE_CPU};
    tsdb_snappy *snappy = NULL;
    size_t room = stream.room;

    assert_ok(call_make(call, &options, &snappy, &stream));
    tsdb_snappy_close(snappy);
    return room - stream.room;
}

/* Every third block is noise, so that stored frames and compressed ones both occur. */
static struct archive archive_make(enum snappy_call call, size_t plain_bytes)
{
    size_t room = tsdb_snappy_bound(plain_bytes);
    struct archive archive = {call, malloc(plain_bytes), malloc(room), malloc(room), plain_bytes, 0, room};

    assert_true(archive.plain && archive.packed && archive.out);
    for (size_t i = 0; i < plain_bytes; i++)
        archive.plain[i] = (uint8_t)(i / TSDB_SNAPPY_BLOCK_MAX % 3 == 1 ? random_bits() : i / 9 % 251);
    archive.packed_bytes =
        call_plainly(SNAPPY_CALL_COMPRESS, stream_of(archive.plain, plain_bytes, archive.packed, room));
    return archive;
}

static void output_verify(const struct archive *archive, size_t written)
{
    const uint8_t *plain = archive->out;

    if (archive->call == SNAPPY_CALL_COMPRESS) {
        written =
            call_plainly(SNAPPY_CALL_DECOMPRESS, stream_of(archive->out, written, archive->packed, archive->room));
        plain = archive->packed;
    }
    assert_int_equal(written, archive->plain_bytes);
    assert_true(memcmp(plain, archive->plain, written) == 0);
}

/* Returns the number of calls. */
static uint64_t trial_run(const struct sweep *sweep, const struct archive *archive, uint64_t nth,
                          struct sweep_totals *totals)
{
    const tsdb_snappy_stream before =
        archive->call == SNAPPY_CALL_COMPRESS
            ? stream_of(archive->plain, archive->plain_bytes, archive->out, archive->room)
            : stream_of(archive->packed, archive->packed_bytes, archive->out, archive->room);
    tsdb_snappy_stream stream = before;
    tsdb_snappy *snappy = NULL;

    memset(archive->out, 0, archive->room);
    (void)FAIL(CODEC_OK, "%s", "");
    warnings = 0;
    countdown_start(sweep->fault, nth);
    tsdb_status status = call_make(archive->call, &sweep->options, &snappy, &stream);
    uint64_t calls = countdown_stop();

    totals->struck += countdown_victim() != NULL;
    totals->failed += status != TSDB_OK;
    totals->logged += warnings > 0;
    if (status != TSDB_OK) {
        assert_status(status, countdown_victim() ? sweep->failure : TSDB_OK);
        assert_true(strlen(tsdb_last_error()) > 0);
        assert_memory_equal(&stream, &before, sizeof stream);
        assert_ok(call_make(archive->call, &sweep->options, &snappy, &stream));
    }
    tsdb_snappy_close(snappy);
    assert_int_equal(stream.in_bytes, 0);
    output_verify(archive, archive->room - stream.room);
    return calls;
}

struct sweep_totals snappy_sweep_run(struct sweep sweep, enum snappy_call call, size_t plain_bytes)
{
    struct archive archive = archive_make(call, plain_bytes);
    struct sweep_totals totals = {0};

    sweep.options.size = sizeof sweep.options;
    sweep.options.log = warning_count;
    totals.calls = trial_run(&sweep, &archive, UINT64_MAX, &totals);
    uint64_t stride = sweep.most ? totals.calls / sweep.most + 1 : 1;
    for (uint64_t nth = 1 + random_below(stride); nth <= totals.calls; nth += stride)
        trial_run(&sweep, &archive, nth, &totals);
    free(archive.plain);
    free(archive.packed);
    free(archive.out);
    return totals;
}
