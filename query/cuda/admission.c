/* Brings a batch's chunks into the GPU cache. Copies overlap kernels in two ways: a batch is uploaded while the kernels
 * of the batch before still run, and each wave of slabs is verified while the next wave is uploaded. The query's own
 * thread prepares the next wave while the others copy. */
#include "query/cuda/slabs.h"

/* A wave is long enough to outweigh starting the threads that stage it. */
#define SLABS_PER_WAVE 256

struct admission {
    struct cache *cache;
    const struct scan_range *batch;
    struct resident_chunk *chunks;
    LIST(uint32_t) missing; /* places in the batch */
    LIST(struct slab *) slabs;
    size_t wave, prepared; /* the wave's first slab, and the first that has no memory yet */
    struct gpu_job copies; /* the job's twin on the cache's own stream */
    pthread_t thread;      /* the query's own */
};

static const struct index_entry *item_entry(const struct admission *admission, size_t item)
{
    return admission->batch->plan->chunks.items[admission->batch->places.items[item]].entry;
}

static tsdb_status chunks_find(struct admission *admission)
{
    uint32_t vectors = 0;

    for (uint32_t item = 0; item < admission->batch->places.count; item++) {
        const struct index_entry *wanted = item_entry(admission, item);
        uint8_t *bytes = cache_find(admission->cache, wanted->id);

        admission->chunks[item] =
            (struct resident_chunk){bytes, vectors, wanted->summary.bytes, wanted->summary.vectors};
        vectors += wanted->summary.vectors;
        if (!bytes && LIST_PUSH(&admission->missing, item) != CODEC_OK)
            return TSDB_NO_MEMORY;
    }
    admission->cache->listed.vectors = vectors;
    return TSDB_OK;
}

/* Groups the missing chunks into slabs, which have no GPU memory yet. */
static tsdb_status slabs_plan(struct admission *admission, size_t slab_bytes, uint64_t *total)
{
    const uint32_t *items = admission->missing.items;

    for (size_t first = 0, end = 0; first < admission->missing.count; first = end) {
        for (size_t bytes = 0; end < admission->missing.count; end++) {
            bytes += resident_bytes(&item_entry(admission, items[end])->summary);
            if (end > first && bytes > slab_bytes)
                break;
        }
        struct slab *slab = calloc(1, sizeof *slab + (end - first) * sizeof *slab->entries);
        /* NOLINTNEXTLINE(bugprone-sizeof-expression): a list of pointers */
        if (!slab || LIST_PUSH(&admission->slabs, slab) != CODEC_OK) {
            free(slab);
            return FAIL_NO_MEMORY();
        }
        for (size_t i = first; i < end; i++) {
            const struct index_entry *entry = item_entry(admission, items[i]);
            slab->entries[slab->count++] = (struct entry){entry->id, NULL, slab, slab->bytes, items[i]};
            slab->bytes += (uint32_t)resident_bytes(&entry->summary);
        }
        *total += slab->bytes;
    }
    return TSDB_OK;
}

/* Gives memory to the slabs up to the end of a wave, and fetches their chunks. Only the query's own thread may. */
static void wave_prepare(struct admission *admission, size_t wave)
{
    const struct scan_range *batch = admission->batch;
    struct gpu_job *copies = &admission->copies;

    for (; admission->prepared < MIN(wave + SLABS_PER_WAVE, admission->slabs.count); admission->prepared++) {
        struct slab *slab = admission->slabs.items[admission->prepared];
        if (gpu_ok(copies))
            slab_allocate(copies, slab);
        for (uint32_t i = 0; gpu_ok(copies) && i < slab->count; i++)
            gpu_note(copies, plan_fetch(batch->plan, batch->places.items[slab->entries[i].item]));
    }
}

static codec_status slab_fill(void *context, size_t index, uint8_t *buffer, void **to, size_t *bytes)
{
    struct admission *admission = context;
    const struct slab *slab = admission->slabs.items[admission->wave + index];
    const struct plan *plan = admission->batch->plan;
    struct vector vectors[CHUNK_MAX_VECTORS];

    if (pthread_equal(pthread_self(), admission->thread))
        wave_prepare(admission, admission->wave + SLABS_PER_WAVE);
    for (const struct entry *entry = slab->entries; entry < slab->entries + slab->count; entry++) {
        uint32_t place = admission->batch->places.items[entry->item];
        const struct chunk_summary *summary = plan_summary(plan, place);
        tsdb_status status = plan_read(plan, place, vectors);
        if (status != TSDB_OK)
            return status;
        resident_pack(buffer + entry->offset, plan->chunks.items[place].bytes, summary, vectors);
    }
    *to = slab->memory;
    *bytes = slab->bytes;
    return CODEC_OK;
}

/* Gives a wave's chunks their places, and starts to verify them. Returns their number. */
static size_t wave_verify(struct admission *admission, struct gpu_job *job, size_t slabs, bool *verdicts)
{
    LIST(struct resident_chunk) fresh = {0};

    for (size_t i = 0; i < slabs; i++) {
        const struct slab *slab = admission->slabs.items[admission->wave + i];
        for (const struct entry *entry = slab->entries; gpu_ok(job) && entry < slab->entries + slab->count; entry++) {
            admission->chunks[entry->item].bytes = slab->memory + entry->offset;
            gpu_note(job, LIST_PUSH(&fresh, admission->chunks[entry->item]));
        }
    }
    const struct resident_chunk *listed = gpu_upload_new(job, fresh.items, fresh.count, sizeof *fresh.items);
    gpu_verify(job, listed, (uint32_t)fresh.count, verdicts);
    gpu_free(job, listed);
    free(fresh.items);
    return fresh.count;
}

