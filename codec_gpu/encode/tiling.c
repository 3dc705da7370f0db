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
/* Starting a thread takes about as long as assembling two chunks. */
#define CHUNKS_PER_THREAD 16

struct placing {
    int64_t strip_time;
    uint32_t part;
};

struct tiling {
    struct part *parts; /* in the order that fills chunks */
    size_t count;
    struct metric_bands bands;
    size_t band_ends[MOST_METRIC_BANDS + 1]; /* in the parts; mixed vectors have a band of their own, which is last */
    LIST(size_t) starts;                     /* each chunk's first part, and then the count */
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

static void parts_describe(const struct coded_batch *batch, struct part *parts, struct piece *remembered)
{
    for (size_t i = 0; i < batch->plans.count; i++) {
        const struct coded *coded = &batch->coded[i];
        const struct vector_plan *plan = &batch->plans.items[i];

        parts[i] = (struct part){
            .box = {coded->first_series, coded->last_series, coded->first_time, coded->last_time},
            .times = coded->times.words ? piece_intern(remembered, batch->plans.count, piece_of(batch, coded->times))
                                        : parts[plan->neighbour].times,
            .keys = piece_of(batch, coded->keys),
            .dictionary = piece_of(batch, coded->dictionary),
            .values = piece_of(batch, coded->values),
            .remainders = piece_of(batch, coded->remainders),
            .rows = plan->rows,
            .borrows_times = coded->times.words == 0,
            .starts_strip = plan->strip > 0,
        };
        part_set_bounds(&parts[i], &coded->bounds, coded->bounds_form);
    }
}

/* Bands are made only where each can fill a chunk. */
static struct metric_bands bands_choose(const struct part *parts, size_t count)
{
    struct metric_sizes sizes;
    size_t words = 0;

    for (size_t i = 0; i < count; i++)
        words += parts[i].keys.count ? 0 : parts[i].values.count;
    size_t most = words * sizeof(uint32_t) / (CHUNK_MAX_BYTES / 2);
    if (most < 2)
        return (struct metric_bands){1, {UINT32_MAX}};
    memset(&sizes, 0, sizeof sizes);
    for (size_t i = 0; i < count; i++) {
        if (parts[i].keys.count == 0)
            metric_sizes_add(&sizes, series_metric(parts[i].box.first_series), parts[i].values.count);
    }
    return metric_bands_cut(&sizes, most);
}

static uint32_t part_band(const struct metric_bands *bands, const struct part *part)
{
    return bands->count > 1 && part->keys.count ? bands->count
                                                : metric_band_of(bands, series_metric(part->box.first_series));
}

/* Sorts the parts by band of metrics, and otherwise keeps their order. */
static void bands_sort(struct tiling *tiling, const struct part *parts, struct part *sorted)
{
    size_t next[MOST_METRIC_BANDS + 2] = {0};

    tiling->bands = bands_choose(parts, tiling->count);
    for (size_t i = 0; i < tiling->count; i++)
        next[part_band(&tiling->bands, &parts[i]) + 1]++;
    for (uint32_t band = 0; band <= tiling->bands.count; band++)
        tiling->band_ends[band] = next[band + 1] += next[band];
    for (size_t i = 0; i < tiling->count; i++)
        sorted[next[part_band(&tiling->bands, &parts[i])]++] = parts[i];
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

/* Where the band that starts at part `begin` ends: sooner if a series stops sharing costly times. */
static size_t band_end(const struct part *parts, size_t begin, size_t count)
{
    size_t end = begin + 1;

    for (uint32_t series = 1; end < count; end++) {
        bool unshared = parts[end].times.words != parts[begin].times.words &&
                        MAX(parts[end].times.count, parts[begin].times.count) >= COSTLY_WORDS;
        if (starts_series(parts, end) && (++series > BAND_SERIES || unshared))
            break;
    }
    return end;
}

/* Orders a band's vectors. If a chunk ends between strips, the next one repeats their times; if it ends between slices
 * of time, their dictionaries. The order is chosen so that the cheaper of the two is repeated. */
static void band_place(const struct part *parts, size_t begin, size_t end, struct placing *placings)
{
    size_t times_words = 0, dictionary_words = 0, strip = begin, series = 0;

    for (size_t i = begin; i < end; i++) {
        series += starts_series(parts, i);
        times_words += parts[i].borrows_times ? parts[i].times.count : 0;
        dictionary_words +=
            i > begin && parts[i].dictionary.words == parts[i - 1].dictionary.words ? parts[i].dictionary.count : 0;
    }
    bool by_slice = times_words >= (end - begin) * COSTLY_WORDS / 2 &&
                    times_words * (STRIP_VECTORS - 1) > dictionary_words * (series - 1);
    for (size_t i = begin; i < end; i++) {
        strip = by_slice || parts[i].starts_strip ? i : strip;
        placings[i] = (struct placing){parts[strip].box.first_time, (uint32_t)i};
    }
    qsort(placings + begin, end - begin, sizeof *placings, by_strip_time);
}

static codec_status parts_order(const struct coded_batch *batch, struct tiling *tiling)
{
    size_t count = tiling->count;
    struct part *parts = array_new(count, sizeof *parts);
    struct placing *placings = array_new(count, sizeof *placings);
    struct piece *remembered = calloc(count, sizeof *remembered);
    codec_status status = parts && placings && remembered ? CODEC_OK : FAIL_NO_MEMORY();

    if (status == CODEC_OK) {
        parts_describe(batch, tiling->parts, remembered);
        bands_sort(tiling, tiling->parts, parts);
        for (size_t begin = 0, end, band = 0; begin < count; begin = end) {
            while (tiling->band_ends[band] == begin)
                band++;
            end = band_end(parts, begin, tiling->band_ends[band]);
            band_place(parts, begin, end, placings);
        }
        for (size_t i = 0; i < count; i++)
            tiling->parts[i] = parts[placings[i].part];
    }
    free(remembered);
    free(placings);
    free(parts);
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

/* Decides where chunks start, and gives each its place in one allocation. */
static codec_status chunks_allocate(struct tiling *tiling)
{
    struct chunk_list *chunks = tiling->chunks;
    size_t total = 0;
    codec_status status = LIST_PUSH(&tiling->starts, 0);

    for (size_t start = 0, band = 0; status == CODEC_OK && start < tiling->count;) {
        while (tiling->band_ends[band] == start)
            band++;
        start += chunk_fill(tiling->parts + start, tiling->band_ends[band] - start, tiling->plans);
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
    struct tiling tiling = {.count = batch->plans.count, .chunks = chunks};

    threads = threads_for(threads, batch->word_count * sizeof(uint32_t) / CHUNK_MAX_BYTES, CHUNKS_PER_THREAD);
    tiling.parts = array_new(tiling.count, sizeof *tiling.parts);
    tiling.plans = array_new(threads, sizeof *tiling.plans);

    codec_status status = tiling.parts && tiling.plans ? parts_order(batch, &tiling) : FAIL_NO_MEMORY();
    if (status == CODEC_OK)
        status = chunks_allocate(&tiling);
    if (status == CODEC_OK)
        status = parallel_for(threads, chunks->count, chunk_task, &tiling);

    free(tiling.plans);
    free(tiling.starts.items);
    free(tiling.parts);
    return status;
}
