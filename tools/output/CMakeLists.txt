# Results as tables, CSV, JSON, charts, Arrow's buffers and exported files.

add_library(tsdb_output STATIC channel.c chart.c printer.c result.c stats.c arrow/columns.c arrow/dictionary.c arrow/numbering.c)
target_link_libraries(tsdb_output PUBLIC tsdb_plot tsdb_text)

add_library(tsdb_export STATIC export/compression.c export/exporter.c export/formats.c)
target_link_libraries(tsdb_export PUBLIC tsdb_output PRIVATE tsdb_import ZLIB::ZLIB PkgConfig::ZSTD Threads::Threads)
