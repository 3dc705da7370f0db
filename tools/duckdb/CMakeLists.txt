# The DuckDB extension. It needs only DuckDB's two C headers, which no Debian package has. Unless they are installed,
# TSDB_DUCKDB takes them from DuckDB's source package on PyPI.

find_path(TSDB_DUCKDB_INCLUDE_DIR duckdb_extension.h)
if(TSDB_DUCKDB AND NOT TSDB_DUCKDB_INCLUDE_DIR)
  set(release duckdb-1.5.6)
  set(folder 59/0b/d65ea3be00ea79aa276a8388bec588a9cbf409ce637c6d306e5316210d15)
  set(archive ${CMAKE_CURRENT_BINARY_DIR}/${release}.tar.gz)
  file(DOWNLOAD https://files.pythonhosted.org/packages/${folder}/${release}.tar.gz ${archive} INACTIVITY_TIMEOUT 30)
  file(SHA256 ${archive} hash)
  if(hash STREQUAL 166a91dbfacfc0c9f08cc76c0243cb6d3d4296bfab5bad72a3cfb63140a5b7c8)
    set(within ${release}/external/duckdb/src/include)
    file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${CMAKE_CURRENT_BINARY_DIR}
         PATTERNS ${within}/duckdb.h ${within}/duckdb_extension.h)
    find_path(TSDB_DUCKDB_INCLUDE_DIR duckdb_extension.h HINTS ${CMAKE_CURRENT_BINARY_DIR}/${within})
  endif()
  file(REMOVE ${archive})
endif()
if(NOT TSDB_DUCKDB_INCLUDE_DIR)
  message(STATUS "tsdb: DuckDB's headers were not found, so this build has no extension for it")
  return()
endif()

add_library(tsdb_duckdb MODULE call.c columns.c constants.c extension.c handles.c scan.c)
set_target_properties(tsdb_duckdb PROPERTIES OUTPUT_NAME tsdb PREFIX "" SUFFIX .duckdb_extension)
target_include_directories(tsdb_duckdb SYSTEM PRIVATE ${TSDB_DUCKDB_INCLUDE_DIR})
target_compile_definitions(tsdb_duckdb PRIVATE DUCKDB_EXTENSION_NAME=tsdb
  DUCKDB_EXTENSION_API_VERSION_MAJOR=1 DUCKDB_EXTENSION_API_VERSION_MINOR=2 DUCKDB_EXTENSION_API_VERSION_PATCH=0)
# A process can open a database through only one copy of the library, so this shares that of the program around it.
target_link_libraries(tsdb_duckdb PRIVATE tsdb_request tsdb Threads::Threads)

# DuckDB reads the last bytes of the file, so installing must neither strip it nor rewrite its run path.
set_target_properties(tsdb_duckdb PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
string(REPLACE x86_64 amd64 processor ${CMAKE_SYSTEM_PROCESSOR})
string(REPLACE aarch64 arm64 processor ${processor})
find_package(Python REQUIRED COMPONENTS Interpreter)
add_custom_command(TARGET tsdb_duckdb POST_BUILD VERBATIM
  COMMAND Python::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/footer.py $<TARGET_FILE:tsdb_duckdb> v${PROJECT_VERSION}
          linux_${processor} v1.2.0)
if(SKBUILD)
  install(FILES $<TARGET_FILE:tsdb_duckdb> DESTINATION tsdb COMPONENT python)
elseif(TSDB_INSTALL)
  install(FILES $<TARGET_FILE:tsdb_duckdb> TYPE LIB)
endif()
