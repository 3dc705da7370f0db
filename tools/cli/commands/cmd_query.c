/* tsdb-cli query: points as they are stored, or aggregates of them. */
#include "tools/cli/invocation/command.h"

const struct command command_query = {
    .name = "query",
    .summary = "Print or plot points, or aggregates of them",
    .usage = "  tsdb-cli query DB|URL [--limit N] [--latest|--wide] [OPTION]...\n"
             "  tsdb-cli query DB|URL --agg LIST [--by KEYS] [--every SPAN] [OPTION]...\n",
    .details = "Without --agg the columns are tag, metric, time and value. With it they are the\n"
               "keys, the bucket's start if there is --every, and the aggregates. With --wide\n"
               "they are the time, and then one for each series, or for each group and aggregate.\n\n"
               "The aggregates, all of which skip NaN:\n"
               "  count sum min max mean stddev first last\n"
               "  median p0...p100   exact quantiles, such as p95 or p99.9\n"
               "  increase rate      of counters; a fall of an eighth or more is a restart\n"
               "  delta              each series' last value less its first\n"
               "  integral           the area under the lines between points, in value x seconds\n"
               "  circular_mean      of directions in degrees\n",
    .examples = "  tsdb-cli query db --tag kitchen --from -6h\n"
                "  tsdb-cli query db --metric 'temp*' --latest\n"
                "  tsdb-cli query http://127.0.0.1:8086 --agg count,max\n"
                "  tsdb-cli query db --metric rain --every 1d --tz Europe/Berlin --agg sum\n"
                "  tsdb-cli query db --metric rain --every 1d --offset 6h --agg sum\n"
                "  tsdb-cli query db --tag kitchen --every 1h --agg mean --wide\n"
                "  tsdb-cli query db --metric temperature --value '>-40,<60' --cycle hour --agg mean\n"
                "  tsdb-cli query db --match 'dc=\"a\"' --by host --every 5m --agg rate --fill null\n"
                "  tsdb-cli query db --metric temperature --every 1h --agg min,max --plot\n"
                "  tsdb-cli query db --metric latency --by tag --agg median,p99 --plot=tail.svg\n",
    .options = WITH_SELECTION | WITH_QUERY | WITH(OPTION_TOKEN_FILE),
    .own_help = {[OPTION_TOKEN_FILE] = TOKEN_FILE_HELP},
    .is_served = true,
    .request = REQUEST_QUERY,
};
