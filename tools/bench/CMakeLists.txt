# tsdb-bench, and the scripts that it runs.

add_executable(tsdb-bench
  bench.c main.c one_metric.c report.c request.c scratch.c
  # Workloads
  corpus.c fleet.c fleet_csv.c fleet_lines.c late_fleet.c repeated_corpus.c workload.c
  # Rows
  aggregates.c codec_rates.c codec_sizes.c cpu_scans.c crossovers.c hourly.c imports.c joint.c last_hour.c live_scans.c
  listing.c python_queries.c runs.c scans.c scrapes.c served_queries.c served_writes.c snappy_rates.c
  value_filters.c writes.c
  # Peers, and other processes
  daemon.c http_client.c peer_duckdb.c peer_lmdb.c peer_pcodec.c peer_victoria.c process.c senders.c)
add_dependencies(tsdb-bench tsdb-cli)
pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl)
target_link_libraries(tsdb-bench PRIVATE tsdb_import tsdb_internal PkgConfig::CURL PkgConfig::LMDB ZLIB::ZLIB m)
if(TSDB_HAS_CUDA)
  target_sources(tsdb-bench PRIVATE codec_rates_gpu.c peer_cub.cu peer_thrust.cu snappy_rates_gpu.c)
endif()

# Optional peers. DuckDB and Pcodec are Python packages, which the benchmark reaches through scripts beside it.
foreach(peer duckdb pcodec)
  configure_file(peer_${peer}.py ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tsdb-bench-${peer}.py COPYONLY)
endforeach()
configure_file(python_queries.py ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tsdb-bench-python.py COPYONLY)
if(TSDB_HAS_CUDA)
  find_package(nvcomp 5 CONFIG QUIET)
endif()
if(nvcomp_FOUND)
  target_sources(tsdb-bench PRIVATE peer_nvcomp.c)
  target_link_libraries(tsdb-bench PRIVATE nvcomp::nvcomp)
endif()
target_compile_definitions(tsdb-bench PRIVATE TSDB_HAS_NVCOMP=$<BOOL:${nvcomp_FOUND}>)
