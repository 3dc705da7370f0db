pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

add_library(test_support STATIC
  support/batches.c support/decoders.c support/fixture.c support/harness.c support/history.c
  support/inspection.c support/mutants.c support/oracle.c
  support/oracle_aggregates.c support/oracle_buckets.c support/oracle_groups.c support/oracle_histograms.c
  support/reader.c support/samples.c support/schemes.c support/shapes.c)
target_link_libraries(test_support PUBLIC tsdb_internal PkgConfig::CMOCKA m)

# add_cmocka_test(layer/name [ON_BOTH_DEVICES]): with the option, the program runs once for each back end.
function(add_cmocka_test path)
  get_filename_component(layer ${path} DIRECTORY)
  get_filename_component(name ${path} NAME)
  add_executable(test_${name} ${layer}/test_${name}.c)
  target_link_libraries(test_${name} PRIVATE test_support)
  add_test(NAME ${name} COMMAND test_${name} cpu)
  if("ON_BOTH_DEVICES" IN_LIST ARGN)
    add_test(NAME ${name}_gpu COMMAND test_${name} gpu)
    set_tests_properties(${name}_gpu PROPERTIES LABELS gpu SKIP_RETURN_CODE 77)
  endif()
endfunction()

add_cmocka_test(codec_gpu/arithmetic)
add_cmocka_test(codec_gpu/codec ON_BOTH_DEVICES)
add_cmocka_test(codec_gpu/hostile ON_BOTH_DEVICES)
add_cmocka_test(codec_gpu/schemes ON_BOTH_DEVICES)
add_cmocka_test(codec_gpu/snappy ON_BOTH_DEVICES)
add_cmocka_test(codec_gpu/sort)
foreach(name opening room sharing shrinking)
  add_cmocka_test(storage/${name})
  target_sources(test_${name} PRIVATE storage/stores.c)
endforeach()
add_test(NAME later_lmdb COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/storage/later_lmdb.sh ${CMAKE_C_COMPILER}
         ${LMDB_INCLUDEDIR})
add_cmocka_test(engine/check)
add_cmocka_test(engine/clock_leaps ON_BOTH_DEVICES)
target_link_options(test_clock_leaps PRIVATE LINKER:--wrap=clock_gettime,--wrap=sysinfo)
add_cmocka_test(engine/deleting ON_BOTH_DEVICES)
add_cmocka_test(engine/displaced ON_BOTH_DEVICES)
target_link_options(test_displaced PRIVATE LINKER:--wrap=mdb_version)
target_link_libraries(test_displaced PRIVATE PkgConfig::LMDB)
add_cmocka_test(engine/forking ON_BOTH_DEVICES)
add_cmocka_test(engine/full_disk ON_BOTH_DEVICES)
set_tests_properties(full_disk PROPERTIES SKIP_RETURN_CODE 77)
add_cmocka_test(engine/model ON_BOTH_DEVICES)
target_sources(test_model PRIVATE support/model.c)
add_cmocka_test(engine/clashes ON_BOTH_DEVICES)
add_cmocka_test(engine/names)
add_cmocka_test(engine/removed_names ON_BOTH_DEVICES)
target_link_options(test_removed_names PRIVATE LINKER:--wrap=snapshots_expire)
add_cmocka_test(engine/renaming ON_BOTH_DEVICES)
add_cmocka_test(engine/retention ON_BOTH_DEVICES)
add_cmocka_test(engine/rollups ON_BOTH_DEVICES)
target_link_options(test_rollups PRIVATE LINKER:--wrap=clock_gettime,--wrap=sysinfo)
add_cmocka_test(engine/rules ON_BOTH_DEVICES)
target_link_options(test_rules PRIVATE LINKER:--wrap=clock_gettime,--wrap=sysinfo)
add_cmocka_test(engine/turns ON_BOTH_DEVICES)
add_cmocka_test(engine/upkeep ON_BOTH_DEVICES)
add_cmocka_test(engine/waiting_cursors ON_BOTH_DEVICES)
add_cmocka_test(engine/writing ON_BOTH_DEVICES)
add_cmocka_test(query/aggregates ON_BOTH_DEVICES)
add_cmocka_test(query/calendar)
add_cmocka_test(query/edge_points ON_BOTH_DEVICES)
add_cmocka_test(query/edge_summaries ON_BOTH_DEVICES)
add_cmocka_test(query/histograms ON_BOTH_DEVICES)
add_cmocka_test(query/integers ON_BOTH_DEVICES)
add_cmocka_test(query/listing)
add_cmocka_test(query/long_queries ON_BOTH_DEVICES)
add_cmocka_test(query/masks ON_BOTH_DEVICES)
add_cmocka_test(query/memory ON_BOTH_DEVICES)
add_cmocka_test(query/refusals ON_BOTH_DEVICES)
add_cmocka_test(query/histories ON_BOTH_DEVICES)
add_cmocka_test(query/partials ON_BOTH_DEVICES)
add_cmocka_test(query/many_names ON_BOTH_DEVICES)
add_cmocka_test(query/patterns ON_BOTH_DEVICES)
add_cmocka_test(query/random_selections ON_BOTH_DEVICES)
add_cmocka_test(query/reduce)
add_cmocka_test(query/requests ON_BOTH_DEVICES)
add_cmocka_test(query/selection ON_BOTH_DEVICES)
add_cmocka_test(query/skipping ON_BOTH_DEVICES)
add_cmocka_test(query/snapshots ON_BOTH_DEVICES)
add_cmocka_test(query/struct_requests ON_BOTH_DEVICES)
add_cmocka_test(query/tables ON_BOTH_DEVICES)
add_cmocka_test(query/threads)
add_cmocka_test(query/value_filters ON_BOTH_DEVICES)
add_cmocka_test(promql/promql ON_BOTH_DEVICES)
add_cmocka_test(promql/promql_syntax)

