/* The items of all the operations, for the back end that runs them. */
#ifndef QUERY_PROMQL_OPS_ITEMS_H
#define QUERY_PROMQL_OPS_ITEMS_H

#include "query/promql/ops/buckets.h"
#include "query/promql/ops/sliding.h"
#include "query/promql/ops/values.h"

#endif
