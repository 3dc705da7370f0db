# The programs around the library, and the parts that they share. Each folder includes only those that come before it:
# text/, plot/, import/, output/, request/, server/, and then the programs cli/, bench/, collectd/, duckdb/
# and python/.

find_package(ZLIB REQUIRED)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)

add_library(tsdb_text STATIC
  text/buffer.c text/charconv.cpp text/escape.c text/label_set.c text/number.c text/retention.c text/timestamp.c
  text/width.c)
# Whoever links it chooses the form of the library, and names that after it.
target_include_directories(tsdb_text PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/engine/include)
target_link_libraries(tsdb_text PUBLIC m PRIVATE PkgConfig::UTF8PROC)

add_library(tsdb_plot STATIC
  plot/axis.c plot/chart.c plot/density.c plot/page.c plot/screen.c plot/svg.c plot/terminal.c plot/time_axis.c
  plot/trace.c)
target_link_libraries(tsdb_plot PUBLIC tsdb_text)

add_subdirectory(import)
add_subdirectory(output)
add_subdirectory(request)
add_subdirectory(server)
add_subdirectory(cli)
add_subdirectory(bench)
add_subdirectory(collectd)
add_subdirectory(duckdb)
add_subdirectory(python)
