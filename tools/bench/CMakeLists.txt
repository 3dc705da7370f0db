add_executable(tsdb-bench bench.c corpus.c fleet.c main.c repeated_corpus.c report.c scans.c workload.c writes.c)
# The internal library comes first, so that it, not the importer's own dependency, supplies tsdb.h.
target_link_libraries(tsdb-bench PRIVATE tsdb_internal tsdb_import m)
if(TSDB_HAS_CUDA)
  target_sources(tsdb-bench PRIVATE peer_cub.cu)
endif()
