/* Chunks enter and leave in slabs: one allocation and one copy for as many as fill a staging buffer.
 *
 * Copies overlap kernels twice over. A batch is uploaded while the kernels of the one before still run, and within it
 * each wave of slabs is verified while the next is on its way. */
#include "query/cuda/cache.h"

#include <sys/queue.h>

#include "codec_gpu/runtime/gpu.h"

/* Long enough to outweigh starting the threads that stage it. */
#define SLABS_PER_WAVE 256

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

    cudaStream_t stream;     /* for allocations, which must not queue behind kernels */
    cudaEvent_t finished[2]; /* by batch: when its kernels are done. Those of all but the last two are. */
};

struct admission {
    struct cache *cache;
    const struct scope *batch;
    struct resident_chunk *chunks;
    LIST(uint32_t) missing; /* places in the batch */
    LIST(struct slab *) slabs;
    size_t wave; /* its first slab */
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

static void slab_free(const struct cache *cache, struct slab *slab)
{
    if (slab->memory && cudaFreeAsync(slab->memory, cache->stream) != cudaSuccess)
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
    slab_free(cache, slab);
}

/* A failure here is that of the kernels' own job, which hears of it. */
static void batch_await(const struct cache *cache, uint64_t batch)
{
    if (cache->finished[batch % 2] && cudaEventSynchronize(cache->finished[batch % 2]) != cudaSuccess)
        (void)cudaGetLastError();
}

/* Evicts slabs that the current batch does not use, until no more than `bytes` are held. */
static void cache_shrink(struct cache *cache, uint64_t bytes)
{
    for (struct slab *slab = TAILQ_FIRST(&cache->slabs), *next;
         slab && cache->bytes > bytes && slab->last_batch != cache->batch; slab = next) {
        next = TAILQ_NEXT(slab, link);
        if (slab->last_batch + 1 == cache->batch)
            batch_await(cache, slab->last_batch);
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
    job.stream = cache->stream ? cache->stream : job.stream;
    cache_shrink(cache, 0);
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

/* Gives the cache, ready for the next batch, or NULL. */
static struct cache *cache_begin(tsdb_db *db, struct gpu_job *job)
{
    struct cache *cache = db->cache;

    if (!cache) {
        cache = db->cache = calloc(1, sizeof *cache);
        if (!cache) {
            gpu_note(job, FAIL_NO_MEMORY());
            return NULL;
        }
        TAILQ_INIT(&cache->slabs);
        db->cache_free = cache_free;
    }
    if (!cache->stream)
        gpu_check(job, cudaStreamCreateWithFlags(&cache->stream, cudaStreamNonBlocking), "start");
    for (int i = 0; gpu_ok(job) && i < 2; i++) {
        if (!cache->finished[i])
            gpu_check(job, cudaEventCreateWithFlags(&cache->finished[i], cudaEventDisableTiming), "start");
    }
    batch_await(cache, ++cache->batch);
    return gpu_ok(job) && gpu_note(job, chains_reserve(cache, 0)) ? cache : NULL;
}

static const struct index_entry *item_entry(const struct admission *admission, size_t item)
{
    return admission->batch->plan->chunks.items[admission->batch->places.items[item]].entry;
}

static tsdb_status chunks_find(struct admission *admission)
{
    struct cache *cache = admission->cache;
    uint32_t vectors = 0;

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
    const struct slab *slab = admission->slabs.items[admission->wave + index];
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

/* Gives the missing chunks their places, and lists them in GPU memory. */
static const struct resident_chunk *fresh_list(struct admission *admission, struct gpu_job *job)
{
    struct resident_chunk *fresh = array_new(admission->missing.count, sizeof *fresh);
    size_t count = 0;

    if (!fresh) {
        gpu_note(job, FAIL_NO_MEMORY());
        return NULL;
    }
    for (size_t i = 0; i < admission->slabs.count; i++) {
        const struct slab *slab = admission->slabs.items[i];
        for (const struct entry *entry = slab->entries; entry < slab->entries + slab->count; entry++) {
            admission->chunks[entry->item].bytes = slab->memory + entry->offset;
            fresh[count++] = admission->chunks[entry->item];
        }
    }
    const struct resident_chunk *uploaded = gpu_upload_new(job, fresh, count, sizeof *fresh);
    free(fresh);
    return uploaded;
}

static void verdicts_read(const struct admission *admission, struct gpu_job *job, const bool *verdicts)
{
    const struct scope *batch = admission->batch;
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

/* Allocates, uploads and verifies the slabs. `copies` is the job's twin on the cache's own stream. */
static void slabs_fill(struct admission *admission, struct gpu_job *job, struct gpu_job *copies)
{
    const struct resident_chunk *fresh = NULL;
    bool *verdicts = gpu_alloc_zeros(job, admission->missing.count, sizeof *verdicts);
    size_t verified = 0;

    for (size_t i = 0; gpu_ok(copies) && i < admission->slabs.count; i++)
        slab_allocate(admission->cache, copies, admission->slabs.items[i]);
    timing_charge(job->timing, PHASE_ALLOCATE);
    for (; gpu_ok(job) && admission->wave < admission->slabs.count; admission->wave += SLABS_PER_WAVE) {
        size_t slabs = MIN(admission->slabs.count - admission->wave, (size_t)SLABS_PER_WAVE);
        uint32_t chunks = 0;
        for (size_t i = 0; i < slabs; i++)
            chunks += admission->slabs.items[admission->wave + i]->count;
        gpu_upload_staged(copies, slabs, slab_fill, admission);
        if (gpu_note(job, copies->status) && (fresh || (fresh = fresh_list(admission, job))))
            gpu_verify(job, fresh + verified, chunks, verdicts + verified);
        verified += chunks;
    }
    verdicts_read(admission, job, verdicts);
    gpu_wait(job);
    gpu_free(job, fresh);
    gpu_free(job, verdicts);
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
    struct gpu_job copies = {cache->stream, job->status, job->threads, job->timing, job->callers_device, {0}};
    if (gpu_ok(job))
        slabs_fill(admission, job, &copies);

    for (size_t i = 0; i < admission->slabs.count; i++) {
        struct slab *slab = admission->slabs.items[i];
        if (!gpu_ok(job)) {
            slab_free(cache, slab);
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

    pthread_mutex_lock(&db->cache_lock);
    admission.cache = cache_begin(db, job);
    if (admission.cache && gpu_note(job, chunks_find(&admission)) && admission.missing.count > 0) {
        missing_bring(&admission, job, cache_budget(db));
        pthread_mutex_lock(&db->counters_lock);
        db->counters.gpu_cache_bytes = admission.cache->bytes;
        pthread_mutex_unlock(&db->counters_lock);
    }
    free(admission.missing.items);
    free(admission.slabs.items);
}

void cache_release(tsdb_db *db, struct gpu_job *job)
{
    const struct cache *cache = db->cache;

    /* A slab remembers only its last batch, so this one's event must not fire before that of the batch before. */
    if (gpu_ok(job) &&
        gpu_check(job, cudaStreamWaitEvent(job->stream, cache->finished[(cache->batch - 1) % 2], 0), "run"))
        gpu_check(job, cudaEventRecord(cache->finished[cache->batch % 2], job->stream), "run");
    if (!gpu_ok(job)) {
        gpu_wait(job);
        if (cache)
            batch_await(cache, cache->batch - 1);
    }
    pthread_mutex_unlock(&db->cache_lock);
}
