/* tsdb-cli backup: copies a database while others write to it. */
#include "tools/cli/client/download.h"
#include "tools/cli/invocation/signals.h"

#include <inttypes.h>

struct losses {
    struct printer printer;
    uint64_t ranges, others;
};

static void print_lost_range(void *context, const char *tag, const char *metric, int64_t first, int64_t last)
{
    struct losses *losses = context;

    losses->ranges++;
    printer_name(&losses->printer, tag);
    if (metric)
        printer_name(&losses->printer, metric);
    else
        printer_undefined(&losses->printer);
    printer_time(&losses->printer, first);
    printer_time(&losses->printer, last);
}

static void report_other_loss(void *losses, const char *message)
{
    ((struct losses *)losses)->others++;
    report("tsdb-cli: warning: %s", message);
}

static tool_status backup_failure(tsdb_status result)
{
    return FAIL(TOOL_FAILED, "no backup is made: %s", result == TSDB_CANCELLED ? "interrupted" : tsdb_last_error());
}

/* It goes by the path, since the database may not open. */
static tool_status run_salvage(const struct invocation *invocation, const char *copy)
{
    static const char *const headings[] = {"tag", "metric", "first", "last"};
    const size_t columns = sizeof headings / sizeof *headings;
    struct losses losses = {0};
    tsdb_watch watch = watch_begin();

    printer_begin(&losses.printer, invocation->style, columns);
    for (size_t i = 0; i < columns; i++)
        printer_heading(&losses.printer, headings[i]);
    watch.lost = print_lost_range;
    watch.problem = report_other_loss;
    watch.context = &losses;
    tsdb_status result = tsdb_salvage(invocation->database.path, copy, &watch);
    report_progress_end();

    tool_status status = printer_end(&losses.printer, result == TSDB_OK ? TOOL_OK : backup_failure(result));
    if (result == TSDB_OK && losses.ranges > 0)
        report("copied what is sound in '%s' to '%s'; points are lost in the %" PRIu64 " range%s listed",
               invocation->database.path, copy, losses.ranges, plural(losses.ranges));
    else if (result == TSDB_OK)
        report("copied '%s' to '%s'%s", invocation->database.path, copy, losses.others > 0 ? "" : "; nothing is lost");
    return status;
}

static tool_status copy_here(struct database *database, const char *copy)
{
    tool_status status = database_open(database);
    if (status != TOOL_OK)
        return status;

    tsdb_watch watch = watch_begin();
    tsdb_status result = tsdb_backup(database->db, copy, &watch);
    return result == TSDB_OK ? TOOL_OK : backup_failure(result);
}

static tool_status run_backup(struct invocation *invocation)
{
    struct database *database = &invocation->database;

    if (invocation->operands.count == 0 || *invocation->operands.items[0] == '\0')
        return FAIL(TOOL_USAGE, "backup needs DB and then a directory for the copy, missing or empty");

    const char *copy = invocation->operands.items[0];
    if (strcmp(copy, "-") == 0)
        return FAIL(TOOL_USAGE, "a backup is a directory, and cannot go to stdout; name one");
    if (is_url(copy))
        return FAIL(TOOL_USAGE, "a backup is a directory, and cannot go to a URL; name one");
    if (option_value(invocation->arguments, OPTION_SALVAGE))
        return invocation->url ? FAIL(TOOL_USAGE, "--salvage needs the database's directory, not a server's URL")
                               : run_salvage(invocation, copy);

    tool_status status = invocation->url ? download_backup(invocation, copy) : copy_here(database, copy);
    if (status == TOOL_OK)
        report("copied '%s' to '%s'", database->path, copy);
    return status;
}

const struct command command_backup = {
    .name = "backup",
    .summary = "Copy the database, even while others write",
    .usage = "  tsdb-cli backup DB|URL NEW_DB [OPTION]...\n",
    .details = "NEW_DB must be missing or an empty directory. It becomes a database that holds DB\n"
               "as of one commit, rules of retention included, whole or not at all. A damaged DB is\n"
               "refused without --salvage, which prints the series and times that it lacks.\n"
               "With a server's URL, NEW_DB is on this machine.\n",
    .examples = "  tsdb-cli backup db \"db-$(date +%F)\"\n"
                "  tsdb-cli backup db rescued --salvage >lost.csv\n",
    .options = WITH(OPTION_SALVAGE) | WITH(OPTION_TOKEN_FILE),
    .own_help = {[OPTION_TOKEN_FILE] = TOKEN_FILE_HELP},
    .run_takes_url = true,
    .most_operands = 1,
    .run = run_backup,
};
