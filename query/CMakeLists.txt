add_library(tsdb_query OBJECT
  census.c cursor.c grouping.c histogram.c overlap.c pass.c plan.c query.c requests.c selection.c stats.c windows.c
  cpu/executor.c cpu/fused.c cpu/general.c cpu/partials.c cpu/reduce.c)
target_sources(tsdb_query PRIVATE
  select/by_label.c select/by_name.c select/find.c select/glob.c select/keys.c select/matchers.c select/needles.c
  select/part.c select/regex.c select/scanner.c)
target_link_libraries(tsdb_query PRIVATE PkgConfig::PCRE2)
target_link_libraries(tsdb_query PUBLIC tsdb_engine)
target_sources(tsdb_query PRIVATE calendar/rule.c calendar/span.c calendar/tzif.c calendar/zone.c calendar/zone_open.c)

if(TSDB_HAS_CUDA)
  target_sources(tsdb_query PRIVATE
    cuda/cache.c cuda/executor.c cuda/partials.c
    cuda/cut.cu cuda/fused_count.cu cuda/fused_reduce.cu cuda/gather.cu cuda/reduce_by_key.cu)
else()
  target_sources(tsdb_query PRIVATE cuda/absent.c)
endif()
