/* Chunks enter and leave in slabs: one allocation and one copy for as many as fill a staging buffer. */
#include "query/cuda/cache.h"

#include <sys/queue.h>

#include "codec_gpu/runtime/gpu.h"

struct entry {
    uint64_t id;
    struct entry *next; /* in its hash chain */
    struct slab *slab;
    uint32_t offset;
    uint32_t item; /* its place in the batch that brought it */
};

struct slab {
    TAILQ_ENTRY(slab) link;
    uint64_t last_batch;
    uint8_t *memory;
    uint32_t bytes;
    uint32_t count;
    struct entry entries[];
};

struct cache {
    TAILQ_HEAD(, slab) slabs; /* least recently used first */
    struct entry **chains;    /* by the low bits of the id, which are as good as a hash since ids are consecutive */
    size_t chain_count;
    size_t entries;
    uint64_t bytes;
    uint64_t batch;
};

struct admission {
    struct cache *cache;
    const struct scope *batch;
    struct resident_chunk *chunks;
    LIST(uint32_t) missing; /* places in the batch */
    LIST(struct slab *) slabs;
};

uint64_t cache_budget(const tsdb_db *db)
{
    return db->options.gpu_cache_bytes ? db->options.gpu_cache_bytes : gpu_device()->memory_bytes / 2;
}

static struct entry **chain_of(const struct cache *cache, uint64_t id)
{
    return &cache->chains[id & (cache->chain_count - 1)];
}

static void slab_link(struct cache *cache, struct slab *slab)
{
    for (struct entry *entry = slab->entries; entry < slab->entries + slab->count; entry++) {
        entry->next = *chain_of(cache, entry->id);
        *chain_of(cache, entry->id) = entry;
    }
}

static void slab_free(struct slab *slab)
{
    if (slab->memory && cudaFreeAsync(slab->memory, cudaStreamPerThread) != cudaSuccess)
        (void)cudaGetLastError(); /* Only a GPU that is lost refuses, and its memory is gone with it. */
    free(slab);
}

static void slab_evict(struct cache *cache, struct slab *slab)
{
    for (struct entry *entry = slab->entries; entry < slab->entries + slab->count; entry++) {
        struct entry **link = chain_of(cache, entry->id);
        while (*link != entry)
            link = &(*link)->next;
        *link = entry->next;
    }
    TAILQ_REMOVE(&cache->slabs, slab, link);
    cache->entries -= slab->count;
    cache->bytes -= slab->bytes;
    slab_free(slab);
}

/* Evicts slabs that the current batch does not use, until no more than `bytes` are held. */
static void cache_shrink(struct cache *cache, uint64_t bytes)
{
    for (struct slab *slab = TAILQ_FIRST(&cache->slabs), *next;
         slab && cache->bytes > bytes && slab->last_batch != cache->batch; slab = next) {
        next = TAILQ_NEXT(slab, link);
        slab_evict(cache, slab);
    }
}

static void cache_free(void *opaque)
{
    struct cache *cache = opaque;
    struct timing timing = timing_start();
    struct gpu_job job;

    cache->batch++;
    gpu_job_begin(&job, 1, &timing);
    cache_shrink(cache, 0);
    gpu_job_end(&job);
    free(cache->chains);
    free(cache);
}

/* Keeps the chains one entry long on average, with `more` entries to come. */
static tsdb_status chains_reserve(struct cache *cache, size_t more)
{
    size_t count = (size_t)1 << bit_length(cache->entries + more);
    struct slab *slab;

    if (count <= cache->chain_count)
        return TSDB_OK;
    struct entry **chains = calloc(count, sizeof(struct entry *));
    if (!chains)
        return FAIL_NO_MEMORY();
    free(cache->chains);
    cache->chains = chains;
    cache->chain_count = count;
    TAILQ_FOREACH (slab, &cache->slabs, link)
        slab_link(cache, slab);
    return TSDB_OK;
}

static tsdb_status cache_of(tsdb_db *db, struct cache **cache)
{
    *cache = db->cache;
    if (!*cache) {
        *cache = db->cache = calloc(1, sizeof **cache);
        if (!*cache)
            return FAIL_NO_MEMORY();
        TAILQ_INIT(&(*cache)->slabs);
        db->cache_free = cache_free;
    }
    return chains_reserve(*cache, 0);
}

static const struct index_entry *item_entry(const struct admission *admission, size_t item)
{
    return admission->batch->plan->chunks.items[admission->batch->places.items[item]].entry;
}

static tsdb_status chunks_find(struct admission *admission)
{
    struct cache *cache = admission->cache;
    uint32_t vectors = 0;

    cache->batch++;
    for (uint32_t item = 0; item < admission->batch->places.count; item++) {
        const struct index_entry *wanted = item_entry(admission, item);
        const struct entry *entry = *chain_of(cache, wanted->id);

        while (entry && entry->id != wanted->id)
            entry = entry->next;
        admission->chunks[item] = (struct resident_chunk){entry ? entry->slab->memory + entry->offset : NULL, vectors,
                                                          wanted->summary.bytes, wanted->summary.vectors};
        vectors += wanted->summary.vectors;
        if (!entry && LIST_PUSH(&admission->missing, item) != CODEC_OK)
            return TSDB_NO_MEMORY;
        if (entry && entry->slab->last_batch != cache->batch) {
            entry->slab->last_batch = cache->batch;
            TAILQ_REMOVE(&cache->slabs, entry->slab, link);
            TAILQ_INSERT_TAIL(&cache->slabs, entry->slab, link);
        }
    }
    return TSDB_OK;
}

