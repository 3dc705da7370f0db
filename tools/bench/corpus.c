/* Reads the corpus. */
#include "tools/bench/corpus.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <unistd.h>
#include <xxhash.h>

#include "codec_gpu/cpu/sort.h"
#include "codec_gpu/format/mapping.h"
#include "codec_gpu/format/series.h"
#include "tools/bench/bench.h"
#include "tools/import/formats/csv/long_table.h"
#include "tools/import/name_index.h"

struct reading {
    struct columns rows;
    size_t capacity;
    struct name_index metrics;
    LIST(uint32_t) tag_ends; /* of each set */
};

static int is_csv(const struct dirent *entry)
{
    return entry->d_name[0] != '.' && strstr(entry->d_name, ".csv");
}

static void set_read(struct reading *reading, const char *path, uint32_t *tag_count)
{
    struct long_table table;
    struct problem problem;
    struct record record;
    struct name_index tags = {0};
    struct columns *rows = &reading->rows;
    int file = open(path, O_RDONLY | O_CLOEXEC);

    if (file < 0)
        die("cannot read %s: %s", path, strerror(errno));
    long_table_open(&table, file, UNIT_NS);
    import_status status = IMPORT_OK;
    while (status == IMPORT_OK || status == IMPORT_AGAIN) {
        uint32_t tag, metric;
        if ((status = long_table_next(&table, &record, &problem)) != IMPORT_OK || isnan(record.value.nearest))
            continue;
        if (!name_index_add(&tags, record.tag, &tag) || !name_index_add(&reading->metrics, record.metric, &metric))
            die("out of memory");
        if (!isfinite(record.value.nearest))
            die("%s holds an infinity, which would leave the sums nothing to check", path);
        must(columns_reserve(rows, &reading->capacity, rows->count + 1));
        rows->series[rows->count] = series_key(*tag_count + tag, metric);
        rows->times[rows->count] = record.time;
        rows->values[rows->count++] = double_bits(record.value.nearest);
    }
    if (status != IMPORT_END || tags.count == 0)
        die("cannot read %s: %s", path, status == IMPORT_END ? "it has no points" : problem.text);
    *tag_count += tags.count;
    must(LIST_PUSH(&reading->tag_ends, *tag_count));
    name_index_free(&tags);
    long_table_close(&table);
    close(file);
}

static void corpus_read(struct corpus *corpus)
{
    struct reading reading = {0};
    struct dirent **files;
    int count = scandir(settings.corpus, &files, is_csv, alphasort);

    if (count <= 0)
        die("no CSV files in %s", settings.corpus);
    for (int i = 0; i < count; i++) {
        char path[PATH_MAX];
        (void)snprintf(path, sizeof path, "%s/%s", settings.corpus, files[i]->d_name);
        set_read(&reading, path, &corpus->tag_count);
    }
    corpus->metric_count = reading.metrics.count;
    must(cpu_sort_rows(&reading.rows, settings.threads, &corpus->rows));

    const struct columns all = corpus->rows;
    for (size_t i = 0, begin = 0, end = 0; i < (size_t)count; i++, begin = end) {
        while (end < all.count && series_tag(all.series[end]) < reading.tag_ends.items[i])
            end++;
        must(LIST_RESERVE(&corpus->sets, 1));
        struct corpus_set *set = &corpus->sets.items[corpus->sets.count++];
        (void)snprintf(set->name, sizeof set->name, "%.*s", (int)strcspn(files[i]->d_name, "."), files[i]->d_name);
        set->rows = (struct columns){all.series + begin, all.times + begin, all.values + begin, end - begin, NULL};
        free(files[i]);
    }
    free(files);
    free(reading.tag_ends.items);
    name_index_free(&reading.metrics);
    columns_free(&reading.rows);
}

const struct corpus *corpus_get(void)
{
    static struct corpus corpus;

    if (corpus.sets.count == 0)
        corpus_read(&corpus);
    return &corpus;
}

uint64_t point_digest(uint64_t series, int64_t time, uint64_t bits)
{
    const uint64_t point[] = {series, (uint64_t)time, bits};
    return XXH3_64bits(point, sizeof point);
}

uint64_t rows_digest(const struct columns *rows)
{
    uint64_t digest = 0;

    for (size_t row = 0; row < rows->count; row++)
        digest += point_digest(rows->series[row], rows->times[row], rows->values[row]);
    return digest;
}
