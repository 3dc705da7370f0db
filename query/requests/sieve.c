/* A radix selection: each pass counts the next digit under the prefixes that the ranks are known to lie in. */
#include "query/requests/sieve.h"

#include "query/pass.h"

/* A rank, among the values that have its prefix. */
struct target {
    uint64_t prefix, rank;
};

static int ascending(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* Takes the widest digit whose counters still fit the GPU's shared memory. */
static struct bins bins_for(const struct target *targets, size_t count, int64_t least, uint32_t bits_left,
                            uint64_t *prefixes)
{
    struct sieve sieve = {.prefixes = prefixes, .least = least};

    for (size_t i = 0; i < count; i++)
        prefixes[i] = targets[i].prefix;
    qsort(prefixes, count, sizeof *prefixes, ascending);
    for (size_t i = 0; i < count; i++) {
        if (i == 0 || prefixes[i] != prefixes[sieve.prefix_count - 1])
            prefixes[sieve.prefix_count++] = prefixes[i];
    }
    uint32_t room = (FEW_COUNTERS - EXTRA_COUNTERS - 1) / MAX(sieve.prefix_count, 1U) - 1;
    sieve.digit_bits = MIN(bit_length(room) - 1, bits_left);
    sieve.low_bits = bits_left - sieve.digit_bits;
    return (struct bins){.count = sieve.prefix_count * sieve_stride(&sieve) + 1, .sieve = sieve};
}

static void target_narrow(struct target *target, const struct sieve *sieve, const uint64_t *counters)
{
    uint32_t place = 0, digit = 0;

    while (sieve->prefixes[place] != target->prefix)
        place++;
    counters += place * sieve_stride(sieve) + 1;
    while (digit < low_mask(sieve->digit_bits) && target->rank >= counters[digit])
        target->rank -= counters[digit++];
    target->prefix = target->prefix << sieve->digit_bits | digit;
}

tsdb_status sieve_run(const struct scope *scope, uint64_t least, uint64_t most, const uint64_t *ranks, size_t count,
                      uint64_t *values)
{
    struct target targets[SIEVE_MAX_RANKS];
    uint64_t prefixes[SIEVE_MAX_RANKS];
    int64_t base = bits_to_ordered(least);
    uint32_t bits = bit_length((uint64_t)bits_to_ordered(most) - (uint64_t)base);
    struct result result = {0};
    tsdb_status status = TSDB_OK;

    for (size_t i = 0; i < count; i++)
        targets[i] = (struct target){0, ranks[i]};
    for (uint32_t left = bits; status == TSDB_OK && left > 0;) {
        const struct goal goal = {.sink = SINK_HISTOGRAM, .bins = bins_for(targets, count, base, left, prefixes)};
        struct scope part = scope_borrow(scope);

        part.stretch =
            stretch_between(scope->stretch, 1 - (double)left / bits, 1 - (double)goal.bins.sieve.low_bits / bits);
        status = pass_run(&part, &goal, &result);
        for (size_t i = 0; status == TSDB_OK && i < count; i++)
            target_narrow(&targets[i], &goal.bins.sieve, result.keys);
        left = goal.bins.sieve.low_bits;
    }
    for (size_t i = 0; i < count; i++)
        values[i] = ordered_to_bits((int64_t)((uint64_t)base + targets[i].prefix));
    result_free(&result);
    return status;
}
