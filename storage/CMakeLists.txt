add_library(tsdb_storage OBJECT directory.c environment.c error.c locks.c reserve.c transaction.c)
target_include_directories(tsdb_storage PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tsdb_storage PRIVATE PkgConfig::LMDB PkgConfig::XXHASH Threads::Threads)
