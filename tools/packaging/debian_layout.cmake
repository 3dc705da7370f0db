# Moves the staged files of the .deb to where Debian looks for them. CPack runs this before it packs them.

if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)

if(EXISTS ${share}/doc/tsdb/LICENSE)
  file(COPY_FILE ${share}/doc/tsdb/LICENSE ${share}/doc/tsdb/copyright)
endif()
# Debian's zsh searches site-functions under /usr/local only.
if(EXISTS ${share}/zsh/site-functions)
  file(RENAME ${share}/zsh/site-functions ${share}/zsh/vendor-completions)
endif()
if(EXISTS ${share}/man/man1/tsdb-cli.1)
  execute_process(COMMAND gzip -9n ${share}/man/man1/tsdb-cli.1 COMMAND_ERROR_IS_FATAL ANY)
endif()
