# The web page, whose files are compiled into the server, and the route that only it needs.

find_file(TSDB_DYGRAPHS dygraph.min.js PATHS /usr/share/javascript/dygraphs /usr/local/share/javascript/dygraphs
  DOC "dygraph.min.js of dygraphs 2, which draws the charts of the server's page" NO_DEFAULT_PATH)
cmake_path(SET page NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../../page)
file(GLOB files CONFIGURE_DEPENDS ${page}/*.html ${page}/*.css ${page}/*.js ${page}/*.svg)
set(chart_library "")
if(EXISTS "${TSDB_DYGRAPHS}")
  set(chart_library ${TSDB_DYGRAPHS})
  if(TSDB_INSTALL)
    install(FILES /usr/share/doc/libjs-dygraphs/copyright TYPE DOC RENAME dygraphs.copyright OPTIONAL)
  endif()
else()
  message(STATUS "tsdb: dygraphs was not found, so the server's page has tables but no charts; "
                 "install libjs-dygraphs, or set TSDB_DYGRAPHS to a dygraph.min.js")
endif()

set(embed ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake)
add_custom_command(OUTPUT files.c
  COMMAND ${CMAKE_COMMAND} "-DFILES=${files}" -DCHART_LIBRARY=${chart_library} -P ${embed}
  DEPENDS ${embed} ${files} ${chart_library} VERBATIM)

# The linters see no file that has no compile command.
add_library(tsdb_page_files STATIC ${CMAKE_CURRENT_BINARY_DIR}/files.c)
set_target_properties(tsdb_page_files PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(tsdb_page_files PRIVATE ${PROJECT_SOURCE_DIR})

target_sources(tsdb_server PRIVATE page.c usage.c)
target_link_libraries(tsdb_server PRIVATE tsdb_page_files)
