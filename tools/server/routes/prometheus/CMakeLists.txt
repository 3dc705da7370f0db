# Prometheus's remote write, remote read and HTTP API.

pkg_check_modules(PROTOBUF_C REQUIRED IMPORTED_TARGET libprotobuf-c)
find_program(PROTOC_C protoc-c REQUIRED)

# This runs while configuring, since clang-tidy needs the header in a tree that is never built.
set(schema ${CMAKE_CURRENT_SOURCE_DIR}/wire.proto)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/wire.pb-c.c)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${schema})
if(${schema} IS_NEWER_THAN ${generated})
  execute_process(COMMAND ${PROTOC_C} --c_out=${CMAKE_CURRENT_BINARY_DIR} wire.proto
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)
endif()

# The linters see neither a system header nor a file that has no compile command.
add_library(tsdb_prometheus_wire STATIC ${generated})
set_target_properties(tsdb_prometheus_wire PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(tsdb_prometheus_wire SYSTEM PUBLIC ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(tsdb_prometheus_wire PUBLIC PkgConfig::PROTOBUF_C)

target_sources(tsdb_server PRIVATE
  arena.c bucket_index.c buckets.c cumulative.c frame_writer.c histogram.c library_calls.c matchers.c naming.c read.c
  read_query.c read_response.c read_stream.c snappy_body.c write.c xor_chunk.c
  api/evaluation.c api/listing.c api/parameters.c api/points_json.c api/result_json.c api/status.c)
target_link_libraries(tsdb_server PRIVATE tsdb_prometheus_wire PkgConfig::SNAPPY)
