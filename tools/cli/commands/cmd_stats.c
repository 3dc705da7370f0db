/* tsdb-cli stats: how much is stored, and in how much space. */
#include "tools/cli/invocation/command.h"

#include <limits.h>

static tool_status print_stats(struct style style, const tsdb_stats *stats)
{
    /* Scripts take the columns by their places, and that of bits_per_point is the seventh. */
    enum { COUNTS_BEFORE_BITS = 6 };
    const struct {
        const char *name;
        uint64_t count;
    } counts[] = {{"points", stats->points},
                  {"series", stats->series},
                  {"segments", stats->segments},
                  {"chunks", stats->chunks},
                  {"chunk_bytes", stats->chunk_bytes},
                  {"file_bytes", stats->file_bytes},
                  {"tags", stats->tags},
                  {"metrics", stats->metrics},
                  {"name_bytes", stats->name_bytes},
                  {"index_bytes", stats->index_bytes},
                  {"free_bytes", stats->free_bytes},
                  {"other_bytes", stats->other_bytes}};
    const size_t columns = sizeof counts / sizeof *counts;
    struct printer printer;

    printer_begin(&printer, style, columns + 1);
    for (size_t i = 0; i < columns; i++) {
        if (i == COUNTS_BEFORE_BITS)
            printer_heading(&printer, "bits_per_point");
        printer_heading(&printer, counts[i].name);
    }
    for (size_t i = 0; i < columns; i++) {
        if (i == COUNTS_BEFORE_BITS && stats->points > 0)
            printer_value(&printer, (double)stats->chunk_bytes * CHAR_BIT / (double)stats->points);
        else if (i == COUNTS_BEFORE_BITS)
            printer_undefined(&printer);
        printer_integer(&printer, (int64_t)counts[i].count);
    }
    return printer_end(&printer, TOOL_OK);
}

static tool_status run_stats(struct invocation *invocation)
{
    struct database *database = &invocation->database;
    tsdb_stats stats = {.size = sizeof stats};

    tool_status status = database_open(database);
    if (status == TOOL_OK)
        status = QUERY_CALL(&database->queries, tsdb_get_stats(database->db, &stats));
    return status == TOOL_OK ? print_stats(invocation->style, &stats) : status;
}

const struct command command_stats = {
    .name = "stats",
    .summary = "Show how much is stored, and in how much space",
    .usage = "  tsdb-cli stats DB [OPTION]...\n",
    .details = "chunk_bytes is every byte of every chunk, and the segments' indexes.\n"
               "bits_per_point is 8 * chunk_bytes / points, for time and value together.\n"
               "tags and metrics count the stored names. chunk_bytes, name_bytes, index_bytes,\n"
               "free_bytes and other_bytes add up to file_bytes.\n",
    .examples = "  tsdb-cli stats db\n"
                "  tsdb-cli stats db --format json\n",
    .run = run_stats,
};
