# The programs around the library. tsdb-cli sees only tsdb.h.

find_package(ZLIB REQUIRED)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)

add_library(tsdb_text STATIC
  text/buffer.c text/calendar.c text/charconv.cpp text/escape.c text/label_set.c text/number.c text/retention.c text/timestamp.c
  text/utf8.c text/width.c)
target_include_directories(tsdb_text PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(tsdb_text PUBLIC m)

add_library(tsdb_plot STATIC
  plot/axis.c plot/chart.c plot/density.c plot/page.c plot/screen.c plot/svg.c plot/terminal.c plot/time_axis.c
  plot/trace.c)
target_link_libraries(tsdb_plot PUBLIC tsdb_text)

add_subdirectory(import)
add_subdirectory(server)

add_executable(tsdb-cli
  cli/arguments.c cli/charting.c cli/cmd_backup.c cli/cmd_check.c cli/cmd_compact.c cli/cmd_delete.c cli/cmd_export.c
  cli/cmd_hist.c cli/cmd_import.c cli/cmd_insert.c cli/cmd_query.c cli/cmd_retain.c cli/cmd_series.c cli/cmd_stats.c
  cli/command.c cli/database.c cli/drawing.c cli/import_options.c cli/import_report.c cli/inputs.c cli/main.c
  cli/nearest.c cli/outfile.c cli/overlaps.c cli/printer.c
  cli/removal.c cli/report.c cli/result.c cli/safeguard.c cli/selection.c cli/signals.c cli/watch.c)
target_sources(tsdb-cli PRIVATE cli/cmd_serve.c cli/token.c cli/exporter.c cli/notation.c cli/packing.c)
target_link_libraries(tsdb-cli PRIVATE tsdb_server tsdb_import tsdb_plot tsdb_text tsdb_static ZLIB::ZLIB PkgConfig::PCRE2
  PkgConfig::ZSTD Threads::Threads)

add_subdirectory(bench)
add_subdirectory(collectd)
