# OpenTelemetry's OTLP over HTTP.

add_schema(tsdb_otlp_wire otlp)
target_sources(tsdb_server PRIVATE exponential.c json.c names.c otlp.c points.c tags.c values.c)
target_link_libraries(tsdb_server PRIVATE tsdb_otlp_wire)
