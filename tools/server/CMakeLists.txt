# The HTTP server. As with the importer, whoever links it names the library after it.

pkg_check_modules(MICROHTTPD REQUIRED IMPORTED_TARGET libmicrohttpd)
pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET libprotobuf-c)
find_program(PROTOC_C protoc-c REQUIRED)

# Makes a library of the current folder's NAME.proto. It is generated while configuring, since clang-tidy needs the
# header in a tree that is never built.
function(add_schema target name)
  set(schema ${CMAKE_CURRENT_SOURCE_DIR}/${name}.proto)
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/${name}.pb-c.c)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema})
  if(${schema} IS_NEWER_THAN ${generated})
    execute_process(COMMAND ${PROTOC_C} --c_out=${CMAKE_CURRENT_BINARY_DIR} ${name}.proto
      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)
  endif()

  # The linters see neither a system header nor a file that has no compile command.
  add_library(${target} STATIC ${generated})
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
  target_include_directories(${target} SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${target} PUBLIC PkgConfig::PROTOBUF_C)
endfunction()

add_library(tsdb_server STATIC server.c
  http/access.c http/body.c http/context.c http/daemon.c http/listener.c http/log.c http/memory_budget.c
  http/parameters.c http/producer.c
  ingest/ingest.c ingest/parser_context.c
  routes/influx/influx.c routes/influx/influxql.c routes/lines/lines.c
  routes/operations/active_series.c routes/operations/backup.c routes/operations/health.c routes/operations/metrics.c
  routes/operations/process.c routes/operations/stats.c
  routes/query/headers.c routes/query/pipe.c routes/query/query.c routes/table.c)
target_link_libraries(tsdb_server PUBLIC tsdb_import tsdb_request PRIVATE PkgConfig::MICROHTTPD Threads::Threads)

add_subdirectory(routes/otlp)
add_subdirectory(routes/page)
add_subdirectory(routes/prometheus)
