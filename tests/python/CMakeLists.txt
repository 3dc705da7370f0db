# The Python package's tests. Each is a unittest file, run on the build's python/ with tsdb-cli in the path.

# add_python_test(name [MODULE...]): runs test_NAME.py, which needs these modules besides numpy and pyarrow.
function(add_python_test name)
  add_test(NAME python_${name}
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${PROJECT_BINARY_DIR} test_${name}.py numpy pyarrow ${ARGN})
  set_tests_properties(python_${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

add_python_test(arrays)
add_python_test(dask pandas distributed)
set_tests_properties(python_dask PROPERTIES LABELS shared COST 1)
add_python_test(frames pandas)
add_python_test(handles)
add_python_test(importing)
add_python_test(integers pandas)
add_python_test(listing)
add_python_test(promql)
add_python_test(queries pandas)
add_python_test(renaming)

# Each way of installing builds the project again, so the other is left to tools/test.sh --slow.
add_test(NAME python_wheel COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/installing.sh $<TARGET_FILE:tsdb-cli>
  test_wheel_works_and_holds_only_the_package test_missing_libraries_are_named_as_debian_packages)
set_tests_properties(python_wheel PROPERTIES SKIP_RETURN_CODE 77 COST 1)

# P1 compares each of the package's tables with C's before it times it.
if(TARGET tsdb_python)
  add_test(NAME python_bench
    COMMAND bash -c [[python3 -c "import numpy, pyarrow" || exit 77; exec "$0" P1 --device cpu --points 2e5 --repeats 1]]
            $<TARGET_FILE:tsdb-bench>)
  set_tests_properties(python_bench PROPERTIES SKIP_RETURN_CODE 77)
endif()
