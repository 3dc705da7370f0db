/* Copies the sound chunks, tombstones and rules of a damaged database, in their order, to a new one. */
#include "engine/maintenance/salvage.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "engine/util/order.h"

/* LMDB keeps a transaction's pages on the heap. */
#define CHUNKS_PER_TRANSACTION 256

struct copying {
    struct rescue rescue;
    LIST(struct segment *) segments; /* the sound ones, in order */
    size_t gap;                      /* the place among them of the last that is not, or 0 */
    uint64_t missing;                /* segments and tombstones */
    entry_list orphans;              /* the sound chunks of those */
    uint64_t chunks_done, chunks_in_all;

    struct transaction writing;
    struct manifest written;
    struct vector vectors[CHUNK_MAX_VECTORS];
};

void rescue_report(const struct rescue *rescue, const char *format, ...)
{
    char message[FAILURE_MESSAGE_BYTES];
    va_list arguments;

    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (rescue->watch.problem)
        rescue->watch.problem(rescue->watch.context, message);
}

static bool chunk_is_sound(struct bytes chunk)
{
    uint64_t checksum;

    if (chunk.size <= sizeof checksum || chunk.size > CHUNK_MAX_BYTES)
        return false;
    memcpy(&checksum, chunk.data + chunk.size - sizeof checksum, sizeof checksum);
    return checksum == chunk_checksum(chunk.data, chunk.size);
}

/* ---- What there is ----------------------------------------------------------------------------------------------- */

static void manifest_rescue(struct rescue *rescue)
{
    struct bytes record;
    store_status found;

    rescue->has_manifest = manifest_read(&rescue->source, &rescue->stated) == TSDB_OK;
    if (!rescue->has_manifest)
        rescue->stated = (struct manifest){0};
    for (uint64_t key = 0; !rescue->has_manifest && key != UINT64_MAX; key += key != UINT64_MAX) {
        if ((found = store_get_from(&rescue->source, TABLE_NAMES, &key, &record)) == STORE_NOT_FOUND)
            break;
        if (found == STORE_OK && key >> 32 < KINDS && (uint32_t)key < PROVISIONAL_ID)
            rescue->stated.names[key >> 32] = (uint32_t)key + 1U;
    }
}

/* A page of an earlier commit may show segments that a later merge has replaced. */
static tsdb_status segment_keep(struct copying *copying, struct segment *segment)
{
    struct segment **kept = copying->segments.items;

    for (size_t place = copying->segments.count;
         place-- > 0 && kept[place]->last_sequence >= segment->first_sequence;) {
        if (kept[place]->tombstone)
            continue;
        segment_release(kept[place]);
        /* NOLINTNEXTLINE(bugprone-sizeof-expression): a list of pointers */
        memmove(kept + place, kept + place + 1, (--copying->segments.count - place) * sizeof *kept);
    }
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): a list of pointers */
    tsdb_status status = LIST_PUSH(&copying->segments, segment);
    if (status != TSDB_OK)
        segment_release(segment);
    return status;
}

static tsdb_status segments_rescue(struct copying *copying)
{
    struct rescue *rescue = &copying->rescue;
    uint64_t unsound = 0;
    tsdb_status status = TSDB_OK;

    for (uint64_t sequence = 0; status == TSDB_OK && sequence != UINT64_MAX; sequence += sequence != UINT64_MAX) {
        struct bytes record;
        struct segment *segment = NULL;
        store_status found = store_get_from(&rescue->source, TABLE_SEGMENTS, &sequence, &record);
        if (found == STORE_NOT_FOUND)
            break;
        status = found == STORE_OK ? segment_parse(sequence, record, &segment) : TSDB_DAMAGED;
        if (status == TSDB_OK) {
            copying->chunks_in_all += segment->count;
            status = segment_keep(copying, segment);
        } else if (status == TSDB_DAMAGED) {
            copying->gap = copying->segments.count;
            unsound++;
            status = TSDB_OK;
        }
    }
    copying->missing = rescue->has_manifest
                           ? rescue->stated.segments - MIN(rescue->stated.segments, copying->segments.count)
                           : unsound;
    copying->gap = MIN(copying->gap, copying->segments.count);
    return status;
}

