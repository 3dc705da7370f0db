# Prometheus's remote write, remote read and HTTP API.

add_schema(tsdb_prometheus_wire wire)
target_sources(tsdb_server PRIVATE
  arena.c bucket_index.c buckets.c cumulative.c frame_writer.c histogram.c library_calls.c matchers.c naming.c read.c
  read_query.c read_response.c read_stream.c snappy_body.c text_import.c write.c xor_chunk.c
  api/evaluation.c api/listing.c api/parameters.c api/points_json.c api/result_json.c api/status.c)
target_link_libraries(tsdb_server PRIVATE tsdb_prometheus_wire PkgConfig::SNAPPY)
