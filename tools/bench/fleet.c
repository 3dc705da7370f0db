/* The fleet: random walks with normal steps of deviation 1, reflected at 0 and 100 and rounded to two decimals. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "codec_gpu/format/inline.h"
#include "codec_gpu/runtime/threads.h"
#include "tools/bench/workload.h"

#define HOSTS 4000U
#define METRICS 10U
#define SERIES ((size_t)HOSTS * METRICS)
#define FIRST_TIME INT64_C(1700006400000000000) /* a midnight */
#define SCRAPE_INTERVAL INT64_C(10000000000)
#define HUNDREDTHS 10001
/* Steps are drawn from a table of the normal distribution's quantiles, which is several times faster than computing
 * each. This many reach out to 4.3 deviations. */
#define STEP_BITS 16
#define TASKS 64

struct walk {
    uint64_t random;
    double level;
    uint64_t total; /* these three in hundredths */
    uint32_t least, most;
};

struct fleet {
    struct workload workload;
    uint64_t scrapes, done;
    float steps[1 << STEP_BITS];
    struct walk walks[SERIES];
    uint64_t occurrences[TASKS][HUNDREDTHS];
};

/* SplitMix64. */
static uint64_t random_next(uint64_t *state)
{
    uint64_t mixed = *state += UINT64_C(0x9e3779b97f4a7c15);

    mixed = (mixed ^ mixed >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    mixed = (mixed ^ mixed >> 27) * UINT64_C(0x94d049bb133111eb);
    return mixed ^ mixed >> 31;
}

static double normal_quantile(double share)
{
    double low = -8, high = 8;

    while (high - low > 1e-7) {
        double middle = (low + high) / 2;
        *(erfc(-middle / M_SQRT2) / 2 < share ? &low : &high) = middle;
    }
    return low;
}

static codec_status walks_advance(void *context, size_t task, unsigned worker)
{
    struct fleet *fleet = context;
    const struct workload_batch batch = fleet->workload.batch;
    size_t begin = part_begin(SERIES, TASKS, task), end = part_begin(SERIES, TASKS, task + 1);

    (void)worker;
    for (size_t scrape = 0; scrape < batch.count / SERIES; scrape++) {
        int64_t time = FIRST_TIME + (int64_t)(fleet->done + scrape) * SCRAPE_INTERVAL;
        for (size_t series = begin, row = scrape * SERIES + begin; series < end; series++, row++) {
            struct walk *walk = &fleet->walks[series];
            walk->level =
                100 - fabs(100 - fabs(walk->level + fleet->steps[random_next(&walk->random) >> (64 - STEP_BITS)]));
            uint32_t hundredths = ((uint32_t)(walk->level * 200) + 1) / 2;
            walk->total += hundredths;
            walk->least = MIN(walk->least, hundredths);
            walk->most = MAX(walk->most, hundredths);
            fleet->occurrences[task][hundredths]++;
            batch.tags[row] = (uint32_t)(series / METRICS);
            batch.metrics[row] = (uint32_t)(series % METRICS);
            batch.times[row] = time;
            batch.values[row] = hundredths / 100.0;
        }
    }
    return CODEC_OK;
}

static bool fleet_next(struct workload *workload)
{
    struct fleet *fleet = (struct fleet *)workload;

    workload->batch.count = MIN(workload->batch_points, (fleet->scrapes - fleet->done) * SERIES);
    must(parallel_for(threads_available(), TASKS, walks_advance, fleet));
    fleet->done += workload->batch.count / SERIES;
    return workload->batch.count > 0;
}

static struct truth fleet_truth(const struct workload *workload, uint32_t tag, uint32_t metric)
{
    const struct fleet *fleet = (const struct fleet *)workload;
    const struct walk *walk = &fleet->walks[tag * METRICS + metric];

    return (struct truth){fleet->scrapes, walk->total / 100.0L, walk->total / 100.0L, walk->least / 100.0,
                          walk->most / 100.0};
}

static struct occurrence fleet_occurrence(const struct workload *workload, size_t index)
{
    struct occurrence occurrence = {(double)index / 100, 0};

    for (size_t task = 0; task < TASKS; task++)
        occurrence.count += ((const struct fleet *)workload)->occurrences[task][index];
    return occurrence;
}

static void fleet_destroy(struct workload *workload)
{
    free(workload);
}

struct workload *fleet_new(uint64_t points, uint32_t batch_scrapes)
{
    struct fleet *fleet = memset(must_allocate(1, sizeof *fleet), 0, sizeof *fleet);
    uint64_t seed = 1;

    fleet->scrapes = MAX(points / SERIES, 1);
    fleet->workload = (struct workload){
        .name = "fleet",
        .points = fleet->scrapes * SERIES,
        .tag_count = HOSTS,
        .metric_count = METRICS,
        .series_count = SERIES,
        .batch_points = MIN(fleet->scrapes, batch_scrapes) * SERIES,
        .batch.interleaved = SERIES,
        .next = fleet_next,
        .truth = fleet_truth,
        .occurrence = fleet_occurrence,
        .occurrence_count = HUNDREDTHS,
        .destroy = fleet_destroy,
    };
    for (size_t i = 0; i < 1 << STEP_BITS; i++)
        fleet->steps[i] = (float)normal_quantile(((double)i + 0.5) / (1 << STEP_BITS));
    for (size_t series = 0; series < SERIES; series++) {
        uint64_t random = random_next(&seed);
        fleet->walks[series] = (struct walk){.random = random, .level = (double)(random % 100), .least = UINT32_MAX};
    }
    workload_allocate_batch(&fleet->workload);
    return &fleet->workload;
}
