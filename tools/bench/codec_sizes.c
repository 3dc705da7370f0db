/* Row S1: the bits that a point takes, for each set of the corpus in a database of its own. */
#include <math.h>
#include <stdio.h>

#include "codec_gpu/format/series.h"
#include "tools/bench/corpus.h"
#include "tools/bench/peer_pcodec.h"
#include "tools/bench/report.h"
#include "tools/bench/request.h"
#include "tools/bench/workload.h"

#define PEERS_FILE_MAX_BYTES 65536

/* The figure that the corpus's peers.json records for VictoriaMetrics, or 0. */
static double recorded_peer_bits(const char *set)
{
    static char text[PEERS_FILE_MAX_BYTES];

    FILE *file = fopen(spelled("%s/peers.json", settings.corpus), "re");
    if (!file)
        return 0;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    (void)fclose(file);

    const char *record = strstr(text, spelled("\"%s\"", set)),
               *field = record ? strstr(record, "\"victoria_bits\"") : NULL;
    const char *colon = field ? strchr(field, ':') : NULL;
    return colon && !memchr(record, '}', (size_t)(colon - record)) ? strtod(colon + 1, NULL) : 0;
}

static void read_back(tsdb_db *db, const struct corpus_set *set)
{
    enum { TAG, METRIC, TIME, VALUE };
    uint64_t digest = 0;

    for (struct rows rows = {.cursor = request_start(&(struct request){.db = db})}; rows_step(&rows);)
        digest += point_digest(series_key((uint32_t)rows_bits(&rows, TAG), (uint32_t)rows_bits(&rows, METRIC)),
                               (int64_t)rows_bits(&rows, TIME), rows_bits(&rows, VALUE));
    if (digest != rows_digest(&set->rows))
        die("%s did not come back as it was written", set->name);
}

static double stored_bits(const struct corpus *corpus, const struct corpus_set *set)
{
    struct workload one = {
        .tag_count = corpus->tag_count, .metric_count = corpus->metric_count, .batch_points = set->rows.count};
    tsdb_stats stats = {.size = sizeof stats};
    tsdb_db *db = scratch_open(settings_device());

    workload_allocate_batch(&one);
    workload_batch_fill(&one.batch, 0, &set->rows, 0);
    one.batch.count = set->rows.count;
    workload_intern(&one, db);
    workload_commit(&one, db);
    read_back(db, set);
    must(tsdb_get_stats(db, &stats));
    scratch_close(db);
    workload_free(&one);
    return stats_bits(&stats);
}

struct sizes {
    double own, recorded, pcodec, pcodec_values; /* bits a point; 0 if not known */
};

static void sizes_report(const char *name, size_t points, struct sizes sizes)
{
    const char *detail = spelled("Pcodec %.2f, values alone %.2f", sizes.pcodec, sizes.pcodec_values);
    report((struct measurement){"S1", name, "chunk bytes a point", points, sizes.own, "bits",
                                "VictoriaMetrics, as recorded", sizes.recorded, sizes.pcodec > 0 ? detail : NULL});
}

void codec_sizes_run(void)
{
    const struct corpus *corpus = corpus_get();
    double root = 1 / (double)corpus->sets.count;
    struct sizes mean = {1, 1, 1, 1};

    for (const struct corpus_set *set = corpus->sets.items; set < corpus->sets.items + corpus->sets.count; set++) {
        struct pcodec_result pcodec = pcodec_measure(&set->rows, 1);
        double per_byte = 8 / (double)set->rows.count;

        struct sizes sizes = {stored_bits(corpus, set), recorded_peer_bits(set->name),
                              (pcodec.times_bytes + pcodec.values_bytes) * per_byte, pcodec.values_bytes * per_byte};
        sizes_report(set->name, set->rows.count, sizes);
        mean =
            (struct sizes){mean.own * pow(sizes.own, root), mean.recorded * pow(sizes.recorded, root),
                           mean.pcodec * pow(sizes.pcodec, root), mean.pcodec_values * pow(sizes.pcodec_values, root)};
    }
    sizes_report("geometric mean", corpus->rows.count, mean);
}
