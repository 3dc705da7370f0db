/* Lists the usual sentinels, and weighs the evidence for them. */
#include "tools/import/schema/sentinels.h"

#include <math.h>

/* Runs of one digit, the codes of Campbell's loggers, the null of well logs, the ends of 16-bit numbers, and the fill
 * values of netCDF and of climate models. */
#define SURE_NEGATIVE                                                                                                  \
    -9999, -999, -99, -9999.9, -999.9, -99.9, -9999.99, -999.99, -99.99, -9999.999, -999.999, -99.999, -99999,         \
        -99999.9, -999999, -9999999, -9998, -8888, -7777, -6666, -5555, -1111, -11111, -888, -888.8, -888.88, -999.25, \
        -6999, -7999, -32768, -32767, -3276.8, -1e30, -1e34
#define SURE_POSITIVE                                                                                                  \
    9999, 999, 9999.9, 999.9, 9999.99, 999.99, 999.999, 99999, 99999.9, 999999, 9999999, 6999, 7999, 9.96921e36, 1e20

/* These are common as readings too. A failed DS18B20 reads -127. */
#define UNSURE_NEGATIVE -200, -127, -9.99, -9.999
#define UNSURE_POSITIVE 32767, 65535, 3276.7, 6553.5
#define PERCENTS 99, 99.9, 99.99, 99.999

static const double usual[] = {SURE_NEGATIVE, SURE_POSITIVE, UNSURE_NEGATIVE, UNSURE_POSITIVE, PERCENTS};

#define COUNT (sizeof usual / sizeof *usual)
_Static_assert(COUNT < 64, "a mask has a bit for each");

/* The set of as many sentinels, from the first on, as are listed. */
#define FIRST(...) ((UINT64_C(1) << sizeof((double[]){__VA_ARGS__}) / sizeof(double)) - 1)

#define SET_SURE_NEGATIVE FIRST(SURE_NEGATIVE)
#define SET_SURE FIRST(SURE_NEGATIVE, SURE_POSITIVE)
#define SET_NEGATIVE (SET_SURE_NEGATIVE | (FIRST(SURE_NEGATIVE, SURE_POSITIVE, UNSURE_NEGATIVE) & ~SET_SURE))
#define SET_ABOVE_PERCENTS FIRST(SURE_NEGATIVE, SURE_POSITIVE, UNSURE_NEGATIVE, UNSURE_POSITIVE)
#define SET_ALL ((UINT64_C(1) << COUNT) - 1)

/* A negative number that lies far outside the readings of this many columns is no reading. */
#define UNSURE_COLUMNS 3

static void bounds_set(struct sentinel_evidence *evidence)
{
    evidence->low = evidence->has_readings || evidence->near == SET_ALL ? -INFINITY : INFINITY;
    evidence->high = INFINITY;
    for (uint64_t far = SET_ALL & ~evidence->near; far != 0; far &= far - 1) {
        double half = sentinels_first(far) / 2;
        if (half < 0)
            evidence->low = fmax(evidence->low, half);
        else
            evidence->high = fmin(evidence->high, half);
    }
}

struct sentinel_evidence sentinels_begin(enum sentinel_kinds kinds)
{
    const uint64_t possible[] = {0, SET_SURE, SET_ABOVE_PERCENTS, SET_ALL};
    struct sentinel_evidence evidence = {.near = SET_ALL & ~possible[kinds]};

    bounds_set(&evidence);
    return evidence;
}

uint64_t sentinels_add(struct sentinel_evidence *evidence, double value)
{
    uint64_t near = 0;

    for (size_t i = 0; i < COUNT; i++) {
        if (value == usual[i]) {
            evidence->seen |= UINT64_C(1) << i;
            return UINT64_C(1) << i & ~evidence->near;
        }
        near |= (uint64_t)(usual[i] < 0 ? 2 * value <= usual[i] : 2 * value >= usual[i]) << i;
    }
    if (isfinite(value))
        sentinels_merge(evidence, &(struct sentinel_evidence){.near = near, .has_readings = true});
    return 0;
}

void sentinels_merge(struct sentinel_evidence *evidence, const struct sentinel_evidence *other)
{
    bool widens = (other->near & ~evidence->near) != 0 || other->has_readings > evidence->has_readings;

    evidence->seen |= other->seen;
    evidence->near |= other->near;
    evidence->has_readings |= other->has_readings;
    if (widens)
        bounds_set(evidence);
}

void sentinels_learn(struct sentinel_habits *habits, const struct sentinel_evidence *evidence)
{
    uint64_t far = evidence->has_readings ? evidence->seen & ~evidence->near : 0;

    habits->has_sure[false] |= (far & SET_SURE & ~SET_NEGATIVE) != 0;
    habits->has_sure[true] |= (far & SET_SURE_NEGATIVE) != 0;
    habits->unsure_negative += (far & SET_NEGATIVE & ~SET_SURE) != 0;
}

uint64_t sentinels_judge(const struct sentinel_evidence *evidence, const struct sentinel_habits *habits,
                         uint64_t *doubtful)
{
    /* The sure negative ones are missing before they are seen, so that a file need not be read again when one turns up
     * late. A column that holds nothing but a positive one may be a constant. */
    uint64_t missing = SET_SURE_NEGATIVE | (evidence->has_readings ? SET_SURE & evidence->seen : 0);

    if (habits->has_sure[false])
        missing |= evidence->seen & ~SET_NEGATIVE;
    if (habits->has_sure[true] || habits->unsure_negative >= UNSURE_COLUMNS)
        missing |= evidence->seen & SET_NEGATIVE;
    *doubtful = evidence->has_readings ? evidence->seen & ~evidence->near & ~missing : 0;
    return missing & ~evidence->near;
}

bool sentinel_is_plain(double value)
{
    return value < 0 &&
           (sentinels_add(&(struct sentinel_evidence){.near = ~SET_SURE_NEGATIVE, .has_readings = true}, value) != 0);
}

double sentinels_first(uint64_t set)
{
    return usual[__builtin_ctzll(set)];
}
