/* Lists the columns of stats, and works out the bits of a point. */
#include "tools/output/stats.h"

#include <limits.h>

tool_status stats_print(struct style style, const tsdb_stats *stats)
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
