# tsdb-cli, which sees only tsdb.h of the library.

pkg_check_modules(CURL REQUIRED IMPORTED_TARGET libcurl>=7.62)

add_executable(tsdb-cli main.c
  invocation/arguments.c invocation/caret.c invocation/command.c invocation/database.c invocation/outfile.c invocation/plot_target.c
  invocation/report.c invocation/signals.c
  commands/cmd_backup.c commands/cmd_check.c commands/cmd_compact.c commands/cmd_delete.c commands/cmd_export.c
  commands/cmd_gaps.c commands/cmd_hist.c commands/cmd_import.c commands/cmd_insert.c commands/cmd_labels.c
  commands/cmd_promql.c commands/cmd_query.c
  commands/cmd_rename.c commands/cmd_retain.c commands/cmd_series.c commands/cmd_serve.c commands/cmd_stats.c
  deleting/removal.c deleting/rule_list.c deleting/rule_options.c deleting/safeguard.c
  client/client.c client/download.c client/response.c client/terminal_filter.c client/token.c client/url.c)
target_link_libraries(tsdb-cli PRIVATE tsdb_server tsdb_request tsdb_export tsdb_import tsdb_static PkgConfig::CURL)

# The man page and the completions are written from --help, into share/ beside bin/.
if(TSDB_INSTALL OR TSDB_TESTS)
  find_program(PYTHON3 python3 REQUIRED)
  set(manuals tsdb-cli.1 tsdb-cli.bash _tsdb-cli tsdb-cli.fish)
  list(TRANSFORM manuals PREPEND ${PROJECT_BINARY_DIR}/share/)
  add_custom_command(OUTPUT ${manuals}
    COMMAND ${PYTHON3} ${CMAKE_CURRENT_SOURCE_DIR}/describe.py $<TARGET_FILE:tsdb-cli> ${PROJECT_BINARY_DIR}/share
    DEPENDS tsdb-cli describe.py VERBATIM)
  add_custom_target(tsdb_manuals ALL DEPENDS ${manuals})
endif()
