/* Orders vectors by band of series and then by time, and fills chunks in that order. */
#include "codec_gpu/encode/tiling.h"

#include <xxhash.h>

#include "codec_gpu/encode/chunk_write.h"
#include "codec_gpu/runtime/threads.h"

/* More series in a band share each time vector more widely; fewer make one series' history cheaper to read. */
#define BAND_SERIES 32
/* A series keeps this many consecutive vectors together, unless its band's times are costly and shared. */
#define STRIP_VECTORS 4
/* Times are costly when repeating them in a second chunk adds 0.2% to it. */
#define COSTLY_TIMES_WORDS 32
/* The least that the directory spends. A chunk that comes out too large gives back its last vectors. */
#define DIRECTORY_VECTOR_BYTES 3
#define DIRECTORY_OVERHEAD_BYTES 24
/* Starting a thread takes about as long as assembling two chunks. */
#define CHUNKS_PER_THREAD 16

struct placing {
    int64_t strip_time;
    uint32_t part;
};

struct tiling {
    struct part *parts; /* in the order that fills chunks */
    size_t count;
    LIST(size_t) starts; /* each chunk's first part, and then the count */
    struct chunk_list *chunks;
    struct chunk_plan *plans; /* one for each thread */
};

void coded_batch_free(struct coded_batch *batch)
{
    free(batch->drafts.items);
    free(batch->coded);
    free(batch->words);
    *batch = (struct coded_batch){0};
}

/* Returns an earlier piece with the same words, if one is remembered; else remembers this one. */
static struct piece piece_intern(struct piece *remembered, size_t slots, struct piece piece)
{
    size_t bytes = piece.count * sizeof(uint32_t);
    struct piece *slot = &remembered[XXH3_64bits(piece.words, bytes) % slots];

    if (!slot->words || slot->count != piece.count || memcmp(slot->words, piece.words, bytes) != 0)
        *slot = piece;
    return *slot;
}

static void parts_describe(const struct coded_batch *batch, struct part *parts, struct piece *remembered)
{
    for (size_t i = 0; i < batch->drafts.count; i++) {
        const struct coded *coded = &batch->coded[i];
        const struct draft *draft = &batch->drafts.items[i];
        struct piece times = {batch->words + coded->first_word, coded->times_words};

        parts[i] = (struct part){
            .box = {coded->first_series, coded->last_series, coded->first_time, coded->last_time},
            .times = times.count ? piece_intern(remembered, batch->drafts.count, times) : parts[draft->neighbour].times,
            .keys = {times.words + times.count, coded->keys_words},
            .values = {times.words + times.count + coded->keys_words, coded->values_words},
            .rows = draft->rows,
        };
    }
}

static bool starts_series(const struct part *parts, size_t i)
{
    return i == 0 || parts[i].box.first_series != parts[i - 1].box.last_series;
}

static int by_strip_time(const void *left, const void *right)
{
    const struct placing *a = left, *b = right;

    if (a->strip_time != b->strip_time)
        return a->strip_time < b->strip_time ? -1 : 1;
    return (a->part > b->part) - (a->part < b->part);
}

/* Orders the band that starts at part `begin`, and returns where it ends. */
static size_t band_place(const struct coded_batch *batch, const struct part *parts, size_t begin,
                         struct placing *placings)
{
    size_t end = begin, shared_words = 0;

    for (uint32_t series = 0; end < batch->drafts.count; end++) {
        if (starts_series(parts, end) && ++series > BAND_SERIES)
            break;
        shared_words += batch->coded[end].times_words == 0 ? parts[end].times.count : 0;
    }
    uint32_t strip = shared_words >= (end - begin) * COSTLY_TIMES_WORDS / 2 ? 1 : STRIP_VECTORS, place = 0;
    for (size_t i = begin; i < end; i++) {
        place = starts_series(parts, i) ? 0 : place + 1;
        placings[i] = (struct placing){parts[i - place % strip].box.first_time, (uint32_t)i};
    }
    qsort(placings + begin, end - begin, sizeof *placings, by_strip_time);
    return end;
}

static codec_status parts_order(const struct coded_batch *batch, struct part *ordered)
{
    size_t count = batch->drafts.count;
    struct part *parts = array_new(count, sizeof *parts);
    struct placing *placings = array_new(count, sizeof *placings);
    struct piece *remembered = calloc(count, sizeof *remembered);
    codec_status status = parts && placings && remembered ? CODEC_OK : FAIL_NO_MEMORY();

    if (status == CODEC_OK) {
        parts_describe(batch, parts, remembered);
        for (size_t begin = 0; begin < count;)
            begin = band_place(batch, parts, begin, placings);
        for (size_t i = 0; i < count; i++)
            ordered[i] = parts[placings[i].part];
    }
    free(remembered);
    free(placings);
    free(parts);
    return status;
}

