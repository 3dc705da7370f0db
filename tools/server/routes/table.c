/* The route table: every path that the server answers. */
#include "tools/server/routes/routes.h"

const struct route route_table[] = {
    {"/ping", METHOD_GET, ROUTE_OPEN, influx_ping},
    {"/health", METHOD_GET, ROUTE_OPEN, route_health},
    {"/metrics", METHOD_GET, ROUTE_STATE, route_metrics},
    {"/query", METHOD_GET | METHOD_POST, ROUTE_STATE, influx_query},
    {"/write", METHOD_POST, ROUTE_WRITE, influx_write_v1},
    {"/api/v2/write", METHOD_POST, ROUTE_WRITE, influx_write_v2},
    {"/api/v1/write", METHOD_POST, ROUTE_WRITE, prometheus_write},
    {"/api/v1/prom/write", METHOD_POST, ROUTE_WRITE, prometheus_write},
    {"/api/v1/read", METHOD_POST, ROUTE_QUERY, prometheus_read},
    {COMMANDS_PATH "query", METHOD_GET | METHOD_POST, ROUTE_QUERY, route_query},
    {COMMANDS_PATH "hist", METHOD_GET | METHOD_POST, ROUTE_QUERY, route_hist},
    {COMMANDS_PATH "series", METHOD_GET | METHOD_POST, ROUTE_QUERY, route_series},
    {COMMANDS_PATH "labels", METHOD_GET | METHOD_POST, ROUTE_QUERY, route_labels},
    {0},
};
