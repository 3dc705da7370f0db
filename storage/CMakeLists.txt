add_library(tsdb_storage OBJECT
  commits.c copy.c creation.c descriptors.c directory.c environment.c error.c locks.c map.c meta_pages.c page.c
  page_walk.c pins.c readahead.c records.c registry.c reserve.c salvage.c shrink.c transaction.c tree.c writeback.c)
target_include_directories(tsdb_storage PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tsdb_storage PRIVATE PkgConfig::LMDB PkgConfig::XXHASH Threads::Threads)
