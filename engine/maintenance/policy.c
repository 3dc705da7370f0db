/* The size-tiered policy that picks merges.
 *
 * Sizes are in bytes, so that the waste of small commits counts. A merge multiplies the size of the segment that a row
 * is in, which bounds how often the row is rewritten. A small database is merged sooner, since that costs next to
 * nothing. */
#include "engine/maintenance/policy.h"

/* With this many inputs each, three merges turn single points into dense vectors. */
#define LEAST_INPUTS 8
#define LEAST_GROWTH 5
#define MOST_INPUTS 64
/* A merge of up to this many rows takes some tens of milliseconds. It is also due once its inputs, apart from the
 * largest, are a SMALL_WASTE_PART of the database. It needs a few inputs, so that several commits share the cost of its
 * transaction. */
#define SMALL_ROWS (UINT64_C(1) << 20)
#define SMALL_WASTE_PART 6
#define SMALL_LEAST_INPUTS 4
/* Less than a page saves no space, and a tiny database would be rewritten every few commits. */
#define SMALL_LEAST_WASTE_BYTES UINT64_C(4096)
/* Scrapes of thousands of series are still in mixed vectors after a merge of LEAST_INPUTS, so that merge gains little.
 * Where its rows cost more than its transaction, it waits for enough of them to keep threads busy, or for MOST_INPUTS.
 */
#define WAITING_LEAST_ROWS (UINT64_C(1) << 15)
#define WAITING_MOST_ROWS (UINT64_C(1) << 19)
/* A merged segment has at most 4 GiB of chunks. Freeing any of them rewrites its index, which then has 2 MB. */
#define MOST_CHUNKS 65536

/* Gives the longest run of segments that is due for a merge and that ends just before the place `end`. */
static struct choice tier_before(const struct segment_set *set, size_t end, uint64_t first_sequence, uint64_t most_rows)
{
    struct choice choice = {0};
    uint64_t inputs = 0, bytes = 0, largest = 0, rows = 0, loose_rows = 0, chunks = 0;
    bool all_commits = true;

    for (size_t first = end; first-- > 0 && inputs < MOST_INPUTS;) {
        const struct segment *segment = set->segments.items[first];
        if (segment->tombstone)
            continue;
        inputs++;
        bytes += segment->stored_bytes;
        largest = MAX(largest, segment->stored_bytes);
        rows += segment->rows;
        loose_rows += segment->loose_rows;
        chunks += segment->count;
        all_commits &= segment->first_sequence == segment->last_sequence;
        if (segment->first_sequence < first_sequence || atomic_load(&segment->damaged_at) || chunks > MOST_CHUNKS ||
            loose_rows > most_rows)
            break;
        bool small = rows <= MIN(SMALL_ROWS, most_rows) && inputs >= SMALL_LEAST_INPUTS &&
                     bytes - largest >= MAX(set->stored_bytes / SMALL_WASTE_PART, SMALL_LEAST_WASTE_BYTES);
        bool waits = all_commits && rows > WAITING_LEAST_ROWS && rows < WAITING_MOST_ROWS && inputs < MOST_INPUTS;
        if ((small || (inputs >= LEAST_INPUTS && bytes >= largest * LEAST_GROWTH && !waits)) &&
            !merge_must_wait(set, first, end))
            choice = (struct choice){first, end, small ? KEEP_BEST : KEEP_GOOD};
    }
    return choice;
}

struct choice policy_tier(const struct segment_set *set, uint64_t first_sequence, uint64_t most_rows)
{
    struct choice choice = {0};

    for (size_t end = set->segments.count; end > 0 && choice.first == choice.end; end--) {
        if (!set->segments.items[end - 1]->tombstone)
            choice = tier_before(set, end, first_sequence, most_rows);
    }
    return choice;
}

/* Whether a later record is a tombstone that may delete points that the segment has, whatever their values there. Adds
 * to `rows` those of the chunks that it may delete in part, which a merge would rewrite. */
static bool segment_is_masked(const struct segment *segment, const struct segment *later, uint64_t *rows)
{
    bool masked = false;

    if (!later->tombstone || later->last_sequence <= segment->applied)
        return false;
    for (uint32_t i = 0; (rows || !masked) && (i = segment_next_in(segment, &later->box, i)) < segment->count; i++) {
        const struct chunk_summary *summary = &segment->entries[i].summary;
        masked |= tombstone_touches(later->tombstone, &summary->box);
        if (rows && tombstone_touches_rows(later->tombstone, summary) &&
            !tombstone_covers(later->tombstone, &summary->box))
            *rows += summary->rows;
    }
    return masked;
}

static bool segment_may_overwrite(const struct segment *later, const struct segment *earlier)
{
    if (later->last_sequence <= earlier->applied)
        return false;
    for (uint32_t i = 0; (i = segment_next_in(later, &earlier->box, i)) < later->count; i++) {
        if (segment_next_in(earlier, &later->entries[i].summary.box, 0) < earlier->count)
            return true;
    }
    return false;
}

bool merge_must_wait(const struct segment_set *set, size_t first, size_t end)
{
    struct segment *const *segments = set->segments.items;

    for (size_t place = first + 1; set->tombstones > 0 && place < set->segments.count; place++) {
        const struct segment *deleting = segments[place];
        if (!deleting->tombstone || deleting->tombstone->values.count == 0)
            continue;
        for (size_t earlier = 0; earlier < first; earlier++) {
            const size_t inputs_end = segment_is_masked(segments[earlier], deleting, NULL) ? MIN(end, place) : first;
            for (size_t input = first; input < inputs_end; input++) {
                if (segment_may_overwrite(segments[input], segments[earlier]) &&
                    segment_is_masked(segments[input], deleting, NULL))
                    return true;
            }
        }
    }
    return false;
}

struct choice policy_clean(const struct segment_set *set, uint64_t first_sequence, uint64_t most_rows)
{
    for (size_t place = 0; set->tombstones > 0 && place < set->segments.count; place++) {
        const struct segment *segment = set->segments.items[place];
        uint64_t rows = 0;
        bool masked = false;

        if (segment->tombstone || segment->first_sequence < first_sequence)
            continue;
        for (size_t later = place + 1; later < set->segments.count && rows < segment->rows; later++) {
            /* A segment with damage is tried again only for a tombstone that came after the last try. */
            if (set->segments.items[later]->last_sequence >= atomic_load(&segment->damaged_at))
                masked |= segment_is_masked(segment, set->segments.items[later], &rows);
        }
        if (masked && MIN(rows, segment->rows) <= most_rows && !merge_must_wait(set, place, place + 1))
            return (struct choice){place, place + 1, KEEP_CLEAN};
    }
    return (struct choice){0};
}

bool tombstone_is_needed(const struct segment_set *set, size_t place)
{
    for (size_t earlier = 0; earlier < place; earlier++) {
        if (segment_is_masked(set->segments.items[earlier], set->segments.items[place], NULL))
            return true;
    }
    return false;
}
