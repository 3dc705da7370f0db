/* tsdb-cli labels: the labels that series have, or the values of one. */
#include "tools/cli/invocation/command.h"

const struct command command_labels = {
    .name = "labels",
    .summary = "List the labels of the series that have points, or one label's values",
    .usage = "  tsdb-cli labels DB|URL [NAME] [OPTION]...\n",
    .details = "A tag that is not a set of labels has the one label tag. The NAME __name__ lists\n"
               "the metrics. No value is decoded, so this is much quicker than series.\n",
    .examples = "  tsdb-cli labels db\n"
                "  tsdb-cli labels db host --metric 'node_cpu_*' --from -1h\n"
                "  tsdb-cli labels db __name__ --match 'host=\"web\"'\n",
    .options = WITH_NAMES_AND_TIMES | WITH(OPTION_TOKEN_FILE),
    .own_help = {[OPTION_TOKEN_FILE] = TOKEN_FILE_HELP},
    .most_operands = 1,
    .is_served = true,
    .request = REQUEST_LABELS,
};
