/* tsdb-cli promql: the value of an expression in Prometheus's language, at one time or at many. */
#include "tools/cli/invocation/command.h"

const struct command command_promql = {
    .name = "promql",
    .summary = "Print or plot the result of a PromQL expression",
    .usage = "  tsdb-cli promql DB|URL EXPR [--at TIME] [OPTION]...\n"
             "  tsdb-cli promql DB|URL EXPR --from TIME [--to TIME] [--step SPAN] [OPTION]...\n",
    .details = "The language is that of Prometheus 3. The metric is __name__, and a tag that is\n"
               "not a set of labels has the one label tag. Quote a name that has other characters\n"
               "than letters, digits and _, as in {\"air.co2\", \"room-id\"=\"7\"}.\n\n"
               "The columns are tag, metric, time and value.\n",
    .examples = "  tsdb-cli promql db 'topk(5, sum by (host) (rate(requests_total[5m])))'\n"
                "  tsdb-cli promql db 'temperature{tag=\"kitchen\"}' --at 2024-03-01 --lookback 2h\n"
                "  tsdb-cli promql db 'errors / requests' --from -6h --step 5m --plot\n"
                "  tsdb-cli promql http://127.0.0.1:8086 'count(up == 0)'\n",
    .options = WITH_PROMQL | WITH(OPTION_TOKEN_FILE),
    .own_help = {[OPTION_FROM] = "evaluate at this time, and at each step after it",
                 [OPTION_TO] = "up to and including this time (default now)",
                 [OPTION_TZ] = "of the options' times and of the output",
                 [OPTION_TOKEN_FILE] = TOKEN_FILE_HELP},
    .most_operands = 1,
    .is_served = true,
    .request = REQUEST_PROMQL,
};
