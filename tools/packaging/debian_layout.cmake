# Moves the staged files of the .deb to where Debian looks for them, and adds the service, which names its paths.
# CPack runs this before it packs them.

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
if(EXISTS ${CPACK_TEMPORARY_DIRECTORY}/usr/bin/tsdb-cli)
  set(modes FILE_PERMISSIONS OWNER_READ OWNER_WRITE GROUP_READ WORLD_READ)
  set(CMAKE_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS ${CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS})
  set(lib ${CPACK_TEMPORARY_DIRECTORY}/usr/lib)
  file(COPY ${CMAKE_CURRENT_LIST_DIR}/debian/tsdb.service DESTINATION ${lib}/systemd/system ${modes})
  file(COPY ${CMAKE_CURRENT_LIST_DIR}/debian/tsdb.conf DESTINATION ${lib}/sysusers.d ${modes})
endif()
