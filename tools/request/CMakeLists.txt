# From named options to a query, for the CLI, the server and Python.

add_library(tsdb_request STATIC hints.c nearest.c options.c parameters.c promql.c request.c run.c values.c)
target_link_libraries(tsdb_request PUBLIC tsdb_output)
