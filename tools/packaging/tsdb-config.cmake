# What find_package(tsdb) reads. It defines tsdb::tsdb and tsdb::tsdb_static, which need no other CMake package.
include("${CMAKE_CURRENT_LIST_DIR}/tsdb-targets.cmake")
