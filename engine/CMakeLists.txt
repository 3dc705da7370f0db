add_library(tsdb_engine OBJECT
  arguments.c batch.c catalog.c database.c device.c manifest.c name_table.c segment.c snapshot.c staging.c writer.c)
target_sources(tsdb_engine PRIVATE
  labels.c name_view.c ranking.c ranking_cache.c term_index.c term_merge.c term_writer.c text_pool.c text_sort.c)
target_sources(tsdb_engine PRIVATE
  deletion.c entry.c retention.c shadow.c shadow_cast.c tombstone.c
  upkeep/background.c upkeep/compact.c upkeep/cuts.c upkeep/merge.c upkeep/policy.c upkeep/publish.c upkeep/rewrite.c
  upkeep/survey.c upkeep/upkeep.c)
target_sources(tsdb_engine PRIVATE archive.c options.c replaced.c turns.c)
target_sources(tsdb_engine PRIVATE backup.c check.c check_names.c check_segments.c)
target_include_directories(tsdb_engine PUBLIC include)
target_link_libraries(tsdb_engine PUBLIC tsdb_storage tsdb_codec)