add_cmocka_test(golden/golden ON_BOTH_DEVICES)
target_sources(test_golden PRIVATE golden/contents.c golden/files.c golden/interface.c)
add_executable(make_golden golden/make_golden.c golden/contents.c golden/files.c)
set_source_files_properties(golden/files.c PROPERTIES COMPILE_DEFINITIONS
                                                      GOLDEN_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/golden")
target_link_libraries(make_golden PRIVATE test_support)

if(TSDB_TOOLS)
  add_cmocka_test(codec_gpu/real_data ON_BOTH_DEVICES)
  target_link_libraries(test_real_data PRIVATE tsdb_import tsdb_internal)
  set_tests_properties(real_data real_data_gpu PROPERTIES
    SKIP_RETURN_CODE 77 ENVIRONMENT TSDB_DEFAULT_CORPUS=${PROJECT_SOURCE_DIR}/../shared/corpus)

  add_cmocka_test(engine/scrapes ON_BOTH_DEVICES)
  target_link_libraries(test_scrapes PRIVATE tsdb_import tsdb_internal)
  set_tests_properties(scrapes scrapes_gpu PROPERTIES
    SKIP_RETURN_CODE 77 ENVIRONMENT TSDB_DEFAULT_CORPUS=${PROJECT_SOURCE_DIR}/../shared/corpus)

  # The shell reads the variables when the test runs, so that changing them needs no new build.
  foreach(device cpu gpu)
    add_test(NAME duckdb_agreement_${device}
      COMMAND bash -c [[command -v python3 >/dev/null || { echo "Skipped: there is no python3"; exit 77; }
                        exec python3 "$0" "$1" "${TSDB_CORPUS:-$2}" "$3" --count "${TSDB_DUCKDB_QUERIES:-30}"]]
              ${CMAKE_CURRENT_SOURCE_DIR}/query/duckdb_agreement.py $<TARGET_FILE:tsdb-cli>
              ${PROJECT_SOURCE_DIR}/../shared/corpus ${device})
    set_tests_properties(duckdb_agreement_${device} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
  set_tests_properties(duckdb_agreement_gpu PROPERTIES LABELS gpu)
  set_tests_properties(real_data scrapes duckdb_agreement_cpu PROPERTIES LABELS shared)

  # The benchmarks check each result against an oracle before they time it.
  add_test(NAME bench COMMAND tsdb-bench --device cpu --points 2e5 --repeats 1)
  set(bench_rows "tag,metric,time,value\n")
  foreach(row RANGE 1 3000)
    string(APPEND bench_rows "a,rising,${row}000000000,${row}.5\nb,flat,${row}000000000,-1\n")
  endforeach()
  file(CONFIGURE OUTPUT bench-corpus/lines.csv CONTENT "${bench_rows}")
  file(CONFIGURE OUTPUT bench-corpus/second.csv CONTENT "tag,metric,time,value\nc,flat,1,2\nc,flat,2,3\n")
  add_test(NAME bench_corpus COMMAND tsdb-bench S1,C1,C2,C3,Q0,Q1,Q4,Q11 --corpus bench-corpus --device cpu
           --points 2e5 --repeats 1)
  add_test(NAME bench_sets COMMAND tsdb-bench Q0,Q1,Q4 --workload sets --corpus bench-corpus --device cpu --points 2e4
           --repeats 1)
  add_test(NAME bench_chart COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/tools/bench_chart.py)
endif()

# A program that knows only the header, against each form of the library.
foreach(library tsdb tsdb_static)
  add_executable(first_program_${library} engine/first_program.c)
  target_link_libraries(first_program_${library} PRIVATE ${library})
  add_test(NAME library_${library} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/engine/library.sh
           $<TARGET_FILE:first_program_${library}> $<TARGET_FILE:${library}>)
endforeach()

# Every build compiles the fuzz target, so that it cannot go stale. Linking it takes clang; see tools/fuzz.sh.
option(TSDB_FUZZ "Instrument the code for libFuzzer, and build its targets" OFF)
add_library(fuzz_chunk_target OBJECT codec_gpu/fuzz_chunk.c)
target_link_libraries(fuzz_chunk_target PUBLIC tsdb_internal)
add_executable(fuzz_seeds codec_gpu/fuzz_seeds.c)
target_link_libraries(fuzz_seeds PRIVATE test_support)
if(TSDB_FUZZ)
  foreach(target tsdb_codec ${TSDB_CODEC_VARIANTS})
    target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
  endforeach()
  add_executable(fuzz_chunk)
  target_link_libraries(fuzz_chunk PRIVATE fuzz_chunk_target)
  target_link_options(fuzz_chunk PRIVATE -fsanitize=fuzzer)
endif()

# Python loads a sanitized library only after the sanitizer's runtime and that of C++, and has leaks of its own.
set(python_environment "")
if(TSDB_SANITIZE MATCHES address)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libasan.so OUTPUT_VARIABLE asan
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  set(python_environment "LD_PRELOAD=${asan} libstdc++.so.6" ASAN_OPTIONS=detect_leaks=0)
endif()

if(TARGET tsdb_duckdb OR (TSDB_TOOLS AND TSDB_DUCKDB))
  add_test(NAME python_duckdb COMMAND env ${python_environment} bash ${CMAKE_CURRENT_SOURCE_DIR}/python/run.sh
           ${PROJECT_BINARY_DIR} test_duckdb.py numpy pyarrow duckdb duckdb_cli)
  set_tests_properties(python_duckdb PROPERTIES SKIP_RETURN_CODE 77)
  if(NOT TSDB_SANITIZE)
    add_test(NAME analysis COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/python/run.sh ${PROJECT_BINARY_DIR} test_analysis.py
             numpy pyarrow pandas duckdb)
    set_tests_properties(analysis PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endif()

add_subdirectory(promql)
add_subdirectory(tools)
add_subdirectory(faults)
# An interpreter that was built without the sanitizers loads a module that has them only as above.
if(TSDB_TOOLS AND NOT TSDB_SANITIZE)
  add_subdirectory(python)
endif()
