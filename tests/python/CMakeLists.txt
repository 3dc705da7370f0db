# The Python package's tests. Each is a unittest file, run on the build's python/ with tsdb-cli in the path.

# add_python_test(name [MODULE...]): runs test_NAME.py, which needs these modules besides numpy and pyarrow.
function(add_python_test name)
  add_test(NAME python_${name}
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/run.sh ${PROJECT_BINARY_DIR} test_${name}.py numpy pyarrow ${ARGN})
  set_tests_properties(python_${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