static void verdicts_read(const struct admission *admission, struct gpu_job *job, const bool *verdicts)
{
    const struct scan_range *batch = admission->batch;
    bool *refused = array_new(admission->missing.count, sizeof *refused);

    if (!refused)
        gpu_note(job, FAIL_NO_MEMORY());
    else
        gpu_download(job, refused, verdicts, admission->missing.count * sizeof *refused);
    for (size_t i = 0; refused && gpu_ok(job) && i < admission->missing.count; i++) {
        if (refused[i])
            gpu_note(job, plan_fail_vector(batch->plan, batch->places.items[admission->missing.items[i]]));
    }
    free(refused);
}

/* Allocates, uploads and verifies the slabs. */
static void slabs_fill(struct admission *admission, struct gpu_job *job)
{
    bool *verdicts = gpu_alloc_zeros(job, admission->missing.count, sizeof *verdicts);
    size_t verified = 0;

    for (; gpu_ok(job) && admission->wave < admission->slabs.count; admission->wave += SLABS_PER_WAVE) {
        size_t slabs = MIN(admission->slabs.count - admission->wave, (size_t)SLABS_PER_WAVE);
        wave_prepare(admission, admission->wave);
        timing_charge(job->timing, PHASE_ALLOCATE);
        gpu_upload_staged(&admission->copies, slabs, slab_fill, admission);
        if (gpu_note(job, admission->copies.status))
            verified += wave_verify(admission, job, slabs, verdicts + verified);
    }
    verdicts_read(admission, job, verdicts);
    gpu_wait(job);
    gpu_free(job, verdicts);
}

/* The slabs join the cache only once they are whole and verified. */
static void missing_bring(struct admission *admission, struct gpu_job *job, uint64_t budget)
{
    enum { LEAST_SLABS = 8 }; /* in a small budget, so that evicting one does not empty it */
    struct cache *cache = admission->cache;
    uint64_t total = 0;

    if (gpu_note(job, cache_reserve(cache, admission->missing.count)))
        gpu_note(job, slabs_plan(admission, MIN(STAGING_BYTES, budget / LEAST_SLABS), &total));
    timing_charge(job->timing, PHASE_RUN);
    cache_shrink(cache, budget - MIN(budget, total));
    admission->thread = pthread_self();
    admission->copies =
        (struct gpu_job){cache->stream, job->status, job->threads, job->timing, job->callers_device, {0}, job->pool};
    if (gpu_ok(job))
        slabs_fill(admission, job);

    for (size_t i = 0; i < admission->slabs.count; i++) {
        if (gpu_ok(job))
            cache_insert(cache, admission->slabs.items[i]);
        else
            slab_free(cache, admission->slabs.items[i]);
    }
}

/* Gives a number that identifies a batch of whole segments, without looking at their chunks. It is 0 for other
 * batches. */
static uint64_t batch_identity(const struct scan_range *batch)
{
    const struct plan *plan = batch->plan;
    uint64_t identity = 0, chunks = 0;

    for (size_t i = 0; batch->places.count == plan->chunks.count && i < plan->segments.count; i++) {
        identity += plan->segments.items[i].segment->digest;
        chunks += plan->segments.items[i].segment->count;
    }
    return chunks == batch->places.count ? identity : 0;
}

/* No kernel still reads the list that this replaces: a batch waits for its tasks before it releases the cache. */
static void list_upload(struct cache *cache, struct gpu_job *job, const struct resident_chunk *chunks, size_t count)
{
    if (gpu_ok(job) && count > cache->listed.capacity) {
        if (cache->listed.chunks)
            gpu_check(job, cudaFreeAsync(cache->listed.chunks, job->stream), "free memory");
        void *memory = NULL;
        gpu_check(job,
                  cudaMallocFromPoolAsync(&memory, 2 * count * sizeof *chunks, gpu_device()->cache_pool, job->stream),
                  "allocate memory");
        cache->listed.chunks = memory;
        cache->listed.capacity = memory ? 2 * count : 0;
    }
    gpu_upload(job, cache->listed.chunks, chunks, count * sizeof *chunks);
}

static void batch_list(tsdb_db *db, struct gpu_job *job, struct admission *admission)
{
    size_t count = admission->batch->places.count;

    cache_advance(admission->cache);
    admission->chunks = array_new(count, sizeof *admission->chunks);
    tsdb_status status = admission->chunks ? chunks_find(admission) : FAIL_NO_MEMORY();
    if (gpu_note(job, status) && admission->missing.count > 0) {
        missing_bring(admission, job, cache_budget(db));
        cache_count(admission->cache);
    }
    list_upload(admission->cache, job, admission->chunks, count);
    free(admission->chunks);
    free(admission->missing.items);
    free(admission->slabs.items);
}

const struct resident_chunk *cache_admit(tsdb_db *db, struct gpu_job *job, const struct scan_range *batch,
                                         uint32_t *vectors)
{
    uint64_t identity = batch_identity(batch);
    struct cache *cache = cache_begin(db, job);

    if (!cache)
        return NULL;
    if (identity == 0 || identity != cache->listed.identity)
        batch_list(db, job, &(struct admission){.cache = cache, .batch = batch});
    cache->listed.identity = identity;
    *vectors = cache->listed.vectors;
    return cache->listed.chunks;
}
