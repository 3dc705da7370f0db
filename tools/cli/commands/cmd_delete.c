/* tsdb-cli delete: removes the selected points. */
#include "tools/cli/deleting/safeguard.h"
#include "tools/cli/invocation/signals.h"

static tool_status list_selected(struct invocation *invocation, const tsdb_selection *points, struct removal selected)
{
    struct database *database = &invocation->database;
    struct result result = {.context = &database->queries, .limit = NO_LIMIT};

    tool_status status = QUERY_CALL(&database->queries, tsdb_series(database->db, points, &result.cursor));
    if (status == TOOL_OK)
        status = result_print(&result, invocation->style);
    if (status == TOOL_OK)
        removal_report(selected, true, true);
    tsdb_cursor_close(result.cursor);
    return status;
}

static tool_status remove_selected(struct database *database, tsdb_selection points, struct removal selected)
{
    /* The delete is one short commit, and its outcome must be told. */
    signals_defer();
    points.progress = NULL;
    if (removal_has_points(selected) && tsdb_delete(database->db, &points) != TSDB_OK)
        return FAIL(TOOL_FAILED, "nothing is removed: %s", tsdb_last_error());
    removal_report(selected, false, true);
    return removal_has_points(selected) ? removal_free_space(database, "removed") : TOOL_OK;
}

static tool_status run_delete(struct invocation *invocation)
{
    struct database *database = &invocation->database;
    bool dry_run = option_value(invocation->arguments, OPTION_DRY_RUN) != NULL;
    struct selection selection;
    struct removal selected = {0};

    if (dry_run)
        database->access = ACCESS_READ;
    tool_status status = safeguard_select(invocation, "delete", &selection, &selected);
    if (status == TOOL_OK)
        status = dry_run ? list_selected(invocation, &selection.points, selected)
                         : remove_selected(database, selection.points, selected);
    return status;
}

const struct command command_delete = {
    .name = "delete",
    .summary = "Remove the selected points",
    .usage = "  tsdb-cli delete DB OPTION...\n"
             "  tsdb-cli delete DB --all\n",
    .details = "Give any of --tag, --metric, --match, --from, --to and --value, or else --all. There\n"
               "is no undo, so try --dry-run first. Points written later stay. Later writes reuse\n"
               "the space, and compact shrinks the file.\n",
    .examples = "  tsdb-cli delete db --tag kitchen --to 2024-03-01 --dry-run\n"
                "  tsdb-cli delete db --metric 'debug_*'\n"
                "  tsdb-cli delete db --metric temperature --value '>60' --dry-run\n"
                "  tsdb-cli delete db --match 'host=\"retired\"'\n",
    .options = WITH_SELECTION | WITH(OPTION_ALL) | WITH(OPTION_DRY_RUN),
    .own_help = {[OPTION_DRY_RUN] = "list what is selected, and remove nothing"},
    .access = ACCESS_CHANGE,
    .run = run_delete,
};