/* A chunk describes itself, so one that no sound segment lists and that is not pending can do without its index. */
static tsdb_status orphans_find(struct copying *copying)
{
    struct transaction *source = &copying->rescue.source;
    uint64_t *listed = array_new(copying->chunks_in_all + 1, sizeof *listed), pending = 0;
    struct bytes chunk, record;
    size_t count = 0;
    tsdb_status status = listed ? TSDB_OK : FAIL_NO_MEMORY();

    for (size_t place = 0; listed && place < copying->segments.count; place++) {
        for (uint32_t i = 0; i < copying->segments.items[place]->count; i++)
            listed[count++] = copying->segments.items[place]->entries[i].id;
    }
    if (listed)
        qsort(listed, count, sizeof *listed, words_compare);
    for (uint64_t id = 0;
         status == TSDB_OK && store_get_from(source, TABLE_CHUNKS, &id, &chunk) == STORE_OK && id != UINT64_MAX; id++) {
        struct index_entry entry = {.id = id, .overlapping = true};
        if (store_get(source, TABLE_PENDING, id, &record) == STORE_OK && record.size == sizeof pending) {
            memcpy(&pending, record.data, sizeof pending);
            pending += id;
        }
        if (id >= pending && !bsearch(&id, listed, count, sizeof id, words_compare) &&
            chunk_read(chunk.data, chunk.size, copying->vectors, &entry.summary) == CODEC_OK)
            status = LIST_PUSH(&copying->orphans, entry);
    }
    free(listed);
    copying->chunks_in_all += copying->orphans.count;
    return status;
}

/* ---- Writing the copy -------------------------------------------------------------------------------------------- */

static tsdb_status writing_begin(struct copying *copying)
{
    return manifest_begin(copying->rescue.target, ACCESS_WRITE, &copying->writing, &copying->written);
}

static tsdb_status chunk_copy(struct copying *copying, struct index_entry entry, entry_list *kept)
{
    struct rescue *rescue = &copying->rescue;
    const uint8_t *bytes = NULL;
    tsdb_status status = entry_fetch(&rescue->source, &entry, &bytes);

    if (status == TSDB_OK)
        status = entry_read(&entry, bytes, copying->vectors);
    if (status != TSDB_OK)
        return status == TSDB_DAMAGED ? rescue_report_chunk(rescue, &entry) : status;
    entry.id = copying->written.next_chunk++;
    status =
        from_store(store_put(&copying->writing, TABLE_CHUNKS, entry.id, (struct bytes){bytes, entry.summary.bytes}));
    return status == TSDB_OK ? LIST_PUSH(kept, entry) : status;
}

static tsdb_status chunks_copy(struct copying *copying, const struct index_entry *entries, size_t count)
{
    const tsdb_watch *watch = &copying->rescue.watch;
    entry_list kept = {0};
    tsdb_status status = TSDB_OK;

    for (size_t i = 0; status == TSDB_OK && i < count; i++) {
        status = chunk_copy(copying, entries[i], &kept);
        if (status != TSDB_OK || ++copying->chunks_done % CHUNKS_PER_TRANSACTION != 0)
            continue;
        if (watch->progress &&
            !watch->progress(watch->context, (double)copying->chunks_done / (double)copying->chunks_in_all))
            status = FAIL(TSDB_CANCELLED, "it was cancelled");
        else if ((status = manifest_commit(&copying->writing, &copying->written)) == TSDB_OK)
            status = writing_begin(copying);
    }
    if (status == TSDB_OK && kept.count > 0) {
        uint64_t sequence = copying->written.next_sequence++;
        status = segment_store(&copying->writing, &copying->written,
                               (struct segment_header){sequence, sequence, sequence, false}, &kept);
    }
    free(kept.items);
    return status;
}

/* The chunks of one segment have no point in common, but those of several may, and the later is then the likelier to
 * have won. */
