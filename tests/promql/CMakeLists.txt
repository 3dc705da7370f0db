# As with fuzz_chunk, every build compiles the target and only tools/fuzz.sh links it.
add_library(fuzz_promql_target OBJECT fuzz_promql.c)
target_link_libraries(fuzz_promql_target PUBLIC test_support)
if(TSDB_FUZZ)
  target_compile_options(tsdb_query PRIVATE -fsanitize=fuzzer-no-link)
  add_executable(fuzz_promql)
  target_link_libraries(fuzz_promql PRIVATE fuzz_promql_target)
  target_link_options(fuzz_promql PRIVATE -fsanitize=fuzzer)
endif()
