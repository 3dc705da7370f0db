/* tsdb-cli gaps: where series have no points for a time. */
#include "tools/cli/invocation/command.h"

const struct command command_gaps = {
    .name = "gaps",
    .summary = "List the gaps between the points of each series",
    .usage = "  tsdb-cli gaps DB|URL [OPTION]... --longer-than SPAN\n",
    .details = "The columns are tag, metric, from and to (the times of the points on either side)\n"
               "and seconds. A NaN counts as no point, as does one that --value leaves out.\n",
    .examples = "  tsdb-cli gaps db --longer-than 1h\n"
                "  tsdb-cli gaps db --metric temperature --value '>-40,<60' --longer-than 15m\n",
    .options = WITH_SELECTION | WITH_GAPS | WITH(OPTION_TOKEN_FILE),
    .own_help = {[OPTION_TOKEN_FILE] = TOKEN_FILE_HELP},
    .is_served = true,
    .request = REQUEST_GAPS,
};
