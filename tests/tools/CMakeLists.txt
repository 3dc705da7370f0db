# Unit tests of the tools' parts, and tests of tsdb-cli as its users run it.

if(NOT TARGET tsdb-cli)
  return()
endif()

find_package(ZLIB REQUIRED)
pkg_check_modules(ARCHIVE REQUIRED IMPORTED_TARGET libarchive)

foreach(part long_table pipeline plot)
  add_executable(test_tools_${part} test_${part}.c)
  target_link_libraries(test_tools_${part} PRIVATE tsdb_import tsdb_plot tsdb_static ZLIB::ZLIB PkgConfig::CMOCKA)
  add_test(NAME tools_${part} COMMAND test_tools_${part})
endforeach()

foreach(part text lines time_formats time_fast_paths)
  add_executable(test_tools_${part} test_${part}.c)
  target_link_libraries(test_tools_${part} PRIVATE test_support tsdb_import tsdb_text tsdb_internal)
  add_test(NAME tools_${part} COMMAND test_tools_${part})
endforeach()
target_sources(test_tools_time_formats PRIVATE dated_table.c)
target_sources(test_tools_time_fast_paths PRIVATE dated_table.c)

# As with fuzz_chunk, every build compiles the target and only tools/fuzz.sh links it.
add_library(fuzz_import_target OBJECT fuzz_import.c fuzz_import_packed.c)
target_link_libraries(fuzz_import_target PUBLIC tsdb_import tsdb_static PkgConfig::ARCHIVE)
if(TSDB_FUZZ)
  foreach(target tsdb_import tsdb_text)
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:C>:-fsanitize=fuzzer-no-link>)
  endforeach()
  add_executable(fuzz_import)
  target_link_libraries(fuzz_import PRIVATE fuzz_import_target)
  target_link_options(fuzz_import PRIVATE -fsanitize=fuzzer)
endif()

add_library(fuzz_remote_target OBJECT fuzz_remote.c)
target_link_libraries(fuzz_remote_target PUBLIC tsdb_server tsdb_static PkgConfig::SNAPPY)
if(TSDB_FUZZ)
  target_compile_options(tsdb_server PRIVATE -fsanitize=fuzzer-no-link)
  add_executable(fuzz_remote)
  target_link_libraries(fuzz_remote PRIVATE fuzz_remote_target)
  target_link_options(fuzz_remote PRIVATE -fsanitize=fuzzer)
endif()

foreach(area writing reading querying promql plotting exporting import_pipeline bad_input integers keeping renaming sharing manuals)
  add_test(NAME cli_${area} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/cli_${area}.sh $<TARGET_FILE:tsdb-cli>)
  set_tests_properties(cli_${area} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

add_test(NAME readme COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/readme.py $<TARGET_FILE:tsdb-cli>)

foreach(area archives checks damage json layouts profiles respellings workbooks)
  add_test(NAME import_${area} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/import_${area}.py $<TARGET_FILE:tsdb-cli>)
endforeach()
set_tests_properties(import_workbooks PROPERTIES SKIP_RETURN_CODE 77)
add_test(NAME import_loggers COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/import_loggers.py $<TARGET_FILE:tsdb-cli>
  ${PROJECT_SOURCE_DIR}/../shared/loggers)
set_tests_properties(import_loggers PROPERTIES LABELS shared SKIP_RETURN_CODE 77)

foreach(area churn faults histograms influx interruptions operations otlp page promql queries remote_read remote_write
    strangers)
  add_test(NAME serve_${area} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/serve_${area}.py $<TARGET_FILE:tsdb-cli>)
  set_tests_properties(serve_${area} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()
add_library(serve_failing_disk MODULE serve_failing_disk.c)
set_tests_properties(serve_faults PROPERTIES ENVIRONMENT TSDB_TEST_FAILING_DISK=$<TARGET_FILE:serve_failing_disk>)
# These spend their time waiting for other programs, so once is enough. tools/test.sh gets them.
if(NOT TSDB_SANITIZE)
  foreach(area clients api_clients)
    add_test(NAME serve_${area} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/serve_${area}.py $<TARGET_FILE:tsdb-cli>
      ${PROJECT_SOURCE_DIR}/build-clients/usr/bin)
    set_tests_properties(serve_${area} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
  add_test(NAME serve_browser COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/serve_browser.py $<TARGET_FILE:tsdb-cli>)
  set_tests_properties(serve_browser PROPERTIES SKIP_RETURN_CODE 77)
endif()

# Python cannot load a library that was built with sanitizers.
if(NOT TSDB_SANITIZE)
  foreach(device cpu gpu)
    add_test(NAME snappy_agreement_${device} COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/snappy_agreement.py
      $<TARGET_FILE:tsdb-cli> $<TARGET_FILE:tsdb> ${PROJECT_SOURCE_DIR}/../shared/corpus ${device})
    set_tests_properties(snappy_agreement_${device} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
  set_tests_properties(snappy_agreement_cpu PROPERTIES LABELS shared)
  set_tests_properties(snappy_agreement_gpu PROPERTIES LABELS gpu)
endif()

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
set_tests_properties(corpus_cpu PROPERTIES LABELS shared)
set_tests_properties(corpus_gpu_write corpus_gpu_read PROPERTIES LABELS gpu)

# These install the build, each into a scratch folder. A user's program cannot link a library built with sanitizers.
function(add_installed_test name script)
  add_test(NAME ${name}
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/${script} $<TARGET_FILE:tsdb-cli> ${PROJECT_BINARY_DIR} ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

if(PROJECT_IS_TOP_LEVEL AND TSDB_INSTALL AND NOT TSDB_SANITIZE)
  add_installed_test(install installing.sh test_installed_tree_is_whole_and_names_no_folder_of_the_build
    test_pkg_config_links_either_library test_find_package_links_either_library)
  add_installed_test(install_fetch_content installing.sh
    test_fetch_content_builds_the_library_alone_and_leaves_the_parent_be)
  add_installed_test(install_deb installing.sh test_deb_declares_what_it_needs_and_works_unpacked)
  add_installed_test(collectd collectd.sh)
endif()
