# The HTTP server. As with the importer, whoever links it names the library after it.

pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd)

add_library(tsdb_server STATIC server.c
  http/access.c http/body.c http/context.c http/daemon.c http/listener.c http/memory_budget.c http/parameters.c
  http/producer.c
  ingest/ingest.c
  routes/health.c routes/influx/influx.c routes/influx/influxql.c routes/metrics.c routes/query/headers.c
  routes/query/pipe.c routes/query/query.c routes/table.c)
target_link_libraries(tsdb_server PUBLIC tsdb_import tsdb_request PRIVATE PkgConfig::MICROHTTPD Threads::Threads)

add_subdirectory(routes/prometheus)
