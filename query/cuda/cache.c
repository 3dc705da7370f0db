/* Keeps slabs of chunks in GPU memory, least recently used out, and knows when kernels are done with them. */
#include "query/cuda/slabs.h"

#include "codec_gpu/runtime/gpu.h"

/* Guards the list of all handles' caches. Whoever needs both locks takes this one before a handle's. */
static pthread_mutex_t caches_lock = PTHREAD_MUTEX_INITIALIZER;
static TAILQ_HEAD(, cache) caches = TAILQ_HEAD_INITIALIZER(caches);

uint64_t cache_budget(const tsdb_db *db)
{
    uint64_t wanted =
        db->core.options.gpu_cache_bytes ? db->core.options.gpu_cache_bytes : gpu_device()->memory_bytes / 2;
    return MIN(wanted, gpu_memory_limit() / 2);
}

void cache_count(const struct cache *cache)
{
    pthread_mutex_lock(&cache->db->core.devices.lock);
    cache->db->core.devices.counters.gpu_cache_bytes = cache->bytes;
    pthread_mutex_unlock(&cache->db->core.devices.lock);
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

void slab_free(const struct cache *cache, struct slab *slab)
{
    if (slab->memory && cudaFreeAsync(slab->memory, cache->stream) != cudaSuccess)
        (void)cudaGetLastError(); /* Freeing fails only on a GPU that is lost, whose memory is gone anyway. */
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
    slab_free(cache, slab);
}

/* Waits for a batch's kernels. A failure is ignored here, because the job that launched them reports it. */
static void batch_await(const struct cache *cache, uint64_t batch)
{
    if (cache->finished[batch % 2] && cudaEventSynchronize(cache->finished[batch % 2]) != cudaSuccess)
        (void)cudaGetLastError();
}

void cache_shrink(struct cache *cache, uint64_t bytes)
{
    for (struct slab *slab = TAILQ_FIRST(&cache->slabs), *next;
         /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot see that TAILQ_REMOVE updates the head */
         slab && cache->bytes > bytes && slab->last_batch != cache->batch; slab = next) {
        next = TAILQ_NEXT(slab, link);
        if (slab->last_batch + 1 == cache->batch)
            batch_await(cache, slab->last_batch);
        slab_evict(cache, slab);
    }
}

static void caches_empty(struct gpu_job *job)
{
    struct cache *cache;

    pthread_mutex_lock(&caches_lock);
    TAILQ_FOREACH (cache, &caches, link) {
        pthread_mutex_lock(&cache->db->gpu_cache.lock);
        cache_advance(cache);
        cache_shrink(cache, 0);
        cache_count(cache);
        if (cache->stream)
            gpu_check(job, cudaStreamSynchronize(cache->stream), "free memory");
        pthread_mutex_unlock(&cache->db->gpu_cache.lock);
    }
    pthread_mutex_unlock(&caches_lock);
}

static void cache_free(void *opaque)
{
    struct cache *cache = opaque;
    struct timing timing = timing_start();
    struct gpu_job job;

    pthread_mutex_lock(&caches_lock);
    TAILQ_REMOVE(&caches, cache, link);
    pthread_mutex_unlock(&caches_lock);
    cache->batch++;
    gpu_job_begin(&job, 1, &timing);
    job.stream = cache->stream ? cache->stream : job.stream;
    cache_shrink(cache, 0);
    if (cache->listed.chunks)
        gpu_check(&job, cudaFreeAsync(cache->listed.chunks, job.stream), "end");
    gpu_wait(&job);
    for (int i = 0; i < 2 && cache->finished[i]; i++)
        gpu_check(&job, cudaEventDestroy(cache->finished[i]), "end");
    if (cache->stream)
        gpu_check(&job, cudaStreamDestroy(cache->stream), "end");
    job.stream = cudaStreamPerThread;
    gpu_job_end(&job);
    free(cache->chains);
    free(cache);
}

/* Keeps the chains one entry long on average, with `more` entries to come. */
tsdb_status cache_reserve(struct cache *cache, size_t more)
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

static struct cache *cache_of(tsdb_db *db)
{
    pthread_mutex_lock(&caches_lock);
    struct cache *cache = db->gpu_cache.contents;
    if (!cache && (cache = calloc(1, sizeof *cache))) {
        pthread_mutex_lock(&db->gpu_cache.lock);
        db->gpu_cache.contents = cache;
        pthread_mutex_unlock(&db->gpu_cache.lock);
        cache->db = db;
        TAILQ_INIT(&cache->slabs);
        TAILQ_INSERT_TAIL(&caches, cache, link);
        db->gpu_cache.free = cache_free;
        gpu_on_shortage(caches_empty);
    }
    pthread_mutex_unlock(&caches_lock);
    return cache;
}

struct cache *cache_begin(tsdb_db *db, struct gpu_job *job)
{
    struct cache *cache = cache_of(db);

    pthread_mutex_lock(&db->gpu_cache.lock);
    if (!cache) {
        gpu_note(job, FAIL_NO_MEMORY());
        return NULL;
    }
    if (!cache->stream)
        gpu_check(job, cudaStreamCreateWithFlags(&cache->stream, cudaStreamNonBlocking), "start");
    for (int i = 0; gpu_ok(job) && i < 2; i++) {
        if (!cache->finished[i])
            gpu_check(job, cudaEventCreateWithFlags(&cache->finished[i], cudaEventDisableTiming), "start");
    }
    return gpu_ok(job) && gpu_note(job, cache_reserve(cache, 0)) ? cache : NULL;
}

void cache_advance(struct cache *cache)
{
    cache->listed.identity = 0;
    batch_await(cache, ++cache->batch);
}

static const struct entry *entry_find(const struct cache *cache, uint64_t id)
{
    const struct entry *entry = cache->chains ? *chain_of(cache, id) : NULL;

    while (entry && entry->id != id)
        entry = entry->next;
    return entry;
}

/* It looks at a few chunks, and does not wait for a query that is using the cache. That one has probably brought them.
 */
double gpu_uncached_share(const struct plan *plan, const chunk_places *places)
{
    enum { SAMPLES = 16 };
    const size_t count = places ? places->count : plan->chunks.count;
    double rows = 1, missing = 0;

    if (pthread_mutex_trylock(&plan->db->gpu_cache.lock) != 0)
        return 0;
    const struct cache *cache = plan->db->gpu_cache.contents;
    for (size_t i = 0; cache && i < count; i += count / SAMPLES + 1) {
        const struct index_entry *entry = plan->chunks.items[places ? places->items[i] : i].entry;
        rows += entry->summary.rows;
        missing += entry_find(cache, entry->id) ? 0 : entry->summary.rows;
    }
    pthread_mutex_unlock(&plan->db->gpu_cache.lock);
    return cache ? missing / rows : 1;
}

uint8_t *cache_find(struct cache *cache, uint64_t id)
{
    const struct entry *entry = entry_find(cache, id);

    if (entry && entry->slab->last_batch != cache->batch) {
        entry->slab->last_batch = cache->batch;
        TAILQ_REMOVE(&cache->slabs, entry->slab, link);
        TAILQ_INSERT_TAIL(&cache->slabs, entry->slab, link);
    }
    return entry ? entry->slab->memory + entry->offset : NULL;
}

void cache_insert(struct cache *cache, struct slab *slab)
{
    slab->last_batch = cache->batch;
    TAILQ_INSERT_TAIL(&cache->slabs, slab, link);
    slab_link(cache, slab);
    cache->entries += slab->count;
    cache->bytes += slab->bytes;
}

void slab_allocate(struct gpu_job *job, struct slab *slab)
{
    cudaError_t error =
        cudaMallocFromPoolAsync((void **)&slab->memory, slab->bytes, gpu_device()->cache_pool, job->stream);

    if (!gpu_check(job, error, "allocate memory"))
        slab->memory = NULL;
}

void cache_release(tsdb_db *db, struct gpu_job *job)
{
    struct cache *cache = db->gpu_cache.contents;

    /* A slab remembers only its last batch, so that batch's event must not fire before any earlier one. */
    for (int i = 0; gpu_ok(job) && i < 2; i++)
        gpu_check(job, cudaStreamWaitEvent(job->stream, cache->finished[i], 0), "run");
    if (gpu_ok(job))
        gpu_check(job, cudaEventRecord(cache->finished[cache->batch % 2], job->stream), "run");
    if (!gpu_ok(job)) {
        gpu_wait(job);
        for (uint64_t batch = 0; cache && batch < 2; batch++)
            batch_await(cache, batch);
        if (cache)
            cache->listed.identity = 0;
    }
    pthread_mutex_unlock(&db->gpu_cache.lock);
}
