/* tsdb-cli stats: how much is stored, and in how much space. */
#include "tools/cli/client/client.h"
#include "tools/output/stats.h"

#include <stdio.h>

static tool_status run_stats(struct invocation *invocation)
{
    struct database *database = &invocation->database;
    tsdb_stats stats = {.size = sizeof stats};

    if (invocation->url) {
        char form[sizeof "format=table"];
        (void)snprintf(form, sizeof form, "format=%s", format_names[invocation->style.format]);
        return client_fetch(invocation, "stats", form, false);
    }

    tool_status status = database_open(database);
    if (status == TOOL_OK)
        status = QUERY_CALL(&database->queries, tsdb_get_stats(database->db, &stats));
    return status == TOOL_OK ? stats_print(invocation->style, &stats) : status;
}

const struct command command_stats = {
    .name = "stats",
    .summary = "Show how much is stored, and in how much space",
    .usage = "  tsdb-cli stats DB|URL [OPTION]...\n",
    .details = "chunk_bytes is every byte of every chunk, and the segments' indexes.\n"
               "bits_per_point is 8 * chunk_bytes / points, for time and value together.\n"
               "tags and metrics count the stored names. chunk_bytes, name_bytes, index_bytes,\n"
               "free_bytes and other_bytes add up to file_bytes.\n",
    .examples = "  tsdb-cli stats db\n"
                "  tsdb-cli stats db --format json\n",
    .options = WITH(OPTION_TOKEN_FILE),
    .own_help = {[OPTION_TOKEN_FILE] = TOKEN_FILE_HELP},
    .run_takes_url = true,
    .run = run_stats,
};