/* Groups the missing chunks into slabs, which have no GPU memory yet. */
static tsdb_status slabs_plan(struct admission *admission, size_t slab_bytes, uint64_t *total)
{
    const uint32_t *items = admission->missing.items;
    tsdb_status status = TSDB_OK;

    for (size_t first = 0, end = 0; status == TSDB_OK && first < admission->missing.count; first = end) {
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
        for (size_t i = first; status == TSDB_OK && i < end; i++) {
            const struct index_entry *entry = item_entry(admission, items[i]);
            slab->entries[slab->count++] = (struct entry){entry->id, NULL, slab, slab->bytes, items[i]};
            slab->bytes += (uint32_t)resident_bytes(&entry->summary);
            status = plan_fetch(admission->batch->plan, admission->batch->places.items[items[i]]);
        }
        *total += slab->bytes;
    }
    return status;
}

static void slab_allocate(struct cache *cache, struct gpu_job *job, struct slab *slab)
{
    cudaError_t error;

    /* Other programs may have left less memory than the budget counts on. */
    for (uint64_t held = UINT64_MAX;; held = cache->bytes, cache_shrink(cache, held / 2)) {
        error = cudaMallocFromPoolAsync((void **)&slab->memory, slab->bytes, gpu_device()->cache_pool, job->stream);
        if (error != cudaErrorMemoryAllocation || cache->bytes == held)
            break;
        (void)cudaGetLastError();
    }
    if (!gpu_check(job, error, "allocate memory"))
        slab->memory = NULL;
}

static codec_status slab_fill(void *context, size_t index, uint8_t *buffer, void **to, size_t *bytes)
{
    const struct admission *admission = context;
    const struct slab *slab = admission->slabs.items[index];
    const struct plan *plan = admission->batch->plan;
    struct vector vectors[CHUNK_MAX_VECTORS];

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

static void slabs_verify(struct admission *admission, struct gpu_job *job)
{
    uint32_t count = 0;
    struct resident_chunk *fresh = array_new(admission->missing.count, sizeof *fresh);
    bool *refused = array_new(admission->missing.count, sizeof *refused);

    if (!fresh || !refused)
        gpu_note(job, FAIL_NO_MEMORY());
    for (size_t i = 0; fresh && i < admission->slabs.count; i++) {
        const struct slab *slab = admission->slabs.items[i];
        for (const struct entry *entry = slab->entries; entry < slab->entries + slab->count; entry++) {
            admission->chunks[entry->item].bytes = slab->memory + entry->offset;
            fresh[count++] = admission->chunks[entry->item];
        }
    }
    const struct resident_chunk *uploaded = gpu_upload_new(job, fresh, count, sizeof *fresh);
    gpu_verify(job, uploaded, count, refused);
    for (uint32_t i = 0; refused && gpu_ok(job) && i < count; i++) {
        if (refused[i])
            gpu_note(job, plan_fail_vector(admission->batch->plan,
                                           admission->batch->places.items[admission->missing.items[i]]));
    }
    gpu_free(job, uploaded);
    free(refused);
    free(fresh);
}

/* The slabs join the cache only once they are whole and verified. */
static void missing_bring(struct admission *admission, struct gpu_job *job, uint64_t budget)
{
    enum { LEAST_SLABS = 8 }; /* in a small budget, so that evicting one does not empty it */
    struct cache *cache = admission->cache;
    uint64_t total = 0;

    if (gpu_note(job, chains_reserve(cache, admission->missing.count)))
        gpu_note(job, slabs_plan(admission, MIN(STAGING_BYTES, budget / LEAST_SLABS), &total));
    timing_charge(job->timing, PHASE_RUN);
    cache_shrink(cache, budget - MIN(budget, total));
    for (size_t i = 0; gpu_ok(job) && i < admission->slabs.count; i++)
        slab_allocate(cache, job, admission->slabs.items[i]);
    timing_charge(job->timing, PHASE_ALLOCATE);
    gpu_upload_staged(job, admission->slabs.count, slab_fill, admission);
    if (gpu_ok(job))
        slabs_verify(admission, job);

    for (size_t i = 0; i < admission->slabs.count; i++) {
        struct slab *slab = admission->slabs.items[i];
        if (!gpu_ok(job)) {
            slab_free(slab);
            continue;
        }
        slab->last_batch = cache->batch;
        TAILQ_INSERT_TAIL(&cache->slabs, slab, link);
        slab_link(cache, slab);
        cache->entries += slab->count;
        cache->bytes += slab->bytes;
    }
}

void cache_admit(tsdb_db *db, struct gpu_job *job, const struct scope *batch, struct resident_chunk *chunks)
{
    struct admission admission = {.batch = batch, .chunks = chunks};

    if (gpu_ok(job) && gpu_note(job, cache_of(db, &admission.cache)) && gpu_note(job, chunks_find(&admission)) &&
        admission.missing.count > 0) {
        missing_bring(&admission, job, cache_budget(db));
        pthread_mutex_lock(&db->counters_lock);
        db->counters.gpu_cache_bytes = admission.cache->bytes;
        pthread_mutex_unlock(&db->counters_lock);
    }
    free(admission.missing.items);
    free(admission.slabs.items);
}