/* The least that part `i` adds to a chunk that holds the parts before it. */
static size_t part_bytes(const struct part *parts, size_t i)
{
    size_t earlier = i;

    while (earlier > 0 && parts[earlier - 1].times.words != parts[i].times.words)
        earlier--;
    size_t words = parts[i].keys.count + parts[i].values.count + (earlier ? 0 : parts[i].times.count);
    return words * sizeof(uint32_t) + DIRECTORY_VECTOR_BYTES;
}

/* How many of the parts go in the next chunk. */
static uint32_t chunk_fill(const struct part *parts, size_t available, struct chunk_plan *plan)
{
    size_t bytes = sizeof(struct chunk_header) + DIRECTORY_OVERHEAD_BYTES + CHUNK_CHECKSUM_BYTES;
    uint32_t count = 0, whole_slices = 0;

    for (; count < MIN(available, CHUNK_MAX_VECTORS); count++) {
        if (count > 0 && parts[count].times.words != parts[count - 1].times.words && bytes >= CHUNK_MAX_BYTES * 2 / 3)
            whole_slices = count;
        bytes += part_bytes(parts, count);
        if (bytes > CHUNK_MAX_BYTES)
            break;
    }
    /* Cutting among the users of a costly time vector would store it twice. */
    if (count < available && whole_slices > 0 && parts[count].times.count >= COSTLY_TIMES_WORDS)
        count = whole_slices;
    for (size_t size; (size = chunk_plan(plan, parts, count)) > CHUNK_MAX_BYTES;) {
        for (size_t freed = 0; count > 1 && freed < size - CHUNK_MAX_BYTES;)
            freed += part_bytes(parts, --count);
    }
    return count;
}

static codec_status chunk_task(void *context, size_t index, unsigned worker)
{
    const struct tiling *tiling = context;
    struct chunk *chunk = &tiling->chunks->items[index];
    size_t start = tiling->starts.items[index];

    chunk_plan(&tiling->plans[worker], tiling->parts + start, (uint32_t)(tiling->starts.items[index + 1] - start));
    chunk_write(&tiling->plans[worker], chunk->bytes, &chunk->summary);
    return CODEC_OK;
}

/* Decides where chunks start, and gives each its place in one allocation. */
static codec_status chunks_allocate(struct tiling *tiling)
{
    struct chunk_list *chunks = tiling->chunks;
    size_t total = 0;
    codec_status status = LIST_PUSH(&tiling->starts, 0);

    for (size_t start = 0; status == CODEC_OK && start < tiling->count;) {
        start += chunk_fill(tiling->parts + start, tiling->count - start, tiling->plans);
        struct chunk chunk = {.summary.bytes = (uint16_t)chunk_plan_bytes(tiling->plans)};
        total += chunk.summary.bytes;
        status = LIST_PUSH(&tiling->starts, start);
        if (status == CODEC_OK)
            status = LIST_PUSH(chunks, chunk);
    }
    if (status == CODEC_OK && !(chunks->memory = array_new(total, 1)))
        status = FAIL_NO_MEMORY();
    for (size_t i = 0, at = 0; status == CODEC_OK && i < chunks->count; at += chunks->items[i++].summary.bytes)
        chunks->items[i].bytes = chunks->memory + at;
    return status;
}

codec_status tiling_make_chunks(const struct coded_batch *batch, unsigned threads, struct chunk_list *chunks)
{
    struct tiling tiling = {.count = batch->drafts.count, .chunks = chunks};
    size_t words = 0;

    for (size_t i = 0; i < tiling.count; i++)
        words += coded_words(&batch->coded[i]);
    threads = threads_for(threads, words * sizeof(uint32_t) / CHUNK_MAX_BYTES, CHUNKS_PER_THREAD);
    tiling.parts = array_new(tiling.count, sizeof *tiling.parts);
    tiling.plans = array_new(threads, sizeof *tiling.plans);

    codec_status status = tiling.parts && tiling.plans ? parts_order(batch, tiling.parts) : FAIL_NO_MEMORY();
    if (status == CODEC_OK)
        status = chunks_allocate(&tiling);
    if (status == CODEC_OK)
        status = parallel_for(threads, chunks->count, chunk_task, &tiling);

    free(tiling.plans);
    free(tiling.starts.items);
    free(tiling.parts);
    return status;
}
