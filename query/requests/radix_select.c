/* A radix selection: each pass counts the next digit under the prefixes that the ranks are known to lie in. */
#include "query/requests/radix_select.h"

#include "engine/util/order.h"
#include "query/scan/pass.h"

/* A rank, among the values that have its prefix. */
struct target {
    uint64_t prefix, rank;
};

/* Takes the widest digit whose counters still fit the GPU's shared memory. */
static struct bins bins_for(const struct target *targets, size_t count, int64_t least, uint32_t bits_left,
                            uint64_t *prefixes)
{
    struct radix_bins radix = {.prefixes = prefixes, .least = least};

    for (size_t i = 0; i < count; i++)
        prefixes[i] = targets[i].prefix;
    qsort(prefixes, count, sizeof *prefixes, words_compare);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || prefixes[i] != prefixes[radix.prefix_count - 1])
            prefixes[radix.prefix_count++] = prefixes[i];
    }
    uint32_t room = (FEW_COUNTERS - EXTRA_COUNTERS - 1) / MAX(radix.prefix_count, 1U) - 1;
    radix.digit_bits = MIN(bit_length(room) - 1, bits_left);
    radix.low_bits = bits_left - radix.digit_bits;
    return (struct bins){.count = radix.prefix_count * radix_stride(&radix) + 1, .radix = radix};
}

static void target_narrow(struct target *target, const struct radix_bins *radix, const uint64_t *counters)
{
    uint32_t place = 0, digit = 0;

    while (radix->prefixes[place] != target->prefix)
        place++;
    counters += place * radix_stride(radix) + 1;
    while (digit < low_mask(radix->digit_bits) && target->rank >= counters[digit])
        target->rank -= counters[digit++];
    target->prefix = target->prefix << radix->digit_bits | digit;
}

tsdb_status radix_select(const struct scan_range *range, struct buckets buckets, uint64_t least, uint64_t most,
                         const uint64_t *ranks, size_t count, uint64_t *values)
{
    struct target targets[RADIX_SELECT_MAX_RANKS];
    uint64_t prefixes[RADIX_SELECT_MAX_RANKS];
    int64_t base = bits_to_ordered(least);
    uint32_t bits = bit_length((uint64_t)bits_to_ordered(most) - (uint64_t)base);
    struct result result = {0};
    tsdb_status status = TSDB_OK;

    for (size_t i = 0; i < count; i++)
        targets[i] = (struct target){0, ranks[i]};
    for (uint32_t left = bits; status == TSDB_OK && left > 0;) {
        const struct scan_spec spec = {
            .sink = SINK_HISTOGRAM, .grid.buckets = buckets, .bins = bins_for(targets, count, base, left, prefixes)};
        struct scan_range part = scan_range_borrow(range);

        part.progress_share = progress_share_between(range->progress_share, 1 - (double)left / bits,
                                                     1 - (double)spec.bins.radix.low_bits / bits);
        status = pass_run(&part, &spec, &result);
        for (size_t i = 0; status == TSDB_OK && i < count; i++)
            target_narrow(&targets[i], &spec.bins.radix, result.keys);
        left = spec.bins.radix.low_bits;
    }
    for (size_t i = 0; i < count; i++)
        values[i] = ordered_to_bits((int64_t)((uint64_t)base + targets[i].prefix));
    result_free(&result);
    return status;
}
