/* Row L1: listing series and labels among a million series, each time through a new handle. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "codec_gpu/runtime/timing.h"
#include "tools/bench/report.h"
#include "tools/bench/request.h"
#include "tools/bench/scratch.h"

#define FULL_SERIES 1000000
#define METRICS 10
#define SCRAPES 40
#define SCRAPE_NANOSECONDS INT64_C(15000000000)
/* An app's pods lie evenly among all the others, so each is in another part of the file. */
#define PODS_PER_APP 100
#define NAME_BYTES 96

static uint32_t pods_name(tsdb_db *db, uint32_t pods, uint32_t *ids)
{
    const uint32_t apps = (pods + PODS_PER_APP - 1) / PODS_PER_APP;
    char(*texts)[NAME_BYTES] = must_allocate(pods, sizeof *texts);
    const char **names = must_allocate(pods, sizeof *names);

    for (uint32_t pod = 0; pod < pods; pod++) {
        (void)snprintf(texts[pod], sizeof *texts, "{app=\"a%u\",node=\"n%u\",pod=\"p%u\"}", pod % apps, pod / 100, pod);
        names[pod] = texts[pod];
    }
    must(tsdb_intern(db, TSDB_TAG, names, pods, ids));
    free((void *)names);
    free(texts);
    return apps;
}

/* Returns how many pods the app a0 has. */
static size_t pods_write(tsdb_db *db, uint32_t pods)
{
    static const char *const names[METRICS] = {"m0", "m1", "m2", "m3", "m4", "m5", "m6", "m7", "m8", "m9"};
    uint32_t *ids = must_allocate(pods, sizeof *ids), metric_ids[METRICS], apps = pods_name(db, pods, ids);
    uint32_t tags[METRICS * SCRAPES], metrics[METRICS * SCRAPES];
    int64_t times[METRICS * SCRAPES];
    double values[METRICS * SCRAPES];
    unsigned short noise[3] = {0};

    must(tsdb_intern(db, TSDB_METRIC, names, METRICS, metric_ids));
    for (uint32_t pod = 0; pod < pods; pod++) {
        for (int row = 0; row < METRICS * SCRAPES; row++) {
            tags[row] = ids[pod];
            metrics[row] = metric_ids[row / SCRAPES];
            times[row] = row % SCRAPES * SCRAPE_NANOSECONDS;
            values[row] = (double)(nrand48(noise) % 1000) / 10;
        }
        must(tsdb_append_records(
            db, &(tsdb_records){sizeof(tsdb_records), (size_t)METRICS * SCRAPES, tags, metrics, times, values, NULL}));
    }
    must(tsdb_commit(db));
    free(ids);
    return (pods + apps - 1) / apps;
}

struct question {
    const char *what, *match, *label; /* without a label it lists series */
    size_t rows;
};

/* The time runs from before the open until the last name is in hand. */
static double question_trial(void *context)
{
    const struct question *question = context;
    const tsdb_selection selection = {.size = sizeof selection, .match = question->match};
    double start = clock_seconds();
    tsdb_db *db = scratch_handle_with((tsdb_options){.flags = TSDB_OPEN_READ_ONLY});
    struct rows rows = {0};
    size_t count = 0;

    if (question->label)
        must(tsdb_list_label_values(db, &selection, question->label, &rows.cursor));
    else
        must(tsdb_list_series(db, &selection, &rows.cursor));
    for (const char *tag; rows_step(&rows); count++) {
        if (question->label)
            continue;
        must(tsdb_name(db, TSDB_TAG, (uint32_t)rows_bits(&rows, 0), &tag));
        if (!strstr(tag, question->match))
            die("%s does not match %s", tag, question->match);
    }
    double seconds = clock_seconds() - start;
    if (count != question->rows)
        die("%s: %zu rows in place of %zu", question->what, count, question->rows);
    must(tsdb_close(db));
    return seconds;
}

void listing_run(void)
{
    const uint64_t series = settings.points ? settings.points / SCRAPES : FULL_SERIES;
    const uint32_t pods = (uint32_t)((series < FULL_SERIES ? series : FULL_SERIES) / METRICS + !(series / METRICS));
    tsdb_db *db = scratch_open(settings_device());
    const size_t of_app = pods_write(db, pods);
    struct question questions[] = {{"series of one pod", "pod=\"p0\"", NULL, METRICS},
                                   {"series of one app", "app=\"a0\"", NULL, of_app * METRICS},
                                   {"pods of one app", "app=\"a0\"", "pod", of_app},
                                   {"all nodes", NULL, "node", (pods + 99) / 100}};

    upkeep_finish(db);
    must(tsdb_close(db));
    for (size_t i = 0; i < sizeof questions / sizeof *questions; i++)
        report_milliseconds(
            (struct timed){"L1", "pods", questions[i].what, (uint64_t)pods * METRICS * SCRAPES,
                           median_within(1, question_trial, &questions[i]), .device = "cpu",
                           .note = spelled("%zu rows of %u series", questions[i].rows, pods * METRICS)});
    scratch_remove();
}
