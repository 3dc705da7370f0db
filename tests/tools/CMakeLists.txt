# Unit tests of the tools' parts, and tests of tsdb-cli as its users run it.

if(NOT TARGET tsdb-cli)
  return()
endif()

find_package(ZLIB REQUIRED)

foreach(part text long_table plot)
  add_executable(test_tools_${part} test_${part}.c)
  target_link_libraries(test_tools_${part} PRIVATE tsdb_import tsdb_plot ZLIB::ZLIB PkgConfig::CMOCKA)
  add_test(NAME tools_${part} COMMAND test_tools_${part})
endforeach()

foreach(area writing reading querying plotting bad_input)
  add_test(NAME cli_${area} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/cli_${area}.sh $<TARGET_FILE:tsdb-cli>)
endforeach()

# The shell reads TSDB_CORPUS when the test runs, so that changing it needs no new build.
function(add_corpus_test name write_device read_device)
  add_test(NAME ${name}
    COMMAND bash -c [[exec bash "$0" "$1" "${TSDB_CORPUS:-$2}" "$3" "$4"]] ${CMAKE_CURRENT_SOURCE_DIR}/corpus.sh
            $<TARGET_FILE:tsdb-cli> ${PROJECT_SOURCE_DIR}/../shared/corpus ${write_device} ${read_device})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

add_corpus_test(corpus_cpu cpu cpu)
add_corpus_test(corpus_gpu_write gpu cpu)
add_corpus_test(corpus_gpu_read cpu gpu)
set_tests_properties(corpus_gpu_write corpus_gpu_read PROPERTIES LABELS gpu)
