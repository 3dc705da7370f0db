/* At a page fault the system reads up to megabytes around the page, which for a selective query on a cold file is many
 * times what it needs. So the map starts without readahead, and each long value is asked for exactly. A process that
 * goes on reading, or is about to read much of the file, gets readahead back. */
#include <sys/mman.h>
#include <unistd.h>

#include "storage/internal.h"

/* If each of these waits for an SSD, that is a fifth of a second. If none does, the calls add a few milliseconds. */
#define EXACT_READS 2048
/* The system may cut a longer request short. */
#define REQUEST_BYTES ((size_t)128 << 10)

void store_read_ahead(struct store *store)
{
    if (store->map && atomic_exchange(&store->exact_reads, EXACT_READS) < EXACT_READS)
        (void)madvise((void *)store->map, map_bytes_now(store), MADV_NORMAL);
}

void readahead_note(struct store *store, struct bytes value)
{
    if (atomic_load_explicit(&store->exact_reads, memory_order_relaxed) >= EXACT_READS || !store->map)
        return;
    size_t page = (size_t)getpagesize(), start = (uintptr_t)value.data - (uintptr_t)store->map;
    size_t first = start / page * page, end = start + value.size;

    /* A value that the transaction has written lies on the heap. */
    if (start >= map_bytes_now(store) || atomic_exchange(&store->last_read, first) == first)
        return;
    for (size_t at = first; end - first > page && at < end; at += REQUEST_BYTES)
        (void)madvise((void *)(store->map + at), end - at < REQUEST_BYTES ? end - at : REQUEST_BYTES, MADV_WILLNEED);
    if (atomic_fetch_add(&store->exact_reads, 1) + 1 == EXACT_READS)
        (void)madvise((void *)store->map, map_bytes_now(store), MADV_NORMAL);
}
