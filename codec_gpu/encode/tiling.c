/* Orders vectors by band of metrics, by band of series and then by time, and fills chunks in that order. */
#include "codec_gpu/encode/tiling.h"

#include <xxhash.h>

#include "codec_gpu/encode/chunk_write.h"
#include "codec_gpu/encode/metric_bands.h"
#include "codec_gpu/runtime/threads.h"

/* More series in a band share each time vector more widely; fewer make one series' history cheaper to read. */
#define BAND_SERIES 32
/* A shared piece of this many words is costly: repeating it in a second chunk adds 0.2% to that chunk. */
#define COSTLY_WORDS 32
/* A query for any of a chunk's series pays for its checksum and its directory, and one for a tag does so in each band
 * of metrics. A chunk of small vectors therefore ends with the page of LMDB's in which it has this many of them, and
 * this many bytes. */
#define ENOUGH_VECTORS 96
#define ENOUGH_BYTES 14000
#define PAGE_BYTES 4096
/* The fewest bytes that the directory spends on a vector, besides its bounds. A chunk that comes out too large gives
 * back its last vectors. */
#define DIRECTORY_VECTOR_BYTES 3
#define DIRECTORY_OVERHEAD_BYTES 24
/* Starting a thread takes about as long as putting a tenth as many into chunks. */
#define VECTORS_PER_THREAD 1024
/* Threads fill chunks from separate spans of the vectors. A span of this many takes about a millisecond, and has so
 * many chunks that it matters little if the last is not full. */
#define SPAN_VECTORS 2048

struct placing {
    int64_t strip_time;
    uint32_t vector;
};

struct tiling {
    const struct coded_batch *batch;
    size_t count;
    struct piece *times; /* of each vector; equal ones have one address */

    /* These three are in the order that fills chunks. */
    struct placing *placings;
    struct part *parts;
    uint16_t *chunk_bytes; /* of the chunk that starts with a part, or 0 */

    LIST(size_t) spans;  /* each span's first part, and then the count */
    LIST(size_t) starts; /* the same for chunks */
    struct chunk_list *chunks;
    struct chunk_plan *plans; /* one for each thread */
};