static tsdb_status orphans_copy(struct copying *copying)
{
    size_t each = copying->missing == 1 ? copying->orphans.count : 1;
    tsdb_status status = TSDB_OK;

    for (size_t i = 0; status == TSDB_OK && i < copying->orphans.count; i += each)
        status = chunks_copy(copying, copying->orphans.items + i, each);
    if (copying->missing > 0)
        rescue_report(&copying->rescue,
                      "%llu of the records of commits and deletes are lost, and %zu chunks were rescued without them; "
                      "points that those deleted or overwrote may be back",
                      (unsigned long long)copying->missing, copying->orphans.count);
    return status;
}

static tsdb_status rules_copy(struct copying *copying)
{
    struct bytes record;
    store_status found = store_get(&copying->rescue.source, TABLE_META, META_RETENTION, &record);
    uint64_t beyond = META_RETENTION;

    if (found == STORE_OK)
        return from_store(store_put(&copying->writing, TABLE_META, META_RETENTION, record));
    if (!copying->rescue.has_manifest ||
        store_get_from(&copying->rescue.source, TABLE_META, &beyond, &record) != STORE_NOT_FOUND)
        rescue_report(&copying->rescue, "any rules of retention are lost; the copy keeps its points for ever");
    return TSDB_OK;
}

static tsdb_status copy_fill(struct copying *copying)
{
    tsdb_status status = TSDB_OK;

    for (int kind = 0; status == TSDB_OK && kind < KINDS; kind++)
        status = rescue_names(&copying->rescue, kind);
    if (status == TSDB_OK)
        status = writing_begin(copying);
    if (status == TSDB_OK)
        status = rescue_traces(&copying->rescue, &copying->writing);
    for (size_t place = 0; status == TSDB_OK && place <= copying->segments.count; place++) {
        const struct segment *segment = place < copying->segments.count ? copying->segments.items[place] : NULL;
        if (place == copying->gap)
            status = orphans_copy(copying);
        if (status == TSDB_OK && segment)
            status = segment->tombstone ? tombstone_store(&copying->writing, &copying->written, segment->tombstone)
                                        : chunks_copy(copying, segment->entries, segment->count);
    }
    if (status == TSDB_OK)
        status = rules_copy(copying);
    return status == TSDB_OK ? manifest_commit(&copying->writing, &copying->written) : status;
}

static void copying_free(struct copying *copying)
{
    store_abort(&copying->writing);
    store_target_close(copying->rescue.target);
    while (copying->segments.count > 0)
        segment_release(copying->segments.items[--copying->segments.count]);
    for (int kind = 0; kind < KINDS; kind++) {
        while (copying->rescue.names[kind].count > 0)
            free(copying->rescue.names[kind].items[--copying->rescue.names[kind].count]);
        free(copying->rescue.names[kind].items);
    }
    marks_free(&copying->rescue.marks);
    free(copying->segments.items);
    free(copying->orphans.items);
    free(copying);
}

tsdb_status salvage_run(const char *path, const char *copy, tsdb_watch watch)
{
    const struct store_options options = manifest_store_options(true);
    struct copying *copying = calloc(1, sizeof *copying);
    struct salvage *salvage = NULL;

    if (!copying)
        return FAIL_NO_MEMORY();
    struct rescue *rescue = &copying->rescue;
    rescue->watch = watch;
    tsdb_status status = from_store(store_target_open(copy, &rescue->target));
    if (status == TSDB_OK)
        status = from_store(store_salvage_open(path, options.newest_format, chunk_is_sound, &salvage, &rescue->source));
    if (status == TSDB_OK) {
        manifest_rescue(rescue);
        status = segments_rescue(copying);
    }
    if (status == TSDB_OK && copying->missing > 0)
        status = orphans_find(copying);
    if (status == TSDB_OK)
        status = from_store(store_draft_begin(rescue->target, &options, rescue->source.store));
    if (status == TSDB_OK)
        status = copy_fill(copying);
    if (status == TSDB_OK)
        status = from_store(store_draft_publish(rescue->target));
    copying_free(copying);
    store_salvage_close(salvage);
    return status;
}
