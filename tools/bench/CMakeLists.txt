add_executable(tsdb-bench
  aggregates.c bench.c codec_rates.c codec_sizes.c corpus.c cpu_scans.c crossovers.c fleet.c hourly.c joint.c
  last_hour.c late_fleet.c live_scans.c main.c peer_duckdb.c peer_lmdb.c peer_pcodec.c peer_script.c repeated_corpus.c
  report.c request.c runs.c scans.c scrapes.c snappy_rates.c workload.c writes.c)
target_sources(tsdb-bench PRIVATE fleet_csv.c imports.c process.c python_queries.c)
target_sources(tsdb-bench PRIVATE
  daemon.c fleet_lines.c http_client.c peer_victoria.c senders.c served_queries.c served_writes.c)
add_dependencies(tsdb-bench tsdb-cli)
target_link_libraries(tsdb-bench PRIVATE tsdb_import tsdb_internal PkgConfig::LMDB ZLIB::ZLIB m)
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
