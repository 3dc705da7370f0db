# The Python package. pip builds it through pyproject.toml. Any other build puts it in python/, for the tests.

if(SKBUILD)
  set(python_required REQUIRED)
endif()
find_package(Python 3.11 QUIET ${python_required} COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  message(STATUS "tsdb: the headers of Python 3.11 or later were not found, so this build has no package for it")
  return()
endif()

set(package ${PROJECT_BINARY_DIR}/python/tsdb)
add_library(tsdb_python MODULE
  native/cursor.c native/handle.c native/import.c native/module.c native/request.c native/times.c)
set_target_properties(tsdb_python PROPERTIES
  OUTPUT_NAME _native PREFIX "" SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package})
# One binary then serves every Python from 3.11.
target_compile_definitions(tsdb_python PRIVATE Py_LIMITED_API=0x030b0000 PY_SSIZE_T_CLEAN)
# It shares the library with the DuckDB extension, since a process can open a database through only one copy.
target_link_libraries(tsdb_python PRIVATE Python::Module tsdb_import tsdb_request tsdb)
target_link_options(tsdb_python PRIVATE LINKER:--exclude-libs,ALL)

if(TARGET tsdb_duckdb)
  add_dependencies(tsdb_python tsdb_duckdb)
endif()

if(SKBUILD)
  set_target_properties(tsdb_python PROPERTIES INSTALL_RPATH $ORIGIN)
  install(TARGETS tsdb_python DESTINATION tsdb COMPONENT python)
  # A wheel holds no links, so the library goes in under the name that the loader asks for.
  install(FILES $<TARGET_FILE:tsdb> RENAME $<TARGET_SONAME_FILE_NAME:tsdb> DESTINATION tsdb COMPONENT python)
  install(TARGETS tsdb-cli DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
else()
  file(MAKE_DIRECTORY ${package})
  if(TARGET tsdb_duckdb)
    file(CREATE_LINK ../../lib/tsdb.duckdb_extension ${package}/tsdb.duckdb_extension SYMBOLIC)
  endif()
  file(GLOB sources CONFIGURE_DEPENDS tsdb/*.py)
  foreach(source ${sources})
    configure_file(${source} ${package}/ COPYONLY)
  endforeach()
endif()
