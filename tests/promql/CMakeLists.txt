# As with fuzz_chunk, every build compiles the target and only tools/fuzz.sh links it.
add_library(fuzz_promql_target OBJECT fuzz_promql.c)
target_link_libraries(fuzz_promql_target PUBLIC test_support)
if(TSDB_FUZZ)
  target_compile_options(tsdb_query PRIVATE -fsanitize=fuzzer-no-link)
  add_executable(fuzz_promql)
  target_link_libraries(fuzz_promql PRIVATE fuzz_promql_target)
  target_link_options(fuzz_promql PRIVATE -fsanitize=fuzzer)
endif()

foreach(device cpu gpu)
  add_test(NAME promql_agreement_${device}
           COMMAND env ${python_environment} python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/agreement.py $<TARGET_FILE:tsdb> ${device})
endforeach()
set_tests_properties(promql_agreement_gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)

if(TSDB_TOOLS)
  foreach(device cpu gpu)
    add_test(NAME promql_suite_${device}
             COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/suite.sh $<TARGET_FILE_DIR:tsdb-cli> ${device})
  endforeach()
  set_tests_properties(promql_suite_cpu PROPERTIES LABELS shared SKIP_RETURN_CODE 77)
  set_tests_properties(promql_suite_gpu PROPERTIES LABELS "shared;gpu" SKIP_RETURN_CODE 77)
endif()