void coded_batch_free(struct coded_batch *batch)
{
    free(batch->plans.items);
    free(batch->coded);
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

static struct piece piece_of(const struct coded_batch *batch, struct coded_piece coded)
{
    return (struct piece){coded.words ? batch->words + coded.at : NULL, coded.words};
}

static codec_status times_intern(const struct tiling *tiling)
{
    const struct coded_batch *batch = tiling->batch;
    struct piece *remembered = calloc(tiling->count, sizeof *remembered);

    if (!remembered)
        return FAIL_NO_MEMORY();
    for (size_t i = 0; i < tiling->count; i++) {
        struct coded_piece own = batch->coded[i].times;
        tiling->times[i] = own.words ? piece_intern(remembered, tiling->count, piece_of(batch, own))
                                     : tiling->times[batch->plans.items[i].neighbour];
    }
    free(remembered);
    return CODEC_OK;
}

static void part_describe(const struct tiling *tiling, size_t place)
{
    const struct coded_batch *batch = tiling->batch;
    uint32_t vector = tiling->placings[place].vector;
    const struct coded *coded = &batch->coded[vector];

    tiling->parts[place] = (struct part){
        .box = {coded->first_series, coded->last_series, coded->first_time, coded->last_time},
        .times = tiling->times[vector],
        .keys = piece_of(batch, coded->keys),
        .dictionary = piece_of(batch, coded->dictionary),
        .values = piece_of(batch, coded->values),
        .remainders = piece_of(batch, coded->remainders),
        .rows = batch->plans.items[vector].rows,
    };
    part_set_bounds(&tiling->parts[place], &coded->bounds, coded->bounds_form);
}

/* Bands are made only where each can fill a chunk. */
static struct metric_bands bands_choose(const struct coded_batch *batch)
{
    const size_t band_words = CHUNK_MAX_BYTES / 2 / sizeof(uint32_t);
    const struct metric_bands one = {1, {UINT32_MAX}};
    struct metric_sizes sizes;
    size_t words = 0;

    if (batch->word_count < 2 * band_words)
        return one;
    memset(&sizes, 0, sizeof sizes);
    for (const struct coded *coded = batch->coded; coded < batch->coded + batch->plans.count; coded++) {
        if (coded->keys.words == 0) {
            metric_sizes_add(&sizes, series_metric(coded->first_series), coded->values.words);
            words += coded->values.words;
        }
    }
    return words < 2 * band_words ? one : metric_bands_cut(&sizes, words / band_words);
}

/* Mixed vectors have a band of their own, which is last. */
static uint32_t vector_band(const struct metric_bands *bands, const struct coded *coded)
{
    return bands->count > 1 && coded->keys.words ? bands->count
                                                 : metric_band_of(bands, series_metric(coded->first_series));
}

/* Places the vectors by band of metrics, and otherwise keeps their order. `ends` starts as zeros. */
static void bands_sort(const struct tiling *tiling, size_t ends[MOST_METRIC_BANDS + 2])
{
    const struct coded *coded = tiling->batch->coded;
    struct metric_bands bands = bands_choose(tiling->batch);

    for (size_t i = 0; bands.count > 1 && i < tiling->count; i++)
        ends[vector_band(&bands, &coded[i]) + 1]++;
    for (uint32_t band = 0; band < bands.count; band++)
        ends[band + 1] += ends[band];
    for (size_t i = 0; i < tiling->count; i++)
        tiling->placings[ends[bands.count > 1 ? vector_band(&bands, &coded[i]) : 0]++].vector = (uint32_t)i;
}

static const struct coded *coded_at(const struct tiling *tiling, size_t place)
{
    return &tiling->batch->coded[tiling->placings[place].vector];
}

static struct piece times_at(const struct tiling *tiling, size_t place)
{
    return tiling->times[tiling->placings[place].vector];
}

static bool starts_series(const struct tiling *tiling, size_t place)
{
    return coded_at(tiling, place)->first_series != coded_at(tiling, place - 1)->last_series;
}

static int by_strip_time(const void *left, const void *right)
{
    const struct placing *a = left, *b = right;

    if (a->strip_time != b->strip_time)
        return a->strip_time < b->strip_time ? -1 : 1;
    return (a->vector > b->vector) - (a->vector < b->vector);
}

/* Where the band of series that starts at `begin` ends: sooner if a series stops sharing costly times. */
static size_t band_end(const struct tiling *tiling, size_t begin, size_t limit)
{
    const struct piece first = times_at(tiling, begin);
    size_t end = begin + 1;

    for (uint32_t series = 1; end < limit; end++) {
        struct piece times = times_at(tiling, end);
        bool unshared = times.words != first.words && MAX(times.count, first.count) >= COSTLY_WORDS;
        if (starts_series(tiling, end) && (++series > BAND_SERIES || unshared))
            break;
    }
    return end;
}

/* Orders a band's vectors. If a chunk ends between strips, the next one repeats their times; if it ends between slices
 * of time, their dictionaries. The order is chosen so that the cheaper of the two is repeated. */
static void band_place(const struct tiling *tiling, size_t begin, size_t end)
{
    struct placing *placings = tiling->placings;
    size_t times_words = 0, dictionary_words = 0, strip = begin, series = 0;

    for (size_t i = begin; i < end; i++) {
        const struct coded *coded = coded_at(tiling, i);
        series += i == begin || starts_series(tiling, i);
        times_words += coded->times.words ? 0 : times_at(tiling, i).count;
        if (i > begin && coded_at(tiling, i - 1)->dictionary.words &&
            coded_at(tiling, i - 1)->dictionary.at == coded->dictionary.at)
            dictionary_words += coded->dictionary.words;
    }
    bool by_slice = times_words >= (end - begin) * COSTLY_WORDS / 2 &&
                    times_words * (STRIP_VECTORS - 1) > dictionary_words * (series - 1);
    for (size_t i = begin; i < end; i++) {
        strip = by_slice || tiling->batch->plans.items[placings[i].vector].strip > 0 ? i : strip;
        placings[i].strip_time = coded_at(tiling, strip)->first_time;
    }
    qsort(placings + begin, end - begin, sizeof *placings, by_strip_time);
}

/* A span lies in one band of metrics, and has whole bands of series. */
static codec_status spans_cut(struct tiling *tiling)
{
    size_t ends[MOST_METRIC_BANDS + 2] = {0};
    codec_status status = LIST_PUSH(&tiling->spans, 0);

    bands_sort(tiling, ends);
    for (size_t end = 0, band = 0; status == CODEC_OK && end < tiling->count;) {
        while (ends[band] == end)
            band++;
        size_t least = end + SPAN_VECTORS;
        if (ends[band] < least + SPAN_VECTORS / 2)
            end = ends[band];
        while (end < MIN(least, ends[band]))
            end = band_end(tiling, end, ends[band]);
        status = LIST_PUSH(&tiling->spans, end);
    }
    return status;
}

static struct piece shared_piece(const struct part *part, bool dictionary)
{
    return dictionary ? part->dictionary : part->times;
}

/* The place of the last earlier part that uses the same times, or dictionary, as part `i`; or SIZE_MAX. */
static size_t last_user(const struct part *parts, size_t i, bool dictionary)
{
    const uint32_t *words = shared_piece(&parts[i], dictionary).words;

    for (size_t earlier = words ? i : 0; earlier-- > 0;) {
        if (shared_piece(&parts[earlier], dictionary).words == words)
            return earlier;
    }
    return SIZE_MAX;
}

/* The least that part `i` adds to a chunk that holds the parts before it. */
static size_t part_bytes(const struct part *parts, size_t i)
{
    size_t words = parts[i].keys.count + parts[i].values.count + parts[i].remainders.count;

    for (int dictionary = 0; dictionary < 2; dictionary++)
        words += last_user(parts, i, dictionary) == SIZE_MAX ? shared_piece(&parts[i], dictionary).count : 0;
    return words * sizeof(uint32_t) + DIRECTORY_VECTOR_BYTES + parts[i].bounds_bytes;
}

/* Picks the cut, from `least` to `most` parts, that leaves the fewest words of costly pieces needed on both sides. */
static uint32_t cut_choose(const struct part *parts, size_t available, uint32_t least, uint32_t most)
{
    uint32_t repeated[CHUNK_MAX_VECTORS + 1] = {0}, best = most;

    for (size_t i = least; i < MIN(available, most + (size_t)BAND_SERIES * STRIP_VECTORS); i++) {
        for (int dictionary = 0; dictionary < 2; dictionary++) {
            uint32_t words = shared_piece(&parts[i], dictionary).count;
            size_t user = words >= COSTLY_WORDS ? last_user(parts, i, dictionary) : SIZE_MAX;
            for (size_t cut = MIN(i, most); user != SIZE_MAX && cut > user && cut >= least; cut--)
                repeated[cut] += words;
        }
    }
    for (uint32_t cut = most; cut-- > least;)
        best = repeated[cut] + COSTLY_WORDS <= repeated[best] ? cut : best;
    return best;
}

/* How many of the parts go in the next chunk, which is then planned. It may end as early as half full, to keep from
 * repeating a costly piece. */
static uint32_t chunk_fill(const struct part *parts, size_t available, struct chunk_plan *plan)
{
    size_t bytes = sizeof(struct chunk_header) + DIRECTORY_OVERHEAD_BYTES + CHUNK_CHECKSUM_BYTES;
    size_t limit = CHUNK_MAX_BYTES;
    uint32_t count = 0, least = 1;

    for (; count < MIN(available, CHUNK_MAX_VECTORS); count++) {
        if (count == ENOUGH_VECTORS)
            limit -= (limit - MAX(bytes, (size_t)ENOUGH_BYTES)) / PAGE_BYTES * PAGE_BYTES;
        least = bytes < CHUNK_MAX_BYTES / 2 ? count + 1 : least;
        bytes += part_bytes(parts, count);
        if (bytes > limit)
            break;
    }
    if (count < available)
        count = cut_choose(parts, available, MIN(least, count), count);
    for (size_t size; (size = chunk_plan(plan, parts, count)) > limit;) {
        for (size_t freed = 0; count > 1 && freed < size - limit;)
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

/* Orders a span's parts, and decides where its chunks start. */
static codec_status span_task(void *context, size_t index, unsigned worker)
{
    const struct tiling *tiling = context;
    const size_t first = tiling->spans.items[index], limit = tiling->spans.items[index + 1];

    for (size_t begin = first, end; begin < limit; begin = end) {
        end = band_end(tiling, begin, limit);
        band_place(tiling, begin, end);
    }
    for (size_t place = first; place < limit; place++)
        part_describe(tiling, place);
    for (size_t start = first, count; start < limit; start += count) {
        count = chunk_fill(tiling->parts + start, limit - start, &tiling->plans[worker]);
        tiling->chunk_bytes[start] = (uint16_t)chunk_plan_bytes(&tiling->plans[worker]);
    }
    return CODEC_OK;
}

/* Lists the chunks, and gives each its place in one allocation. */
static codec_status chunks_allocate(struct tiling *tiling)
{
    struct chunk_list *chunks = tiling->chunks;
    size_t total = 0;
    codec_status status = CODEC_OK;

    for (size_t start = 0; status == CODEC_OK && start < tiling->count; start++) {
        uint16_t bytes = tiling->chunk_bytes[start];
        if (bytes > 0 && (status = LIST_PUSH(&tiling->starts, start)) == CODEC_OK)
            status = LIST_PUSH(chunks, (struct chunk){.summary.bytes = bytes});
        total += bytes;
    }
    if (status == CODEC_OK)
        status = LIST_PUSH(&tiling->starts, tiling->count);
    if (status == CODEC_OK && !(chunks->memory = array_new(total, 1)))
        status = FAIL_NO_MEMORY();
    for (size_t i = 0, at = 0; status == CODEC_OK && i < chunks->count; at += chunks->items[i++].summary.bytes)
        chunks->items[i].bytes = chunks->memory + at;
    return status;
}

codec_status tiling_make_chunks(const struct coded_batch *batch, unsigned threads, struct chunk_list *chunks)
{
    size_t count = batch->plans.count;
    struct tiling tiling = {.batch = batch, .count = count, .chunks = chunks};

    threads = threads_for(threads, count, VECTORS_PER_THREAD);
    tiling.times = array_new(count, sizeof *tiling.times);
    tiling.placings = array_new(count, sizeof *tiling.placings);
    tiling.parts = array_new(count, sizeof *tiling.parts);
    tiling.chunk_bytes = calloc(count, sizeof *tiling.chunk_bytes);
    tiling.plans = array_new(threads, sizeof *tiling.plans);

    codec_status status = tiling.times && tiling.placings && tiling.parts && tiling.chunk_bytes && tiling.plans
                              ? times_intern(&tiling)
                              : FAIL_NO_MEMORY();
    if (status == CODEC_OK)
        status = spans_cut(&tiling);
    if (status == CODEC_OK)
        status = parallel_for(threads, tiling.spans.count - 1, span_task, &tiling);
    if (status == CODEC_OK)
        status = chunks_allocate(&tiling);
    if (status == CODEC_OK)
        status = parallel_for(threads, chunks->count, chunk_task, &tiling);

    free(tiling.starts.items);
    free(tiling.spans.items);
    free(tiling.plans);
    free(tiling.chunk_bytes);
    free(tiling.parts);
    free(tiling.placings);
    free(tiling.times);
    return status;
}
